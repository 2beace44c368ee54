//! The report of `revert` and of `keep`. Its JSON form is a public interface.

use serde::Serialize;

use crate::ObjectRef;
use crate::drift::Field;
use crate::path::FieldPath;
use crate::report::{Coverage, Observed, Outcome};
use crate::secrets::SecretNames;

#[derive(Clone, Debug, Serialize)]
pub struct MendReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    pub objects: Vec<MendedObject>,
    /// For `revert`: the file that holds what it has replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undo: Option<String>,
    /// For `keep`, unless it writes: the changes, for `git apply`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct MendedObject {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub fields: Vec<MendedField>,
    /// What the write does to a workload's Pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollout: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MendedField {
    /// Empty for the whole object.
    pub path: FieldPath,
    pub outcome: Progress,
    /// Why it is skipped, or has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// The value is right already, and only its ownership goes back to the deployer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ownership_only: bool,
    /// For `keep`: the file that is edited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip)]
    pub finding: Option<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    Planned,
    Done,
    Skipped,
    Failed,
}

impl MendedField {
    /// For a field, or with `None` for the whole object.
    pub fn planned(finding: Option<&Field>) -> Self {
        Self {
            path: finding.map(|it| it.path.clone()).unwrap_or_default(),
            outcome: Progress::Planned,
            reason: None,
            warning: None,
            ownership_only: false,
            file: None,
            finding: finding.cloned(),
        }
    }

    pub fn skipped(finding: Option<&Field>, reason: impl Into<String>) -> Self {
        Self { outcome: Progress::Skipped, reason: Some(reason.into()), ..Self::planned(finding) }
    }

    /// Ends a field that is planned. It is done if there is no `failure`.
    pub fn end(&mut self, failure: Option<&str>) {
        if self.outcome == Progress::Planned {
            self.outcome = if failure.is_some() { Progress::Failed } else { Progress::Done };
            self.reason = failure.map(str::to_owned);
        }
    }
}

impl MendedObject {
    pub fn new(object: &ObjectRef, fields: Vec<MendedField>) -> Self {
        Self { object: object.clone(), fields, rollout: None }
    }

    /// Ends each field that is still planned.
    pub fn end(&mut self, failure: Option<&str>) {
        self.fields.iter_mut().for_each(|field| field.end(failure));
    }

    /// Gives up the fields that were planned.
    pub fn skip_planned(&mut self, reason: &str) {
        for field in self.fields.iter_mut().filter(|it| it.outcome == Progress::Planned) {
            *field = MendedField::skipped(field.finding.as_ref(), reason);
        }
    }
}

impl MendReport {
    pub fn new(
        cluster: Observed,
        coverage: Coverage,
        mut objects: Vec<MendedObject>,
        names: &SecretNames,
    ) -> Self {
        objects.retain(|it| !it.fields.is_empty());
        objects.sort_by(|a, b| a.object.cmp(&b.object));
        let mut report = Self { coverage, cluster, objects, undo: None, patch: None };
        report.coverage.gaps.iter_mut().for_each(|gap| names.mask_gap(gap));
        for mended in &mut report.objects {
            names.mask_object(&mut mended.object);
            let texts = mended.fields.iter_mut().flat_map(|it| it.reason.iter_mut().chain(&mut it.warning));
            texts.for_each(|text| names.mask_message(text));
        }
        report
    }

    pub fn count(&self, outcome: Progress) -> usize {
        self.objects.iter().flat_map(|it| &it.fields).filter(|it| it.outcome == outcome).count()
    }

    pub fn outcome(&self) -> Outcome {
        self.coverage.outcome(self.count(Progress::Skipped) + self.count(Progress::Failed) > 0)
    }
}
