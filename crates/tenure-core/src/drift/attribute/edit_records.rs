//! The drift guard's records of who made an edit, and which drift each still explains.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::drift::{Actor, Change, Field, Label, ObjectDiff, Origin, Verdict, Writer};
use crate::{GroupKind, ObjectRef, digest};

const MOST_FIELDS: usize = 50;

/// The `spec` of an `EditRecord` in `guard.tenure.dev/v1`, which is a stored format.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EditRecord {
    pub object: ObjectRef,
    pub uid: String,
    /// As the API server authenticated them.
    pub user: String,
    pub time: Timestamp,
    /// The latest time in the object's managed fields after the write, by the API server's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Timestamp>,
    /// None for a delete.
    #[serde(default)]
    pub fields: Vec<EditedField>,
    /// Of the break-glass that let it through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The drift has been seen to end, so the same drift later is somebody else's.
    #[serde(default)]
    pub undone: bool,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct EditedField {
    pub path: String,
    /// Of the value that was written, and none for a removal. A Secret's is just `secret`, since a short value could be
    /// guessed from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

impl EditedField {
    /// As many as a record holds.
    pub fn all(diff: &ObjectDiff) -> Vec<Self> {
        diff.drift().take(MOST_FIELDS).map(Self::of).collect()
    }

    fn of(field: &Field) -> Self {
        let withheld = (field.masked && field.change != Change::Removed).then(|| "secret".to_owned());
        Self {
            path: field.path.to_string(),
            digest: field.live.as_ref().map(|live| digest(&live.to_string())).or(withheld),
        }
    }
}

impl EditRecord {
    pub fn kind() -> GroupKind {
        GroupKind::new("guard.tenure.dev", "EditRecord")
    }

    /// Whether any of the report's drift is what this edit left.
    pub fn is_shown_in(&self, diff: &ObjectDiff) -> bool {
        self.has_deleted(diff) || diff.drift().any(|field| self.has_left(diff, field))
    }

    fn has_deleted(&self, diff: &ObjectDiff) -> bool {
        let is_going = diff.version.as_ref().is_some_and(|it| it.uid == self.uid)
            && diff.drift().any(|field| field.path.is(&["metadata", "deletionTimestamp"]));
        self.fields.is_empty() && (diff.verdict == Verdict::Missing || is_going)
    }

    fn has_left(&self, diff: &ObjectDiff, field: &Field) -> bool {
        diff.version.as_ref().is_some_and(|it| it.uid == self.uid)
            && self.fields.contains(&EditedField::of(field))
    }

    fn writer(&self) -> Writer {
        let (manager, subresource) = Default::default();
        Writer {
            manager,
            actor: Actor::Person,
            time: Some(self.time),
            subresource,
            user: Some(self.user.clone()),
        }
    }
}

/// Names the user wherever a record explains the drift. Naming nobody is better than naming the wrong one.
pub fn add_users(diffs: &mut [ObjectDiff], mut records: Vec<EditRecord>) {
    records.sort_by_key(|record| std::cmp::Reverse(record.time));
    let mut by_object = HashMap::<&ObjectRef, Vec<&EditRecord>>::new();
    records.iter().for_each(|record| by_object.entry(&record.object).or_default().push(record));
    for diff in diffs {
        let Some(records) = by_object.get(&diff.object) else { continue };
        let current = || records.iter().copied().filter(|record| !record.undone);
        diff.deleted_by =
            current().take(1).filter(|record| record.has_deleted(diff)).map(EditRecord::writer).collect();

        let mut fields = std::mem::take(&mut diff.fields);
        for field in fields.iter_mut().filter(|field| field.label == Label::Drift) {
            let Some(record) = current().find(|record| record.has_left(diff, field)) else { continue };
            // A write since then that the guard did not see may have set the same value. Of a Secret, any value.
            let is_explained = |writer: &Writer| {
                writer.time <= record.written
                    || !field.masked && records.iter().any(|later| later.written == writer.time)
            };
            if field.by.iter().all(is_explained) {
                field.origin = Origin::Cluster;
                match field.by.iter_mut().max_by_key(|writer| writer.time) {
                    Some(writer) => {
                        let (manager, subresource) = (writer.manager.clone(), writer.subresource.clone());
                        *writer = Writer { manager, subresource, ..record.writer() };
                    }
                    None => field.by.push(record.writer()),
                }
            }
        }
        diff.fields = fields;
    }
}
