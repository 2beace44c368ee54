//! The references around an object, for `tree`: what it uses and what uses it, and theirs in turn.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::profiles::{Activity, Profiled};
use super::selection::{Selectable, pod_kind};
use super::users::Candidates;
use super::{Inquiry, Presence, Subject};
use crate::ownership::Object;
use crate::references::Target;
use crate::{Gap, GroupKind, Namespaces, ObjectRef};

/// Enough to get from an Ingress to a Pod's claim and its volume.
const DEEPEST: usize = 4;

#[derive(Debug, Serialize)]
pub struct Link {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub read: Presence,
    /// The object from which this one was reached.
    pub parent: ObjectRef,
    /// The path of the reference, in whichever of the two holds it.
    pub path: String,
    /// The reference is optional, or the object that holds it makes the other.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// The subject's own are at 1.
    pub depth: usize,
}

/// What `own` use, depth first. They are the subject and what it owns, and all their links hang from the subject.
pub(super) fn uses(
    inquiry: &mut Inquiry<'_>,
    subject: &ObjectRef,
    own: Vec<Arc<Object>>,
    gaps: &mut Vec<Gap>,
) -> Vec<Link> {
    let mut seen: HashSet<ObjectRef> = own.iter().map(|it| it.id().clone()).collect();
    let (mut links, mut level) = (Vec::new(), own);
    for depth in 1..=DEEPEST {
        level.retain(|it| inquiry.has_references(it.id()));
        let mut users = inquiry.profiled(std::mem::take(&mut level), gaps);
        users.retain(|it| it.profile.activity != Activity::Spent || it.id() == subject);
        let named = users.iter().flat_map(|it| &it.profile.references).filter_map(|it| it.named());
        let named = Vec::from_iter(named.filter(|id| inquiry.is_addressed(id)).cloned());
        inquiry.view.prefetch(named);
        for (user, reference) in users.iter().flat_map(Profiled::with_each_reference) {
            let targets = match &reference.target {
                Target::Named(target) if inquiry.is_addressed(target) => vec![target.clone()],
                Target::Named(_) => continue,
                Target::Claims { .. } => {
                    let kind = GroupKind::new("", "PersistentVolumeClaim");
                    let found = inquiry.view.search(Some(&kind), Namespaces::around(user.id()));
                    found
                        .objects
                        .iter()
                        .map(|it| it.id().clone())
                        .filter(|id| reference.may_mean(id))
                        .collect()
                }
                Target::Selected { kind, .. } => {
                    let workloads = if *kind == pod_kind() { inquiry.workload_kinds() } else { Vec::new() };
                    let (all, unread) = inquiry
                        .list(&[workloads, vec![kind.clone()]].concat(), &[Namespaces::around(user.id())]);
                    gaps.extend(unread);
                    let mut selected = Selectable::new(&all, kind).by(reference);
                    selected.retain(|it| it.profile.activity != Activity::Spent && !is_made_by_workload(it));
                    selected.sort_by_key(|it| it.id().is("", "Pod"));
                    selected.into_iter().map(|it| it.id().clone()).collect()
                }
            };
            for target in targets.into_iter().filter(|target| seen.insert(target.clone())) {
                let read = inquiry.view.read(&target);
                // A workload's Pods use what it does.
                level.extend(
                    read.object().filter(|it| !(it.id().is("", "Pod") && it.controller().is_some())).cloned(),
                );
                links.push(Link {
                    read: Subject::new(&target, &read).read,
                    object: target,
                    parent: if depth == 1 { subject } else { user.id() }.clone(),
                    path: reference.path.clone(),
                    optional: !reference.is_needed(),
                    depth,
                });
            }
        }
    }
    depth_first(subject, links)
}

/// What uses the subject, depth first, and the searches in other namespaces that were refused.
pub(super) fn used_by(
    inquiry: &mut Inquiry<'_>,
    subject: &Arc<Object>,
    gaps: &mut Vec<Gap>,
) -> (Vec<Link>, Vec<Gap>) {
    let mut seen = HashSet::from([subject.id().clone()]);
    let (mut links, mut level, mut refused) = (Vec::new(), vec![Arc::clone(subject)], Vec::new());
    for depth in 1..=DEEPEST {
        let Candidates { objects, gaps: unread, unsearched, .. } = inquiry.candidates(&level);
        gaps.extend(unread);
        refused.extend(unsearched);
        let uses = inquiry.uses(&objects, &std::mem::take(&mut level), gaps);
        for it in uses.into_iter().filter(|it| seen.insert(it.user.id().clone())) {
            level.extend(it.reference.is_needed().then(|| Arc::clone(&it.user.object)));
            links.push(Link {
                object: it.user.id().clone(),
                read: Presence::Present,
                parent: it.target,
                path: it.reference.path.clone(),
                optional: !it.reference.is_needed(),
                depth,
            });
        }
    }
    (depth_first(subject.id(), links), crate::distinct_gaps(refused))
}

fn is_made_by_workload(object: &Profiled) -> bool {
    object.object.controller().is_some() && ["ReplicaSet", "Job"].contains(&object.id().kind.as_str())
}

fn depth_first(subject: &ObjectRef, links: Vec<Link>) -> Vec<Link> {
    let mut below = HashMap::<ObjectRef, Vec<Link>>::new();
    links.into_iter().rev().for_each(|link| below.entry(link.parent.clone()).or_default().push(link));
    let (mut ordered, mut stack) = (Vec::new(), below.remove(subject).unwrap_or_default());
    while let Some(link) = stack.pop() {
        stack.extend(below.remove(&link.object).unwrap_or_default());
        ordered.push(link);
    }
    ordered
}
