//! Is the cluster what its own records declare?

use std::collections::BTreeSet;

use tenure_cluster::{Form, Item, Source, at_once};
use tenure_core::discovery::Resource;
use tenure_core::drift::{Classes, DriftReport, Findings, Trace};
use tenure_core::helm::{self, Revision};
use tenure_core::ownership::Object;
use tenure_core::policy::Policy;
use tenure_core::questions::Sweep;
use tenure_core::scan::{Plan, Survey};
use tenure_core::{Gap, GroupKind, Lookup, ObjectRef, Reason};

use crate::diff::{Judging, judge_all};
use crate::listing::{Search, is_refusal, read_one, served};
use crate::target::observed;
use crate::{Progress, releases};

pub fn scan(
    source: &dyn Source,
    all_namespaces: bool,
    policy: &Policy,
    progress: Progress<'_>,
) -> DriftReport {
    let namespace = if all_namespaces { "" } else { &source.about().namespace };
    let (mut survey, mut gaps) = survey(source, namespace, &policy.classes);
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
    let findings = Findings {
        objects: [
            judge_all(
                source,
                &subjects,
                &Judging { classes: &policy.classes, dry_runs: &[], owner: None },
                progress,
            ),
            unobserved,
        ]
        .concat(),
        releases: survey.releases.into_iter().map(|release| release.report).collect(),
        gaps,
        queried: vec![releases::query(namespace, helm::RECORD_LABELS)],
    };
    policy.report(observed(source), findings)
}

enum Sign {
    Record(Revision),
    Deployed(Trace),
    Unreadable(Gap),
}

/// One sweep of metadata finds both the release records and the objects that somebody applied.
fn survey(source: &dyn Source, namespace: &str, classes: &Classes) -> (Survey, Vec<Gap>) {
    let in_scope = |resource: &&Resource| resource.namespaced || namespace.is_empty();
    let resources: Vec<&Resource> = source.discovery().collectable().filter(in_scope).collect();
    let search = Search { source, namespace, labels: "", form: Form::Metadata };
    let (signs, mut gaps) = search.run(&resources, |kind, item| sign(kind, item, classes));

    let is_storage = |gap: &&Gap| helm::storage_kinds().iter().any(|kind| kind.is(&gap.group, &gap.kind));
    let mut hidden_storage: Vec<Gap> = gaps.iter().filter(is_storage).cloned().collect();
    let (mut revisions, mut traces) = (Vec::new(), Vec::new());
    for sign in signs {
        match sign {
            Sign::Record(revision) => revisions.push(revision),
            Sign::Deployed(trace) => traces.push(trace),
            Sign::Unreadable(gap) => gaps.push(gap),
        }
    }
    let mut histories = helm::histories(revisions);
    histories.retain(|history| !history.is_uninstalled());
    let elsewhere = traces
        .iter()
        .filter_map(Trace::release)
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
    let releases = at_once(&histories, |history| releases::read(source, history));

    let (managers, unlisted) = managers(source, namespace);
    gaps.extend(unlisted.into_iter().chain(source.discovery().gaps()));
    (Survey { namespace: namespace.to_owned(), releases, hidden_storage, managers, traces }, gaps)
}

fn sign(kind: &GroupKind, item: Item, classes: &Classes) -> Option<Sign> {
    if let Some(revision) =
        helm::storage_kinds().contains(kind).then(|| Revision::from_metadata(kind, &item.json)).flatten()
    {
        return Some(Sign::Record(revision));
    }
    match Trace::of(kind, &item.json, classes) {
        Ok(trace) => trace.map(Sign::Deployed),
        Err(_) => Some(Sign::Unreadable(Gap::malformed(&ObjectRef::new(
            &kind.group,
            &kind.kind,
            item.namespace,
            item.name,
        )))),
    }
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
