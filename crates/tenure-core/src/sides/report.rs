//! The report of `tenure compare`. Its JSON form is a public interface.

use serde::Serialize;
use serde_json::Value;

use crate::drift::{Field, reason_and_detail};
use crate::path::{self, FieldPath};
use crate::report::{Coverage, Observed, Outcome, Ranked, Severities, Severity};
use crate::{Gap, ObjectRef};

#[derive(Debug, Serialize)]
pub struct CompareReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    pub a: Side,
    pub b: Side,
    pub summary: Summary,
    pub objects: Vec<ComparedObject>,
}

#[derive(Debug, Serialize)]
pub struct Side {
    #[serde(flatten)]
    pub cluster: Observed,
    /// `None` for all namespaces.
    pub namespace: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub same: usize,
    pub differs: usize,
    pub only_a: usize,
    pub only_b: usize,
    pub unobserved: usize,
}

#[derive(Debug, Serialize)]
pub struct ComparedObject {
    /// As on A, if it is there.
    #[serde(flatten)]
    pub object: ObjectRef,
    /// Its counterpart on B, if that has another namespace or name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub b: Option<ObjectRef>,
    pub verdict: Parity,
    #[serde(flatten, serialize_with = "reason_and_detail")]
    pub gap: Option<Box<Gap>>,
    /// Images first. A Secret has none.
    pub fields: Vec<ComparedField>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Parity {
    Same,
    Differs,
    OnlyA,
    OnlyB,
    Unobserved,
}

#[derive(Debug, Serialize)]
pub struct ComparedField {
    pub path: FieldPath,
    /// Null where the side has no value, or where it is masked.
    pub a: Option<Value>,
    pub b: Option<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
}

impl From<Field> for ComparedField {
    fn from(field: Field) -> Self {
        Self { path: field.path, a: field.declared, b: field.live, masked: field.masked }
    }
}

impl ComparedField {
    pub fn is_image(&self) -> bool {
        path::ends_with(&self.path.steps(), &["image"])
            && [&self.a, &self.b].iter().all(|it| it.as_ref().is_some_and(Value::is_string))
    }
}

impl ComparedObject {
    pub(super) fn new(object: &ObjectRef, verdict: Parity) -> Self {
        Self { object: object.clone(), b: None, verdict, gap: None, fields: Vec::new() }
    }

    pub(super) fn unobserved(object: &ObjectRef, gap: Gap) -> Self {
        Self { gap: Some(Box::new(gap)), ..Self::new(object, Parity::Unobserved) }
    }
}

impl CompareReport {
    pub fn new([a, b]: [Side; 2], mut objects: Vec<ComparedObject>, gaps: Vec<Gap>) -> Self {
        objects.sort_by(|a, b| a.object.cmp(&b.object));
        let count = |verdict| objects.iter().filter(|it| it.verdict == verdict).count();
        let [same, differs, only_a, only_b, unobserved] =
            [Parity::Same, Parity::Differs, Parity::OnlyA, Parity::OnlyB, Parity::Unobserved].map(count);
        let coverage = Coverage::new(objects.iter().filter_map(|it| it.gap.as_deref().cloned()).chain(gaps));
        Self { coverage, a, b, summary: Summary { same, differs, only_a, only_b, unobserved }, objects }
    }

    pub fn outcome(&self) -> Outcome {
        self.coverage.outcome(self.summary.differs + self.summary.only_a + self.summary.only_b > 0)
    }
}

impl Ranked for CompareReport {
    fn severities(&self) -> Severities {
        Severities::new(&self.coverage).with("objects", &self.objects, |object| match object.verdict {
            Parity::Differs if object.fields.iter().any(ComparedField::is_image) => Severity::Broken,
            Parity::Differs => Severity::Wrong,
            Parity::OnlyA | Parity::OnlyB => Severity::Notable,
            Parity::Unobserved => Severity::Unobserved,
            Parity::Same => Severity::Fine,
        })
    }
}
