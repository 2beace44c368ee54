//! Whether an object is healthy, and if not, the most specific reason.
//!
//! [`assess`] judges one object by its own status, and [`Graph`] raises failures from what it owns.

mod conditions;
mod graph;
mod pods;
mod rules;
#[cfg(test)]
mod tests;
mod workloads;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use graph::Graph;
pub use rules::{assess, can_be_unhealthy};

use crate::deployers::helm::ReleaseReport;
use crate::report::Severity;
use crate::{Gap, ObjectRef};

/// Ordered from the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Failing,
    Unknown,
    Terminating,
    Progressing,
    Suspended,
    Healthy,
}

impl State {
    pub fn severity(self) -> Severity {
        match self {
            Self::Failing => Severity::Broken,
            Self::Terminating => Severity::Wrong,
            Self::Progressing | Self::Suspended => Severity::Notable,
            Self::Unknown => Severity::Unobserved,
            Self::Healthy => Severity::Fine,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Health {
    pub state: State,
    /// In the cluster's own word, such as `CrashLoopBackOff`. It may be empty.
    pub reason: String,
    pub message: String,
    /// The descendant that the state and reason come from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<ObjectRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The object's own conditions that are not in their good state, as `Type=Reason: message`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<String>,
    /// Other things worth knowing of the object itself, such as `1/3 ready`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<String>,
    #[serde(skip)]
    pub(crate) course: Course,
}

/// How the verdict bears on others, and on what will happen next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Course {
    /// A Job or Pod that has run to its end.
    pub finished: bool,
    /// Waiting will not change the verdict.
    pub lasting: bool,
    /// The controller has not seen the current spec.
    pub stale: bool,
    /// Of a Deployment or ReplicaSet.
    pub revision: Option<u64>,
    pub created: Option<Timestamp>,
}

impl Health {
    pub(crate) fn new(state: State, reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            state,
            reason: reason.into(),
            message: message.into(),
            from: None,
            container: None,
            conditions: Vec::new(),
            facts: Vec::new(),
            course: Course::default(),
        }
    }

    /// An object that could not be read is never healthy, and never absent.
    pub(crate) fn unobserved(gap: &Gap) -> Self {
        Self::new(State::Unknown, "NotObserved", &gap.detail).lasting(!gap.reason.may_pass())
    }

    pub(crate) fn absent() -> Self {
        Self::new(State::Unknown, "NotFound", "the object does not exist")
    }

    /// By Helm's own word. Its objects have verdicts of their own.
    pub fn of_release(release: &ReleaseReport) -> Self {
        let state = match release.status.as_str() {
            "deployed" => State::Healthy,
            pending if pending.starts_with("pending") => State::Progressing,
            _ => State::Failing,
        };
        let facts = vec![format!("revision {}", release.revision), release.chart.clone()];
        Self {
            facts,
            ..Self::new(state, &release.status, &release.description).lasting(state == State::Failing)
        }
    }

    pub fn by_existing() -> Self {
        Self::new(State::Healthy, "", "")
    }

    fn lasting(mut self, lasting: bool) -> Self {
        self.course.lasting = lasting;
        self
    }

    fn finished(mut self) -> Self {
        self.course.finished = true;
        self.lasting(true)
    }

    /// Whether there is nothing more to wait for.
    pub fn is_settled(&self) -> bool {
        matches!(self.state, State::Healthy | State::Suspended) || self.course.lasting
    }
}

/// A status of an unexpected shape reads as empty.
fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &serde_json::Value) -> impl Iterator<Item = &serde_json::Value> {
    value.as_array().into_iter().flatten()
}
