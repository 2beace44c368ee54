//! The `EditRecord`s in which the drift guard notes who made an edit, and how they are matched with drift.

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
    /// The user name, as the API server authenticated it.
    pub user: String,
    pub time: Timestamp,
    /// The latest time in the object's managed fields after the write, by the API server's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Timestamp>,
    /// Empty for a delete.
    #[serde(default)]
    pub fields: Vec<EditedField>,
    /// The reason in the BreakGlass that let the edit through, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The guard has seen the edit reverted. If the same drift appears again, somebody else has made it.
    #[serde(default)]
    pub undone: bool,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct EditedField {
    pub path: String,
    /// A digest of the written value, or `None` for a removal. For a Secret it is just the word `secret`, since a short
    /// value could be guessed from its digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

impl EditedField {
    /// The drifted fields, up to the most that an `EditRecord` holds.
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

    /// Whether any of the report's drift comes from this edit.
    pub fn is_shown_in(&self, diff: &ObjectDiff) -> bool {
        self.has_deleted(diff) || diff.drift().any(|field| self.explains(diff, field))
    }

    fn has_deleted(&self, diff: &ObjectDiff) -> bool {
        let is_terminating = diff.version.as_ref().is_some_and(|it| it.uid == self.uid)
            && diff.drift().any(|field| field.path.is(&["metadata", "deletionTimestamp"]));
        self.fields.is_empty() && (diff.verdict == Verdict::Missing || is_terminating)
    }

    fn explains(&self, diff: &ObjectDiff, field: &Field) -> bool {
        diff.version.as_ref().is_some_and(|it| it.uid == self.uid)
            && self.fields.contains(&EditedField::of(field))
    }

    /// Whether this edit wrote this value at this path, and stands.
    pub(crate) fn wrote(&self, path: &str, value: &serde_json::Value) -> bool {
        let is_its = |recorded: &str| recorded == "secret" || recorded == digest(&value.to_string());
        !self.undone
            && self.fields.iter().any(|it| it.path == path && it.digest.as_deref().is_some_and(is_its))
    }

    /// Whether the writer has made no write since this edit but those in `records`. One that the guard did not see may
    /// have set the same value and, in a Secret, any write may have set any value.
    pub(crate) fn accounts_for(&self, writer: &Writer, is_masked: bool, records: &[&Self]) -> bool {
        writer.time <= self.written || !is_masked && records.iter().any(|later| later.written == writer.time)
    }

    pub(crate) fn writer(&self) -> Writer {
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

/// Names the user wherever an `EditRecord` explains the drift. In doubt it names nobody, rather than the wrong user.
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
            let Some(record) = current().find(|record| record.explains(diff, field)) else { continue };
            if field.by.iter().all(|writer| record.accounts_for(writer, field.masked, records)) {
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
