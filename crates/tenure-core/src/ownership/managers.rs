//! Finds the managers of an object: the Kustomizations, HelmReleases and Applications whose inventories list
//! it.

use std::sync::Arc;

use super::members::changed_during_read;
use super::{Answer, Decision, Object, Read, View};
use crate::{Gap, GroupKind, Lookup, Namespaces, ObjectRef, Reason, distinct_gaps};

/// The Kustomizations, HelmReleases and Applications that list an object or might, among those that the
/// caller may read. Each list is sorted by identity.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Managers {
    /// The managers that deploy to this cluster, and list the object.
    pub recording: Vec<Arc<Object>>,
    /// The managers whose inventory is unreadable, and so might list the object.
    pub unreadable: Vec<Arc<Object>>,
    /// The managers that list an object of the same identity in another cluster.
    pub remote: Vec<Arc<Object>>,
    /// Where the search could not look, as far as the caller may know.
    pub gaps: Vec<Gap>,
    /// Whether a check of the caller's rights failed. Each of the caller's namespaces is checked, whether a
    /// manager is there or not. If they are not listed, the check is cluster-wide, and then for each
    /// namespace in which the search found a manager.
    pub undecided: bool,
    /// Every readable manager, with its list as the search saw it.
    pub(crate) seen: Vec<Arc<Object>>,
    unfiltered_gaps: UnfilteredGaps,
}

/// All the gaps of a search, including those that the caller may not know of. `Debug` hides them for that
/// reason.
#[derive(Clone, Default)]
struct UnfilteredGaps(Vec<Gap>);

impl std::fmt::Debug for UnfilteredGaps {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("..")
    }
}

impl Managers {
    /// Whether the source's search covered this manager's list, which says nothing of the caller's right to
    /// read it. An empty namespace asks about the manager's kind in every namespace.
    pub fn was_searched(&self, manager: &ObjectRef) -> bool {
        let is_held = self.seen.iter().any(|seen| seen.id() == manager);
        let has_its_kind = |gap: &Gap| match gap.kind.as_str() {
            "" => gap.group.is_empty() || gap.group == manager.group,
            kind => manager.is(&gap.group, kind),
        };
        let has_its_namespace = |gap: &Gap| match gap.namespaces() {
            // A cluster-wide gap with one of these reasons covers only the namespaces that the source does
            // not hold, so not a manager that was found.
            Namespaces::All => !(is_held && matches!(gap.reason, Reason::NotCollected | Reason::Denied)),
            Namespaces::Only(namespace) => manager.in_namespace().is_none_or(|own| own == namespace),
        };
        !self.unfiltered_gaps.0.iter().any(|gap| has_its_kind(gap) && has_its_namespace(gap))
    }

    /// Adds a manager to the list where it belongs. Capturing does not freeze an inventory, so the `current`
    /// version, which the search saw, decides.
    fn add(&mut self, captured: Arc<Object>, current: &Arc<Object>, object: &ObjectRef) {
        self.seen.push(Arc::clone(current));
        match current.inventory.as_deref() {
            Some(list) if list.is_remote && list.lists(object) => self.remote.push(captured),
            Some(list) if list.records(object) => self.recording.push(captured),
            Some(list) if !list.is_remote && !list.is_whole => self.unreadable.push(captured),
            _ => {}
        }
    }
}

impl View<'_> {
    /// The managers whose inventories list the subject, or might.
    pub fn managers(&mut self, subject: &ObjectRef) -> Answer<Managers> {
        self.answer(subject, |view, object| {
            let managers = view.managers_of(object.id());
            // A cluster-wide gap may be hidden from the caller, and still cover their namespaces.
            let has_gap = !managers.gaps.is_empty()
                || managers.unfiltered_gaps.0.iter().any(|gap| view.concerns_caller(gap, Namespaces::All));
            let complete = !has_gap && !managers.undecided && managers.unreadable.is_empty();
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
        let mut managers = Managers { undecided: self.is_undecided_on_managers(), ..Managers::default() };
        for candidate in &found.objects {
            match self.capture_found(candidate) {
                Read::Present(manager) if manager.uid() == candidate.uid() => {
                    managers.add(manager, candidate, object);
                }
                read if read.decision() == Decision::Undecided => managers.undecided = true,
                Read::Present(_) | Read::Absent => found.gaps.push(changed_during_read(candidate.id())),
                Read::Unavailable(gap) => found.gaps.push(gap),
                _ => {}
            }
        }
        managers.unfiltered_gaps = UnfilteredGaps(distinct_gaps(found.gaps));
        for gap in &managers.unfiltered_gaps.0 {
            let kind = GroupKind::new(&gap.group, &gap.kind);
            match if gap.kind.is_empty() { Decision::Allowed } else { self.decide(&kind, gap.namespaces()) } {
                Decision::Allowed => managers.gaps.push(gap.clone()),
                Decision::Undecided => managers.undecided = true,
                Decision::Denied => {}
            }
        }
        self.managers.insert(object.clone(), managers.clone());
        managers
    }

    /// Whether the caller's right to read managers could not be checked somewhere. Every namespace is
    /// checked, since checking only where a manager was found would reveal that one is there.
    fn is_undecided_on_managers(&mut self) -> bool {
        let kinds = self.kinds();
        let namespaces = match self.access.namespaces() {
            Some(callers) => callers.iter().map(|namespace| Namespaces::from_api(namespace)).collect(),
            None => vec![Namespaces::All],
        };
        let mut served =
            crate::deployers::inventory_kinds().iter().filter(|kind| kinds.scope(kind) != Lookup::Absent);
        served.any(|kind| namespaces.iter().any(|here| self.decide(kind, *here) == Decision::Undecided))
    }
}
