//! Is the cluster what its own records declare?

use std::collections::{BTreeMap, BTreeSet};

use tenure_cluster::{Form, Item, Source, at_once, is_refusal};
use tenure_core::discovery::Resource;
use tenure_core::drift::{Classes, DriftReport, Findings, Subject, Trace};
use tenure_core::helm::{self, History, Release, Revision};
use tenure_core::ownership::Object;
use tenure_core::policy::Policy;
use tenure_core::questions::Sweep;
use tenure_core::scan::{Plan, Survey};
use tenure_core::{Gap, GroupKind, Lookup, ObjectRef, Reason};

use crate::judging::{Judging, judge_all};
use crate::listing::{Search, read_one, served};
use crate::target::observed;
use crate::{Progress, releases};

pub fn scan(
    source: &dyn Source,
    all_namespaces: bool,
    policy: &Policy,
    progress: Progress<'_>,
) -> DriftReport {
    let read = |history: &History| releases::read(source, history);
    let (subjects, mut findings) = Signs::sweep(source, all_namespaces, &policy.classes).plan(source, &read);
    let judging = Judging { classes: &policy.classes, dry_runs: &[], owner: None };
    findings.objects.extend(judge_all(source, &subjects, &judging, progress));
    crate::edits::attribute(source, &mut findings.objects);
    policy.report(observed(source), findings)
}

/// What an object's metadata shows of a declaration.
#[derive(PartialEq)]
pub(crate) enum Sign {
    Record(Revision),
    Deployed(Trace),
    Unreadable,
}

pub(crate) struct Signs {
    /// Empty for the whole cluster.
    pub namespace: String,
    pub by_object: BTreeMap<ObjectRef, Sign>,
    pub gaps: Vec<Gap>,
}

pub(crate) fn swept<'s>(source: &'s dyn Source, namespace: &str) -> Vec<&'s Resource> {
    source.discovery().collectable().filter(|resource| resource.namespaced || namespace.is_empty()).collect()
}

impl Signs {
    /// One sweep of metadata finds both the release records and the objects that somebody applied.
    pub fn sweep(source: &dyn Source, all_namespaces: bool, classes: &Classes) -> Self {
        let namespace = if all_namespaces { "" } else { &source.about().namespace };
        let search = Search { source, namespace, labels: "", form: Form::Metadata };
        let (signs, gaps) = search.run(&swept(source, namespace), |kind, item| {
            let sign = sign(kind, &item, classes)?;
            Some((ObjectRef::new(&kind.group, &kind.kind, item.namespace, item.name), sign))
        });
        Self { namespace: namespace.into(), by_object: signs.into_iter().collect(), gaps }
    }

    /// The objects to read, and what is known without reading them.
    pub fn plan<'s>(
        &self,
        source: &'s dyn Source,
        read: &(dyn Fn(&History) -> Release + Sync),
    ) -> (Vec<Subject<'s>>, Findings) {
        let namespace = self.namespace.as_str();
        let (mut survey, mut gaps) = self.survey(source, read);
        let Plan { subjects, unobserved, gaps: unlisted } = survey.plan(source.discovery());
        gaps.extend(unlisted);
        // A mistyped namespace must not pass for a clean one.
        let home = ObjectRef::new("", "Namespace", "", namespace);
        if subjects.is_empty() && !namespace.is_empty() && matches!(read_one(source, &home), Lookup::Absent) {
            gaps.push(Gap::new(
                &GroupKind::default(),
                namespace,
                Reason::NotCollected,
                format!("there is no namespace {namespace}"),
            ));
        }
        let releases = survey.releases.into_iter().map(|release| release.report).collect();
        let queried = vec![releases::query(namespace, helm::RECORD_LABELS)];
        (subjects, Findings { objects: unobserved, releases, gaps, queried })
    }

    fn survey(
        &self,
        source: &dyn Source,
        read: &(dyn Fn(&History) -> Release + Sync),
    ) -> (Survey<'_>, Vec<Gap>) {
        let (namespace, mut gaps) = (self.namespace.as_str(), self.gaps.clone());
        let is_storage = |gap: &&Gap| helm::storage_kinds().iter().any(|kind| kind.is(&gap.group, &gap.kind));
        let mut hidden_storage: Vec<Gap> = gaps.iter().filter(is_storage).cloned().collect();
        let (mut revisions, mut traces) = (Vec::new(), Vec::new());
        for (object, sign) in &self.by_object {
            match sign {
                Sign::Record(revision) => revisions.push(revision.clone()),
                Sign::Deployed(trace) => traces.push(trace),
                Sign::Unreadable => gaps.push(Gap::malformed(object)),
            }
        }
        let mut histories = helm::histories(revisions);
        histories.retain(|history| !history.is_uninstalled());
        let elsewhere = traces
            .iter()
            .filter_map(|trace| trace.release())
            .filter(|it| !namespace.is_empty() && it.namespace != namespace);
        for found in at_once(&Vec::from_iter(elsewhere.collect::<BTreeSet<_>>()), |release| {
            releases::find_claimed(source, release)
        }) {
            match found {
                Lookup::Present(history) => histories.push(history),
                Lookup::Unavailable(gap) => hidden_storage.push(gap),
                Lookup::Absent => {}
            }
        }
        let releases = at_once(&histories, read);

        let (managers, unlisted) = managers(source, namespace);
        gaps.extend(unlisted.into_iter().chain(source.discovery().gaps()));
        (Survey { namespace: namespace.to_owned(), releases, hidden_storage, managers, traces }, gaps)
    }
}

pub(crate) fn sign(kind: &GroupKind, item: &Item, classes: &Classes) -> Option<Sign> {
    let revision =
        helm::storage_kinds().contains(kind).then(|| Revision::from_metadata(kind, &item.json)).flatten();
    let traced = || {
        Trace::of(kind, &item.json, classes).map_or(Some(Sign::Unreadable), |trace| trace.map(Sign::Deployed))
    };
    revision.map(Sign::Record).or_else(traced)
}

/// Those of any namespace may deploy to the one that is scanned.
fn managers(source: &dyn Source, namespace: &str) -> (Vec<Object>, Vec<Gap>) {
    let (resources, unknown) = served(source, &Sweep::manager_kinds());
    let search = Search { source, namespace: "", labels: "", form: Form::Whole };
    let (mut managers, mut gaps) =
        search.run(&resources, |kind, item| Object::from_json(kind, item.json.get()).ok());
    managers.sort_by(|a, b| a.id().cmp(b.id()));
    // A snapshot of one namespace is whole for a scan of that namespace.
    gaps.retain(|gap| namespace.is_empty() || !is_refusal(gap) || source.about().taken.is_none());
    (managers, [gaps, unknown].concat())
}
