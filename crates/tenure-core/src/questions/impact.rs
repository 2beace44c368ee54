//! `tenure impact`: what would `kubectl delete` of an object delete?

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use super::consequences::{self, Consequence};
use super::garbage_collector::{Cause, Deletion, FOREGROUND, Fate, GarbageCollector, ORPHAN};
use super::pruning::Pruning;
use super::terminating::{self, Awaited};
use super::{Breakage, Heading, Inquiry, breaks};
use crate::ownership::Object;
use crate::report::{Ranked, Severities, Severity};
use crate::{Gap, ObjectRef};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImpactReport {
    #[serde(flatten)]
    pub heading: Heading,
    #[serde(flatten)]
    pub breakage: Breakage,
    /// The members that Flux or Argo CD deletes, because their manager is deleted.
    pub pruned: Vec<Victim>,
    /// What Kubernetes itself then deletes along with those members, such as their Pods.
    pub after_pruning: Vec<Victim>,
    /// The members of a deleted manager that are exempt from its pruning, and that nothing else deletes.
    pub spared: Vec<Victim>,
    /// What Kubernetes itself deletes along with the subject.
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
            .with("breaks", &self.breakage.breaks, |_| Severity::Broken)
            .with("warnings", &self.warnings, |_| Severity::Broken)
            .with("waitingFor", self.waiting_for.as_deref().unwrap_or_default(), |_| Severity::Broken)
            .with("pruned", &self.pruned, |_| Severity::Wrong)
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
    let without_pruning: HashSet<ObjectRef> = collector
        .deletions
        .iter()
        .filter(|(_, it)| it.fate == Fate::Deleted)
        .map(|(id, _)| id.clone())
        .collect();
    let mut pruning = Pruning::default();
    pruning.follow(inquiry, &mut collector);
    let GarbageCollector { deletions, gaps, narrowed, .. } = collector;
    let mut gaps: Vec<Gap> = gaps.into_iter().collect();
    let deleted: Vec<Arc<Object>> =
        deletions.values().filter(|it| it.fate == Fate::Deleted).map(|it| Arc::clone(&it.object)).collect();
    let mut warnings =
        found.as_ref().map(|subject| consequences::of(inquiry, subject, &deleted)).unwrap_or_default();
    let breakage = breaks::find(inquiry, &deleted, &mut warnings, &mut gaps);
    let waiting_for = found
        .filter(|object| object.terminating)
        .map(|object| terminating::awaited(inquiry, &object, &mut gaps));

    let victims = |fate| {
        let victim = |(object, deletion): (&ObjectRef, &Deletion)| {
            let (via, parent) = deletion.cause.clone().filter(|_| deletion.fate == fate)?;
            Some(Victim { object: object.clone(), via, parent })
        };
        Vec::from_iter(deletions.iter().filter_map(victim))
    };
    let (by_kubernetes, by_deployers): (Vec<_>, Vec<_>) =
        victims(Fate::Deleted).into_iter().partition(|victim| without_pruning.contains(&victim.object));
    let (pruned, after_pruning) =
        by_deployers.into_iter().partition(|victim| victim.via == Cause::Controller);
    pruning.spared.sort();
    let spared = pruning.spared.into_iter().filter(|(member, _)| !deletions.contains_key(member));
    ImpactReport {
        heading: inquiry.heading(subject, gaps, !narrowed),
        breakage,
        pruned,
        after_pruning,
        spared: spared.map(|(object, parent)| Victim { object, via: Cause::Controller, parent }).collect(),
        deleted: by_kubernetes,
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
