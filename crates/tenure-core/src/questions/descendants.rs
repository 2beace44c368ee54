//! Finds everything below some objects: their dependents and members, and theirs in turn. It goes level by
//! level, so that a remote source can fetch each level at once.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use serde::Serialize;

use crate::deployers::no_current_list;
use crate::health::Graph;
use crate::ownership::{ListState, Members, Object, View};
use crate::{Gap, ObjectRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Via {
    Owner,
    Member,
}

/// The state of a manager's inventory, with counts of the members that are not present.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ListSummary {
    pub state: ListState,
    pub missing: usize,
    pub withheld: usize,
    pub unknown: usize,
}

pub(super) struct Descendant {
    pub object: Arc<Object>,
    pub via: Via,
    pub parent: ObjectRef,
    pub root: ObjectRef,
}

#[derive(Default)]
pub(super) struct Descendants {
    /// Each object once, under the first parent that led to it, and after that parent.
    pub objects: Vec<Descendant>,
    /// Every edge, including those to an object that was reached before.
    pub graph: Graph,
    pub lists: BTreeMap<ObjectRef, ListSummary>,
    pub gaps: BTreeSet<Gap>,
    pub narrowed: bool,
}

pub(super) fn find_descendants(view: &mut View<'_>, roots: &[Arc<Object>]) -> Descendants {
    let mut found = Descendants::default();
    let mut seen: HashSet<ObjectRef> = roots.iter().map(|root| root.id().clone()).collect();
    let mut level: Vec<(Arc<Object>, ObjectRef)> =
        roots.iter().map(|root| (Arc::clone(root), root.id().clone())).collect();
    while !level.is_empty() {
        view.prefetch_children(&level.iter().map(|(object, _)| Arc::clone(object)).collect::<Vec<_>>());
        for (parent, root) in std::mem::take(&mut level) {
            let (children, members) = (view.children_of(&parent), view.members_of(&parent));
            found.gaps.extend(children.gaps.into_iter().chain(children.refused));
            found.narrowed |= children.narrowed;
            found.add_inventory(parent.id(), &members);
            let owned = children.objects.into_iter().map(|object| (object, Via::Owner));
            for (object, via) in owned.chain(members.objects.into_iter().map(|object| (object, Via::Member)))
            {
                found.graph.link(parent.id(), object.id());
                if seen.insert(object.id().clone()) {
                    level.push((Arc::clone(&object), root.clone()));
                    found.objects.push(Descendant {
                        object,
                        via,
                        parent: parent.id().clone(),
                        root: root.clone(),
                    });
                }
            }
        }
    }
    found
}

impl Descendants {
    fn add_inventory(&mut self, manager: &ObjectRef, members: &Members) {
        self.gaps.extend(members.gaps.iter().cloned());
        self.narrowed |= members.withheld > 0;
        let Some(state) = members.list else { return };
        if state == ListState::Unreadable {
            self.gaps.insert(no_current_list(manager));
        }
        let summary = ListSummary {
            state,
            missing: members.missing,
            withheld: members.withheld,
            unknown: members.unknown,
        };
        self.lists.insert(manager.clone(), summary);
    }
}
