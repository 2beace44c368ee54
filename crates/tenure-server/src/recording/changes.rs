//! Records each change to the objects that are declared, or that a person made.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::value::RawValue;
use tenure_cluster::{Content, Form, Freshness, Version, Versions};
use tenure_core::declaration::Declaration;
use tenure_core::drift::Classes;
use tenure_core::history::{Differ, Entry, Fingerprints, Source, State};
use tenure_core::metadata::Metadata;
use tenure_core::{Gap, Lookup, ObjectRef, Reason};
use tenure_engine::{Drift, read_as};
use tenure_store::{Batch, Cause};

use super::News;
use crate::follower::ClusterState;

pub(super) struct Round<'r> {
    pub batch: &'r Batch<'r>,
    pub state: &'r ClusterState<'r>,
    pub classes: &'r Classes,
    pub now: Timestamp,
}

pub(super) struct Followed {
    objects: HashMap<ObjectRef, Seen>,
    /// The objects that may have changed unseen, and since when. They are compared with their stored state.
    unread: HashMap<ObjectRef, Timestamp>,
    /// The last round's events for objects that were not followed. They may have been declared since.
    early: Vec<Version>,
    /// An object that is older than this, and not in the store, is taken in with no entry.
    start: Timestamp,
    /// Until when nothing is known to have been missed.
    confirmed_at: Timestamp,
    is_whole: bool,
}

#[derive(Default)]
struct Seen {
    resource_version: u64,
    fingerprints: Option<Fingerprints>,
}

impl Followed {
    pub fn new(known: &[ObjectRef], covered_until: Option<Timestamp>, now: Timestamp) -> Self {
        let start = covered_until.unwrap_or(now);
        let unread = known.iter().map(|object| (object.clone(), start)).collect();
        Self {
            objects: HashMap::new(),
            unread,
            early: Vec::new(),
            start,
            confirmed_at: start,
            is_whole: false,
        }
    }

    pub fn record(
        &mut self,
        round: &Round<'_>,
        versions: Versions,
        freshness: Freshness,
        news: News,
    ) -> Result<(), Cause> {
        let (was_whole, is_redeclared) = (self.is_whole, news >= News::Redeclared);
        let is_idle =
            versions.all.is_empty() && self.early.is_empty() && self.unread.is_empty() && !is_redeclared;
        let wanted = if is_idle { Wanted::new() } else { wanted(round.state.drift) };

        self.put_events(round, versions, &wanted)?;
        if news == News::StartedOver {
            self.find_lost(round);
        }
        for id in wanted.keys().filter(|id| is_redeclared && !self.objects.contains_key(id)) {
            self.unread.entry(ObjectRef::clone(id)).or_insert(self.start);
        }
        let blind_spot = self.put_unread(round, &wanted)?;
        if is_redeclared {
            self.objects.retain(|id, seen| seen.fingerprints.is_some() || declaration(&wanted, id).is_some());
        }

        let is_whole = freshness.current && blind_spot.is_none();
        // A watch may have hung for a while before it broke.
        if was_whole && !(is_whole && self.is_whole) {
            round.batch.uncover_after(self.confirmed_at)?;
            let reason = blind_spot.map_or("a watch was lost".to_owned(), |gap| gap.detail);
            tracing::warn!(reason, "the history may lack changes since {}", self.confirmed_at);
        }
        if is_whole {
            round.batch.cover(round.now, !self.is_whole)?;
            self.confirmed_at = freshness.confirmed_at;
        }
        self.is_whole = is_whole;
        Ok(())
    }

    fn put_events(
        &mut self,
        round: &Round<'_>,
        versions: Versions,
        wanted: &Wanted<'_>,
    ) -> Result<(), Cause> {
        let reader = round.state.reader;
        let is_preferred = |it: &Version| {
            let preferred = reader.discovery().preferred(&it.object.group_kind()).present();
            preferred.is_none_or(|own| own.api == it.api)
        };
        let early = std::mem::take(&mut self.early).into_iter().map(|it| (it, true));
        for (version, is_retried) in
            early.chain(versions.all.into_iter().filter(is_preferred).map(|it| (it, false)))
        {
            let id = &version.object;
            if !self.objects.contains_key(id) && !wanted.contains_key(id) {
                self.early.extend((!is_retried).then_some(version));
                continue;
            }
            let (live, is_deleted) = match version.content {
                Content::Written(json) => (Lookup::Present(json), false),
                Content::Deleted(json) => (Lookup::Present(json), true),
                Content::Unread => (read_as(reader, id, Form::Whole), false),
                Content::Missed => {
                    self.miss(id);
                    continue;
                }
            };
            if let Lookup::Unavailable(_) = live {
                self.miss(id);
                continue;
            }
            let (live, since) = (live.present(), self.unread.remove(id));
            let change = Change { live: live.as_deref(), is_deleted, time: version.time, since };
            self.put(round, id, change, declaration(wanted, id))?;
        }
        if versions.has_overflowed {
            Vec::from_iter(self.objects.keys().cloned()).iter().for_each(|id| self.miss(id));
        }
        Ok(())
    }

    /// Returns a gap if some followed object still cannot be read.
    fn put_unread(&mut self, round: &Round<'_>, wanted: &Wanted<'_>) -> Result<Option<Gap>, Cause> {
        let mut blind_spot = None;
        for (id, since) in std::mem::take(&mut self.unread) {
            let live = match read_as(round.state.reader, &id, Form::Whole) {
                Lookup::Unavailable(gap)
                    if gap.reason == Reason::Denied && !self.objects.contains_key(&id) =>
                {
                    let_go(round, &id, &gap)?;
                    continue;
                }
                Lookup::Unavailable(gap) => {
                    blind_spot = self.objects.contains_key(&id).then_some(gap).or(blind_spot);
                    self.unread.insert(id, since);
                    continue;
                }
                found => found.present(),
            };
            let change = Change {
                live: live.as_deref(),
                is_deleted: live.is_none(),
                time: round.now,
                since: Some(since),
            };
            self.put(round, &id, change, declaration(wanted, &id))?;
        }
        Ok(blind_spot)
    }

    /// No event tells of an object that may no longer be read, nor always of one whose kind is gone.
    fn find_lost(&mut self, round: &Round<'_>) {
        let existing = self.objects.iter().filter(|(_, seen)| seen.fingerprints.is_some());
        for id in Vec::from_iter(existing.map(|(id, _)| id.clone())) {
            match read_as(round.state.reader, &id, Form::Metadata) {
                Lookup::Present(_) => {}
                Lookup::Absent => _ = self.unread.entry(id).or_insert(self.confirmed_at),
                Lookup::Unavailable(_) => self.miss(&id),
            }
        }
    }

    /// Ends the span, and has the object compared with its stored state.
    fn miss(&mut self, id: &ObjectRef) {
        self.unread.entry(id.clone()).or_insert(self.confirmed_at);
        self.is_whole = false;
    }

    fn put(
        &mut self,
        round: &Round<'_>,
        id: &ObjectRef,
        change: Change<'_>,
        declaration: Option<&Declaration>,
    ) -> Result<(), Cause> {
        let (reader, Change { live, is_deleted, time, since }) = (round.state.reader, change);
        let seen = self.objects.entry(id.clone()).or_default();
        let metadata = live.and_then(|it| Metadata::of(it.get()).ok());
        // A read may have been ahead of the events that were still waiting.
        match metadata.as_ref().and_then(|it| it.resource_version().parse().ok()) {
            Some(version) if version <= seen.resource_version && since.is_none() => return Ok(()),
            version => seen.resource_version = version.unwrap_or(seen.resource_version),
        }
        let differ = Differ { schemas: &|api| reader.schemas(api), classes: round.classes };
        let api = reader.discovery().preferred(&id.group_kind()).present().map(|it| &it.api);
        if api.is_none() && !is_deleted {
            return Ok(());
        }
        let new = match live
            .zip(api)
            .filter(|_| !is_deleted)
            .map(|(live, api)| differ.state(id, api, live, declaration))
        {
            Some(None) => return Ok(()),
            state => state.flatten(),
        };
        let old = round.batch.state(id)?.map(|body| State { body, fingerprints: seen.fingerprints.take() });
        let entry = differ.changes(id, [old.as_ref(), new.as_ref()], live, time);
        let created = metadata.and_then(|it| it.created()).unwrap_or(time);
        let entry = entry.and_then(|entry| match (&old, since) {
            // A creation time has whole seconds.
            (None, _) if self.start.duration_since(created) >= SignedDuration::from_secs(1) => None,
            (None, Some(_)) => Some(Entry { time: created, ..entry }),
            _ => Some(Entry { since, ..entry }),
        });
        entry.map_or(Ok(()), |entry| round.batch.add(entry))?;
        if old.as_ref().map(|it| &it.body) != new.as_ref().map(|it| &it.body) {
            round.batch.set_state(id, new.as_ref().map(|it| &it.body))?;
        }
        seen.fingerprints = new.and_then(|it| it.fingerprints);
        Ok(())
    }
}

/// The objects to follow. One that a person made has no declaration.
type Wanted<'d> = HashMap<&'d ObjectRef, Option<&'d Declaration>>;

fn wanted<'d>(drift: &'d Drift<'_>) -> Wanted<'d> {
    let declared = drift.declared().iter().map(|it| (&it.object, Some(&it.declaration)));
    drift.unmanaged().map(|object| (object, None)).chain(declared).collect()
}

fn declaration<'d>(wanted: &Wanted<'d>, id: &ObjectRef) -> Option<&'d Declaration> {
    *wanted.get(id)?
}

/// Ends the record of an object that an earlier run followed, and that this one may not read.
fn let_go(Round { batch, now, .. }: &Round<'_>, id: &ObjectRef, gap: &Gap) -> Result<(), Cause> {
    if batch.state(id)?.is_some() {
        batch.add(Entry::new(id, *now, Source::Verdict, format!("no longer recorded: {}", gap.detail)))?;
        batch.set_state(id, None)?;
    }
    Ok(())
}

struct Change<'c> {
    /// For a deletion, the object's last state, if that is known.
    live: Option<&'c RawValue>,
    is_deleted: bool,
    time: Timestamp,
    /// Set if the change was found by comparing, and may have happened at any time since then.
    since: Option<Timestamp>,
}
