//! The watch cache: a copy of the cluster that watches keep current, so that a read costs no request.
//!
//! A kind is watched only from its first read, and is held as metadata until a reader asks for whole objects. A kind
//! that may not be watched in the whole cluster is watched in each namespace that is read.

mod journal;
mod reflector;
mod surveyor;
mod view;
mod watched_list;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
pub use journal::{Changes, Content, Version, Versions};
use journal::{Journal, Wake};
use parking_lot::Mutex;
use surveyor::KeptReach;
use tenure_core::discovery::Resource;
use tenure_core::{ApiVersion, Gap, GroupKind, Lookup, Namespaces, Reason};
pub use view::CacheView;
use watched_list::WatchedList;

use crate::{ClusterReader, Form, Live};

/// Each watch costs a connection.
const MOST_WATCHES: usize = 1024;
const LONGEST_UNREAD: Duration = Duration::from_secs(300);
/// How often to read discovery again if CRDs or APIServices may not be watched.
const BLIND_REDISCOVERY: Duration = Duration::from_secs(300);

/// How often a denied watch or schema is tried again, in case the right has been granted.
const RETRY_IF_DENIED: Duration = Duration::from_secs(60);

/// The waits that tests shorten.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    /// How long objects stay readable between the normal end of one watch and the start of the next.
    pub reopen_patience: Duration,
    pub denied_schema_retry: Duration,
    /// How often to look for new namespaces, in which the caller may have rights.
    pub survey_tick: Duration,
    /// The least time between two questions about the rights in a namespace that is not new.
    pub shortest_survey_pause: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            reopen_patience: Duration::from_secs(3),
            denied_schema_retry: RETRY_IF_DENIED,
            survey_tick: Duration::from_secs(1),
            shortest_survey_pause: Duration::from_secs(15),
        }
    }
}

/// The watch cache. Clones share the same watches.
#[derive(Clone)]
pub struct Cache(Arc<Shared>);

/// By API version, kind and namespace. The namespace is `None` for a watch of the whole cluster.
type WatchedLists = HashMap<(ApiVersion, String, Option<String>), Arc<WatchedList>>;

struct Shared {
    live: Mutex<Arc<Live>>,
    watched_lists: Mutex<WatchedLists>,
    /// `None` until a search has been refused.
    reach: Mutex<Option<KeptReach>>,
    journal: Arc<Journal>,
    is_namespaced: bool,
    timing: Timing,
}

/// How far the cache can be trusted.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Freshness {
    /// Every watch that is allowed is open.
    pub current: bool,
    /// Every watch has shown a sign of life since then.
    pub confirmed_at: Timestamp,
    /// Why a watch is not open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
}

impl Cache {
    /// With `is_namespaced`, a read in one namespace watches just that, instead of the whole cluster.
    pub fn new(live: Live, is_namespaced: bool) -> Self {
        Self::with_timing(live, is_namespaced, Timing::default())
    }

    pub(crate) fn with_timing(live: Live, is_namespaced: bool, timing: Timing) -> Self {
        let (live, watched_lists, journal) = (Mutex::new(Arc::new(live)), Mutex::default(), Arc::default());
        Self(Arc::new(Shared {
            live,
            watched_lists,
            reach: Mutex::default(),
            journal,
            is_namespaced,
            timing,
        }))
    }

    /// A reader with the kinds that the cluster serves now. Those kinds are fixed for the view, but its objects go on
    /// changing. Whatever it reads is *pinned*: it stays watched, and its gaps are reported by [`Self::changes`].
    pub fn view(&self) -> CacheView {
        CacheView::new(self.clone(), true)
    }

    /// A reader for one question. It pins nothing, so a watch that only such readers have used ends five minutes after
    /// its last read.
    pub fn passing_view(&self) -> CacheView {
        CacheView::new(self.clone(), false)
    }

    pub fn is_namespaced(&self) -> bool {
        self.0.is_namespaced
    }

    pub fn live(&self) -> Arc<Live> {
        self.0.live.lock().clone()
    }

    /// Takes what has changed since the last call, waiting at most `patience` for a first change. Only one thread may
    /// call this.
    pub fn changes(&self, patience: Duration) -> Changes {
        self.follow_definitions();
        self.0.watched_lists.lock().values().for_each(|watched| watched.check_for_stall());
        let Wake { mut changes, should_rediscover } = self.0.journal.wait(patience);
        self.release(&changes);
        changes.everything |= should_rediscover && self.rediscover();
        changes
    }

    /// Takes every event since the last call, where [`Self::changes`] gives only which objects changed. They are kept from
    /// the first call on.
    pub fn versions(&self) -> Versions {
        self.0.journal.take_versions()
    }

    pub fn freshness(&self) -> Freshness {
        let watched_lists: Vec<_> = self.0.watched_lists.lock().values().cloned().collect();
        let start = Freshness { current: true, confirmed_at: Timestamp::now(), reason: None };
        watched_lists.iter().filter_map(|watched| watched.freshness()).fold(start, |all, own| Freshness {
            current: all.current && own.current,
            confirmed_at: all.confirmed_at.min(own.confirmed_at),
            reason: all.reason.max(own.reason),
        })
    }

    /// Ends the watches that nobody has read lately, those in namespaces that are gone, and those that a watch of the
    /// whole cluster has taken over from.
    fn release(&self, changes: &Changes) {
        let watched_lists = &mut self.0.watched_lists.lock();
        let namespaces =
            watched_lists.values().find(|watched| watched.resource.group_kind().is("", "Namespace"));
        let is_gone =
            |name: &&str| namespaces.is_some_and(|watched| matches!(watched.get("", name), Lookup::Absent));
        let changed = changes.objects.iter().filter(|object| object.is("", "Namespace"));
        let gone: HashSet<&str> = changed.map(|object| object.name.as_str()).filter(is_gone).collect();
        let may_take_over = changes.everything && !self.0.is_namespaced;
        let open = watched_lists
            .values()
            .filter(|it| may_take_over && it.within() == Namespaces::All && !it.has_gap());
        let taken_over = Vec::from_iter(open.map(|watched| watched.resource.clone()));
        retire(watched_lists, |watched| {
            let is_needless = |namespace| gone.contains(namespace) || taken_over.contains(&watched.resource);
            watched.is_unread_for(LONGEST_UNREAD) || watched.within().only().is_some_and(is_needless)
        });
    }

    fn follow_definitions(&self) {
        let live = self.live();
        for (group, kind) in journal::DEFINITIONS {
            let resource = live.discovery().preferred(&GroupKind::new(group, kind)).present();
            let watched =
                resource.and_then(|resource| self.watched(resource, Namespaces::All, Form::Metadata).ok());
            if watched.inspect(|watched| watched.note_read(true)).is_none_or(|watched| watched.is_denied()) {
                self.0.journal.rediscover_within(BLIND_REDISCOVERY);
            }
        }
    }

    /// Reads discovery and the index of schemas again. Returns whether the kinds or their schemas have changed.
    fn rediscover(&self) -> bool {
        let old = self.live();
        let Some(new) = old.rediscovered() else {
            self.0.journal.rediscover_within(journal::RETRY);
            return false;
        };
        if new.serves_as(&old) {
            // Nothing is judged again, so no reader will ask for a denied schema and schedule the next try.
            if old.has_denied_schemas() {
                self.0.journal.rediscover_within(self.0.timing.denied_schema_retry);
            }
            return false;
        }
        let is_served = |resource: &Resource| {
            new.discovery().exact(&resource.api, &resource.kind).present() == Some(resource)
        };
        retire(&mut self.0.watched_lists.lock(), |watched| !is_served(&watched.resource));
        *self.0.live.lock() = Arc::new(new);
        true
    }

    /// The watch that answers reads in `within`. That is the watch of the whole cluster, unless it is denied, or the
    /// cache is namespaced and has no such watch yet.
    fn watched_list_for(
        &self,
        resource: &Resource,
        within: Namespaces<'_>,
        form: Form,
        pins: bool,
    ) -> Result<Arc<WatchedList>, Gap> {
        let open = |within| {
            let watched = self.watched(resource, within, form)?;
            watched.note_read(pins);
            watched.wait_for_first_list();
            Ok(watched)
        };
        let is_open =
            || self.0.watched_lists.lock().contains_key(&(resource.api.clone(), resource.kind.clone(), None));
        if within == Namespaces::All || !self.0.is_namespaced || is_open() {
            let watched: Arc<WatchedList> = open(Namespaces::All)?;
            if within == Namespaces::All || !watched.is_denied() {
                return Ok(watched);
            }
        }
        open(within)
    }

    fn watched(
        &self,
        resource: &Resource,
        within: Namespaces<'_>,
        form: Form,
    ) -> Result<Arc<WatchedList>, Gap> {
        let unwatched = |why: &str| {
            Gap::new(
                &resource.group_kind(),
                within.to_api(),
                Reason::NotCollected,
                format!("cannot watch {}: {why}", resource.plural),
            )
        };
        let key = (resource.api.clone(), resource.kind.clone(), within.only().map(str::to_owned));
        let mut watched_lists = self.0.watched_lists.lock();
        if !watched_lists.contains_key(&key) && is_full(&watched_lists) {
            retire(&mut watched_lists, |watched| watched.is_unread_for(Duration::from_secs(1)));
        }
        let replaced = match watched_lists.get(&key) {
            Some(watched) if watched.form == Form::Whole || form == Form::Metadata => {
                return Ok(watched.clone());
            }
            None if !resource.allows("watch") => return Err(unwatched("the server does not offer that")),
            None if is_full(&watched_lists) => {
                return Err(unwatched("there are too many watches"));
            }
            replaced => replaced,
        };
        let watched = Arc::new(WatchedList::new(
            resource,
            within,
            form,
            self.0.journal.clone(),
            self.0.timing.reopen_patience,
            replaced.map(Arc::as_ref),
        ));
        reflector::start(watched.clone(), &self.live());
        watched_lists.insert(key, watched.clone());
        Ok(watched)
    }
}

/// A refused watch of the whole cluster does not count: it holds no connection, and there is at most one for each kind.
fn is_full(watched_lists: &WatchedLists) -> bool {
    let counts = |watched: &&Arc<WatchedList>| watched.within() != Namespaces::All || !watched.is_denied();
    watched_lists.len() >= MOST_WATCHES && watched_lists.values().filter(counts).count() >= MOST_WATCHES
}

fn retire(watched_lists: &mut WatchedLists, is_unwanted: impl Fn(&WatchedList) -> bool) {
    watched_lists.extract_if(|_, watched| is_unwanted(watched)).for_each(|(_, watched)| watched.retire());
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.watched_lists.lock().values().for_each(|watched| watched.retire());
    }
}
