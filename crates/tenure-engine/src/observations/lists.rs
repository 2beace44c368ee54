//! Makes each list that an ownership question needs once, and keeps the objects that it brought.

use std::collections::{HashMap, HashSet};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde_json::value::RawValue;
use tenure_cluster::{ClusterReader, Form, List, ListSize, is_refusal, list_all, search, search_each};
use tenure_core::discovery::Resource;
use tenure_core::ownership::{InMemory, Object};
use tenure_core::questions::Sweep;
use tenure_core::{Gap, GroupKind, Namespaces, ObjectRef};

pub(super) struct ListCache<'r> {
    reader: &'r dyn ClusterReader,
    /// Says which kinds to list whole. The others are listed as metadata.
    pub sweep: Sweep<'r>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    objects: InMemory,
    /// The JSON of objects that were listed whole, until [`ListCache::take_bodies`].
    bodies: Vec<(ObjectRef, Box<RawValue>)>,
    /// How each list ended, by kind and namespace. A namespace of `None` is the whole cluster.
    outcomes: HashMap<(GroupKind, Option<String>), Result<(), Gap>>,
    /// The kinds to list whole, besides the sweep's.
    whole: HashSet<GroupKind>,
    /// The gaps of each search of all namespaces, by its kinds.
    searches: HashMap<Vec<GroupKind>, Vec<Gap>>,
}

impl<'r> ListCache<'r> {
    pub fn new(reader: &'r dyn ClusterReader, sweep: Sweep<'r>) -> Self {
        Self { reader, sweep, state: Mutex::default() }
    }

    /// All objects listed so far. Drop the guard before calling another method.
    pub fn objects(&self) -> MappedMutexGuard<'_, InMemory> {
        MutexGuard::map(self.state.lock(), |state| &mut state.objects)
    }

    pub fn want_whole(&self, kinds: impl Iterator<Item = GroupKind>) {
        self.state.lock().whole.extend(kinds);
    }

    pub fn take_bodies(&self) -> Vec<(ObjectRef, Box<RawValue>)> {
        std::mem::take(&mut self.state.lock().bodies)
    }

    /// Lists these kinds wherever the caller may, and returns the gaps.
    pub fn list_everywhere(&self, resources: &[&Resource]) -> Vec<Gap> {
        let kinds = Vec::from_iter(resources.iter().map(|resource| resource.group_kind()));
        if let Some(gaps) = self.state.lock().searches.get(&kinds) {
            return gaps.clone();
        }
        let (_, gaps) = search(self.reader, resources, Namespaces::All, |resource, within| {
            self.list_once(resource, within)
        });
        self.state.lock().searches.insert(kinds, gaps.clone());
        gaps
    }

    /// Lists these kinds in these namespaces. [`Self::gap`] then says what failed.
    pub fn list_in(&self, resources: &[&Resource], namespaces: &[&str]) {
        let is_new = |resource: &&Resource| {
            namespaces
                .iter()
                .any(|namespace| self.known_outcome(resource, Namespaces::Only(namespace)).is_none())
        };
        let new = Vec::from_iter(resources.iter().copied().filter(is_new));
        search_each(&new, namespaces, ListSize::Unfiltered, |resource, within| {
            self.list_once(resource, within)
        });
    }

    /// Why this list failed or, if it was not made, why the list of the whole cluster did.
    pub fn gap(&self, resource: &Resource, within: Namespaces<'_>) -> Option<Gap> {
        self.outcome(resource, within).or_else(|| self.outcome(resource, Namespaces::All))?.err()
    }

    fn outcome(&self, resource: &Resource, within: Namespaces<'_>) -> Option<Result<(), Gap>> {
        self.state.lock().outcomes.get(&key(resource, within)).cloned()
    }

    /// How this list would end, if an earlier list tells. A list of the whole cluster tells for each namespace, unless
    /// it was refused.
    fn known_outcome(&self, resource: &Resource, within: Namespaces<'_>) -> Option<Result<(), Gap>> {
        let of_cluster = || {
            self.outcome(resource, Namespaces::All).filter(|outcome| !outcome.as_ref().is_err_and(is_refusal))
        };
        self.outcome(resource, within).or_else(of_cluster)
    }

    /// Keeps the objects even of a list that fails midway, since each of them does exist.
    fn list_once(&self, resource: &Resource, within: Namespaces<'_>) -> Result<(), Gap> {
        if let Some(outcome) = self.known_outcome(resource, within) {
            return outcome;
        }
        let is_whole =
            self.sweep.needs_whole(resource) || self.state.lock().whole.contains(&resource.group_kind());
        let form = if is_whole { Form::Whole } else { Form::Metadata };
        let (kind, mut objects, mut bodies, mut parsed) =
            (resource.group_kind(), Vec::new(), Vec::new(), Ok(()));
        let listed = list_all(self.reader, &List::new(resource, within, form), &mut |items| {
            for item in items {
                let Ok(object) = Object::from_json(&kind, item.json.get()) else {
                    parsed = Err(Gap::malformed(&ObjectRef::new(
                        &kind.group,
                        &kind.kind,
                        item.namespace,
                        item.name,
                    )));
                    continue;
                };
                bodies.extend((form == Form::Whole).then(|| (object.id().clone(), item.json)));
                objects.push(object);
            }
        });
        let outcome = listed.and(parsed);

        let mut state = self.state.lock();
        objects.into_iter().for_each(|object| state.objects.insert(object));
        state.bodies.extend(bodies);
        state.outcomes.insert(key(resource, within), outcome.clone());
        outcome
    }
}

fn key(resource: &Resource, within: Namespaces<'_>) -> (GroupKind, Option<String>) {
    (resource.group_kind(), within.only().map(str::to_owned))
}
