//! A cluster as the ownership view asks for it: fetched when first needed, together where possible, and once.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use serde_json::value::RawValue;
use tenure_cluster::{Form, List, Source, Want, at_once, gather, is_refusal, list_all};
use tenure_core::discovery::Resource;
use tenure_core::ownership::{self, Found, InMemory, Object, Source as _};
use tenure_core::questions::{Bodies, Sweep};
use tenure_core::{Gap, GroupKind, Lookup, ObjectRef, helm};

use crate::listing::served;
use crate::releases;

/// With more namespaces to search, one list of the cluster is cheaper than one for each.
const FEW_NAMESPACES: usize = 8;

pub(crate) struct Observations<'s> {
    source: &'s dyn Source,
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
    /// By kind and namespace, each with what cut it short.
    lists: HashMap<(GroupKind, String), Option<Gap>>,
    /// The gaps of the whole sweep, by namespace.
    sweeps: HashMap<String, Vec<Gap>>,
}

impl<'s> Observations<'s> {
    pub(crate) fn new(source: &'s dyn Source, sweep: Sweep<'s>) -> Self {
        Self { source, kinds: source.discovery().kinds(), sweep, seen: RefCell::default() }
    }

    /// Searches these namespaces now. An empty one is the whole cluster.
    pub(crate) fn sweep(&self, namespaces: &BTreeSet<&str>) {
        let new: Vec<&str> =
            namespaces.iter().copied().filter(|it| !self.seen.borrow().sweeps.contains_key(*it)).collect();
        if new.len() > FEW_NAMESPACES || new.contains(&"") {
            let resources =
                self.sweep.resources.iter().filter(|resource| resource.namespaced || new.contains(&""));
            self.list(resources.map(|resource| (*resource, "")).collect());
        }
        let home = self.source.about().namespace.as_str();
        let namespaced = || self.sweep.resources.iter().copied().filter(|resource| resource.namespaced);
        let or_home = new.iter().map(|&namespace| if namespace.is_empty() { home } else { namespace });
        self.list(
            or_home.flat_map(|namespace| namespaced().map(move |resource| (resource, namespace))).collect(),
        );

        for namespace in new {
            let resources =
                self.sweep.resources.iter().filter(|resource| resource.namespaced || namespace.is_empty());
            let gaps = resources.filter_map(|resource| self.gap(resource, namespace));
            let gaps = gaps.chain(self.sweep.gaps.iter().cloned()).collect();
            self.seen.borrow_mut().sweeps.insert(namespace.to_owned(), gaps);
        }
    }

    /// Lets searches find these objects even where their kind may not be listed.
    pub(crate) fn include<'o>(&self, objects: impl Iterator<Item = &'o ObjectRef>) {
        let is_unlisted = |id: &&ObjectRef| {
            let resource = self.source.discovery().preferred(&id.group_kind()).present();
            resource.is_some_and(|resource| self.gap(resource, &id.namespace).is_some())
        };
        let unlisted = Vec::from_iter(objects.filter(is_unlisted).cloned());
        self.expect_gets(&unlisted);
        for object in unlisted.iter().filter_map(|id| self.get(id).present()) {
            self.seen.borrow_mut().objects.insert(Object::clone(&object));
        }
    }

    /// Makes the lists that no earlier one has settled. Only a refusal leaves hope for a narrower list.
    fn list(&self, mut lists: Vec<(&Resource, &str)>) {
        lists.retain(|(resource, namespace)| {
            let made = |namespace: &str| {
                self.seen.borrow().lists.get(&(resource.group_kind(), namespace.to_owned())).cloned()
            };
            made(namespace).is_none() && made("").is_none_or(|gap| gap.is_some_and(|gap| is_refusal(&gap)))
        });
        let (source, sweep) = (self.source, &self.sweep);
        let listed = at_once(&lists, |&(resource, namespace)| {
            list_objects(source, resource, namespace, sweep.needs_whole(resource))
        });
        let seen = &mut *self.seen.borrow_mut();
        for ((resource, namespace), (objects, gap)) in lists.into_iter().zip(listed) {
            for (object, body) in objects {
                seen.bodies.extend(body.map(|body| (object.id().clone(), Lookup::Present(body))));
                seen.objects.insert(object);
            }
            seen.lists.insert((resource.group_kind(), namespace.to_owned()), gap);
        }
    }

    fn gap(&self, resource: &Resource, namespace: &str) -> Option<Gap> {
        let lists = &self.seen.borrow().lists;
        let made = |namespace: &str| lists.get(&(resource.group_kind(), namespace.to_owned()));
        made(namespace).or_else(|| made("")).cloned().flatten()
    }

    /// The objects of some kinds. Where the whole cluster is refused, `fallback` is tried.
    fn search(&self, kinds: &[GroupKind], namespace: &str, fallback: &str) -> Found {
        let (resources, unknown) = served(self.source, kinds);
        let mut found = Found::new(Vec::new(), unknown);
        for place in [namespace, fallback] {
            self.list(resources.iter().map(|resource| (*resource, resource.scope(place))).collect());
        }
        for resource in resources {
            found
                .objects
                .extend(self.seen.borrow().objects.objects(Some(&resource.group_kind()), namespace).objects);
            found.gaps.extend(self.gap(resource, namespace));
        }
        found
    }

    /// An object that a list lacked is fetched too: it may be newer than that list.
    fn fetch(&self, objects: Vec<&ObjectRef>) {
        let (mut ids, mut wants, mut reads) = (Vec::new(), Vec::new(), Vec::new());
        for id in objects.into_iter().filter(|id| !self.seen.borrow().bodies.contains_key(id)) {
            match self.source.discovery().preferred(&id.group_kind()) {
                Lookup::Present(resource) => {
                    wants.push(Want { resource, namespace: &id.namespace, name: &id.name });
                    ids.push(id);
                }
                Lookup::Absent => reads.push((id, Lookup::Absent)),
                Lookup::Unavailable(gap) => reads.push((id, Lookup::Unavailable(gap))),
            }
        }
        let reads = Mutex::new(reads);
        gather(self.source, &wants, &|index, read| {
            reads
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push((ids[index], read.map(ToOwned::to_owned)));
        });
        let reads = reads.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.seen.borrow_mut().bodies.extend(reads.into_iter().map(|(id, read)| (id.clone(), read)));
    }

    fn swept(&self, namespace: &str) -> Vec<Gap> {
        self.sweep(&BTreeSet::from([namespace]));
        self.seen.borrow().sweeps.get(namespace).cloned().unwrap_or_default()
    }
}

type Listed = Vec<(Object, Option<Box<RawValue>>)>;

fn list_objects(
    source: &dyn Source,
    resource: &Resource,
    namespace: &str,
    whole: bool,
) -> (Listed, Option<Gap>) {
    let form = if whole { Form::Whole } else { Form::Metadata };
    let (kind, mut objects, mut malformed) = (resource.group_kind(), Vec::new(), None);
    let listed = list_all(source, &List::new(resource, namespace, form), &mut |items| {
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
        let gaps = self.swept(&owner.id().namespace);
        Found::new(self.seen.borrow().objects.dependents(owner).objects, gaps)
    }

    fn managers(&self, object: &ObjectRef) -> Found {
        let fallback =
            if object.namespace.is_empty() { &self.source.about().namespace } else { &object.namespace };
        self.search(&Sweep::manager_kinds(), "", fallback)
    }

    fn objects(&self, kind: Option<&GroupKind>, namespace: &str) -> Found {
        match kind {
            Some(kind) if namespace.is_empty() => {
                self.search(std::slice::from_ref(kind), "", &self.source.about().namespace)
            }
            Some(kind) => self.search(std::slice::from_ref(kind), namespace, namespace),
            None => {
                let gaps = self.swept(namespace);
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
        let source = self.source;
        let read = at_once(&releases, |release| releases::as_manager(source, release).map(Arc::new));
        self.seen.borrow_mut().releases.extend(releases.into_iter().cloned().zip(read));
    }

    fn expect_dependents(&self, owners: &[Arc<Object>]) {
        self.sweep(&owners.iter().map(|owner| owner.id().namespace.as_str()).collect());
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
