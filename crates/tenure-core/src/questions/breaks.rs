//! What a deletion breaks: the objects that stay, and need one that goes.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::Inquiry;
use super::consequences::Consequence;
use super::profiles::Activity;
use super::selection::{Selectable, pod_kind};
use super::users::{Candidates, Use};
use crate::ownership::Object;
use crate::references::{Need, Target};
use crate::{Gap, GroupKind, Namespaces, ObjectRef};

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Breakage {
    pub breaks: Vec<Break>,
    /// The kinds whose references were followed. An object of any other kind may break unnoticed.
    pub known_referrers: BTreeSet<GroupKind>,
    /// Where users outside the deleted objects' namespaces could not be looked for.
    pub unsearched: Vec<Gap>,
}

#[derive(Debug, Serialize)]
pub struct Break {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub path: String,
    /// The deleted object that it needs.
    pub needs: ObjectRef,
    pub when: When,
    /// The reference names no namespace, so it may mean another object of that name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub perhaps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    Now,
    /// When one of its Pods next starts.
    NextStart,
}

/// Also adds a warning for each deleted object that another would make again.
pub(super) fn find(
    inquiry: &mut Inquiry<'_>,
    deleted: &[Arc<Object>],
    warnings: &mut Vec<Consequence>,
    gaps: &mut Vec<Gap>,
) -> Breakage {
    let gone: HashSet<&ObjectRef> = deleted.iter().map(|object| object.id()).collect();
    let Candidates { mut objects, kinds, gaps: unread, unsearched } = inquiry.candidates(deleted);
    gaps.extend(unread);
    objects.retain(|it| !gone.contains(it.id()));
    let mut uses = inquiry.uses(&objects, deleted, gaps);

    for made in uses.iter().filter(|it| it.reference.need == Need::Makes) {
        let message = format!("{} makes it again", made.user.id());
        warnings.push(Consequence { object: made.target.clone(), message });
    }
    uses.retain(|it| it.reference.is_needed());

    // A selector breaks only when nothing that it matches is left, nor a workload that would make such Pods.
    let selecting = uses.iter().filter(|it| matches!(it.reference.target, Target::Selected { .. }));
    let places = Vec::from_iter(BTreeSet::from_iter(selecting.map(|it| Namespaces::around(it.user.id()))));
    let (mut left, unread) = inquiry.list(&[inquiry.workload_kinds(), vec![pod_kind()]].concat(), &places);
    gaps.extend(unread);
    left.retain(|it| {
        !gone.contains(it.id())
            && !it.object.terminating
            && matches!(it.profile.activity, Activity::Active | Activity::Started)
    });
    let left = Selectable::new(&left, &pod_kind());

    let broken = uses.into_iter().filter(|it| left.by(it.reference).is_empty());
    let mut breaks = Vec::from_iter(broken.map(|Use { user, reference, target }| {
        let is_later = reference.need == Need::Start
            || reference.is_of_pod && user.profile.activity == Activity::ScaledToZero;
        let when = if is_later { When::NextStart } else { When::Now };
        let perhaps = reference.named().is_some_and(|named| *named != target);
        Break { object: user.id().clone(), path: reference.path.clone(), needs: target, when, perhaps }
    }));
    breaks.sort_by_key(|it| it.when);
    Breakage { breaks, known_referrers: kinds, unsearched }
}
