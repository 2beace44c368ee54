//! The cluster as the ownership view reads it.
//!
//! The view asks for one object at a time, but announces what it will need next. So each object is fetched once, when
//! it is first needed, and together with others where possible. `lists` does the same for whole kinds.

mod lists;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use serde_json::value::RawValue;
use tenure_cluster::{ClusterReader, List, ListSize, Want, gather, records_at_once, search_each};
use tenure_core::deployers::helm;
use tenure_core::discovery::Resource;
use tenure_core::health::{Health, Warning};
use tenure_core::ownership::{self, Found, Object, Source as _};
use tenure_core::questions::{Bodies, Sweep};
use tenure_core::{Gap, GroupKind, Lookup, Namespaces, ObjectRef};

use self::lists::ListCache;
use crate::reads::{list_kept, served};
use crate::releases;

pub(crate) struct Observations<'r> {
    reader: &'r dyn ClusterReader,
    kinds: ownership::Kinds,
    lists: ListCache<'r>,
    /// The result of each get, and the objects that were listed whole.
    bodies: RefCell<HashMap<ObjectRef, Lookup<Box<RawValue>>>>,
    /// Helm releases, as managers.
    releases: RefCell<HashMap<ObjectRef, Lookup<Arc<Object>>>>,
    /// The gaps of each sweep that has been made, by namespace. `None` is the whole cluster.
    sweeps: RefCell<HashMap<Option<String>, Vec<Gap>>>,
    pub reads_events: bool,
}

impl<'r> Observations<'r> {
    pub(crate) fn new(reader: &'r dyn ClusterReader, sweep: Sweep<'r>) -> Self {
        Self {
            reader,
            kinds: reader.discovery().kinds(),
            lists: ListCache::new(reader, sweep),
            bodies: RefCell::default(),
            releases: RefCell::default(),
            sweeps: RefCell::default(),
            reads_events: true,
        }
    }

    /// Lists the sweep's kinds in these places now, so that later questions about them cost no request.
    pub(crate) fn sweep(&self, places: &BTreeSet<Namespaces<'_>>) {
        let key = |place: Namespaces<'_>| place.only().map(str::to_owned);
        let new =
            Vec::from_iter(places.iter().copied().filter(|it| !self.sweeps.borrow().contains_key(&key(*it))));
        if new.is_empty() {
            return;
        }
        let sweep = &self.lists.sweep;
        let finish = |place, mut gaps: Vec<Gap>| {
            gaps.extend(sweep.gaps.iter().cloned());
            self.sweeps.borrow_mut().insert(key(place), gaps);
        };
        // The whole cluster goes first, because its lists answer for the namespaces too.
        if new.contains(&Namespaces::All) {
            finish(Namespaces::All, self.lists.list_everywhere(&sweep.resources));
        }
        let namespaced = Vec::from_iter(sweep.resources.iter().copied().filter(|it| it.namespaced));
        let namespaces = Vec::from_iter(new.iter().filter_map(|place| place.only()));
        self.lists.list_in(&namespaced, &namespaces);
        for place in namespaces.into_iter().map(Namespaces::Only) {
            finish(place, self.gaps(&namespaced, place));
        }
    }

    /// Gets these objects if their kind could not be listed, so that searches for dependents find them all the same.
    pub(crate) fn include<'o>(&self, objects: impl Iterator<Item = &'o ObjectRef>) {
        let is_unlisted = |id: &&ObjectRef| {
            let resource = self.reader.discovery().preferred(&id.group_kind()).present();
            resource.is_some_and(|resource| self.lists.gap(resource, Namespaces::around(id)).is_some())
        };
        let unlisted = Vec::from_iter(objects.filter(is_unlisted).cloned());
        self.expect_gets(&unlisted);
        for object in unlisted.iter().filter_map(|id| self.get(id).present()) {
            self.lists.objects().insert(Object::clone(&object));
        }
    }

    fn gaps(&self, resources: &[&Resource], within: Namespaces<'_>) -> Vec<Gap> {
        resources.iter().filter_map(|resource| self.lists.gap(resource, within)).collect()
    }

    /// Sweeps, unless that has been done, and returns the sweep's gaps.
    fn swept(&self, within: Namespaces<'_>) -> Vec<Gap> {
        self.sweep(&BTreeSet::from([within]));
        self.sweeps.borrow().get(&within.only().map(str::to_owned)).cloned().unwrap_or_default()
    }

    /// The objects of some kinds. A search of all namespaces also tries the namespace `hint`, which a caller who may
    /// not list namespaces would otherwise not learn of.
    fn of_kinds(&self, kinds: &[GroupKind], within: Namespaces<'_>, hint: Option<&str>) -> Found {
        let (resources, mut gaps) = served(self.reader, kinds);
        match within {
            Namespaces::All => {
                gaps.extend(self.lists.list_everywhere(&resources));
                self.lists.list_in(&resources, hint.as_slice());
            }
            Namespaces::Only(namespace) => {
                self.lists.list_in(&resources, &[namespace]);
                gaps.extend(self.gaps(&resources, within));
            }
        }
        let listed = self.lists.objects();
        let objects =
            resources.iter().flat_map(|it| listed.objects(Some(&it.group_kind()), within.to_api()).objects);
        Found::new(objects.collect(), gaps)
    }

    /// Fills `bodies` for these objects. An object that a list lacked is fetched too: it may be newer than that list.
    fn fetch<'o>(&self, objects: impl IntoIterator<Item = &'o ObjectRef>) {
        let mut bodies = self.bodies.borrow_mut();
        bodies.extend(self.lists.take_bodies().into_iter().map(|(id, body)| (id, Lookup::Present(body))));

        let (mut ids, mut wants, mut reads) = (Vec::new(), Vec::new(), Vec::new());
        for id in objects.into_iter().filter(|id| !bodies.contains_key(id)) {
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
        bodies.extend(reads.into_inner().into_iter().map(|(id, read)| (id.clone(), read)));
    }
}

impl ownership::Source for Observations<'_> {
    fn kinds(&self) -> &ownership::Kinds {
        &self.kinds
    }

    fn get(&self, id: &ObjectRef) -> Lookup<Arc<Object>> {
        self.expect_gets(std::slice::from_ref(id));
        let listed = self.lists.objects().get(id);
        match (listed, self.releases.borrow().get(id), self.bodies.borrow().get(id)) {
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
        Found::new(self.lists.objects().dependents(owner).objects, gaps)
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
                Found::new(self.lists.objects().objects(None, namespace).objects, gaps)
            }
        }
    }

    fn expect_gets(&self, objects: &[ObjectRef]) {
        let is_new = |id: &&ObjectRef| {
            self.lists.objects().get(id).present().is_none() && !self.releases.borrow().contains_key(id)
        };
        let (mut releases, objects): (Vec<_>, Vec<_>) =
            objects.iter().filter(is_new).partition(|id| helm::is_release(id));
        self.fetch(objects);
        releases.sort();
        releases.dedup();
        let reader = self.reader;
        let read = records_at_once(&releases, |release| releases::as_manager(reader, release).map(Arc::new));
        self.releases.borrow_mut().extend(releases.into_iter().cloned().zip(read));
    }

    fn expect_dependents(&self, owners: &[Arc<Object>]) {
        self.sweep(&owners.iter().map(|owner| Namespaces::around(owner.id())).collect());
    }
}

impl Bodies for Observations<'_> {
    fn read(&self, objects: &[&ObjectRef], found: &(dyn Fn(usize, Lookup<&RawValue>) + Sync)) {
        self.fetch(objects.iter().copied());
        let bodies = &*self.bodies.borrow();
        objects.par_iter().enumerate().for_each(|(index, id)| {
            let read = bodies.get(id).map(|read| read.as_ref().map(|body| &**body));
            found(index, read.unwrap_or_else(|| Lookup::Unavailable(Gap::malformed(id))));
        });
    }

    fn expect_lists(&self, kinds: &[GroupKind], places: &[Namespaces<'_>]) {
        // Only the names of ConfigMaps and Secrets are ever searched.
        self.lists.want_whole(kinds.iter().filter(|kind| !helm::storage_kinds().contains(kind)).cloned());
        let (mut resources, _) = served(self.reader, kinds);
        if places.contains(&Namespaces::All) {
            self.lists.list_everywhere(&resources);
        }
        resources.retain(|resource| resource.namespaced);
        self.lists.list_in(&resources, &Vec::from_iter(places.iter().filter_map(|place| place.only())));
    }

    fn warnings(
        &self,
        namespaces: &[&str],
        is_wanted: &(dyn Fn(&str) -> bool + Sync),
    ) -> (Vec<Warning>, Vec<Gap>) {
        let (reader, kinds) =
            (self.reader, Vec::from_iter(self.reads_events.then(|| GroupKind::new("", "Event"))));
        let (found, gaps) =
            search_each(&served(reader, &kinds).0, namespaces, ListSize::Small, |events, within| {
                list_kept(reader, &List::of_warnings(events, within), |item| {
                    Warning::from_json(item.json.get()).filter(|it| is_wanted(&it.uid))
                })
            });
        (found.concat(), gaps)
    }

    fn release_health(&self, release: &ObjectRef) -> Option<Health> {
        let history = releases::find_claimed(self.reader, release).present()?;
        Some(Health::of_release(&releases::read(self.reader, &history).report))
    }
}
