//! A cluster as the ownership view asks for it: fetched when first needed, together where possible, and once.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use serde_json::value::RawValue;
use tenure_cluster::{
    ClusterReader, Form, List, ListSize, Want, at_once, gather, is_refusal, list_all, search, search_each,
};
use tenure_core::deployers::helm;
use tenure_core::discovery::Resource;
use tenure_core::ownership::{self, Found, InMemory, Object, Source as _};
use tenure_core::questions::{Bodies, Sweep};
use tenure_core::{Gap, GroupKind, Lookup, Namespaces, ObjectRef};

use crate::reads::served;
use crate::releases;

pub(crate) struct Observations<'s> {
    reader: &'s dyn ClusterReader,
    kinds: ownership::Kinds,
    sweep: Sweep<'s>,
    seen: RefCell<Seen>,
}

#[derive(Default)]
struct Seen {
    objects: InMemory,
    /// Every get, and what the whole lists brought.
    bodies: HashMap<ObjectRef, Lookup<Box<RawValue>>>,
    releases: HashMap<ObjectRef, Lookup<Arc<Object>>>,
    lists: Lists,
    /// The gaps that were left by the search of a kind in all namespaces.
    searches: HashMap<GroupKind, Vec<Gap>>,
    /// The gaps of each sweep, by namespace. `None` is the whole cluster.
    sweeps: HashMap<Option<String>, Vec<Gap>>,
}

/// The lists that have been made, by kind and namespace, each with the gap that cut it short.
#[derive(Default)]
struct Lists(HashMap<(GroupKind, Option<String>), Option<Gap>>);

impl Lists {
    fn get(&self, resource: &Resource, within: Namespaces<'_>) -> Option<&Option<Gap>> {
        self.0.get(&(resource.group_kind(), within.only().map(str::to_owned)))
    }

    /// The outcome of this list, or of the whole cluster's, if one has been made.
    fn outcome(&self, resource: &Resource, within: Namespaces<'_>) -> Option<&Option<Gap>> {
        self.get(resource, within).or_else(|| self.get(resource, Namespaces::All))
    }

    /// As [`Self::outcome`], except that a refusal for the whole cluster says nothing about one namespace.
    fn settled(&self, resource: &Resource, within: Namespaces<'_>) -> Option<&Option<Gap>> {
        let wider =
            || self.get(resource, Namespaces::All).filter(|gap| !gap.as_ref().is_some_and(is_refusal));
        self.get(resource, within).or_else(wider)
    }
}

/// Makes one list, unless an earlier one has settled it.
type ListOnce<'l> = &'l (dyn Fn(&Resource, Namespaces<'_>) -> Result<(), Gap> + Sync);

impl<'s> Observations<'s> {
    pub(crate) fn new(reader: &'s dyn ClusterReader, sweep: Sweep<'s>) -> Self {
        Self { reader, kinds: reader.discovery().kinds(), sweep, seen: RefCell::default() }
    }

    /// Lists the sweep's kinds in these places now, so that later questions about them cost no request.
    pub(crate) fn sweep(&self, places: &BTreeSet<Namespaces<'_>>) {
        let key = |place: &Namespaces<'_>| place.only().map(str::to_owned);
        let new =
            Vec::from_iter(places.iter().filter(|it| !self.seen.borrow().sweeps.contains_key(&key(it))));
        if new.is_empty() {
            return;
        }
        let everywhere =
            new.contains(&&Namespaces::All).then(|| self.search_everywhere(&self.sweep.resources));
        let namespaced = Vec::from_iter(self.sweep.resources.iter().copied().filter(|it| it.namespaced));
        self.search_in(&namespaced, &Vec::from_iter(new.iter().filter_map(|place| place.only())));
        for place in new {
            let mut gaps = match place {
                Namespaces::All => everywhere.clone().unwrap_or_default(),
                Namespaces::Only(_) => {
                    namespaced.iter().filter_map(|resource| self.gap(resource, *place)).collect()
                }
            };
            gaps.extend(self.sweep.gaps.iter().cloned());
            self.seen.borrow_mut().sweeps.insert(key(place), gaps);
        }
    }

    /// Lets searches find these objects even where their kind may not be listed.
    pub(crate) fn include<'o>(&self, objects: impl Iterator<Item = &'o ObjectRef>) {
        let is_unlisted = |id: &&ObjectRef| {
            let resource = self.reader.discovery().preferred(&id.group_kind()).present();
            resource.is_some_and(|resource| self.gap(resource, Namespaces::around(id)).is_some())
        };
        let unlisted = Vec::from_iter(objects.filter(is_unlisted).cloned());
        self.expect_gets(&unlisted);
        for object in unlisted.iter().filter_map(|id| self.get(id).present()) {
            self.seen.borrow_mut().objects.insert(Object::clone(&object));
        }
    }

    /// Returns the gaps.
    fn search_everywhere(&self, resources: &[&Resource]) -> Vec<Gap> {
        let is_new = |resource: &&Resource| !self.seen.borrow().searches.contains_key(&resource.group_kind());
        let new = Vec::from_iter(resources.iter().copied().filter(is_new));
        let gaps = self.keeping(|list| search(self.reader, &new, Namespaces::All, list).1);
        let searches = &mut self.seen.borrow_mut().searches;
        for kind in new.iter().map(|resource| resource.group_kind()) {
            let own = gaps.iter().filter(|gap| kind.is(&gap.group, &gap.kind)).cloned().collect();
            searches.insert(kind, own);
        }
        resources
            .iter()
            .filter_map(|resource| searches.get(&resource.group_kind()))
            .flatten()
            .cloned()
            .collect()
    }

    fn search_in(&self, resources: &[&Resource], namespaces: &[&str]) {
        let is_new = |resource: &&Resource| {
            let lists = &self.seen.borrow().lists;
            namespaces.iter().any(|namespace| lists.settled(resource, Namespaces::Only(namespace)).is_none())
        };
        let new = Vec::from_iter(resources.iter().copied().filter(is_new));
        self.keeping(|list| search_each(&new, namespaces, ListSize::Unfiltered, list));
    }

    /// Runs a search, and keeps all that its lists bring.
    fn keeping<R>(&self, run: impl FnOnce(ListOnce<'_>) -> R) -> R {
        let listed = Mutex::new(Vec::new());
        let result = {
            let (reader, sweep, lists) = (self.reader, &self.sweep, &self.seen.borrow().lists);
            run(&|resource, within| {
                let gap = lists.settled(resource, within).cloned().unwrap_or_else(|| {
                    let (objects, gap) = list_objects(reader, resource, within, sweep.needs_whole(resource));
                    listed.lock().push((
                        (resource.group_kind(), within.only().map(str::to_owned)),
                        objects,
                        gap.clone(),
                    ));
                    gap
                });
                gap.map_or(Ok(()), Err)
            })
        };
        let mut listed = listed.into_inner();
        listed.sort_by(|a, b| a.0.cmp(&b.0));
        let seen = &mut *self.seen.borrow_mut();
        for (list, objects, gap) in listed {
            for (object, body) in objects {
                seen.bodies.extend(body.map(|body| (object.id().clone(), Lookup::Present(body))));
                seen.objects.insert(object);
            }
            seen.lists.0.insert(list, gap);
        }
        result
    }

    fn gap(&self, resource: &Resource, within: Namespaces<'_>) -> Option<Gap> {
        self.seen.borrow().lists.outcome(resource, within).cloned().flatten()
    }

    /// The objects of some kinds. A search of all namespaces also tries `hint`, which the caller may be unable to list.
    fn of_kinds(&self, kinds: &[GroupKind], within: Namespaces<'_>, hint: Option<&str>) -> Found {
        let (resources, mut gaps) = served(self.reader, kinds);
        if within == Namespaces::All {
            gaps.extend(self.search_everywhere(&resources));
        }
        self.search_in(&resources, within.only().or(hint).as_slice());
        if within != Namespaces::All {
            gaps.extend(resources.iter().filter_map(|resource| self.gap(resource, within)));
        }
        let seen = &self.seen.borrow().objects;
        let objects =
            resources.iter().flat_map(|it| seen.objects(Some(&it.group_kind()), within.to_api()).objects);
        Found::new(objects.collect(), gaps)
    }

    /// An object that a list lacked is fetched too: it may be newer than that list.
    fn fetch(&self, objects: Vec<&ObjectRef>) {
        let (mut ids, mut wants, mut reads) = (Vec::new(), Vec::new(), Vec::new());
        for id in objects.into_iter().filter(|id| !self.seen.borrow().bodies.contains_key(id)) {
            match self.reader.discovery().preferred(&id.group_kind()) {
                Lookup::Present(resource) => {
                    wants.push(Want { resource, namespace: &id.namespace, name: &id.name });
                    ids.push(id);
                }
                Lookup::Absent => reads.push((id, Lookup::Absent)),
                Lookup::Unavailable(gap) => reads.push((id, Lookup::Unavailable(gap))),
            }
        }
        let reads = Mutex::new(reads);
        gather(self.reader, &wants, &|index, read| {
            reads.lock().push((ids[index], read.map(ToOwned::to_owned)));
        });
        let reads = reads.into_inner();
        self.seen.borrow_mut().bodies.extend(reads.into_iter().map(|(id, read)| (id.clone(), read)));
    }

    /// Returns the gaps.
    fn swept(&self, within: Namespaces<'_>) -> Vec<Gap> {
        self.sweep(&BTreeSet::from([within]));
        self.seen.borrow().sweeps.get(&within.only().map(str::to_owned)).cloned().unwrap_or_default()
    }
}

type Listed = Vec<(Object, Option<Box<RawValue>>)>;

fn list_objects(
    reader: &dyn ClusterReader,
    resource: &Resource,
    within: Namespaces<'_>,
    whole: bool,
) -> (Listed, Option<Gap>) {
    let form = if whole { Form::Whole } else { Form::Metadata };
    let (kind, mut objects, mut malformed) = (resource.group_kind(), Vec::new(), None);
    let listed = list_all(reader, &List::new(resource, within, form), &mut |items| {
        for item in items {
            match Object::from_json(&kind, item.json.get()) {
                Ok(object) => objects.push((object, whole.then_some(item.json))),
                Err(_) => {
                    malformed = Some(Gap::malformed(&ObjectRef::new(
                        &kind.group,
                        &kind.kind,
                        item.namespace,
                        item.name,
                    )))
                }
            }
        }
    });
    (objects, listed.err().or(malformed))
}

impl ownership::Source for Observations<'_> {
    fn kinds(&self) -> &ownership::Kinds {
        &self.kinds
    }

    fn get(&self, id: &ObjectRef) -> Lookup<Arc<Object>> {
        self.expect_gets(std::slice::from_ref(id));
        let seen = self.seen.borrow();
        match (seen.objects.get(id), seen.releases.get(id), seen.bodies.get(id)) {
            (listed @ Lookup::Present(_), ..) => listed,
            (_, Some(release), _) => release.clone(),
            (.., Some(Lookup::Present(body))) => match Object::from_json(&id.group_kind(), body.get()) {
                Ok(object) => Lookup::Present(Arc::new(object)),
                Err(_) => Lookup::Unavailable(Gap::malformed(id)),
            },
            (.., Some(Lookup::Absent)) => Lookup::Absent,
            (.., Some(Lookup::Unavailable(gap))) => Lookup::Unavailable(gap.clone()),
            (.., None) => Lookup::Unavailable(Gap::malformed(id)),
        }
    }

    fn dependents(&self, owner: &Object) -> Found {
        let gaps = self.swept(Namespaces::around(owner.id()));
        Found::new(self.seen.borrow().objects.dependents(owner).objects, gaps)
    }

    fn managers(&self, object: &ObjectRef) -> Found {
        self.of_kinds(tenure_core::deployers::inventory_kinds(), Namespaces::All, object.in_namespace())
    }

    fn objects(&self, kind: Option<&GroupKind>, namespace: &str) -> Found {
        let within = Namespaces::from_api(namespace);
        match kind {
            Some(kind) => self.of_kinds(std::slice::from_ref(kind), within, None),
            None => {
                let gaps = self.swept(within);
                Found::new(self.seen.borrow().objects.objects(None, namespace).objects, gaps)
            }
        }
    }

    fn expect_gets(&self, objects: &[ObjectRef]) {
        let is_new = |id: &&ObjectRef| {
            let seen = self.seen.borrow();
            seen.objects.get(id).present().is_none() && !seen.releases.contains_key(id)
        };
        let (releases, objects): (Vec<_>, Vec<_>) =
            objects.iter().filter(is_new).partition(|id| helm::is_release(id));
        self.fetch(objects);
        let reader = self.reader;
        let read = at_once(&releases, |release| releases::as_manager(reader, release).map(Arc::new));
        self.seen.borrow_mut().releases.extend(releases.into_iter().cloned().zip(read));
    }

    fn expect_dependents(&self, owners: &[Arc<Object>]) {
        self.sweep(&owners.iter().map(|owner| Namespaces::around(owner.id())).collect());
    }
}

impl Bodies for Observations<'_> {
    fn read(&self, objects: &[&ObjectRef], found: &(dyn Fn(usize, Lookup<&RawValue>) + Sync)) {
        self.fetch(objects.to_vec());
        let bodies = &self.seen.borrow().bodies;
        objects.par_iter().enumerate().for_each(|(index, id)| {
            let read = bodies.get(id).map(|read| read.as_ref().map(|body| &**body));
            found(index, read.unwrap_or_else(|| Lookup::Unavailable(Gap::malformed(id))));
        });
    }
}
