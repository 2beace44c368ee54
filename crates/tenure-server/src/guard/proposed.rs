//! An edit that was admitted, until the watch shows it stored. Admitted is not stored: a write may still fail.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;
use tenure_cluster::{ClusterReader, Form};
use tenure_core::drift::{EditRecord, EditedField};
use tenure_core::guard::{Author, ProposedWrite};
use tenure_core::{Lookup, ObjectRef, digest};

use super::Guard;
use super::decide::Objection;
use super::ledger::Metadata;

/// The API server gives a request a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Nothing tells a refused delete from a deployer's that follows it, so a delete must be seen soon.
const LONGEST_DELETE: Duration = Duration::from_secs(5);
const MOST_PROPOSED: usize = 200;

pub(super) struct Proposed {
    objection: Objection,
    pub record: EditRecord,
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
    pub fn name(&self) -> String {
        let EditRecord { uid, fields, .. } = &self.record;
        digest(&json!([uid, self.old_version, fields]).to_string())
    }

    fn is_stored(&self, guard: &Guard, source: &dyn ClusterReader) -> bool {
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
                // Judged as a person's, the write shows every path that its record can hold.
                ProposedWrite { author: Author::Person, object, declaration, old, new }
                    .judge(&schemas, &guard.service.policy.classes)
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
        let mut waiting = self.proposed.lock();
        waiting.retain(|earlier| earlier.at.elapsed() < LONGEST_WAIT);
        if waiting.len() >= MOST_PROPOSED {
            let dropped = waiting.remove(0).record;
            tracing::warn!(user = dropped.user, object = %dropped.object, "too many edits wait to be recorded");
        }
        waiting.push(proposed);
    }

    /// Takes out the edits that the changed objects now show.
    pub(super) fn take_stored(
        &self,
        source: &dyn ClusterReader,
        has_changed: &dyn Fn(&ObjectRef) -> bool,
    ) -> Vec<Proposed> {
        let candidates: Vec<Proposed> =
            self.proposed.lock().extract_if(.., |it| has_changed(&it.record.object)).collect();
        let recent = candidates.into_iter().filter(|it| it.at.elapsed() < LONGEST_WAIT);
        let (stored, waiting): (Vec<_>, Vec<_>) = recent.partition(|it| it.is_stored(self, source));
        self.proposed.lock().splice(..0, waiting);
        stored
    }
}
