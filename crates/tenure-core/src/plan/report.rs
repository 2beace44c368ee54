//! The report of `tenure plan`. Its JSON form is a public interface.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use crate::declaration::Declarer;
use crate::drift::{ObjectDiff, Writer, reason_and_detail};
use crate::manifest::Location;
use crate::path::FieldPath;
use crate::report::{Coverage, Observed, Outcome, Ranked, Severities, Severity};
use crate::secrets::SecretNames;
use crate::{Gap, ObjectRef};

#[derive(Clone, Debug, Serialize)]
pub struct PlanReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    /// The base revision, as the user named it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    pub summary: Summary,
    /// What a reader should know besides, a sentence each.
    pub remarks: Vec<String>,
    /// The refused reads that could only have added advice, or users in other namespaces.
    pub unsearched: Vec<Gap>,
    pub objects: Vec<PlannedObject>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub create: usize,
    pub update: usize,
    pub delete: usize,
    pub unchanged: usize,
    pub unobserved: usize,
    /// How many hooks were left out.
    pub hooks: usize,
    /// How many objects have each effect.
    pub effects: BTreeMap<EffectKind, usize>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlannedObject {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub action: Action,
    #[serde(flatten, serialize_with = "reason_and_detail")]
    pub gap: Option<Box<Gap>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// `None` for an object that only suffers from the plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared_by: Option<Declarer>,
    #[serde(skip)]
    pub at: Option<Location>,
    /// The tool for which the write is predicted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployer: Option<&'static str>,
    /// Whether deploying the base revision would do all the same.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub already: bool,
    pub fields: Vec<PlannedField>,
    pub effects: Vec<Effect>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_deletes: Vec<ObjectRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Update,
    Delete,
    Unchanged,
    Unobserved,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlannedField {
    pub path: FieldPath,
    pub action: FieldAction,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
    /// The chart makes the value at random, so it counts as no change.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub random: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub already: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FieldAction {
    Add,
    Change,
    Remove,
}

#[derive(Clone, Debug, Serialize)]
pub struct Effect {
    pub effect: EffectKind,
    /// Empty for the object as a whole.
    pub path: String,
    pub detail: String,
    /// Who holds the field, or whose edit is undone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<Writer>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub already: bool,
    /// Where the cause is written, if that is more exact than the object's place.
    #[serde(skip)]
    pub line: Option<usize>,
}

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EffectKind {
    Rejected,
    Conflict,
    Overwrites,
    LosesData,
    Breaks,
    Restarts,
    Stale,
}

impl EffectKind {
    pub const ALL: [Self; 7] = [
        Self::Rejected,
        Self::Conflict,
        Self::Overwrites,
        Self::LosesData,
        Self::Breaks,
        Self::Restarts,
        Self::Stale,
    ];

    /// The effects that are findings, unless the user chooses others.
    pub const FINDINGS: [Self; 5] =
        [Self::Rejected, Self::Conflict, Self::Overwrites, Self::LosesData, Self::Breaks];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rejected => "rejected",
            Self::Conflict => "conflict",
            Self::Overwrites => "overwrites",
            Self::LosesData => "loses-data",
            Self::Breaks => "breaks",
            Self::Restarts => "restarts",
            Self::Stale => "stale",
        }
    }

    /// Whether the write fails.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Rejected | Self::Conflict)
    }
}

impl Effect {
    pub fn new(effect: EffectKind, path: &(impl ToString + ?Sized), detail: impl Into<String>) -> Self {
        Self {
            effect,
            path: path.to_string(),
            detail: detail.into(),
            by: Vec::new(),
            already: false,
            line: None,
        }
    }
}

impl PlannedObject {
    pub(super) fn new(object: &ObjectRef, action: Action) -> Self {
        let (gap, note, declared_by, at, deployer, fields, effects, also_deletes) = Default::default();
        Self {
            object: object.clone(),
            action,
            gap,
            note,
            declared_by,
            at,
            deployer,
            already: false,
            fields,
            effects,
            also_deletes,
        }
    }

    pub(super) fn of(diff: &ObjectDiff, action: Action) -> Self {
        Self {
            gap: diff.gap.clone(),
            declared_by: Some(diff.declared_by.clone()),
            at: diff.at.clone(),
            ..Self::new(&diff.object, action)
        }
    }

    /// Adds an effect of the object's change as a whole.
    pub(super) fn add_effect(&mut self, effect: Effect) {
        self.effects.push(Effect { already: self.already, ..effect });
    }
}

impl Summary {
    pub(super) fn of(objects: &[PlannedObject], hooks: usize) -> Self {
        let count = |action| objects.iter().filter(|object| object.action == action).count();
        let mut effects = BTreeMap::new();
        for kind in objects.iter().flat_map(|object| object.effects.chunk_by(|a, b| a.effect == b.effect)) {
            *effects.entry(kind[0].effect).or_default() += 1;
        }
        let [create, update, delete, unchanged, unobserved] =
            [Action::Create, Action::Update, Action::Delete, Action::Unchanged, Action::Unobserved]
                .map(count);
        Self { create, update, delete, unchanged, unobserved, hooks, effects }
    }
}

impl PlanReport {
    pub fn outcome(&self, findings: &[EffectKind]) -> Outcome {
        self.coverage.outcome(findings.iter().any(|kind| self.summary.effects.contains_key(kind)))
    }

    /// Each effect with its object, the worst first.
    pub fn effects(&self) -> Vec<(&PlannedObject, &Effect)> {
        let mut all = Vec::from_iter(
            self.objects.iter().flat_map(|object| object.effects.iter().map(move |it| (object, it))),
        );
        all.sort_by_key(|(_, effect)| effect.effect);
        all
    }

    pub(super) fn mask_names(&mut self, names: &SecretNames) {
        for planned in &mut self.objects {
            planned.also_deletes.iter_mut().chain([&mut planned.object]).for_each(|it| names.mask_object(it));
            planned.gap.iter_mut().for_each(|gap| names.mask_gap(gap));
            let effects =
                planned.effects.iter_mut().flat_map(|effect| [&mut effect.path, &mut effect.detail]);
            effects.chain(&mut planned.note).for_each(|text| names.mask_message(text));
            if let Some(Declarer::Object(deployer)) = &mut planned.declared_by {
                names.mask_object(Arc::make_mut(deployer));
            }
        }
        self.coverage.gaps.iter_mut().chain(&mut self.unsearched).for_each(|gap| names.mask_gap(gap));
        self.remarks.iter_mut().for_each(|remark| names.mask_message(remark));
    }
}

impl Ranked for PlanReport {
    fn severities(&self) -> Severities {
        let severity = |object: &PlannedObject| match (object.effects.first(), object.action) {
            (Some(worst), _) if EffectKind::FINDINGS.contains(&worst.effect) => Severity::Broken,
            (Some(_), _) | (_, Action::Delete) => Severity::Wrong,
            (_, Action::Create | Action::Update) => Severity::Notable,
            (_, Action::Unobserved) => Severity::Unobserved,
            _ if object.note.is_some() || !object.fields.is_empty() => Severity::Remark,
            _ => Severity::Fine,
        };
        let severities = Severities::new(&self.coverage).with("objects", &self.objects, severity);
        severities.with("remarks", &self.remarks, |_| Severity::Wrong).with(
            "unsearched",
            &self.unsearched,
            |_| Severity::Remark,
        )
    }
}
