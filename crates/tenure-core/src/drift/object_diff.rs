//! The result of comparing one object, as data that other code can act on. A report is made from it.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::checkout::ManagerReport;
use crate::declaration::Declarer;
use crate::deployers::helm::{OnUpgrade, ReleaseReport};
use crate::manifest::Location;
use crate::path::FieldPath;
use crate::report::{Coverage, Severity};
use crate::secrets::SecretNames;
use crate::{Gap, ObjectRef, secrets};

#[derive(Clone, Debug)]
pub struct ObjectDiff {
    pub object: ObjectRef,
    /// What the comparison found. The user's policy never changes it, and only sets labels.
    pub verdict: Verdict,
    /// The label of a whole object that is missing or extra. Each field has a label of its own.
    pub label: Label,
    pub fields: Vec<Field>,
    /// What could not be observed. A drifted object has one too when only some of its values could be.
    pub gap: Option<Box<Gap>>,
    pub note: Option<&'static str>,
    pub declared_by: Declarer,
    /// Where the manifest is written, if it is in a file.
    pub at: Option<Location>,
    /// For a plan: what deploying would write, if anything.
    pub(crate) update: Option<Box<super::update::Update>>,
    /// Who deleted a missing object, where the drift guard recorded that.
    pub deleted_by: Vec<Writer>,
    /// The declared values that a person owns, where a Helm upgrade can fail on that.
    pub(crate) held: Vec<super::Held>,
    /// The Helm release of an object that has drifted from a manifest of the user's.
    pub(crate) release: Option<Box<ObjectRef>>,
    /// The version of the object that was compared. It is kept only if the object has drifted.
    pub(crate) version: Option<Box<ObjectVersion>>,
    /// For `revert` and `keep`: the live object, if it may need mending. It holds Secret values.
    pub live: Option<Arc<RawValue>>,
}

/// What a difference counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Drift,
    /// An addition by a field manager that could be a person or a controller. `is_hidden` is set if an ignore
    /// rule or a filter covers it.
    Unclassed {
        is_hidden: bool,
    },
    /// An ignore rule covers it, of `tenure.toml` or of the object's deployer.
    Ignored,
    /// `tenure accept` has recorded it with these very values.
    Accepted,
    /// `--since` or `--by` leaves it out of this run.
    Filtered,
}

impl ObjectDiff {
    pub fn new(object: ObjectRef, verdict: Verdict, declared_by: Declarer) -> Self {
        let (fields, deleted_by) = (Vec::new(), Vec::new());
        Self {
            object,
            verdict,
            label: Label::Drift,
            fields,
            gap: None,
            note: None,
            declared_by,
            at: None,
            update: None,
            deleted_by,
            held: Vec::new(),
            release: None,
            version: None,
            live: None,
        }
    }

    pub fn unobserved(object: ObjectRef, declared_by: Declarer, gap: Gap) -> Self {
        Self { gap: Some(Box::new(gap)), ..Self::new(object, Verdict::Unobserved, declared_by) }
    }

    /// The result for an edit or a deletion of an object that holds declarations, such as Helm's release
    /// record.
    pub fn of_record(object: ObjectRef, declared_by: Declarer, is_deleted: bool) -> Self {
        let changed = Field::new(FieldPath::of_fields(&["data"]), Change::Changed, Origin::Cluster);
        match is_deleted {
            true => Self::new(object, Verdict::Missing, declared_by),
            false => Self { fields: vec![changed], ..Self::new(object, Verdict::Drifted, declared_by) },
        }
    }

    /// One result that stands for all the objects of a release. With a gap, the release could not be read.
    /// Without one, it does not exist.
    pub fn of_release(release: &ObjectRef, gap: Option<Gap>) -> Self {
        match gap {
            Some(gap) => Self::unobserved(release.clone(), release.into(), gap),
            None => Self::new(release.clone(), Verdict::Missing, release.into()),
        }
    }

    /// The fields that count as drift.
    pub fn drift(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.label == Label::Drift)
    }

    /// The fields that would be drift if no rule excused them.
    pub fn differences(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| !matches!(field.label, Label::Unclassed { .. }))
    }

    /// Whether the object as a whole is missing or extra.
    pub fn differs_whole(&self) -> bool {
        matches!(self.verdict, Verdict::Missing | Verdict::Extra)
    }

    /// Whether anything is left that the user's policy does not excuse.
    pub fn has_drift(&self) -> bool {
        (self.differs_whole() && self.label == Label::Drift) || self.drift().next().is_some()
    }
}

/// What the comparisons of one run found.
#[derive(Clone, Default)]
pub struct Findings {
    pub objects: Vec<ObjectDiff>,
    pub releases: Vec<ReleaseReport>,
    /// The gaps that concern no single object, such as a list that was refused.
    pub gaps: Vec<Gap>,
    /// Where releases were looked for, in words.
    pub queried: Vec<String>,
    pub unmanaged: Vec<Unmanaged>,
    /// The deployers' ignore rules that could not be read, in words.
    pub unread_rules: Vec<String>,
    /// For `--repo`: what was compared for each Kustomization, HelmRelease and Application.
    pub managers: Vec<ManagerReport>,
}

/// An object that a person made, and that nothing declares.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Unmanaged {
    #[serde(flatten)]
    pub object: ObjectRef,
    /// The people's tools that have written to it, the earliest first.
    pub by: Vec<Writer>,
}

impl Findings {
    pub fn coverage(&self) -> Coverage {
        Coverage::new(self.objects.iter().filter_map(|diff| diff.gap.as_deref()).chain(&self.gaps).cloned())
    }

    pub fn mask_names(&mut self, names: &SecretNames) {
        for diff in &mut self.objects {
            names.mask_object(&mut diff.object);
            diff.gap.iter_mut().for_each(|gap| names.mask_gap(gap));
            if let Declarer::Object(deployer) = &mut diff.declared_by {
                names.mask_object(Arc::make_mut(deployer));
            }
        }
        self.gaps.iter_mut().for_each(|gap| names.mask_gap(gap));
        self.managers.iter_mut().for_each(|report| names.mask_object(&mut report.manager));
        for report in &mut self.releases {
            names.mask_object(&mut report.release);
            names.mask_message(&mut report.description);
        }
    }
}

/// Identifies one state of one object.
#[derive(Clone, Debug)]
pub(crate) struct ObjectVersion {
    pub uid: String,
    pub resource_version: String,
}

impl ObjectVersion {
    pub(crate) fn of(object: &Value) -> Self {
        let [uid, resource_version] = ["uid", "resourceVersion"]
            .map(|key| object["metadata"][key].as_str().unwrap_or_default().to_owned());
        Self { uid, resource_version }
    }
}

/// What comparing one object found. The variants are in the order in which reports list them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Drifted,
    Missing,
    /// A member of the set that is no longer declared.
    Extra,
    Unobserved,
    InSync,
}

impl Verdict {
    pub fn severity(self) -> Severity {
        match self {
            Self::Missing => Severity::Broken,
            Self::Drifted => Severity::Wrong,
            Self::Extra => Severity::Notable,
            Self::Unobserved => Severity::Unobserved,
            Self::InSync => Severity::Fine,
        }
    }
}

/// One value that differs. Its JSON form is a public interface.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    pub path: FieldPath,
    #[serde(skip)]
    pub label: Label,
    pub change: Change,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live: Option<Value>,
    /// Whether the values are left out because they are a Secret's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
    pub origin: Origin,
    /// Whether a record shows that another value than the declared one was last deployed.
    #[serde(skip)]
    pub(crate) has_new_source: bool,
    pub by: Vec<Writer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_upgrade: Option<OnUpgrade>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
    /// For an ignored field: where the rule is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignored_by: Option<String>,
}

impl Field {
    pub(crate) fn new(path: FieldPath, change: Change, origin: Origin) -> Self {
        Self {
            path,
            label: Label::Drift,
            change,
            declared: None,
            live: None,
            masked: false,
            origin,
            has_new_source: false,
            by: Vec::new(),
            on_upgrade: None,
            ignored_by: None,
            note: None,
        }
    }

    /// Sets the declared and the live value, with any Secret values masked. Values must reach a report only
    /// through this function.
    pub(crate) fn between(self, declared: Option<&Value>, live: Option<&Value>) -> Self {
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

    pub(crate) fn noting(self, note: &'static str) -> Self {
        Self { note: Some(note), ..self }
    }
}

/// How the live value differs from the declared one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Changed,
    Removed,
    Added,
    /// A person wrote the value, and what was declared is not known.
    Edited,
}

/// Which side changed since the last deploy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The live object was edited outside the deployer.
    Cluster,
    /// The declaration has changed, and has not been applied yet.
    Source,
    Unknown,
}

/// A field manager that wrote the live value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Writer {
    pub manager: String,
    pub actor: Actor,
    /// The time of the field manager's latest write to any field of the object, not necessarily to this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subresource: String,
    /// The authenticated user, if the drift guard recorded the write. `manager` is then empty if the write
    /// left no field that could name it, as a removal does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    Person,
    Controller,
    Deployer,
    Unknown,
}
