//! A model of Kubernetes' garbage collector in background mode. It predicts which objects are deleted along
//! with others.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use crate::ownership::{Children, Object, Outcome, Resolved, View};
use crate::{Gap, Namespaces, ObjectRef};

/// The garbage collector's own finalizers. It removes them itself, so they do not hold up a deletion.
pub(super) const ORPHAN: &str = "orphan";
pub(super) const FOREGROUND: &str = "foregroundDeletion";

/// How one deletion leads to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Owner,
    Namespace,
    Definition,
    /// Flux or Argo CD deletes what it deployed, or the claim's volume is reclaimed.
    Controller,
}

/// What happens to an object, from the best case to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Kept,
    Possible,
    Deleted,
}

/// An object that is or may be deleted.
pub(super) struct Deletion {
    pub object: Arc<Object>,
    pub fate: Fate,
    /// Why the object is deleted, and after which other object. `None` if it is deleted directly.
    pub cause: Option<(Cause, ObjectRef)>,
    /// The directly deleted object at the start of the chain of causes.
    pub root: Arc<Object>,
}

impl Deletion {
    /// Whether the `orphan` finalizer keeps the object's dependents alive. On an object that is deleted
    /// directly, a background deletion overrides that finalizer.
    fn orphans_dependents(&self) -> bool {
        self.cause.is_some() && self.object.has_finalizer(ORPHAN)
    }
}

#[derive(Default)]
pub(super) struct GarbageCollector {
    ignores_terminating_owners: bool,
    pub deletions: BTreeMap<ObjectRef, Deletion>,
    /// The uids of the deleted objects that orphan their dependents. Orphaning removes even a reference that
    /// the garbage collector cannot resolve.
    orphaning: HashSet<String>,
    /// The dependents that have an unresolvable reference, by that reference's uid. Each comes with the
    /// deleted owner through which it was reached.
    blocked: HashMap<String, Vec<(Arc<Object>, ObjectRef)>>,
    pub gaps: BTreeSet<Gap>,
    pub narrowed: bool,
}

/// The objects that are deleted with a Namespace or a CustomResourceDefinition, whoever owns them.
pub(super) fn contents(view: &mut View<'_>, container: &ObjectRef) -> Option<(Cause, Children)> {
    if container.is("", "Namespace") {
        Some((Cause::Namespace, view.search(None, Namespaces::Only(&container.name))))
    } else if container.is("apiextensions.k8s.io", "CustomResourceDefinition") {
        let kind = view.kinds().defined_by(&container.name)?;
        Some((Cause::Definition, view.search(Some(&kind), Namespaces::All)))
    } else {
        None
    }
}

impl GarbageCollector {
    /// A model for a caller that must not lose anything, such as a prune. It assumes that an owner which is
    /// already being deleted keeps no dependent alive.
    pub fn cautious() -> Self {
        Self { ignores_terminating_owners: true, ..Self::default() }
    }

    /// Deletes all of these objects together, which can delete more than deleting each alone would.
    pub fn delete(&mut self, view: &mut View<'_>, objects: &[Arc<Object>]) {
        for object in objects {
            let deletion = Deletion {
                object: Arc::clone(object),
                fate: Fate::Deleted,
                cause: None,
                root: Arc::clone(object),
            };
            self.deletions.insert(object.id().clone(), deletion);
        }
        self.collect(view, objects.to_vec());
    }

    /// Deletes the objects that a controller deletes once `parent` goes.
    pub fn delete_with(&mut self, view: &mut View<'_>, parent: &ObjectRef, objects: Vec<Arc<Object>>) {
        let fate = self.fate_of(parent);
        let escalated = objects
            .into_iter()
            .filter_map(|object| self.escalate(object, fate, Cause::Controller, parent))
            .collect();
        self.collect(view, escalated);
    }

    /// Follows deletions down to dependents until nothing changes. A fate can only get worse, and each time
    /// that it does, the object's dependents are judged again.
    fn collect(&mut self, view: &mut View<'_>, mut escalated: Vec<Arc<Object>>) {
        while !escalated.is_empty() {
            view.prefetch_children(&escalated);
            for parent in std::mem::take(&mut escalated) {
                let parents_fate = self.fate_of(parent.id());
                if let Some((cause, contents)) = contents(view, parent.id()) {
                    for object in self.keep_gaps(contents) {
                        escalated.extend(self.escalate(object, parents_fate, cause, parent.id()));
                    }
                }
                let dependents = self.keep_gaps(view.children_of(&parent));
                view.prefetch_owners(dependents.iter().map(|dependent| &**dependent));
                let mut candidates: Vec<_> =
                    dependents.into_iter().map(|dependent| (dependent, parent.id().clone())).collect();
                if self.deletions.get(parent.id()).is_some_and(Deletion::orphans_dependents) {
                    self.orphaning.insert(parent.uid().to_owned());
                    candidates.extend(self.blocked.remove(parent.uid()).into_iter().flatten());
                }
                for (dependent, owner) in candidates {
                    let fate = self.judge(view, &dependent, &owner);
                    escalated.extend(self.escalate(dependent, fate, Cause::Owner, &owner));
                }
            }
        }
    }

    /// Keeps the gaps of a search, and returns its objects.
    fn keep_gaps(&mut self, found: Children) -> Vec<Arc<Object>> {
        self.gaps.extend(found.gaps.into_iter().chain(found.refused));
        self.narrowed |= found.narrowed;
        found.objects
    }

    fn fate_of(&self, object: &ObjectRef) -> Fate {
        self.deletions.get(object).map_or(Fate::Kept, |deletion| deletion.fate)
    }

    /// Gives the object this fate if that is worse than the one it has, and then returns the object.
    fn escalate(
        &mut self,
        object: Arc<Object>,
        fate: Fate,
        cause: Cause,
        parent: &ObjectRef,
    ) -> Option<Arc<Object>> {
        let root = Arc::clone(&self.deletions.get(parent)?.root);
        (fate > self.fate_of(object.id())).then(|| {
            let deletion =
                Deletion { object: Arc::clone(&object), fate, cause: Some((cause, parent.clone())), root };
            self.deletions.insert(object.id().clone(), deletion);
            object
        })
    }

    /// The fate of a dependent. It is deleted once the last of its owners is.
    fn judge(&mut self, view: &mut View<'_>, dependent: &Arc<Object>, reached_from: &ObjectRef) -> Fate {
        let references = view.resolve_all(dependent);
        for blocker in references.iter().filter(|resolved| resolved.outcome.blocks_collection()) {
            self.blocked
                .entry(blocker.reference.uid.clone())
                .or_default()
                .push((Arc::clone(dependent), reached_from.clone()));
        }
        let owner = |resolved: &Resolved| match &resolved.outcome {
            Outcome::Found(owner) => self.deletions.get(owner.id()),
            _ => None,
        };
        if references.iter().filter_map(owner).all(Deletion::orphans_dependents) {
            return Fate::Kept;
        }
        let by_reference = |resolved: &Resolved| match (owner(resolved), &resolved.outcome) {
            // The dependent survives if this owner is the last to go.
            (Some(owner), _) if owner.orphans_dependents() => Fate::Possible,
            (Some(owner), _) => owner.fate,
            (None, Outcome::Found(owner)) if owner.terminating && self.ignores_terminating_owners => {
                Fate::Possible
            }
            (None, Outcome::Found(_)) => Fate::Kept,
            (None, outcome)
                if outcome.blocks_collection() && self.orphaning.contains(&resolved.reference.uid) =>
            {
                Fate::Possible
            }
            (None, outcome) if outcome.blocks_collection() => Fate::Kept,
            (None, outcome) if outcome.is_owner_gone() => Fate::Deleted,
            (None, _) => Fate::Possible,
        };
        let fate = references.iter().map(by_reference).min().unwrap_or(Fate::Kept);
        if fate == Fate::Possible {
            self.gaps.extend(references.iter().filter_map(|resolved| view.gap_of_reference(resolved)));
        }
        fate
    }
}
