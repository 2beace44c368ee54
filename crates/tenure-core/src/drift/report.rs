//! What a comparison found, as plain data. Its JSON form is a public interface.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::manifest::Location;
use crate::{Gap, ObjectRef, Reason, secrets};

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
    /// Who deleted a missing object, where the drift guard recorded that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<Writer>,
    pub fields: Vec<Field>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unclassed: Vec<Field>,
    /// How much drift the user's policy took off, as for the next.
    #[serde(skip_serializing_if = "is_zero")]
    pub ignored: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub accepted: usize,
    /// Of a drifted object.
    #[serde(skip)]
    pub(crate) incarnation: Option<Box<Incarnation>>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl ObjectReport {
    pub(crate) fn new(object: ObjectRef, verdict: Verdict, declared_by: Declarer) -> Self {
        let (fields, unclassed) = (Vec::new(), Vec::new());
        Self {
            object,
            verdict,
            gap: None,
            note: None,
            declared_by,
            by: Vec::new(),
            fields,
            unclassed,
            ignored: 0,
            accepted: 0,
            incarnation: None,
        }
    }

    pub(crate) fn unobserved(object: ObjectRef, declared_by: Declarer, gap: Gap) -> Self {
        Self { gap: Some(Box::new(gap)), ..Self::new(object, Verdict::Unobserved, declared_by) }
    }

    /// A write to an object that holds declarations.
    pub fn of_record(object: ObjectRef, declared_by: Declarer, is_deleted: bool) -> Self {
        let mut report =
            Self::new(object, if is_deleted { Verdict::Missing } else { Verdict::Drifted }, declared_by);
        report
            .fields
            .extend((!is_deleted).then(|| Field::new("data".into(), Change::Changed, Origin::Cluster)));
        report
    }

    /// Stands for all the objects of a release that could not be read or, without a gap, does not exist.
    pub fn of_release(release: &ObjectRef, gap: Option<Gap>) -> Self {
        let by = Declarer::Object(Arc::new(release.clone()));
        match gap {
            Some(gap) => Self::unobserved(release.clone(), by, gap),
            None => Self::new(release.clone(), Verdict::Missing, by),
        }
    }
}

/// One state of one object.
#[derive(Clone, Debug)]
pub(crate) struct Incarnation {
    pub uid: String,
    pub resource_version: String,
}

impl Incarnation {
    pub(super) fn of(object: &Value) -> Self {
        let [uid, resource_version] = ["uid", "resourceVersion"]
            .map(|key| object["metadata"][key].as_str().unwrap_or_default().to_owned());
        Self { uid, resource_version }
    }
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
    /// A member of the set that is no longer declared.
    Extra,
    Unobserved,
    InSync,
}

/// Where a declaration comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Declarer {
    File(Location),
    /// A Helm release, or a Flux or Argo CD object.
    Object(Arc<ObjectRef>),
    /// Whoever applied it, where nothing else is known.
    FieldManager(Arc<str>),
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
            Self::Object(object) => {
                let ObjectRef { group, kind, namespace, name } = &**object;
                Named { group, kind, namespace, name, line: None }
            }
            Self::FieldManager(name) => {
                Named { group: "", kind: "FieldManager", namespace: "", name, line: None }
            }
        }
        .serialize(out)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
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
    pub on_upgrade: Option<OnUpgrade>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

impl Field {
    pub(crate) fn new(path: String, change: Change, origin: Origin) -> Self {
        Self {
            path,
            change,
            declared: None,
            live: None,
            masked: false,
            origin,
            by: Vec::new(),
            on_upgrade: None,
            note: None,
        }
    }

    /// The only way for values into a report.
    pub(super) fn between(self, declared: Option<&Value>, live: Option<&Value>) -> Self {
        // An edit can break one side so that it no longer reads as a Secret, and leave the values in it.
        let is_secret_text = |value: &Value| value.as_str().is_some_and(secrets::holds_secret);
        let masked = self.masked || declared.into_iter().chain(live).any(is_secret_text);
        let shown = |value: Option<&Value>| {
            let mut value = value.filter(|_| !masked)?.clone();
            secrets::withhold_embedded(&mut value);
            Some(value)
        };
        Self { declared: shown(declared), live: shown(live), masked, ..self }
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
    /// A person wrote it, and no record says what was declared.
    Edited,
}

/// What the next `helm upgrade` does about a hand edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnUpgrade {
    Revert,
    Keep,
    /// The upgrade fails.
    Conflict,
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
    /// Who the API server says it was, where the drift guard recorded the write. The manager is then empty if no field is left to name it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    Person,
    Controller,
    Deployer,
    Unknown,
}
