//! `tenure impact`: what would `kubectl delete` of an object delete?

use std::sync::Arc;

use serde::Serialize;

use super::consequences::{self, Consequence};
use super::garbage_collector::{Cause, Deletion, FOREGROUND, Fate, GarbageCollector, ORPHAN};
use super::terminating::{self, Awaited};
use super::{Heading, Inquiry};
use crate::ownership::Object;
use crate::report::{Ranked, Severities, Severity};
use crate::{Gap, ObjectRef};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImpactReport {
    #[serde(flatten)]
    pub heading: Heading,
    pub deleted: Vec<Victim>,
    /// The objects that are deleted only if an owner that could not be read is gone, or if the garbage
    /// collector wins a race.
    pub possible: Vec<Victim>,
    /// The deleted objects, the subject included, that have finalizers. They and their dependents stay until
    /// a controller removes those.
    pub held: Vec<Held>,
    /// What controllers would do next.
    pub warnings: Vec<Consequence>,
    /// Present if the subject is already being deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<Vec<Awaited>>,
    /// The caller's rights are restricted, so there may be more.
    pub narrowed: bool,
}

impl Ranked for ImpactReport {
    fn severities(&self) -> Severities {
        Severities::new(&self.heading.coverage)
            .with("warnings", &self.warnings, |_| Severity::Broken)
            .with("waitingFor", self.waiting_for.as_deref().unwrap_or_default(), |_| Severity::Broken)
            .with("held", &self.held, |_| Severity::Wrong)
    }
}

#[derive(Debug, Serialize)]
pub struct Victim {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub via: Cause,
    pub parent: ObjectRef,
}

#[derive(Debug, Serialize)]
pub struct Held {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub finalizers: Vec<String>,
}

pub fn impact(inquiry: &mut Inquiry<'_>, subject: &ObjectRef) -> ImpactReport {
    let found = inquiry.view.read(subject).object().cloned();
    let mut collector = GarbageCollector::default();
    collector.delete(&mut inquiry.view, found.as_slice());
    let GarbageCollector { deletions, gaps, narrowed, .. } = collector;
    let mut gaps: Vec<Gap> = gaps.into_iter().collect();
    let deleted: Vec<Arc<Object>> =
        deletions.values().filter(|it| it.fate == Fate::Deleted).map(|it| Arc::clone(&it.object)).collect();
    let warnings =
        found.as_ref().map(|subject| consequences::of(inquiry, subject, &deleted)).unwrap_or_default();
    let waiting_for = found
        .filter(|object| object.terminating)
        .map(|object| terminating::awaited(inquiry, &object, &mut gaps));

    let victims = |fate| {
        let victim = |(object, deletion): (&ObjectRef, &Deletion)| {
            let (via, parent) = deletion.cause.clone().filter(|_| deletion.fate == fate)?;
            Some(Victim { object: object.clone(), via, parent })
        };
        deletions.iter().filter_map(victim).collect()
    };
    ImpactReport {
        heading: inquiry.heading(subject, gaps, !narrowed),
        deleted: victims(Fate::Deleted),
        possible: victims(Fate::Possible),
        held: deleted.iter().filter_map(|object| held(object)).collect(),
        warnings,
        waiting_for,
        narrowed,
    }
}

fn held(object: &Object) -> Option<Held> {
    let finalizers =
        object.finalizers.iter().filter(|finalizer| ![ORPHAN, FOREGROUND].contains(&finalizer.as_str()));
    let finalizers: Vec<String> = finalizers.cloned().collect();
    (!finalizers.is_empty()).then(|| Held { object: object.id().clone(), finalizers })
}
