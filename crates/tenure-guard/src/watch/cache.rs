//! The last known state of each watched object. Comparing a fresh list with it reveals the changes that a watch
//! missed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use kube::api::DynamicObject;
use kube::runtime::watcher::Event;

use super::object::{Change, WatchedObject};
use crate::metrics::{Counter, Metrics};
use crate::{Kind, Phase};

type Key = (String, String);

pub(super) struct Cache {
    kind: Kind,
    objects: HashMap<Key, Arc<WatchedObject>>,
    /// The cached objects that the list in progress has not shown yet. Those still here when the list ends have been
    /// deleted.
    unlisted: HashSet<Key>,
    has_listed: bool,
    misses: Counter,
}

impl Cache {
    pub fn new(kind: &Kind, metrics: &Metrics) -> Self {
        let misses =
            metrics.counter("cache_misses", "Changes that only a later list showed", &[("kind", &kind.kind)]);
        Self {
            kind: kind.clone(),
            objects: HashMap::new(),
            unlisted: HashSet::new(),
            has_listed: false,
            misses,
        }
    }

    pub fn update(&mut self, event: Event<DynamicObject>) -> Vec<Change> {
        let is_missed = self.has_listed && matches!(event, Event::InitApply(_) | Event::InitDone);
        let changes = match event {
            Event::Init => {
                self.unlisted = self.objects.keys().cloned().collect();
                Vec::new()
            }
            Event::InitApply(object) | Event::Apply(object) => {
                self.put(WatchedObject::new(&self.kind, object))
            }
            Event::InitDone => {
                self.has_listed = true;
                self.unlisted.drain().filter_map(|key| self.objects.remove(&key)).map(deleted).collect()
            }
            Event::Delete(object) => {
                let object = WatchedObject::new(&self.kind, object);
                self.objects.remove(&object.key());
                vec![deleted(object)]
            }
        };
        if is_missed {
            self.misses.add(changes.len() as u64);
        }
        changes
    }

    /// A `Modified` change for every cached object, for a periodic resync.
    pub fn resync(&self) -> impl Iterator<Item = Change> {
        self.objects.values().map(|object| Change {
            phase: Phase::Modified,
            object: object.clone(),
            old: None,
        })
    }

    fn put(&mut self, object: Arc<WatchedObject>) -> Vec<Change> {
        self.unlisted.remove(&object.key());
        match self.objects.insert(object.key(), object.clone()) {
            Some(old) if old.head.uid != object.head.uid => {
                vec![deleted(old), Change { phase: Phase::Added, object, old: None }]
            }
            Some(old) if old.head.resource_version == object.head.resource_version => Vec::new(),
            Some(old) => vec![Change { phase: Phase::Modified, object, old: Some(old) }],
            None => vec![Change { phase: Phase::Added, object, old: None }],
        }
    }
}

fn deleted(object: Arc<WatchedObject>) -> Change {
    Change { phase: Phase::Deleted, object, old: None }
}
