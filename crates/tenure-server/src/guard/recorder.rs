//! Writes a record of each edit once the watch shows it stored. Admitted is not stored: a write may still fail.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tenure_cluster::{Form, Live, Source, Write, lock};
use tenure_core::drift::{EditRecord, EditedField, Proposal, Verdict, digest};
use tenure_core::{Lookup, ObjectRef};
use tenure_engine::edits::{Stored, read_each};

use super::Guard;
use super::decide::Objection;
use super::ledger::Metadata;
use crate::follower::Moment;

/// The API server gives a request a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Nothing tells a refused delete from a deployer's that follows it, so a delete must be seen soon.
const LONGEST_DELETE: Duration = Duration::from_secs(5);
const MOST_PROPOSED: usize = 200;
const MOST_UNSENT: usize = 1000;
const MOST_RECORDS: usize = 2000;
const LONGEST_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);
const PRUNE_EVERY: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(5);
/// Named as a controller, so that `scan` does not take what the guard writes for a deployment.
pub(super) const MANAGER: &str = "tenure-guard-controller";

pub(super) struct Proposed {
    objection: Objection,
    record: EditRecord,
    old_version: String,
    at: Instant,
}

impl Proposed {
    pub fn new(objection: Objection, user: &str, reason: Option<String>) -> Self {
        let [old, new] = [&objection.old, &objection.new]
            .map(|side| side.as_deref().map(Metadata::of).unwrap_or_default());
        let record = EditRecord {
            object: objection.report.object.clone(),
            uid: if old.uid.is_empty() { new.uid } else { old.uid },
            user: user.into(),
            time: Timestamp::now(),
            written: new.managed_fields.iter().filter_map(|entry| entry.time).max(),
            fields: EditedField::all(&objection.report),
            reason,
            undone: false,
        };
        Self { objection, record, old_version: old.resource_version, at: Instant::now() }
    }

    /// Tries of one write have the same name, on every replica.
    fn name(&self) -> String {
        let EditRecord { uid, fields, .. } = &self.record;
        digest(&json!([uid, self.old_version, fields]).to_string())
    }

    fn is_stored(&self, guard: &Guard, source: &dyn Source) -> bool {
        let (Objection { declaration, api, old, new, .. }, object) = (&self.objection, &self.record.object);
        let Some(resource) = source.discovery().exact(api, &object.kind).present() else { return false };
        let current = match source.get(resource, &object.namespace, &object.name, Form::Whole) {
            Lookup::Present(current) => current,
            Lookup::Absent => return new.is_none() && self.at.elapsed() < LONGEST_DELETE,
            Lookup::Unavailable(_) => return false,
        };
        let now = Metadata::of(&current);
        if new.is_none() {
            return (now.uid != self.record.uid || now.deletion_timestamp.is_some())
                && self.at.elapsed() < LONGEST_DELETE;
        }
        let is_made = |declaration, old, new| {
            let report = source.schemas(api).ok().and_then(|schemas| {
                Proposal { object, declaration, old, new }.judge(&schemas, &guard.policy.classes)
            });
            report.is_some_and(|report| self.record.is_shown_in(&report))
        };
        // A record holds no Secret's value. If the write would still change it, the value is somebody else's.
        let shows_the_edit = |declaration| {
            is_made(declaration, old.as_deref(), Some(&current))
                && !is_made(declaration, Some(&current), new.as_deref())
        };
        now.uid == self.record.uid
            && now.resource_version != self.old_version
            && declaration.as_ref().is_none_or(shows_the_edit)
    }
}

impl Guard {
    pub(super) fn propose(&self, proposed: Proposed) {
        let mut waiting = lock(&self.proposed);
        waiting.retain(|earlier| earlier.at.elapsed() < LONGEST_WAIT);
        if waiting.len() >= MOST_PROPOSED {
            let dropped = waiting.remove(0).record;
            tracing::warn!(user = dropped.user, object = %dropped.object, "too many edits wait to be recorded");
        }
        waiting.push(proposed);
    }
}

#[derive(Default)]
pub(super) struct Recorder {
    /// By name.
    unsent: BTreeMap<String, EditRecord>,
    stored: Vec<Stored<EditRecord>>,
    failed_at: Option<Instant>,
    pruned_at: Option<Instant>,
}

impl Recorder {
    /// `changed` is `None` if anything may have.
    pub fn update(&mut self, guard: &Guard, moment: &Moment<'_>, changed: Option<&HashSet<ObjectRef>>) {
        let has_changed = |object: &ObjectRef| changed.is_none_or(|changed| changed.contains(object));
        let are_records_new = changed
            .is_none_or(|changed| changed.iter().any(|object| object.group_kind() == EditRecord::kind()));
        if are_records_new {
            self.stored = read_each(moment.source, &EditRecord::kind(), Form::Whole);
        }
        self.mark_undone(moment, &has_changed);

        let candidates: Vec<Proposed> =
            lock(&guard.proposed).extract_if(.., |it| has_changed(&it.record.object)).collect();
        let (stored, waiting): (Vec<_>, Vec<_>) = candidates
            .into_iter()
            .filter(|it| it.at.elapsed() < LONGEST_WAIT)
            .partition(|it| it.is_stored(guard, moment.source));
        lock(&guard.proposed).splice(..0, waiting);
        // Of several tries that would have left the same, the last is the one that was stored.
        let mut seen = HashSet::new();
        for proposed in stored
            .into_iter()
            .rev()
            .filter(|it| seen.insert(json!([it.record.uid, it.record.fields]).to_string()))
        {
            let EditRecord { user, object, fields, reason, .. } = &proposed.record;
            let paths = Vec::from_iter(fields.iter().map(|field| field.path.as_str())).join(" ");
            tracing::info!(user, %object, paths, reason, deleted = fields.is_empty(), "an edit was stored");
            if self.unsent.len() < MOST_UNSENT {
                self.unsent.insert(proposed.name(), proposed.record);
            }
        }
    }

    fn mark_undone(&mut self, moment: &Moment<'_>, has_changed: &dyn Fn(&ObjectRef) -> bool) {
        let stored = self.stored.iter().map(|stored| (&stored.metadata.name, &stored.spec));
        let standing =
            stored.chain(&self.unsent).filter(|(_, record)| !record.undone && has_changed(&record.object));
        let is_over = |record: &EditRecord| {
            let report = moment.drift.judged().iter().find(|report| report.object == record.object);
            report.is_some_and(|report| report.verdict != Verdict::Unobserved && !record.is_shown_in(report))
        };
        let undone = standing.filter(|(_, record)| is_over(record));
        let undone: Vec<_> = undone
            .map(|(name, record)| (name.clone(), EditRecord { undone: true, ..record.clone() }))
            .collect();
        self.unsent.extend(undone);
    }

    /// Records wait while their kind is not installed, or the API server is away.
    pub fn flush(&mut self, source: &dyn Source, live: &Live) {
        let Some(resource) = source.discovery().preferred(&EditRecord::kind()).present() else { return };
        if self.failed_at.is_some_and(|at| at.elapsed() < RETRY) {
            return;
        }
        let id = |name: &str| ObjectRef::new(&resource.api.group, &resource.kind, "", name);
        while let Some(entry) = self.unsent.first_entry() {
            let (name, spec) = (entry.key(), entry.get());
            let object = json!({"apiVersion": resource.api.to_string(), "kind": resource.kind, "metadata": {"name": name}, "spec": spec});
            let write =
                Write::Apply { object: &object.to_string(), manager: MANAGER, force: true, dry_run: false };
            if let Err(rejection) = live.write(resource, &id(name), write) {
                tracing::warn!(reason = rejection.summary, "cannot write a record");
                // One that the server will never take must not hold up the rest.
                if !matches!(rejection.code, Some(400 | 413 | 422)) {
                    self.failed_at = Some(Instant::now());
                    return;
                }
            }
            entry.remove();
        }

        if self.pruned_at.is_none_or(|at| at.elapsed() > PRUNE_EVERY) {
            self.pruned_at = Some(Instant::now());
            self.stored.sort_by_key(|record| std::cmp::Reverse(record.spec.time));
            let is_young = |record: &Stored<EditRecord>| {
                Timestamp::now().duration_since(record.spec.time) < LONGEST_KEPT
            };
            for old in self.stored.split_off(self.stored.partition_point(is_young).min(MOST_RECORDS)) {
                // The other replica may have been first.
                live.write(resource, &id(&old.metadata.name), Write::Delete { uid: &old.metadata.uid }).ok();
            }
        }
    }
}
