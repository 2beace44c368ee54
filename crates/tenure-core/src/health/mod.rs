//! Whether an object is healthy, and if not, the most specific reason.
//!
//! [`assess`] judges one object by its own status, and [`Graph`] propagates failures from dependents to their
//! owners.

mod conditions;
mod custom;
mod events;
mod graph;
mod kinds;
mod pods;
mod rules;
mod table;
#[cfg(test)]
mod tests;
mod words;
mod workloads;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use events::Warning;
pub use graph::Graph;
pub use rules::{assess, has_own_health};
pub use table::HealthRule;

use crate::deployers::helm::ReleaseReport;
use crate::report::Severity;
use crate::{Gap, ObjectRef};

/// The health of an object in one word. The variants are ordered from the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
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
    /// The reason as the cluster gives it, such as `CrashLoopBackOff`. It may be empty.
    pub reason: String,
    pub message: String,
    /// The descendant that the state and reason come from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<ObjectRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The path of the reference that is the cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A command that shows more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The object's own conditions that are not in their good state, as `Type=Reason: message`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<String>,
    /// Other things worth knowing of the object itself, such as `1/3 ready`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<String>,
    #[serde(skip)]
    pub(crate) lifecycle: Lifecycle,
}

/// Where an object is in its life. This decides whether its failure propagates, and whether a wait can end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lifecycle {
    /// Whether the object is a Job or Pod that has run to its end.
    pub finished: bool,
    /// Whether the state is final, so that waiting will not change it.
    pub permanent: bool,
    /// Whether the controller has yet to see the current spec.
    pub stale: bool,
    /// The rollout revision of a Deployment or ReplicaSet.
    pub revision: Option<u64>,
    pub created: Option<Timestamp>,
}

impl Health {
    const MISSING_REFERENCE: &str = "MissingReference";

    pub(crate) fn new(state: State, reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            state,
            reason: reason.into(),
            message: message.into(),
            from: None,
            container: None,
            path: None,
            hint: None,
            conditions: Vec::new(),
            facts: Vec::new(),
            lifecycle: Lifecycle::default(),
        }
    }

    /// Makes a reference the cause of failure. What it needs may yet come, so the failure is not permanent.
    pub(crate) fn blame_reference(&mut self, message: String, path: &str) {
        self.lifecycle.permanent &= self.state == State::Failing;
        (self.state, self.reason, self.message) =
            (State::Failing, Self::MISSING_REFERENCE.to_owned(), message);
        (self.path, self.container, self.hint) = (Some(path.to_owned()), None, None);
    }

    /// An object that could not be read is never healthy, and never absent.
    pub(crate) fn unobserved(gap: &Gap) -> Self {
        Self::new(State::Unknown, "NotObserved", &gap.detail).permanent(!gap.reason.is_transient())
    }

    pub(crate) fn absent() -> Self {
        Self::new(State::Unknown, "NotFound", "the object does not exist")
    }

    /// The health of a release, by Helm's own status. The objects of the release are judged separately.
    pub fn of_release(release: &ReleaseReport) -> Self {
        let state = match release.status.as_str() {
            "deployed" => State::Healthy,
            pending if pending.starts_with("pending") => State::Progressing,
            _ => State::Failing,
        };
        let facts = vec![format!("revision {}", release.revision), release.chart.clone()];
        Self {
            facts,
            ..Self::new(state, &release.status, &release.description).permanent(state == State::Failing)
        }
    }

    /// The health of a release together with its objects: that of the worst among them, unless Helm itself says as
    /// bad. `None` stands for an object that is missing. An object that is suspended on purpose does not count.
    pub fn with_members<'m>(self, members: impl Iterator<Item = (&'m ObjectRef, Option<&'m Self>)>) -> Self {
        let absent = Self::absent();
        let members = members.map(|(member, health)| (member, health.unwrap_or(&absent), health.is_some()));
        match members.min_by_key(|(member, health, exists)| (health.state, *exists, member.is("", "Service")))
        {
            Some((member, worst, _)) if worst.state < self.state.min(State::Suspended) => Self {
                from: Some(member.clone()),
                hint: worst.hint.clone(),
                ..Self::new(worst.state, &worst.reason, &worst.message)
            },
            _ => self,
        }
    }

    /// The health of an object that is healthy just by existing, such as a ConfigMap.
    pub fn by_existing() -> Self {
        Self::new(State::Healthy, "", "")
    }

    fn permanent(mut self, permanent: bool) -> Self {
        self.lifecycle.permanent = permanent;
        self
    }

    fn finished(mut self) -> Self {
        self.lifecycle.finished = true;
        self.permanent(true)
    }

    /// Whether there is nothing more to wait for.
    pub fn is_settled(&self) -> bool {
        matches!(self.state, State::Healthy | State::Suspended) || self.lifecycle.permanent
    }
}

/// A status of an unexpected shape reads as empty.
fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &serde_json::Value) -> impl Iterator<Item = &serde_json::Value> {
    value.as_array().into_iter().flatten()
}
