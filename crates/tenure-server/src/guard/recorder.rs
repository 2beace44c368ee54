//! Writes a record of each stored edit, and deletes the old ones.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tenure_cluster::{ClusterReader, ClusterWriter, Form, Live, Write};
use tenure_core::ObjectRef;
use tenure_core::drift::{EditRecord, Verdict};
use tenure_engine::edits::{Stored, read_each};

use super::Guard;
use crate::follower::ClusterState;

const MOST_UNSENT: usize = 1000;
const MOST_RECORDS: usize = 2000;
const LONGEST_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);
const PRUNE_EVERY: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(5);
/// Named as a controller, so that `scan` does not take what the guard writes for a deployment.
pub(super) const MANAGER: &str = "tenure-guard-controller";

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
    pub fn update(&mut self, guard: &Guard, state: &ClusterState<'_>, changed: Option<&HashSet<ObjectRef>>) {
        let has_changed = |object: &ObjectRef| changed.is_none_or(|changed| changed.contains(object));
        let are_records_new = changed
            .is_none_or(|changed| changed.iter().any(|object| object.group_kind() == EditRecord::kind()));
        // While the records cannot be listed, the last list still tells which edits to mark as undone.
        if are_records_new && let Ok(stored) = read_each(state.source, &EditRecord::kind(), Form::Whole) {
            self.stored = stored;
        }
        self.mark_undone(state, &has_changed);

        let stored = guard.take_stored(state.source, &has_changed);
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
            } else {
                tracing::warn!(user, %object, "too many records wait to be written");
            }
        }
    }

    fn mark_undone(&mut self, state: &ClusterState<'_>, has_changed: &dyn Fn(&ObjectRef) -> bool) {
        let stored = self.stored.iter().map(|stored| (&stored.metadata.name, &stored.spec));
        let standing =
            stored.chain(&self.unsent).filter(|(_, record)| !record.undone && has_changed(&record.object));
        let judged = LazyCell::new(|| {
            HashMap::<_, _>::from_iter(state.drift.judged().iter().map(|it| (&it.object, it)))
        });
        let is_over = |record: &EditRecord| {
            let report = judged.get(&record.object);
            report.is_some_and(|report| report.verdict != Verdict::Unobserved && !record.is_shown_in(report))
        };
        let undone = standing.filter(|(_, record)| is_over(record));
        let undone: Vec<_> = undone
            .map(|(name, record)| (name.clone(), EditRecord { undone: true, ..record.clone() }))
            .collect();
        self.unsent.extend(undone);
    }

    /// Records wait while their kind is not installed, or the API server is away.
    pub fn flush(&mut self, source: &dyn ClusterReader, live: &Live) {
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
                live.write(
                    resource,
                    &id(&old.metadata.name),
                    Write::Delete { uid: &old.metadata.uid, resource_version: None },
                )
                .ok();
            }
        }
    }
}
