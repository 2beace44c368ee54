//! Reads the declared objects and judges each, for every question that compares.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::thread;

use serde_json::value::RawValue;
use tenure_cluster::{Source, Want, Write, at_once, gather, lock};
use tenure_core::apply::{Rejection, Set};
use tenure_core::drift::{Classes, Evidence, ObjectReport, Subject};
use tenure_core::manifest::Manifest;
use tenure_core::{ApiVersion, Gap, Lookup, ObjectRef};

use crate::Progress;
use crate::listing::read_one;

/// What judging needs that is the same for every subject, and each subject's dry run.
pub(crate) struct Judging<'j> {
    pub classes: &'j Classes,
    pub dry_runs: &'j [Option<Result<Box<RawValue>, Gap>>],
    pub owner: Option<&'j Set>,
}

/// Judges each subject as its object arrives, so that no live object is kept.
pub(crate) fn judge_all(
    source: &dyn Source,
    subjects: &[Subject<'_>],
    judging: &Judging<'_>,
    progress: Progress<'_>,
) -> Vec<ObjectReport> {
    let settled: Vec<ObjectReport> = subjects.iter().filter_map(Subject::settled).collect();
    let judged = Mutex::new((settled.len(), settled));
    read_all(source, subjects, &|index, read| {
        let dry_run = judging.dry_runs.get(index).and_then(Option::as_ref);
        let evidence = Evidence {
            schemas: &|api| source.schemas(api),
            classes: judging.classes,
            dry_run,
            owner: judging.owner,
        };
        let report = subjects[index].judge(read, evidence);
        let (done, reports) = &mut *lock(&judged);
        reports.extend(report);
        *done += 1;
        progress(*done, subjects.len());
    });
    judged.into_inner().unwrap_or_else(PoisonError::into_inner).1
}

/// Calls `found` once, from any thread, for each subject that is not settled already.
pub(crate) fn read_all(
    source: &dyn Source,
    subjects: &[Subject<'_>],
    found: &(dyn Fn(usize, Lookup<&RawValue>) + Sync),
) {
    let (mut wants, mut wanted_by) = (Vec::new(), Vec::new());
    for (index, Subject { object, resource, .. }) in
        subjects.iter().enumerate().filter(|(_, it)| !it.is_settled())
    {
        match resource {
            // A kind that is only about to be defined can be neither read nor there.
            Lookup::Present(resource) if !resource.verbs.is_empty() => {
                wants.push(Want { resource, namespace: &object.namespace, name: &object.name });
                wanted_by.push(index);
            }
            Lookup::Present(_) | Lookup::Absent => found(index, Lookup::Absent),
            Lookup::Unavailable(gap) => found(index, Lookup::Unavailable(gap.clone())),
        }
    }
    let apis: BTreeSet<&ApiVersion> = wants.iter().map(|want| &want.resource.api).collect();
    thread::scope(|scope| {
        // Left to the first comparison, the schemas would be a round trip after the objects, not beside them.
        scope.spawn(|| at_once(&Vec::from_iter(apis), |api| source.schemas(api).is_ok()));
        gather(source, &wants, &|want, read| found(wanted_by[want], read));
    });
}

/// Why the server refused a write of `object`, in words that show no Secret value.
pub(crate) fn explain(
    source: &dyn Source,
    rejection: &Rejection,
    object: &ObjectRef,
    sent: Option<&Manifest>,
) -> String {
    let live = if rejection.message.is_empty() { Lookup::Absent } else { read_one(source, object) };
    rejection.explain(&object.kind, sent.map(|manifest| &*manifest.json), live.as_ref().map(|live| &**live))
}

/// What the server would store. A manager that owns nothing yet gives nothing up, so that keeps all that is
/// not declared.
pub(crate) fn dry_run(
    source: &dyn Source,
    subject: &Subject<'_>,
) -> Option<Result<Box<RawValue>, Rejection>> {
    let resource = subject.resource.as_ref().present()?;
    let write =
        Write::Apply { object: &subject.to_apply(), manager: "tenure-dry-run", force: true, dry_run: true };
    Some(source.write(resource, &subject.object, write))
}
