//! The plan of an apply, and what became of it. Its JSON form is a public interface.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Conflict;
use crate::ObjectRef;
use crate::drift::Field;
use crate::plan::{Effect, PlanReport, PlannedField, PlannedObject};
use crate::questions::StatusReport;
use crate::report::{Coverage, Observed, Outcome};

#[derive(Debug, Serialize)]
pub struct ApplyReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    pub set: ObjectRef,
    /// The steps, in the order in which they are written.
    pub objects: Vec<Step>,
    /// What the user should know before agreeing, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The objects outside the set on which the plan has an effect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub affected: Vec<PlannedObject>,
    /// The health of the objects, if the apply waited for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<StatusReport>,
}

/// What an apply does to one object, and how that went.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub action: Action,
    pub state: StepState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<Conflict>,
    /// The objects that are deleted along with a pruned object.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_deletes: Vec<ObjectRef>,
    /// Whether the step failed in a way that running the apply again cannot fix.
    #[serde(skip)]
    pub is_refused: bool,
    /// The differences from the live object, as `diff` reports them.
    pub fields: Vec<Field>,
    /// What is written, and what follows from it, as `plan` reports them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<PlannedField>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<Effect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Update,
    Prune,
    Unchanged,
    /// No longer declared, and not pruned.
    Keep,
    /// No longer declared, and another deployer has adopted it. The object stays, and is only taken out of
    /// the set.
    #[serde(rename = "keep")]
    LetGo,
    /// A hook, which only Helm or Argo CD knows when to run.
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepState {
    /// Not attempted, or not yet.
    Planned,
    /// The step cannot succeed, so the apply writes nothing.
    Blocked,
    Done,
    Failed,
}

impl Step {
    pub fn new(object: ObjectRef, action: Action) -> Self {
        let state = if action.writes() { StepState::Planned } else { StepState::Done };
        Self {
            object,
            action,
            state,
            message: None,
            conflicts: Vec::new(),
            also_deletes: Vec::new(),
            is_refused: false,
            fields: Vec::new(),
            changes: Vec::new(),
            effects: Vec::new(),
        }
    }

    pub fn ending(self, state: StepState, message: impl Into<String>) -> Self {
        Self { state, message: Some(message.into()), ..self }
    }
}

impl Action {
    pub fn writes(self) -> bool {
        matches!(self, Self::Create | Self::Update | Self::Prune | Self::LetGo)
    }
}

impl ApplyReport {
    /// Takes the changes and effects of `plan`. On whether a write is refused, the dry run has the last word.
    pub fn add_forecast(&mut self, forecast: PlanReport) {
        let mut planned: BTreeMap<_, _> =
            forecast.objects.into_iter().map(|it| (it.object.clone(), it)).collect();
        for step in &mut self.objects {
            let Some(PlannedObject { fields, mut effects, .. }) = planned.remove(&step.object) else {
                continue;
            };
            effects.retain(|it| step.state == StepState::Blocked || !it.effect.is_refusal());
            (step.changes, step.effects) = (fields, effects);
        }
        self.affected = planned.into_values().filter(|it| !it.effects.is_empty()).collect();
        let unread = forecast.coverage.gaps.iter().filter(|gap| !self.coverage.gaps.contains(gap));
        self.warnings.extend(
            unread
                .take(1)
                .map(|gap| format!("not every effect is known: {}", gap.detail))
                .chain(forecast.remarks),
        );
    }

    pub fn has(&self, state: StepState) -> bool {
        self.objects.iter().any(|step| step.state == state)
    }

    pub fn outcome(&self) -> Outcome {
        let waited = self.status.as_ref().map(StatusReport::outcome);
        let has_failed =
            self.has(StepState::Blocked) || self.has(StepState::Failed) || waited == Some(Outcome::Findings);
        Outcome::of(has_failed, self.coverage.complete && waited != Some(Outcome::Incomplete))
    }
}
