//! A cluster that is followed by watches, so that reading it costs no request.
//!
//! Nothing is watched until it is read. Each kind is kept as metadata until somebody wants it whole.

mod journal;
mod reflector;
mod shelf;
mod view;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
pub use journal::Changes;
use journal::{Journal, Wake};
use shelf::Shelf;
use tenure_core::discovery::Resource;
use tenure_core::{ApiVersion, Gap, GroupKind, Lookup, Reason};
pub use view::CacheView;

use crate::threads::lock;
use crate::{Form, Live, Source};

/// Each watch is a thread and a connection.
const MOST_WATCHES: usize = 1024;
const LONGEST_UNREAD: Duration = Duration::from_secs(300);
/// How often to ask what the cluster serves, if its definitions may not be watched.
const BLIND_REDISCOVERY: Duration = Duration::from_secs(300);

/// Cheap to clone.
#[derive(Clone)]
pub struct Cache(Arc<Shared>);

/// By version, kind and namespace, which is empty for the whole cluster.
type Shelves = HashMap<(ApiVersion, String, String), Arc<Shelf>>;

struct Shared {
    live: Mutex<Arc<Live>>,

    shelves: Mutex<Shelves>,
    journal: Arc<Journal>,
    is_namespaced: bool,
}

/// How far the cache can be trusted.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Freshness {
    /// Every watch that is allowed is open.
    pub current: bool,
    /// Every watch has shown a sign of life since then.
    pub confirmed_at: Timestamp,
}

impl Cache {
    /// With `is_namespaced`, a read in one namespace watches just that, instead of the whole cluster.
    pub fn new(live: Live, is_namespaced: bool) -> Self {
        let (live, shelves, journal) = (Mutex::new(Arc::new(live)), Mutex::default(), Arc::default());
        Self(Arc::new(Shared { live, shelves, journal, is_namespaced }))
    }

    /// The cache under the kinds that the cluster serves now. Its objects go on changing, and what is read through
    /// this view stays watched.
    pub fn view(&self) -> CacheView {
        CacheView::new(self.clone(), true)
    }

    /// A view for one question. What only such views have read is released after a while.
    pub fn passing_view(&self) -> CacheView {
        CacheView::new(self.clone(), false)
    }

    pub fn is_namespaced(&self) -> bool {
        self.0.is_namespaced
    }

    pub fn live(&self) -> Arc<Live> {
        lock(&self.0.live).clone()
    }

    /// What has changed since the last call, waiting at most `patience` for anything to. There is one caller.
    pub fn changes(&self, patience: Duration) -> Changes {
        self.follow_definitions();
        let Wake { mut changes, should_rediscover } = self.0.journal.wait(patience);
        self.release(&changes);
        changes.everything |= should_rediscover && self.rediscover();
        changes
    }

    pub fn freshness(&self) -> Freshness {
        let shelves: Vec<_> = lock(&self.0.shelves).values().cloned().collect();
        let start = Freshness { current: true, confirmed_at: Timestamp::now() };
        shelves.iter().filter_map(|shelf| shelf.freshness()).fold(start, |all, own| Freshness {
            current: all.current && own.current,
            confirmed_at: all.confirmed_at.min(own.confirmed_at),
        })
    }

    /// Ends the watches that nobody has read lately, and those in namespaces that are gone.
    fn release(&self, changes: &Changes) {
        let shelves = &mut lock(&self.0.shelves);
        let namespaces = shelves.values().find(|shelf| shelf.resource.group_kind().is("", "Namespace"));
        let is_gone =
            |name: &&str| namespaces.is_some_and(|shelf| matches!(shelf.get("", name), Lookup::Absent));
        let changed = changes.objects.iter().filter(|object| object.is("", "Namespace"));
        let gone: HashSet<&str> = changed.map(|object| object.name.as_str()).filter(is_gone).collect();
        retire(shelves, |shelf| {
            shelf.is_unread_for(LONGEST_UNREAD) || gone.contains(shelf.namespace.as_str())
        });
    }

    fn follow_definitions(&self) {
        let live = self.live();
        for (group, kind) in journal::DEFINITIONS {
            let resource = live.discovery().preferred(&GroupKind::new(group, kind)).present();
            let shelf = resource.and_then(|resource| self.shelf(resource, "", Form::Metadata).ok());
            if shelf.inspect(|shelf| shelf.note_read(true)).is_none_or(|shelf| shelf.is_denied()) {
                self.0.journal.rediscover_within(BLIND_REDISCOVERY);
            }
        }
    }

    /// Whether the kinds or their schemas have changed.
    fn rediscover(&self) -> bool {
        let old = self.live();
        let Some(new) = old.rediscovered() else {
            self.0.journal.rediscover_within(journal::RETRY);
            return false;
        };
        if new.serves_as(&old) {
            return false;
        }
        let is_served = |resource: &Resource| {
            new.discovery().exact(&resource.api, &resource.kind).present() == Some(resource)
        };
        retire(&mut lock(&self.0.shelves), |shelf| !is_served(&shelf.resource));
        *lock(&self.0.live) = Arc::new(new);
        true
    }

    /// The shelf that answers for a namespace: that of the whole cluster, unless that is denied or not wanted.
    fn shelf_for(
        &self,
        resource: &Resource,
        namespace: &str,
        form: Form,
        pins: bool,
    ) -> Result<Arc<Shelf>, Gap> {
        let open = |namespace| {
            let shelf = self.shelf(resource, namespace, form)?;
            shelf.note_read(pins);
            shelf.wait_for_first_list();
            Ok(shelf)
        };
        let is_open = || {
            lock(&self.0.shelves).contains_key(&(resource.api.clone(), resource.kind.clone(), String::new()))
        };
        if namespace.is_empty() || !self.0.is_namespaced || is_open() {
            let shelf: Arc<Shelf> = open("")?;
            if namespace.is_empty() || !shelf.is_denied() {
                return Ok(shelf);
            }
        }
        open(namespace)
    }

    fn shelf(&self, resource: &Resource, namespace: &str, form: Form) -> Result<Arc<Shelf>, Gap> {
        let unwatched = |why: &str| {
            Gap::new(
                &resource.group_kind(),
                namespace,
                Reason::NotCollected,
                format!("cannot watch {}: {why}", resource.plural),
            )
        };
        let key = (resource.api.clone(), resource.kind.clone(), namespace.to_owned());
        let mut shelves = lock(&self.0.shelves);
        if shelves.len() >= MOST_WATCHES {
            retire(&mut shelves, |shelf| shelf.is_unread_for(Duration::from_secs(1)));
        }
        let thinner = match shelves.get(&key) {
            Some(shelf) if shelf.form == Form::Whole || form == Form::Metadata => return Ok(shelf.clone()),
            None if !resource.allows("watch") => return Err(unwatched("the server does not offer that")),
            None if shelves.len() >= MOST_WATCHES => return Err(unwatched("there are too many watches")),
            thinner => thinner,
        };
        let shelf =
            Arc::new(Shelf::new(resource, namespace, form, self.0.journal.clone(), thinner.map(Arc::as_ref)));
        reflector::start(shelf.clone(), self.live()).map_err(|error| unwatched(&error.to_string()))?;
        shelves.insert(key, shelf.clone());
        Ok(shelf)
    }
}

fn retire(shelves: &mut Shelves, is_unwanted: impl Fn(&Shelf) -> bool) {
    shelves.extract_if(|_, shelf| is_unwanted(shelf)).for_each(|(_, shelf)| shelf.retire());
}

impl Drop for Shared {
    fn drop(&mut self) {
        lock(&self.shelves).values().for_each(|shelf| shelf.retire());
    }
}
