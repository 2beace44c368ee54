//! Is the cluster what these manifests declare?

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::thread;

use serde_json::value::RawValue;
use tenure_cluster::{Source, Want, at_once, gather};
use tenure_core::drift::{self, Declaration, DeclaredTwice, DriftReport, ObjectReport, Subject};
use tenure_core::manifest::Manifest;
use tenure_core::{ApiVersion, Lookup};

use crate::Progress;
use crate::target::observed;

#[derive(Clone, Debug, Default)]
pub struct DiffOptions {
    /// List the additions by unclassed managers, which are otherwise only counted.
    pub list_unclassed: bool,
}

pub fn diff(
    source: &dyn Source,
    manifests: Vec<Manifest>,
    options: &DiffOptions,
    progress: Progress<'_>,
) -> Result<DriftReport, DeclaredTwice> {
    let declarations = manifests.into_iter().map(Declaration::from);
    let subjects = drift::plan(declarations, source.discovery(), &source.about().namespace)?;
    let objects = judge_all(source, &subjects, progress);
    Ok(DriftReport::new(observed(source), objects, options.list_unclassed))
}

/// Judges each subject as its object arrives, so that no live object is kept.
fn judge_all(source: &dyn Source, subjects: &[Subject<'_>], progress: Progress<'_>) -> Vec<ObjectReport> {
    let judged = Mutex::new((0, Vec::with_capacity(subjects.len())));
    let judge = |index: usize, read: Lookup<&RawValue>| {
        let report = subjects.get(index).and_then(|subject| subject.judge(read, |api| source.schemas(api)));
        let (done, reports) = &mut *judged.lock().unwrap_or_else(PoisonError::into_inner);
        reports.extend(report);
        *done += 1;
        progress(*done, subjects.len());
    };

    let (mut wants, mut wanted_by) = (Vec::new(), Vec::new());
    for (index, Subject { object, resource, .. }) in subjects.iter().enumerate() {
        match resource {
            Lookup::Present(resource) => {
                wants.push(Want { resource, namespace: &object.namespace, name: &object.name });
                wanted_by.push(index);
            }
            Lookup::Absent => judge(index, Lookup::Absent),
            Lookup::Unavailable(gap) => judge(index, Lookup::Unavailable(gap.clone())),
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
