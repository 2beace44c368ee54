//! Edits that the guard has let through, until the watch shows them stored.
//!
//! An admitted write may still fail, on a quota or in another webhook. Only a stored edit gets an `EditRecord`.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;
use serde_json::value::RawValue;
use tenure_cluster::{ClusterReader, Form};
use tenure_core::drift::{EditRecord, EditedField};
use tenure_core::guard::{Author, ProposedWrite};
use tenure_core::metadata::Metadata;
use tenure_core::{Lookup, ObjectRef, digest};

use super::Guard;
use super::review::Objection;

/// The API server times a request out after a minute, so an edit that is not stored by then has failed.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A delete counts only if the object is gone this soon. Otherwise the delete may have failed, and a deployer may have
/// deleted the object afterwards.
const LONGEST_DELETE: Duration = Duration::from_secs(5);
const MOST_PENDING: usize = 200;

pub(super) struct PendingEdit {
    objection: Objection,
    pub record: EditRecord,
    /// The resource version that the edit started from.
    old_version: String,
    at: Instant,
}

impl PendingEdit {
    pub fn new(objection: Objection, user: &str, reason: Option<String>) -> Self {
        let [old, new] =
            [&objection.old, &objection.new].map(|side| side.as_deref().map(metadata).unwrap_or_default());
        let writes = new.managed_fields::<Option<&RawValue>>().unwrap_or_default();
        let record = EditRecord {
            object: objection.diff.object.clone(),
            uid: if old.uid().is_empty() { new.uid() } else { old.uid() }.to_owned(),
            user: user.into(),
            time: Timestamp::now(),
            written: writes.iter().filter_map(|entry| entry.time).max(),
            fields: EditedField::all(&objection.diff),
            reason,
            undone: false,
        };
        let old_version = old.resource_version().to_owned();
        Self { objection, record, old_version, at: Instant::now() }
    }

    /// The name of the `EditRecord`. Retries of one write get the same name on every replica, and so one `EditRecord`.
    pub fn name(&self) -> String {
        let EditRecord { uid, fields, .. } = &self.record;
        digest(&json!([uid, self.old_version, fields]).to_string())
    }

    fn is_stored(&self, guard: &Guard, reader: &dyn ClusterReader) -> bool {
        let (Objection { declaration, api, old, new, .. }, object) = (&self.objection, &self.record.object);
        let Some(resource) = reader.discovery().exact(api, &object.kind).present() else { return false };
        let current = match reader.get(resource, &object.namespace, &object.name, Form::Whole) {
            Lookup::Present(current) => current,
            Lookup::Absent => return new.is_none() && self.at.elapsed() < LONGEST_DELETE,
            Lookup::Unavailable(_) => return false,
        };
        let now = metadata(&current);
        if new.is_none() {
            return (now.uid() != self.record.uid || now.is_terminating())
                && self.at.elapsed() < LONGEST_DELETE;
        }
        let makes_the_edit = |declaration, old, new| {
            let diff = reader.schemas(api).ok().and_then(|schemas| {
                // Judged as a person's, the write shows every path that an `EditRecord` can hold.
                ProposedWrite { author: Author::Person, field_manager: None, object, declaration, old, new }
                    .judge(&schemas, &guard.service.policy.classes)
            });
            diff.is_some_and(|diff| self.record.is_shown_in(&diff))
        };
        // An `EditRecord` holds no digest of a Secret's value, so any change of that key would match it. If the write
        // would still change the current object, the stored value is somebody else's.
        let shows_the_edit = |declaration| {
            makes_the_edit(declaration, old.as_deref(), Some(&current))
                && !makes_the_edit(declaration, Some(&current), new.as_deref())
        };
        now.uid() == self.record.uid
            && now.resource_version() != self.old_version
            && declaration.as_ref().is_none_or(shows_the_edit)
    }
}

impl Guard {
    pub(super) fn add_pending(&self, edit: PendingEdit) {
        let mut waiting = self.pending_edits.lock();
        waiting.retain(|earlier| earlier.at.elapsed() < LONGEST_WAIT);
        if waiting.len() >= MOST_PENDING {
            let dropped = waiting.remove(0).record;
            tracing::warn!(user = dropped.user, object = %dropped.object, "too many edits wait to be recorded");
        }
        waiting.push(edit);
    }

    /// Removes and returns the pending edits that the changed objects now show.
    pub(super) fn take_stored(
        &self,
        reader: &dyn ClusterReader,
        has_changed: &dyn Fn(&ObjectRef) -> bool,
    ) -> Vec<PendingEdit> {
        let candidates: Vec<PendingEdit> =
            self.pending_edits.lock().extract_if(.., |it| has_changed(&it.record.object)).collect();
        let recent = candidates.into_iter().filter(|it| it.at.elapsed() < LONGEST_WAIT);
        let (stored, waiting): (Vec<_>, Vec<_>) = recent.partition(|it| it.is_stored(self, reader));
        self.pending_edits.lock().splice(..0, waiting);
        stored
    }
}

fn metadata(object: &RawValue) -> Metadata<'_> {
    Metadata::of(object.get()).unwrap_or_default()
}
