//! The wanted objects of one kind that have no answer yet. Answering removes one, so none is answered twice.

use std::collections::{BTreeMap, HashMap};

use crate::Item;

/// The positions of the wants that name one object.
pub(super) type Askers = Vec<usize>;

#[derive(Default)]
pub(super) struct Unseen<'a> {
    namespaces: BTreeMap<&'a str, HashMap<&'a str, Askers>>,
}

impl<'a> Unseen<'a> {
    pub fn add(&mut self, namespace: &'a str, name: &'a str, askers: impl IntoIterator<Item = usize>) {
        self.namespaces.entry(namespace).or_default().entry(name).or_default().extend(askers);
    }

    /// Removes a listed object, and says who wanted it.
    pub fn claim(&mut self, item: &Item) -> Option<Askers> {
        self.namespaces.get_mut(item.namespace.as_str())?.remove(item.name.as_str())
    }

    pub fn count(&self) -> usize {
        self.counts().sum()
    }

    /// How many are unseen in each namespace that has any.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.namespaces.values().map(HashMap::len).filter(|count| *count > 0)
    }

    pub fn by_namespace(self) -> impl Iterator<Item = (&'a str, Self)> {
        let occupied = self.namespaces.into_iter().filter(|(_, names)| !names.is_empty());
        occupied.map(|(namespace, names)| (namespace, Self { namespaces: [(namespace, names)].into() }))
    }

    pub fn into_objects(self) -> impl Iterator<Item = (&'a str, &'a str, Askers)> {
        self.namespaces.into_iter().flat_map(|(namespace, names)| {
            names.into_iter().map(move |(name, askers)| (namespace, name, askers))
        })
    }
}
