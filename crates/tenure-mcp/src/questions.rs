//! Answers each tool call by asking the engine for a report. Everything here blocks.

use std::error::Error;

use tenure_core::deployers::helm::ReleaseName;
use tenure_core::drift::{DriftReport, Policy};
use tenure_core::naming::{Named, NamespaceName};
use tenure_core::selector::Selector;
use tenure_engine::{Baseline, Declared, DiffOptions, OpenCluster, Selection, Target};

use crate::answer::Answer;
use crate::arguments::{Diff, OneObject, Orphans, Page, Scan, Status};

/// Why a call failed. The client gets only the message.
type Failure = Box<dyn Error + Send + Sync>;
pub(crate) type Answered = Result<String, Failure>;

/// The settings that the user chose when starting the server. No call can change them.
pub struct Questions {
    pub target: Target,
    pub policy: Policy,
    pub sources: Option<Sources>,
}

/// What `diff` compares when a call names no release.
pub struct Sources {
    /// Reads the sources. It runs for every call, since the client may be editing the manifests.
    pub load: Box<dyn Fn() -> Result<Declared, Failure> + Send + Sync>,
    pub options: DiffOptions,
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
            Some(sources) => ((sources.load)()?, sources.options.clone()),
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
