//! Finds the members of a manager: the objects that its inventory lists.

use std::sync::Arc;

use serde::Serialize;

use super::{Answer, Object, Read, View};
use crate::deployers::{Inventory, Namesake, Whereabouts};
use crate::{Gap, Lookup, ObjectRef, Reason, distinct_gaps};

/// What a Kustomization, HelmRelease or Application deployed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Members {
    /// The state of the list. `None` for a kind that keeps none, and if the manager could not be read again.
    pub list: Option<ListState>,
    /// The entries that are present, sorted by identity.
    pub objects: Vec<Arc<Object>>,
    /// How many entries are absent, bar hooks and what the manager is told not to apply.
    pub missing: usize,
    /// How many the caller may not read. They are never named.
    pub withheld: usize,
    /// How many could not be read. Each has a gap.
    pub unknown: usize,
    /// What could not be read.
    pub gaps: Vec<Gap>,
}

/// How far a manager's inventory can be relied on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ListState {
    /// The inventory lists all that the manager deployed in this cluster, which may be nothing.
    Recorded,
    /// The inventory is missing, malformed or out of date, so the manager might have deployed anything.
    Unreadable,
    /// The manager deploys to a cluster that is not known to be this one.
    Remote,
}

impl View<'_> {
    /// The members of a manager. Its list is read afresh each time.
    pub fn members(&mut self, subject: &ObjectRef) -> Answer<Members> {
        self.answer(subject, |view, manager| {
            let members = view.members_of(manager);
            let complete = members.gaps.is_empty() && members.list != Some(ListState::Unreadable);
            (members, complete)
        })
    }

    pub(crate) fn members_of(&mut self, captured: &Object) -> Members {
        if captured.inventory.is_none() {
            return Members::default();
        }
        let manager = match self.source.get(captured.id()) {
            Lookup::Present(manager) if manager.uid() == captured.uid() => manager,
            Lookup::Unavailable(gap) => return Members { gaps: vec![gap], ..Members::default() },
            _ => return Members { gaps: vec![changed_during_read(captured.id())], ..Members::default() },
        };
        let (keeper, gap) = self.list_keeper(&manager);
        let gaps = Vec::from_iter(gap);
        let list = match keeper.inventory.as_deref() {
            Some(list) if list.is_remote => {
                return Members { list: Some(ListState::Remote), gaps, ..Members::default() };
            }
            Some(list) if list.is_whole => list,
            _ => return Members { list: Some(ListState::Unreadable), gaps, ..Members::default() },
        };
        let entries = self.kinds().members_of(list);
        self.prefetch(entries.iter().cloned());
        let mut members = Members { list: Some(ListState::Recorded), ..Members::default() };
        for entry in &entries {
            match self.read(entry) {
                Read::Present(object) => members.objects.push(object),
                Read::Absent => members.missing += usize::from(!list.may_lack(entry)),
                Read::Withheld => members.withheld += 1,
                Read::Unavailable(gap) => {
                    members.unknown += 1;
                    members.gaps.push(gap);
                }
                Read::Excluded => {}
            }
        }
        members.gaps = distinct_gaps(members.gaps);
        members
    }

    /// The object whose inventory stands for the manager's. That is usually the manager itself. For a HelmRelease
    /// without an inventory it is the Helm release, and for an Application whose destination turns out to be this
    /// cluster, a copy that says so.
    pub(crate) fn list_keeper(&mut self, manager: &Arc<Object>) -> (Arc<Object>, Option<Gap>) {
        match manager.inventory.as_deref() {
            Some(list) if list.has_unknown_destination() => match self.whereabouts(manager.id(), list) {
                Whereabouts::Here => {
                    let mut local = Object::clone(manager);
                    local.settle_as_local();
                    (Arc::new(local), None)
                }
                Whereabouts::Elsewhere => (Arc::clone(manager), None),
                Whereabouts::Unsure(gap) => (Arc::clone(manager), Some(gap)),
            },
            Some(Inventory { is_whole: false, is_remote: false, release: Some(release), .. }) => {
                (Arc::clone(self.read(release).object().unwrap_or(manager)), None)
            }
            _ => (Arc::clone(manager), None),
        }
    }

    fn whereabouts(&mut self, manager: &ObjectRef, list: &Inventory) -> Whereabouts {
        let entries = self.kinds().members_of(list);
        self.prefetch(entries.iter().cloned());
        let present = Vec::from_iter(entries.iter().filter_map(|entry| self.read(entry).object().cloned()));
        let namesakes = present.iter().map(|it| Namesake {
            id: it.id(),
            claims: &it.claims,
            written_for: it.written_for.as_deref(),
        });
        Inventory::whereabouts(manager, &Vec::from_iter(namesakes))
    }
}

pub(super) fn changed_during_read(manager: &ObjectRef) -> Gap {
    let detail = format!("a {} changed while it was being read", manager.kind);
    Gap::new(&manager.group_kind(), &manager.namespace, Reason::NotSynced, detail)
}
