//! Answers each tool call by asking the engine for a report. Everything here blocks.

use std::collections::BTreeMap;
use std::error::Error;

use tenure_core::deployers::helm::ReleaseName;
use tenure_core::drift::{DriftReport, Policy};
use tenure_core::naming::{Named, NamespaceName};
use tenure_core::plan::EffectKind;
use tenure_core::selector::Selector;
use tenure_engine::{
    Base, Baseline, Declared, DiffOptions, ManifestSources, OpenCluster, Selection, Side, SideOptions, Target,
};

use crate::answer::Answer;
use crate::arguments::{Blame, Compare, Diff, History, OneObject, Orphans, Page, Plan, Scan, Status};

const MOST_ENTRIES: usize = 1000;

/// Why a call failed. The client gets only the message.
type Failure = Box<dyn Error + Send + Sync>;
pub(crate) type Answered = Result<String, Failure>;

/// The settings that the user chose when starting the server. No call can change them.
pub struct Questions {
    pub target: Target,
    pub policy: Policy,
    pub sources: Option<Sources>,
    /// What `compare` may read besides `target`, by the name that the user gave it.
    pub sides: BTreeMap<String, Side>,
    /// What `history` reads besides the cluster.
    pub store: Option<std::path::PathBuf>,
}

/// What `diff` compares when a call names no release.
pub struct Sources {
    pub from: SourceKind,
    pub options: DiffOptions,
}

pub enum SourceKind {
    Releases(Declared),
    Files(Box<ManifestSources>),
}

impl Sources {
    /// Runs for every call, since the client may be editing the manifests.
    fn load(&self) -> Result<Declared, Failure> {
        Ok(match &self.from {
            SourceKind::Releases(names) => names.clone(),
            SourceKind::Files(sources) => sources.load()?,
        })
    }
}

impl Questions {
    pub(crate) fn scan(&self, call: Scan) -> Answered {
        let reader = self.open(call.namespace, call.all_namespaces)?;
        let baseline = Baseline::Records { all_namespaces: call.all_namespaces };
        let report = tenure_engine::drift_report(&*reader, baseline, &self.policy, &|_, _| {})?;
        drift(&report, call.include_in_sync, call.page)
    }

    pub(crate) fn diff(&self, call: Diff) -> Answered {
        let mut target = self.target(call.namespace)?;
        let (declared, options) = match &self.sources {
            _ if !call.releases.is_empty() => {
                let names = call.releases.iter().map(|name| name.parse::<ReleaseName>());
                (Declared::Releases(names.collect::<Result<_, _>>()?), DiffOptions::default())
            }
            Some(sources) => (sources.load()?, sources.options.clone()),
            None => {
                return Err("give `releases`, or use `scan`; to compare manifests, the user must start \
                            `tenure mcp` with -f, -k or -e"
                    .into());
            }
        };
        let declared = declared.confined_to(target.namespace().as_deref().into());
        let report = tenure_engine::drift_report(
            &*target.open()?,
            Baseline::Sources(declared, options),
            &self.policy,
            &|_, _| {},
        )?;
        drift(&report, call.include_in_sync, call.page)
    }

    pub(crate) fn plan(&self, call: Plan) -> Answered {
        let sources =
            self.sources.as_ref().ok_or("the user must start `tenure mcp` with -f, -k, --repo or -e")?;
        let base = match (&call.base, &sources.from) {
            (Some(revision), SourceKind::Files(files)) => Some(files.at_revision(revision)?),
            (Some(_), SourceKind::Releases(_)) => return Err("a Helm release has no git revision".into()),
            (None, _) => None,
        };
        if base.as_ref().is_some_and(Base::runs_commands) {
            return Err("the environment runs commands, and a call may not choose their revision".into());
        }
        let (reader, options) = (self.target.open()?, sources.options.clone());
        let report = tenure_engine::plan(&*reader, sources.load()?, base, options, &self.policy, &|_, _| {})?;
        let answer = Answer::of(&report)?.with_outcome(report.outcome(&EffectKind::FINDINGS));
        Ok(if call.include_unchanged { answer } else { answer.without_fine_entries() }.page(call.page))
    }

    pub(crate) fn compare(&self, call: Compare) -> Answered {
        let side = |name: String| {
            let in_own_cluster = || {
                Some(Side {
                    namespace: Some(NamespaceName::try_from(name.clone()).ok()?.0),
                    target: self.target.clone(),
                })
            };
            let known = String::from_iter(self.sides.keys().map(|name| format!(", or `{name}`")));
            self.sides
                .get(&name)
                .cloned()
                .or_else(in_own_cluster)
                .ok_or(format!("a side is a namespace{known}"))
        };
        let options = SideOptions {
            namespace: None,
            all_namespaces: false,
            selector: &Selector::default(),
            classes: &self.policy.classes,
        };
        let report = tenure_engine::compare_sides([side(call.a)?, side(call.b)?], &options)?;
        let answer = Answer::of(&report)?.with_outcome(report.outcome());
        Ok(if call.include_same { answer } else { answer.without_fine_entries() }.page(call.page))
    }

    pub(crate) fn status(&self, call: Status) -> Answered {
        // Each word is parsed alone. Together, `pods services` would be read as the Pod named `services`.
        let named = call.objects.chunks(1).map(Named::parse).collect::<Result<Vec<_>, _>>()?.concat();
        if named.is_empty() && call.namespace.is_none() && !call.all_namespaces {
            return Err("name `objects`, such as `deploy/web` or `deployments`, or give a `namespace`".into());
        }
        let labels = call.selector.unwrap_or_default();
        if !labels.is_empty() {
            labels.parse::<Selector>()?;
        }
        let selection = Selection { all_namespaces: call.all_namespaces, labels };
        selection.check(&named)?;
        let reader = self.open(call.namespace, call.all_namespaces)?;
        let report = tenure_engine::status(&*reader, &self.policy.rules, &named, &selection)?;
        Ok(Answer::of(&report)?.with_outcome(report.outcome()).page(call.page))
    }

    pub(crate) fn why(&self, call: OneObject) -> Answered {
        let named = Named::parse_one(&[call.object])?;
        let report = tenure_engine::why(&*self.open(call.namespace, false)?, &named)?;
        Ok(Answer::of(&report)?.page(call.page))
    }

    pub(crate) fn tree(&self, call: OneObject) -> Answered {
        let named = Named::parse_one(&[call.object])?;
        let report = tenure_engine::tree(&*self.open(call.namespace, false)?, &self.policy.rules, &named)?;
        Ok(Answer::of(&report)?.page(call.page))
    }

    pub(crate) fn impact(&self, call: OneObject) -> Answered {
        let named = Named::parse_one(&[call.object])?;
        let report = tenure_engine::impact(&*self.open(call.namespace, false)?, &self.policy.rules, &named)?;
        Ok(Answer::of(&report)?.page(call.page))
    }

    pub(crate) fn blame(&self, call: Blame) -> Answered {
        let (named, only) = (Named::parse_one(&[call.object])?, call.path.map(Into::into));
        let report = tenure_engine::blame(
            &*self.open(call.namespace, false)?,
            &self.policy.classes,
            &named,
            only.as_ref(),
        )?;
        Ok(Answer::of(&report)?.page(call.page))
    }

    pub(crate) fn history(&self, call: History) -> Answered {
        let query = tenure_engine::HistoryQuery {
            object: call.object.map(|object| Named::parse_one(&[object])).transpose()?,
            all_namespaces: call.all_namespaces,
            since: call.minutes.map(|minutes| std::time::Duration::from_secs(u64::from(minutes) * 60)),
            limit: MOST_ENTRIES,
            audit_logs: &[],
            store: self.store.as_deref(),
            may_see: &|_| true,
        };
        let report = tenure_engine::history(
            &*self.open(call.namespace, call.all_namespaces)?,
            &self.policy.classes,
            &query,
        )?;
        Ok(Answer::of(&report)?.page(call.page))
    }

    pub(crate) fn orphans(&self, call: Orphans) -> Answered {
        let reader = self.open(call.namespace, call.all_namespaces)?;
        let report = tenure_engine::orphans(&*reader, &self.policy.rules, call.all_namespaces, call.unused);
        Ok(Answer::of(&report)?.with_outcome(report.outcome()).page(call.page))
    }

    /// Connects anew for each call, since credentials expire and kinds change during a long session.
    fn open(&self, namespace: Option<String>, everywhere: bool) -> Result<OpenCluster, Failure> {
        if everywhere && namespace.is_some() {
            return Err("give `namespace` or `allNamespaces`, not both".into());
        }
        Ok(self.target(namespace)?.open()?)
    }

    fn target(&self, namespace: Option<String>) -> Result<Target, Failure> {
        let mut target = self.target.clone();
        if let Some(namespace) = namespace {
            *target.namespace() = Some(NamespaceName::try_from(namespace)?.0);
        }
        Ok(target)
    }
}

fn drift(report: &DriftReport, include_in_sync: bool, page: Page) -> Answered {
    let answer = Answer::of(report)?.with_outcome(report.outcome());
    Ok(if include_in_sync { answer } else { answer.without_fine_entries() }.page(page))
}
