//! The objects of one watch. While the watch has a gap, every read returns that gap, because the objects may
//! be stale.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex, MutexGuard};
use serde_json::value::RawValue;
use tenure_core::discovery::Resource;
use tenure_core::{Gap, Lookup, Namespaces, ObjectRef, Reason};

use super::Freshness;
use super::journal::{Content, Journal, Version};
use crate::live::{is_denied_watch, version_of};
use crate::packed::{Packed, Packer, page_length};
use crate::{Form, Item, List, Page};

/// After this long a reader is told that the kind is still syncing.
const FIRST_LIST_PATIENCE: Duration = Duration::from_secs(60);

/// By namespace and name.
pub(super) type Objects = BTreeMap<(String, String), Cached>;

#[derive(Clone)]
pub(super) struct Cached {
    pub version: String,
    pub packed: Packed,
    /// In a list that is watched as metadata, whether that has been replaced by the whole object.
    pub is_whole: bool,
}

pub(super) struct Denial {
    /// The right that is lacking: `list`, or else `watch`.
    pub verb: &'static str,
    pub since: Instant,
}

pub(super) struct WatchedList {
    pub resource: Resource,
    /// `None` for the whole cluster.
    namespace: Option<String>,
    pub form: Form,
    journal: Arc<Journal>,
    reopen_patience: Duration,
    packer: Mutex<Packer>,
    state: Mutex<State>,
    settled: Condvar,
}

struct State {
    objects: Objects,
    gap: Option<Gap>,
    /// When a gap last opened, closed or changed its reason.
    reason_since: Instant,
    /// The reason of the gap that readers may last have seen: `Some(None)` for no gap, and `None` while they are still
    /// waiting for the first list. When it changes, their answers are outdated.
    reported_reason: Option<Option<Reason>>,
    /// Whether a kept-current answer depends on this list. A pinned list is not released for being unread.
    is_pinned: bool,
    last_read: Instant,
    /// Whether readers have stopped waiting for the first list.
    is_settled: bool,
    has_listed: bool,
    is_retired: bool,
    last_heard: Timestamp,
    /// When the last watch ended normally. `None` while a watch or a gap is open.
    unwatched_since: Option<Instant>,
}

impl WatchedList {
    /// `replaced` is the watch of metadata that this watch takes over from. Its objects are kept until the first list,
    /// whose versions then show what changed in between.
    pub fn new(
        resource: &Resource,
        within: Namespaces<'_>,
        form: Form,
        journal: Arc<Journal>,
        reopen_patience: Duration,
        replaced: Option<&Self>,
    ) -> Self {
        let mut state = State {
            objects: Objects::new(),
            gap: Some(still_listing(resource, within)),
            reason_since: Instant::now(),
            reported_reason: None,
            is_pinned: false,
            last_read: Instant::now(),
            is_settled: false,
            has_listed: false,
            is_retired: false,
            last_heard: Timestamp::now(),
            unwatched_since: None,
        };
        if let Some(replaced) = replaced {
            let mut old = replaced.state.lock();
            (state.objects, state.has_listed, old.is_retired) = (old.objects.clone(), old.has_listed, true);
            (state.is_pinned, state.reported_reason) = (old.is_pinned, old.reported_reason);
        }
        Self {
            resource: resource.clone(),
            namespace: within.only().map(str::to_owned),
            form,
            journal,
            reopen_patience,
            packer: Mutex::default(),
            state: Mutex::new(state),
            settled: Condvar::new(),
        }
    }

    pub fn within(&self) -> Namespaces<'_> {
        self.namespace.as_deref().into()
    }

    pub fn list(&self) -> List<'_> {
        List::new(&self.resource, self.within(), self.form)
    }

    pub fn to_entry(&self, Item { namespace, name, json }: Item) -> ((String, String), Cached) {
        let version = version_of(json.get());
        ((namespace, name), Cached { version, packed: self.packer.lock().pack(json), is_whole: false })
    }

    pub fn wait_for_first_list(&self) {
        let mut state = self.state.lock();
        if self.settled.wait_while_for(&mut state, |state| !state.is_settled, FIRST_LIST_PATIENCE).timed_out()
        {
            (state.is_settled, state.reported_reason) = (true, Some(Some(Reason::NotSynced)));
        }
    }

    pub fn note_read(&self, pins: bool) {
        let mut state = self.state.lock();
        (state.is_pinned, state.last_read) = (state.is_pinned || pins, Instant::now());
    }

    pub fn is_unread_for(&self, time: Duration) -> bool {
        let state = self.state.lock();
        !state.is_pinned && state.is_settled && state.last_read.elapsed() > time
    }

    pub fn has_gap(&self) -> bool {
        self.checked_state().gap.is_some()
    }

    pub fn is_denied(&self) -> bool {
        self.denial().is_some()
    }

    pub fn denial(&self) -> Option<Denial> {
        let state = self.state.lock();
        let gap = state.gap.as_ref().filter(|gap| gap.reason == Reason::Denied)?;
        Some(Denial { verb: if is_denied_watch(gap) { "watch" } else { "list" }, since: state.reason_since })
    }

    /// `None` if the list is not pinned, or if it is denied, which waiting will not mend.
    pub fn freshness(&self) -> Option<Freshness> {
        let state = self.checked_state();
        let reason = state.gap.as_ref().map(|gap| gap.reason);
        (state.is_pinned && reason != Some(Reason::Denied)).then_some(Freshness {
            current: reason.is_none() || !state.is_settled,
            confirmed_at: state.last_heard,
            reason: reason.filter(|_| state.is_settled),
        })
    }

    pub fn get(&self, namespace: &str, name: &str) -> Lookup<Cached> {
        let state = self.checked_state();
        match &state.gap {
            Some(gap) => Lookup::Unavailable(gap.clone()),
            None => state
                .objects
                .get(&(namespace.into(), name.into()))
                .cloned()
                .map_or(Lookup::Absent, Lookup::Present),
        }
    }

    /// `resume` is the namespace and name of the last item of the page before.
    pub fn page(&self, within: Namespaces<'_>, limit: usize, resume: Option<&str>) -> Result<Page, Gap> {
        let state = self.checked_state();
        if let Some(gap) = &state.gap {
            return Err(gap.clone());
        }
        let (from_namespace, from_name) =
            resume.and_then(|resume| resume.split_once('/')).unwrap_or((within.to_api(), ""));
        let after = state
            .objects
            .range((Bound::Excluded((from_namespace.to_owned(), from_name.to_owned())), Bound::Unbounded));
        let mut rest = after.take_while(|((own, _), _)| within.only().is_none_or(|only| own == only));
        let length = page_length(rest.clone().take(limit.max(1)).map(|(_, it)| &it.packed));
        let taken =
            Vec::from_iter(rest.by_ref().take(length).map(|(key, it)| (key.clone(), it.packed.clone())));
        let resume =
            rest.next().and(taken.last()).map(|((namespace, name), _)| format!("{namespace}/{name}"));
        drop(state);
        let items = taken.into_iter().map(|((namespace, name), packed)| Item {
            namespace,
            name,
            json: packed.json(),
        });
        Ok(Page { items: items.collect(), resume, ..Page::default() })
    }

    /// Stores a whole object in place of its metadata. It stays until the watch reports another version.
    pub fn fill(&self, namespace: &str, name: &str, whole: &RawValue) {
        let (version, packed) = (version_of(whole.get()), self.packer.lock().pack(whole.to_owned()));
        let mut state = self.state.lock();
        if let Some(cached) =
            state.objects.get_mut(&(namespace.into(), name.into())).filter(|cached| cached.version == version)
        {
            (cached.packed, cached.is_whole) = (packed, true);
        }
    }

    /// For a deletion, `item` is the object's last state. Returns its `resourceVersion`.
    pub fn put(&self, item: Item, is_deleted: bool) -> String {
        let (key, cached) = self.to_entry(item);
        let (object, version, objects) =
            (self.id(&key), cached.version.clone(), &mut self.state.lock().objects);
        self.note_version(&object, || match (self.form, is_deleted) {
            (Form::Whole, false) => Content::Written(cached.packed.json()),
            (Form::Whole, true) => Content::Deleted(cached.packed.json()),
            _ => Content::Unread,
        });
        _ = if is_deleted { objects.remove(&key) } else { objects.insert(key, cached) };
        self.journal.note(object);
        version
    }

    fn note_version(&self, object: &ObjectRef, content: impl FnOnce() -> Content) {
        let api = &self.resource.api;
        self.journal.note_version(|| Version {
            object: object.clone(),
            api: api.clone(),
            time: Timestamp::now(),
            content: content(),
        });
    }

    /// Replaces all objects with those of a new list, and reports the differences as changes.
    pub fn replace(&self, listed: Objects) {
        let mut state = self.state.lock();
        let old = std::mem::replace(&mut state.objects, listed);
        if std::mem::replace(&mut state.has_listed, true) {
            let is_new =
                |(key, cached): &(&_, &Cached)| old.get(*key).is_none_or(|old| old.version != cached.version);
            let written = state.objects.iter().filter(is_new).map(|(key, _)| key);
            let gone = old.keys().filter(|key| !state.objects.contains_key(key));
            for object in written.chain(gone).map(|key| self.id(key)) {
                self.note_version(&object, || Content::Missed);
                self.journal.note(object);
            }
        }
    }

    /// The watch ended normally. The objects stay readable if the next watch opens in time.
    pub fn note_watch_ended(&self) {
        let mut state = self.state.lock();
        state.unwatched_since = state.gap.is_none().then(Instant::now);
    }

    /// The server cannot replay the changes that were missed, so the objects are unreadable until they are listed again.
    pub fn note_watch_expired(&self) {
        let mut state = self.state.lock();
        if state.gap.is_none() {
            self.change_gap(&mut state, Some(still_listing(&self.resource, self.within())));
        }
    }

    /// Opens a gap if the next watch is overdue. The reflector cannot do that itself: it is blocked on the server, or
    /// on a credential plugin.
    pub fn check_for_stall(&self) {
        drop(self.checked_state());
    }

    /// The state, after [`Self::check_for_stall`].
    fn checked_state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        if state.unwatched_since.is_some_and(|since| since.elapsed() > self.reopen_patience) {
            let (kind, namespace) = (self.resource.group_kind(), self.within().to_api());
            let detail = format!(
                "cannot watch {}: no answer within {:?}",
                self.resource.collection_in(namespace),
                self.reopen_patience
            );
            self.change_gap(&mut state, Some(Gap::new(&kind, namespace, Reason::Unreachable, detail)));
        }
        state
    }

    /// Opens a gap. `None` closes it, and records that the watch is alive.
    pub fn set_gap(&self, gap: Option<Gap>) {
        self.change_gap(&mut self.state.lock(), gap);
    }

    fn change_gap(&self, state: &mut State, gap: Option<Gap>) {
        let reason = gap.as_ref().map(|gap| gap.reason);
        if state.reported_reason.replace(reason).is_some_and(|reported_reason| reported_reason != reason)
            && state.is_pinned
            && !state.is_retired
        {
            self.journal.note_everything();
        }
        if state.gap.as_ref().map(|gap| gap.reason) != reason {
            state.reason_since = Instant::now();
        }
        if gap.is_none() {
            state.last_heard = Timestamp::now();
        }
        (state.gap, state.is_settled, state.unwatched_since) = (gap, true, None);
        self.settled.notify_all();
    }

    pub fn retire(&self) {
        self.state.lock().is_retired = true;
    }

    pub fn is_retired(&self) -> bool {
        self.state.lock().is_retired
    }

    fn id(&self, (namespace, name): &(String, String)) -> ObjectRef {
        ObjectRef::new(&self.resource.api.group, &self.resource.kind, namespace, name)
    }
}

fn still_listing(resource: &Resource, within: Namespaces<'_>) -> Gap {
    let detail = format!("{} are still being listed", resource.plural);
    Gap::new(&resource.group_kind(), within.to_api(), Reason::NotSynced, detail)
}
