//! What a comparison found, as plain data. Its JSON form is a public interface.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::manifest::Location;
use crate::report::{Coverage, Observed, Outcome};
use crate::{Gap, ObjectRef, Reason, secrets};

#[derive(Debug, Serialize)]
pub struct DriftReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    pub summary: Summary,
    pub objects: Vec<ObjectReport>,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub objects: usize,
    pub in_sync: usize,
    pub drifted: usize,
    pub missing: usize,
    pub unobserved: usize,
    /// Fields added by managers that could be people or controllers.
    pub unclassed: usize,
}

impl DriftReport {
    pub fn new(cluster: Observed, mut objects: Vec<ObjectReport>, list_unclassed: bool) -> Self {
        objects.sort_by(|a, b| a.object.cmp(&b.object));
        let count = |verdict| objects.iter().filter(|object| object.verdict == verdict).count();
        let summary = Summary {
            objects: objects.len(),
            in_sync: count(Verdict::InSync),
            drifted: count(Verdict::Drifted),
            missing: count(Verdict::Missing),
            unobserved: count(Verdict::Unobserved),
            unclassed: objects.iter().map(|object| object.unclassed.len()).sum(),
        };
        if !list_unclassed {
            objects.iter_mut().for_each(|object| object.unclassed.clear());
        }
        let coverage = Coverage::new(objects.iter().filter_map(|object| object.gap.as_deref().cloned()));
        Self { coverage, cluster, summary, objects }
    }

    pub fn outcome(&self) -> Outcome {
        self.coverage.outcome(self.summary.drifted + self.summary.missing > 0)
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectReport {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub verdict: Verdict,
    /// What could not be observed. A drifted object has one too when only some of its values could be.
    #[serde(flatten, serialize_with = "reason_and_detail")]
    pub gap: Option<Box<Gap>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
    pub declared_by: Declarer,
    pub fields: Vec<Field>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unclassed: Vec<Field>,
}

fn reason_and_detail<S: serde::Serializer>(gap: &Option<Box<Gap>>, out: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Why<'g> {
        reason: Reason,
        detail: &'g str,
    }
    gap.as_ref().map(|gap| Why { reason: gap.reason, detail: &gap.detail }).serialize(out)
}

/// Ordered from the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Drifted,
    Missing,
    Unobserved,
    InSync,
}

/// Where a declaration comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Declarer {
    File(Location),
}

impl Serialize for Declarer {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Named<'d> {
            group: &'d str,
            kind: &'d str,
            namespace: &'d str,
            name: &'d str,
            #[serde(skip_serializing_if = "Option::is_none")]
            line: Option<usize>,
        }
        match self {
            Self::File(at) => {
                Named { group: "", kind: "File", namespace: "", name: &at.file, line: Some(at.line) }
            }
        }
        .serialize(out)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Field {
    pub path: String,
    pub change: Change,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live: Option<Value>,
    /// The values are a Secret's, and are left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
    pub origin: Origin,
    pub by: Vec<Writer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

impl Field {
    pub(super) fn new(path: String, change: Change, origin: Origin) -> Self {
        Self { path, change, declared: None, live: None, masked: false, origin, by: Vec::new(), note: None }
    }

    /// The only way for values into a report.
    pub(super) fn between(self, declared: Option<&Value>, live: Option<&Value>) -> Self {
        let shown = |value: Option<&Value>| {
            let mut value = value.filter(|_| !self.masked)?.clone();
            secrets::withhold_embedded(&mut value);
            Some(value)
        };
        Self { declared: shown(declared), live: shown(live), ..self }
    }

    pub(super) fn noting(self, note: &'static str) -> Self {
        Self { note: Some(note), ..self }
    }
}

/// Seen from the declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Changed,
    Removed,
    Added,
}

/// Which side moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// Edited out of band.
    Cluster,
    /// Declared, and not applied yet.
    Source,
    Unknown,
}

/// A manager that owns the live value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Writer {
    pub manager: String,
    pub actor: Actor,
    /// Of the manager's latest write to any field of the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subresource: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    Person,
    Controller,
    Deployer,
    Unknown,
}
