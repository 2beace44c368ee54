//! Finds the members of a manager: the objects that its inventory lists.

use std::sync::Arc;

use serde::Serialize;

use super::{Answer, Object, Read, View};
use crate::{Gap, Lookup, ObjectRef, Reason, distinct_gaps};

/// What a Kustomization, HelmRelease or Application deployed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Members {
    /// The state of the list. `None` for a kind that keeps none, and if the manager could not be read again.
    pub list: Option<ListState>,
    /// The entries that are present, sorted by identity.
    pub objects: Vec<Arc<Object>>,
    /// How many entries are absent.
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
        let entries = match manager.inventory.as_deref() {
            Some(list) if list.is_remote => {
                return Members { list: Some(ListState::Remote), ..Members::default() };
            }
            Some(list) if list.is_whole => self.kinds().members_of(list),
            _ => return Members { list: Some(ListState::Unreadable), ..Members::default() },
        };
        self.prefetch(entries.iter().cloned());
        let mut members = Members { list: Some(ListState::Recorded), ..Members::default() };
        for entry in &entries {
            match self.read(entry) {
                Read::Present(object) => members.objects.push(object),
                Read::Absent => members.missing += 1,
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
}

pub(super) fn changed_during_read(manager: &ObjectRef) -> Gap {
    let detail = format!("a {} changed while it was being read", manager.kind);
    Gap::new(&manager.group_kind(), &manager.namespace, Reason::NotSynced, detail)
}
