//! Collects the changes to the watch cache until `Cache::changes` takes them, and schedules rediscoveries and retries.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};
use serde_json::value::RawValue;
use tenure_core::{ApiVersion, ObjectRef};

/// The kinds that define other kinds. A change to one of their objects may change what the cluster serves.
pub(super) const DEFINITIONS: [(&str, &str); 2] =
    [("apiextensions.k8s.io", "CustomResourceDefinition"), ("apiregistration.k8s.io", "APIService")];
/// How long after such a change to read discovery again. Discovery shows a new CRD at once, but its schema only a few
/// seconds later.
const REDISCOVERIES: [Duration; 3] =
    [Duration::from_millis(200), Duration::from_secs(2), Duration::from_secs(8)];
pub(super) const RETRY: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub struct Changes {
    /// The objects that were written or deleted.
    pub objects: HashSet<ObjectRef>,
    /// A gap has opened or closed, or the served kinds have changed. Any answer may differ now, and existing views are
    /// outdated.
    pub everything: bool,
}

/// One event of a watch.
pub struct Version {
    pub object: ObjectRef,
    pub api: ApiVersion,
    pub time: Timestamp,
    pub content: Content,
}

pub enum Content {
    Written(Box<RawValue>),
    /// With the object's last state.
    Deleted(Box<RawValue>),
    /// The kind is watched as metadata, so only a read can tell what happened.
    Unread,
    /// The watch was lost, and a new list showed that the object had changed meanwhile.
    Missed,
}

/// The events since they were last taken, in order.
#[derive(Default)]
pub struct Versions {
    pub all: Vec<Version>,
    /// Whether some were dropped, because they were not taken in time.
    pub has_overflowed: bool,
    bytes: usize,
}

const MOST_VERSION_BYTES: usize = 32 << 20;

pub(super) struct Wake {
    pub changes: Changes,
    pub should_rediscover: bool,
}

#[derive(Default)]
pub(super) struct Journal {
    pending: Mutex<Pending>,
    news: Condvar,
    /// `None` until somebody asks for them.
    versions: Mutex<Option<Versions>>,
}

#[derive(Default)]
struct Pending {
    changes: Changes,
    rediscoveries: BTreeSet<Instant>,
    retry: Option<Instant>,
}

impl Journal {
    pub fn note(&self, object: ObjectRef) {
        let mut pending = self.pending.lock();
        if DEFINITIONS.iter().any(|(group, kind)| object.is(group, kind)) {
            // Keep only the earliest rediscovery that is already due. A burst of definitions then neither delays it nor
            // causes one rediscovery for each.
            let first = pending.rediscoveries.first().copied();
            pending.rediscoveries =
                REDISCOVERIES.iter().map(|delay| Instant::now() + *delay).chain(first).collect();
        }
        pending.changes.objects.insert(object);
        self.news.notify_one();
    }

    pub fn note_version(&self, version: impl FnOnce() -> Version) {
        if let Some(versions) = self.versions.lock().as_mut().filter(|it| !it.has_overflowed) {
            let version = version();
            versions.bytes += size_of::<Version>();
            if let Content::Written(json) | Content::Deleted(json) = &version.content {
                versions.bytes += json.get().len();
            }
            versions.has_overflowed = versions.bytes > MOST_VERSION_BYTES;
            versions.all.push(version);
        }
    }

    pub fn take_versions(&self) -> Versions {
        self.versions.lock().replace(Versions::default()).unwrap_or_default()
    }

    pub fn note_everything(&self) {
        self.pending.lock().changes.everything = true;
        self.news.notify_one();
    }

    /// Has everything judged again in a few seconds. This is for a failed read whose recovery no watch would report.
    pub fn retry_soon(&self) {
        self.pending.lock().retry.get_or_insert(Instant::now() + RETRY);
    }

    pub fn rediscover_within(&self, delay: Duration) {
        let (rediscoveries, latest) = (&mut self.pending.lock().rediscoveries, Instant::now() + delay);
        if rediscoveries.first().is_none_or(|first| *first > latest) {
            rediscoveries.insert(latest);
        }
    }

    pub fn wait(&self, patience: Duration) -> Wake {
        let mut pending = self.pending.lock();
        let until_due =
            pending.rediscoveries.first().map(|due| due.saturating_duration_since(Instant::now()));
        let is_quiet =
            |pending: &mut Pending| pending.changes.objects.is_empty() && !pending.changes.everything;
        self.news.wait_while_for(&mut pending, is_quiet, patience.min(until_due.unwrap_or(patience)));

        let now = Instant::now();
        let later = pending.rediscoveries.split_off(&now);
        let should_rediscover = !std::mem::replace(&mut pending.rediscoveries, later).is_empty();
        pending.changes.everything |= pending.retry.take_if(|due| *due <= now).is_some();
        Wake { changes: std::mem::take(&mut pending.changes), should_rediscover }
    }
}
