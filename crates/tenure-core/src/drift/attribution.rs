//! The drift guard's records of who made an edit, and which drift each still explains.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::report::{Actor, Change, Field, ObjectReport, Origin, Verdict, Writer};
use crate::{GroupKind, ObjectRef};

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
    pub fn all(report: &ObjectReport) -> Vec<Self> {
        report.fields.iter().take(MOST_FIELDS).map(Self::of).collect()
    }

    fn of(field: &Field) -> Self {
        let withheld = (field.masked && field.change != Change::Removed).then(|| "secret".to_owned());
        Self {
            path: field.path.clone(),
            digest: field.live.as_ref().map(|live| digest(&live.to_string())).or(withheld),
        }
    }
}

pub fn digest(text: &str) -> String {
    Sha256::digest(text)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

impl EditRecord {
    pub fn kind() -> GroupKind {
        GroupKind::new("guard.tenure.dev", "EditRecord")
    }

    /// Whether any of the report's drift is what this edit left.
    pub fn is_shown_in(&self, report: &ObjectReport) -> bool {
        self.has_deleted(report) || report.fields.iter().any(|field| self.has_left(report, field))
    }

    fn has_deleted(&self, report: &ObjectReport) -> bool {
        let is_going = report.incarnation.as_ref().is_some_and(|it| it.uid == self.uid)
            && report.fields.iter().any(|field| field.path == "metadata.deletionTimestamp");
        self.fields.is_empty() && (report.verdict == Verdict::Missing || is_going)
    }

    fn has_left(&self, report: &ObjectReport, field: &Field) -> bool {
        report.incarnation.as_ref().is_some_and(|it| it.uid == self.uid)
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
pub fn attribute(reports: &mut [ObjectReport], mut records: Vec<EditRecord>) {
    records.sort_by_key(|record| std::cmp::Reverse(record.time));
    let mut by_object = HashMap::<&ObjectRef, Vec<&EditRecord>>::new();
    records.iter().for_each(|record| by_object.entry(&record.object).or_default().push(record));
    for report in reports {
        let Some(records) = by_object.get(&report.object) else { continue };
        let standing = || records.iter().copied().filter(|record| !record.undone);
        report.by =
            standing().take(1).filter(|record| record.has_deleted(report)).map(EditRecord::writer).collect();

        let mut fields = std::mem::take(&mut report.fields);
        for field in &mut fields {
            let Some(record) = standing().find(|record| record.has_left(report, field)) else { continue };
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
        report.fields = fields;
    }
}
