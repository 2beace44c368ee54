//! What changed, when, and by whom.
//!
//! Each source of knowledge has a file that turns its records into [`Entry`]s: `rollouts`, `deploys`, `writes` and `audit`,
//! and `state` for the store of `serve`. Several may know of one change, so `timeline` joins them. `blame` is the same
//! question about the present, and `announcements` decides what `serve` posts.

mod announcements;
mod audit;
mod blame;
mod changes;
mod deploys;
mod leaves;
mod rollouts;
mod state;
mod timeline;
mod writes;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::announcements::{Announcement, Announcer, Event, Finding, MessageFormat, Route, Sight};
pub use self::audit::AuditLog;
pub use self::blame::{BlameReport, BlamedField, BlamedLine, Blamer};
pub use self::changes::Differ;
pub use self::deploys::{Deploy, of_helm_revision, of_manager};
pub use self::rollouts::{Revision, of_revisions};
pub use self::state::{Fingerprints, State};
pub use self::timeline::{Cover, HistoryReport, Timeline};
pub use self::writes::{Write, of_edit_record, of_warning, of_warnings};
use crate::drift::Writer;
use crate::{Namespaces, ObjectRef};

/// One thing that happened to an object. Its JSON form is a public interface.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub time: Timestamp,
    /// If only a span is known: its start. `time` is then its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    pub source: Source,
    pub summary: String,
    pub by: Vec<Writer>,
    pub fields: Vec<ChangedField>,
    /// For a deploy: what it did to each of its objects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<Entry>,
}

/// Where two sources know of one change, the later of this list tells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Event,
    Manager,
    Guard,
    Rollout,
    Audit,
    Store,
    /// The store's record of a verdict. `Health` is that of a health.
    Verdict,
    Health,
    Flux,
    ArgoCd,
    Helm,
}

/// The store keeps its JSON form too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedField {
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
}

impl Entry {
    pub fn new(object: &ObjectRef, time: Timestamp, source: Source, summary: impl Into<String>) -> Self {
        let (since, by, fields, objects) = Default::default();
        Self { object: object.clone(), time, since, source, summary: summary.into(), by, fields, objects }
    }
}

/// What a question is about.
#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub object: Option<&'s ObjectRef>,
    pub within: Namespaces<'s>,
    pub since: Option<Timestamp>,
    /// The most entries to give.
    pub limit: usize,
}

impl Scope<'_> {
    pub fn holds(&self, object: &ObjectRef) -> bool {
        self.object.map_or_else(|| self.within.holds(object), |own| own == object)
    }

    pub fn is_recent(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| time >= since)
    }
}

fn time_of(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}
