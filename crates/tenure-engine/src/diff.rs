//! Is the cluster what these manifests or releases declare?

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::thread;

use serde_json::value::RawValue;
use tenure_cluster::{Source, Want, at_once, gather};
use tenure_core::drift::{Classes, DeclaredTwice, DriftReport, Evidence, ObjectReport, Subject};
use tenure_core::policy::Policy;
use tenure_core::{ApiVersion, Gap, Lookup};

use crate::target::observed;
use crate::{Declared, Progress};

type DryRun = Option<Result<Box<RawValue>, Gap>>;

/// With `exact`, the server is asked by a dry run what it would make of each declaration.
pub fn diff(
    source: &dyn Source,
    declared: Declared,
    policy: &Policy,
    exact: bool,
    progress: Progress<'_>,
) -> Result<DriftReport, DeclaredTwice> {
    let (subjects, mut findings) = declared.plan(source)?;
    let dry_runs = if exact { at_once(&subjects, |subject| dry_run(source, subject)) } else { Vec::new() };
    findings.objects.extend(judge_all(source, &subjects, &policy.classes, &dry_runs, progress));
    Ok(policy.report(observed(source), findings))
}

fn dry_run(source: &dyn Source, subject: &Subject<'_>) -> DryRun {
    let resource = subject.resource.as_ref().present()?;
    Some(source.dry_run(resource, &subject.object.namespace, &subject.object.name, &subject.to_apply()?))
}

/// Judges each subject as its object arrives, so that no live object is kept.
pub(crate) fn judge_all(
    source: &dyn Source,
    subjects: &[Subject<'_>],
    classes: &Classes,
    dry_runs: &[DryRun],
    progress: Progress<'_>,
) -> Vec<ObjectReport> {
    let judged = Mutex::new((0, Vec::with_capacity(subjects.len())));
    let keep = |report: Option<ObjectReport>| {
        let (done, reports) = &mut *judged.lock().unwrap_or_else(PoisonError::into_inner);
        reports.extend(report);
        *done += 1;
        progress(*done, subjects.len());
    };
    let judge = |index: usize, read: Lookup<&RawValue>| {
        let evidence = Evidence {
            schemas: &|api| source.schemas(api),
            classes,
            dry_run: dry_runs.get(index).and_then(Option::as_ref),
        };
        keep(subjects[index].judge(read, evidence));
    };

    let (mut wants, mut wanted_by) = (Vec::new(), Vec::new());
    for (index, subject @ Subject { object, resource, .. }) in subjects.iter().enumerate() {
        match (subject.settled(), resource) {
            (settled @ Some(_), _) => keep(settled),
            (None, Lookup::Present(resource)) => {
                wants.push(Want { resource, namespace: &object.namespace, name: &object.name });
                wanted_by.push(index);
            }
            (None, Lookup::Absent) => judge(index, Lookup::Absent),
            (None, Lookup::Unavailable(gap)) => judge(index, Lookup::Unavailable(gap.clone())),
        }
    }
    let apis: BTreeSet<&ApiVersion> = wants.iter().map(|want| &want.resource.api).collect();
    thread::scope(|scope| {
        // Left to the first comparison, the schemas would be a round trip after the objects, not beside them.
        scope.spawn(|| at_once(&Vec::from_iter(apis), |api| source.schemas(api).is_ok()));
        gather(source, &wants, &|want, read| judge(wanted_by[want], read));
    });
    judged.into_inner().unwrap_or_else(PoisonError::into_inner).1
}
