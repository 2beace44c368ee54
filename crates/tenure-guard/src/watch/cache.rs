//! The last known state of each object, which turns a fresh list into the changes that a watch missed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use kube::api::DynamicObject;
use kube::runtime::watcher::Event;

use super::seen::{Change, Seen};
use crate::metrics::{Counter, Metrics};
use crate::{Kind, Phase};

type Place = (String, String);

pub(super) struct Cache {
    kind: Kind,
    objects: HashMap<Place, Arc<Seen>>,
    /// Those that the list under way has yet to show.
    unlisted: HashSet<Place>,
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
            Event::InitApply(object) | Event::Apply(object) => self.put(Seen::new(&self.kind, object)),
            Event::InitDone => {
                self.has_listed = true;
                self.unlisted.drain().filter_map(|place| self.objects.remove(&place)).map(deleted).collect()
            }
            Event::Delete(object) => {
                let object = Seen::new(&self.kind, object);
                self.objects.remove(&object.place());
                vec![deleted(object)]
            }
        };
        if is_missed {
            self.misses.add(changes.len() as u64);
        }
        changes
    }

    /// Each object, as if it had changed.
    pub fn repeat(&self) -> impl Iterator<Item = Change> {
        self.objects.values().map(|object| Change {
            phase: Phase::Modified,
            object: object.clone(),
            old: None,
        })
    }

    fn put(&mut self, object: Arc<Seen>) -> Vec<Change> {
        self.unlisted.remove(&object.place());
        match self.objects.insert(object.place(), object.clone()) {
            Some(old) if old.head.uid != object.head.uid => {
                vec![deleted(old), Change { phase: Phase::Added, object, old: None }]
            }
            Some(old) if old.head.resource_version == object.head.resource_version => Vec::new(),
            Some(old) => vec![Change { phase: Phase::Modified, object, old: Some(old) }],
            None => vec![Change { phase: Phase::Added, object, old: None }],
        }
    }
}

fn deleted(object: Arc<Seen>) -> Change {
    Change { phase: Phase::Deleted, object, old: None }
}
