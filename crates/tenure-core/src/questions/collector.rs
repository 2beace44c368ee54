//! A model of the garbage collector in background mode: which objects go when some are deleted.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use crate::ownership::{Children, Object, Outcome, Resolved, View};
use crate::{Gap, ObjectRef};

/// The collector's own finalizers, which hold nothing up that it would not delete anyway.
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Kept,
    Possible,
    Deleted,
}

pub(super) struct Doomed {
    pub object: Arc<Object>,
    pub fate: Fate,
    /// An object that is deleted directly has none.
    pub cause: Option<(Cause, ObjectRef)>,
    /// The directly deleted object from which its causes start.
    pub root: Arc<Object>,
}

impl Doomed {
    /// Deleting in the background overrides the finalizer on the subject itself.
    fn releases_dependents(&self) -> bool {
        self.cause.is_some() && self.object.has_finalizer(ORPHAN)
    }
}

#[derive(Default)]
pub(super) struct Collector {
    distrusts_terminating: bool,
    pub doomed: BTreeMap<ObjectRef, Doomed>,
    /// The uids of the doomed that release their dependents. That removes even a reference which pins.
    releasing: HashSet<String>,
    /// By such a reference's uid: its holder, and the doomed owner that led to it.
    pinned: HashMap<String, Vec<(Arc<Object>, ObjectRef)>>,
    pub gaps: BTreeSet<Gap>,
    pub narrowed: bool,
}

/// What a Namespace or a CustomResourceDefinition takes with it, whatever those objects' owners.
pub(super) fn contents(view: &mut View<'_>, container: &ObjectRef) -> Option<(Cause, Children)> {
    if container.is("", "Namespace") {
        Some((Cause::Namespace, view.search(None, &container.name)))
    } else if container.is("apiextensions.k8s.io", "CustomResourceDefinition") {
        let kind = view.kinds().defined_by(&container.name)?;
        Some((Cause::Definition, view.search(Some(&kind), "")))
    } else {
        None
    }
}

impl Collector {
    /// For a caller that must not lose anything: an owner that is already being deleted keeps no dependent alive.
    pub fn cautious() -> Self {
        Self { distrusts_terminating: true, ..Self::default() }
    }

    /// Deletes all of these together, which can take more than each would alone.
    pub fn delete(&mut self, view: &mut View<'_>, subjects: &[Arc<Object>]) {
        for subject in subjects {
            let doomed = Doomed {
                object: Arc::clone(subject),
                fate: Fate::Deleted,
                cause: None,
                root: Arc::clone(subject),
            };
            self.doomed.insert(subject.id().clone(), doomed);
        }
        self.collect(view, subjects.to_vec());
    }

    /// Deletes the objects that a controller deletes once `parent` goes.
    pub fn delete_with(&mut self, view: &mut View<'_>, parent: &ObjectRef, objects: Vec<Arc<Object>>) {
        let fate = self.fate_of(parent);
        let worsened = objects
            .into_iter()
            .filter_map(|object| self.worsen(object, fate, Cause::Controller, parent))
            .collect();
        self.collect(view, worsened);
    }

    /// A fate only ever worsens, and each time it does, what lies below is judged again.
    fn collect(&mut self, view: &mut View<'_>, mut worsened: Vec<Arc<Object>>) {
        while !worsened.is_empty() {
            view.expect_children(&worsened);
            for parent in std::mem::take(&mut worsened) {
                let parents_fate = self.fate_of(parent.id());
                if let Some((cause, contents)) = contents(view, parent.id()) {
                    for object in self.note(contents) {
                        worsened.extend(self.worsen(object, parents_fate, cause, parent.id()));
                    }
                }
                let dependents = self.note(view.children_of(&parent));
                view.expect_owners(dependents.iter().map(|dependent| &**dependent));
                let mut candidates: Vec<_> =
                    dependents.into_iter().map(|dependent| (dependent, parent.id().clone())).collect();
                if self.doomed.get(parent.id()).is_some_and(Doomed::releases_dependents) {
                    self.releasing.insert(parent.uid().to_owned());
                    candidates.extend(self.pinned.remove(parent.uid()).into_iter().flatten());
                }
                for (dependent, owner) in candidates {
                    let fate = self.judge(view, &dependent, &owner);
                    worsened.extend(self.worsen(dependent, fate, Cause::Owner, &owner));
                }
            }
        }
    }

    fn note(&mut self, found: Children) -> Vec<Arc<Object>> {
        self.gaps.extend(found.gaps.into_iter().chain(found.refused));
        self.narrowed |= found.narrowed;
        found.objects
    }

    fn fate_of(&self, object: &ObjectRef) -> Fate {
        self.doomed.get(object).map_or(Fate::Kept, |doomed| doomed.fate)
    }

    fn worsen(
        &mut self,
        object: Arc<Object>,
        fate: Fate,
        cause: Cause,
        parent: &ObjectRef,
    ) -> Option<Arc<Object>> {
        let root = Arc::clone(&self.doomed.get(parent)?.root);
        (fate > self.fate_of(object.id())).then(|| {
            let doomed =
                Doomed { object: Arc::clone(&object), fate, cause: Some((cause, parent.clone())), root };
            self.doomed.insert(object.id().clone(), doomed);
            object
        })
    }

    /// A dependent goes when the last of its owners has.
    fn judge(&mut self, view: &mut View<'_>, dependent: &Arc<Object>, reached_from: &ObjectRef) -> Fate {
        let references = view.resolve_all(dependent);
        for pin in references.iter().filter(|resolved| resolved.outcome.pins()) {
            self.pinned
                .entry(pin.reference.uid.clone())
                .or_default()
                .push((Arc::clone(dependent), reached_from.clone()));
        }
        let owner = |resolved: &Resolved| match &resolved.outcome {
            Outcome::Found(owner) => self.doomed.get(owner.id()),
            _ => None,
        };
        if references.iter().filter_map(owner).all(Doomed::releases_dependents) {
            return Fate::Kept;
        }
        let by_reference = |resolved: &Resolved| match (owner(resolved), &resolved.outcome) {
            // The dependent survives if this owner is the last to go.
            (Some(owner), _) if owner.releases_dependents() => Fate::Possible,
            (Some(owner), _) => owner.fate,
            (None, Outcome::Found(owner)) if owner.terminating && self.distrusts_terminating => {
                Fate::Possible
            }
            (None, Outcome::Found(_)) => Fate::Kept,
            (None, outcome) if outcome.pins() && self.releasing.contains(&resolved.reference.uid) => {
                Fate::Possible
            }
            (None, outcome) if outcome.pins() => Fate::Kept,
            (None, outcome) if outcome.is_dead() => Fate::Deleted,
            (None, _) => Fate::Possible,
        };
        let fate = references.iter().map(by_reference).min().unwrap_or(Fate::Kept);
        if fate == Fate::Possible {
            self.gaps.extend(references.iter().filter_map(|resolved| view.gap_behind(resolved)));
        }
        fate
    }
}
