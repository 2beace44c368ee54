//! The wanted objects of one kind that have no answer yet. An object is removed when it is answered, so that none is
//! answered twice.

use std::collections::{BTreeMap, HashMap};

use crate::Item;

/// The indexes of the wants that name the same object.
pub(super) type WantIndexes = Vec<usize>;

#[derive(Default)]
pub(super) struct Pending<'a> {
    namespaces: BTreeMap<&'a str, HashMap<&'a str, WantIndexes>>,
}

impl<'a> Pending<'a> {
    pub fn add(&mut self, namespace: &'a str, name: &'a str, indexes: impl IntoIterator<Item = usize>) {
        self.namespaces.entry(namespace).or_default().entry(name).or_default().extend(indexes);
    }

    /// Removes a listed object and returns the wants that named it, or `None` if it is not pending.
    pub fn take(&mut self, item: &Item) -> Option<WantIndexes> {
        self.namespaces.get_mut(item.namespace.as_str())?.remove(item.name.as_str())
    }

    pub fn count(&self) -> usize {
        self.counts().sum()
    }

    /// How many objects are pending in each namespace that has any.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.namespaces.values().map(HashMap::len).filter(|count| *count > 0)
    }

    pub fn by_namespace(self) -> impl Iterator<Item = (&'a str, Self)> {
        let occupied = self.namespaces.into_iter().filter(|(_, names)| !names.is_empty());
        occupied.map(|(namespace, names)| (namespace, Self { namespaces: [(namespace, names)].into() }))
    }

    pub fn into_objects(self) -> impl Iterator<Item = (&'a str, &'a str, WantIndexes)> {
        self.namespaces.into_iter().flat_map(|(namespace, names)| {
            names.into_iter().map(move |(name, indexes)| (namespace, name, indexes))
        })
    }
}
