//! Writes an `EditRecord` for each stored edit, and deletes the old ones.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tenure_cluster::{ClusterReader, ClusterWriter, Live, Write};
use tenure_core::ObjectRef;
use tenure_core::drift::{EditRecord, Verdict};
use tenure_engine::edits::Stored;

use super::Guard;
use crate::follower::ClusterState;

const MOST_UNSENT: usize = 1000;
const MOST_RECORDS: usize = 2000;
const LONGEST_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);
const PRUNE_EVERY: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(5);
/// The name contains `controller`, so that `scan` does not take what the guard writes for a deployment.
pub(super) const FIELD_MANAGER: &str = "tenure-guard-controller";

#[derive(Default)]
pub(super) struct Recorder {
    /// The records that are yet to be written, by name.
    unsent: BTreeMap<String, EditRecord>,
    stored: Vec<Stored<EditRecord>>,
    failed_at: Option<Instant>,
    pruned_at: Option<Instant>,
}

impl Recorder {
    /// Queues a record for each edit that is now stored, and marks the reverted ones. `changed` is `None` if any object
    /// may have changed.
    pub fn update(
        &mut self,
        guard: &Guard,
        cluster: &ClusterState<'_>,
        changed: Option<&HashSet<ObjectRef>>,
    ) {
        let has_changed = |object: &ObjectRef| changed.is_none_or(|changed| changed.contains(object));
        let are_records_new = changed
            .is_none_or(|changed| changed.iter().any(|object| object.group_kind() == EditRecord::kind()));
        // While the records cannot be listed, the last list still tells which edits to mark as undone.
        if are_records_new && let Ok(stored) = Stored::list(cluster.reader, &EditRecord::kind()) {
            self.stored = stored;
        }
        self.mark_undone(cluster, &has_changed);

        let stored = guard.take_stored(cluster.reader, &has_changed);
        // If several writes would have had the same result, the last one was stored and the earlier ones failed.
        let mut seen = HashSet::new();
        for edit in stored
            .into_iter()
            .rev()
            .filter(|it| seen.insert(json!([it.record.uid, it.record.fields]).to_string()))
        {
            let EditRecord { user, object, fields, reason, .. } = &edit.record;
            let paths = Vec::from_iter(fields.iter().map(|field| field.path.as_str())).join(" ");
            tracing::info!(user, %object, paths, reason, deleted = fields.is_empty(), "an edit was stored");
            if self.unsent.len() < MOST_UNSENT {
                self.unsent.insert(edit.name(), edit.record);
            } else {
                tracing::warn!(user, %object, "too many records wait to be written");
            }
        }
    }

    fn mark_undone(&mut self, cluster: &ClusterState<'_>, has_changed: &dyn Fn(&ObjectRef) -> bool) {
        let stored = self.stored.iter().map(|stored| (&stored.id.name, &stored.spec));
        let in_effect =
            stored.chain(&self.unsent).filter(|(_, record)| !record.undone && has_changed(&record.object));
        let judged = LazyCell::new(|| {
            HashMap::<_, _>::from_iter(cluster.drift.judged().iter().map(|it| (&it.object, it)))
        });
        let is_reverted = |record: &EditRecord| {
            let diff = judged.get(&record.object);
            diff.is_some_and(|diff| diff.verdict != Verdict::Unobserved && !record.is_shown_in(diff))
        };
        let undone = in_effect.filter(|(_, record)| is_reverted(record));
        let undone: Vec<_> = undone
            .map(|(name, record)| (name.clone(), EditRecord { undone: true, ..record.clone() }))
            .collect();
        self.unsent.extend(undone);
    }

    /// Writes the queued records and deletes old ones. The queue waits while the `EditRecord` definition is not
    /// installed, or the API server does not answer.
    pub fn flush(&mut self, reader: &dyn ClusterReader, live: &Live) {
        let Some(resource) = reader.discovery().preferred(&EditRecord::kind()).present() else { return };
        if self.failed_at.is_some_and(|at| at.elapsed() < RETRY) {
            return;
        }
        let id = |name: &str| ObjectRef::new(&resource.api.group, &resource.kind, "", name);
        while let Some(entry) = self.unsent.first_entry() {
            let (name, spec) = (entry.key(), entry.get());
            let object = json!({"apiVersion": resource.api.to_string(), "kind": resource.kind, "metadata": {"name": name}, "spec": spec});
            let write = Write::Apply {
                object: &object.to_string(),
                manager: FIELD_MANAGER,
                force: true,
                dry_run: false,
            };
            if let Err(rejection) = live.write(resource, &id(name), write) {
                tracing::warn!(reason = rejection.summary, "cannot write a record");
                // A record that the server will never accept must not hold up the rest.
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
                // A failure is harmless: the other replica may have deleted the record already.
                live.write(resource, &old.id, Write::Delete { uid: &old.uid, resource_version: None }).ok();
            }
        }
    }
}
