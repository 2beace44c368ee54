//! The managers whose lists name an object.

use std::sync::Arc;

use super::members::not_caught_up;
use super::{Answer, Decision, Object, Read, View};
use crate::{Gap, GroupKind, ObjectRef, distinct_gaps};

/// The Kustomizations, HelmReleases and Applications that bear on an object, among those the caller may read.
/// Each list is sorted by identity.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Managers {
    /// Those that deploy to this cluster, and list the object.
    pub recording: Vec<Arc<Object>>,
    /// Those whose list is unreadable, and so might name it.
    pub unreadable: Vec<Arc<Object>>,
    /// Those that list an object of the same identity in another cluster.
    pub remote: Vec<Arc<Object>>,
    /// Where the search could not look, as far as the caller may know.
    pub gaps: Vec<Gap>,
    /// Whether a check of the caller's rights failed.
    pub undecided: bool,
    /// Every readable manager that the search saw.
    pub(crate) seen: Vec<Arc<Object>>,
    blind_spots: BlindSpots,
}

/// All the search's gaps, those that the caller may not know of too.
#[derive(Clone, Default)]
struct BlindSpots(Vec<Gap>);

impl std::fmt::Debug for BlindSpots {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("..")
    }
}

impl Managers {
    /// Whether the search would have found this manager had it listed the object. An empty namespace asks
    /// about the manager's kind in every namespace.
    pub fn was_searched(&self, manager: &ObjectRef) -> bool {
        let covers = |gap: &Gap| {
            (gap.kind.is_empty() && gap.group.is_empty()
                || gap.group == manager.group && (gap.kind.is_empty() || gap.kind == manager.kind))
                && (gap.namespace.is_empty()
                    || manager.namespace.is_empty()
                    || gap.namespace == manager.namespace)
        };
        self.seen.iter().any(|seen| seen.id() == manager) || !self.blind_spots.0.iter().any(covers)
    }
}

impl View<'_> {
    /// The managers whose lists name the subject, or might.
    pub fn managers(&mut self, subject: &ObjectRef) -> Answer<Managers> {
        self.answer(subject, |view, object| {
            let managers = view.managers_of(object.id());
            let complete = managers.gaps.is_empty() && !managers.undecided && managers.unreadable.is_empty();
            (managers, complete)
        })
    }

    pub(crate) fn managers_of(&mut self, object: &ObjectRef) -> Managers {
        if let Some(managers) = self.managers.get(object) {
            return managers.clone();
        }
        let mut found = self.source.managers(object);
        found.objects.sort_by(|a, b| a.id().cmp(b.id()));
        found.objects.dedup_by(|a, b| a.id() == b.id());
        let mut managers = Managers::default();
        for candidate in &found.objects {
            match self.sight(candidate) {
                Read::Present(manager) if manager.uid() == candidate.uid() => managers.seen.push(manager),
                read if read.decision() == Decision::Undecided => managers.undecided = true,
                Read::Present(_) | Read::Absent => found.gaps.push(not_caught_up(candidate.id())),
                Read::Unavailable(gap) => found.gaps.push(gap),
                _ => {}
            }
        }
        for manager in &managers.seen {
            let place = match manager.inventory.as_deref() {
                Some(list) if list.is_remote && list.lists(object) => &mut managers.remote,
                Some(list) if list.records(object) => &mut managers.recording,
                Some(list) if !list.is_remote && !list.is_whole => &mut managers.unreadable,
                _ => continue,
            };
            place.push(Arc::clone(manager));
        }
        managers.blind_spots = BlindSpots(distinct_gaps(found.gaps));
        for gap in &managers.blind_spots.0 {
            let kind = GroupKind::new(&gap.group, &gap.kind);
            match if gap.kind.is_empty() { Decision::Allowed } else { self.decide(&kind, &gap.namespace) } {
                Decision::Allowed => managers.gaps.push(gap.clone()),
                Decision::Undecided => managers.undecided = true,
                Decision::Denied => {}
            }
        }
        self.managers.insert(object.clone(), managers.clone());
        managers
    }

    pub(crate) fn is_restricted(&self) -> bool {
        self.access.is_restricted()
    }
}
