//! Objects held in memory, indexed by their owners.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::{Found, Kinds, Object, Source};
use crate::{GroupKind, Lookup, Namespaces, ObjectRef};

/// A source that holds the whole cluster: what it lacks is absent.
#[derive(Clone, Debug, Default)]
pub struct InMemory {
    kinds: Kinds,
    objects: BTreeMap<ObjectRef, Arc<Object>>,
    by_owner_uid: HashMap<String, BTreeSet<ObjectRef>>,
}

impl InMemory {
    /// An empty cluster that serves these kinds.
    pub fn new(kinds: Kinds) -> Self {
        Self { kinds, ..Self::default() }
    }

    /// Adds an object, in place of any other with its identity.
    pub fn insert(&mut self, object: Object) {
        let object = Arc::new(object);
        if let Some(replaced) = self.objects.insert(object.id().clone(), Arc::clone(&object)) {
            self.unindex(&replaced);
        }
        for reference in object.references() {
            self.by_owner_uid.entry(reference.uid.clone()).or_default().insert(object.id().clone());
        }
    }

    /// The kinds that have objects here. It seeks from each kind to the next, instead of visiting every
    /// object.
    fn held_kinds(&self) -> impl Iterator<Item = GroupKind> {
        let first_from = |start: ObjectRef| self.objects.range(start..).next().map(|(id, _)| id.group_kind());
        std::iter::successors(first_from(ObjectRef::default()), move |last| {
            first_from(ObjectRef::new(&last.group, format!("{}\0", last.kind), "", ""))
        })
    }

    /// Removes the object with this identity, if there is one.
    pub fn remove(&mut self, id: &ObjectRef) {
        if let Some(object) = self.objects.remove(id) {
            self.unindex(&object);
        }
    }

    fn unindex(&mut self, object: &Object) {
        let id = object.id();
        for reference in object.references() {
            let dependents = self.by_owner_uid.get_mut(&reference.uid);
            if dependents.is_some_and(|dependents| dependents.remove(id) && dependents.is_empty()) {
                self.by_owner_uid.remove(&reference.uid);
            }
        }
    }
}

impl Source for InMemory {
    fn kinds(&self) -> &Kinds {
        &self.kinds
    }

    fn get(&self, object: &ObjectRef) -> Lookup<Arc<Object>> {
        self.objects.get(object).cloned().map_or(Lookup::Absent, Lookup::Present)
    }

    fn dependents(&self, owner: &Object) -> Found {
        let ids = self.by_owner_uid.get(owner.uid()).into_iter().flatten();
        Found::new(ids.filter_map(|id| self.objects.get(id)).cloned().collect(), Vec::new())
    }

    fn objects(&self, kind: Option<&GroupKind>, namespace: &str) -> Found {
        let kinds = kind.map_or_else(|| self.held_kinds().collect(), |kind| vec![kind.clone()]);
        let here = kinds.iter().flat_map(|kind| {
            let onwards = self.objects.range(ObjectRef::new(&kind.group, &kind.kind, namespace, "")..);
            onwards.take_while(|(id, _)| {
                kind.is(&id.group, &id.kind) && Namespaces::from_api(namespace).holds(id)
            })
        });
        Found::new(here.map(|(_, object)| Arc::clone(object)).collect(), Vec::new())
    }
}
