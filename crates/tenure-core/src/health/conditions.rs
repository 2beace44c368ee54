//! Reads `status.conditions`, and tells which of them report a problem.

use serde_json::Value;

use super::words::{self, Meaning};
use super::{Health, State, items, text};

#[derive(Clone, Copy)]
pub(super) struct Condition<'o> {
    pub kind: &'o str,
    pub status: &'o str,
    pub reason: &'o str,
    pub message: &'o str,
    /// Cluster API and Knative say whether a false condition is an `Error`, a `Warning` or only `Info`.
    pub severity: &'o str,
    pub observed_generation: Option<i64>,
}

pub(super) fn all(object: &Value) -> impl Iterator<Item = Condition<'_>> {
    within(&object["status"])
}

/// The parts of a status that have conditions of their own.
pub(super) fn parts(object: &Value) -> impl Iterator<Item = &Value> {
    ["parents", "listeners", "ancestors", "ingress", "bindings"]
        .into_iter()
        .flat_map(|key| items(&object["status"][key]))
}

pub(super) fn within(status: &Value) -> impl Iterator<Item = Condition<'_>> {
    items(&status["conditions"]).map(|condition| Condition {
        kind: text(&condition["type"]),
        status: condition["status"]
            .as_bool()
            .map_or(text(&condition["status"]), |it| if it { "True" } else { "False" }),
        reason: text(&condition["reason"]),
        message: text(&condition["message"]),
        severity: text(&condition["severity"]),
        observed_generation: condition["observedGeneration"].as_i64(),
    })
}

pub(super) fn find<'o>(object: &'o Value, kind: &str) -> Option<Condition<'o>> {
    all(object).find(|condition| condition.kind == kind)
}

/// Every condition that is not in its good state, in the object's order.
pub(super) fn unhappy(object: &Value, is_deployment: bool) -> Vec<String> {
    all(object)
        .chain(parts(object).flat_map(within))
        .filter(|condition| condition.is_unhappy(is_deployment))
        .map(|condition| condition.describe())
        .collect()
}

impl Condition<'_> {
    pub(super) fn is_true(&self) -> bool {
        self.status == "True"
    }

    /// Whether the condition's type names a fault, such as `DiskPressure`. Such a condition is good when it
    /// is False.
    pub(super) fn names_a_fault(&self) -> bool {
        ["Pressure", "Deadlock", "Terminal"].iter().any(|end| self.kind.ends_with(end))
            || matches!(words::meaning(self.kind), Some(Meaning::Fault | Meaning::Lacking))
    }

    fn is_unhappy(&self, is_deployment: bool) -> bool {
        match self.status {
            // Argo CD's conditions have no status, and exist only to report a problem.
            "" => !self.message.is_empty(),
            _ if self.names_a_fault() => self.status != "False",
            // Many operators leave these False when they have nothing to do.
            "False"
                if matches!(self.kind, "Dangling" | "Drifted" | "Fallback" | "ScalingLimited")
                    || (matches!(words::meaning(self.kind), Some(Meaning::Busy | Meaning::Paused))
                        && !is_deployment
                        && words::meaning(self.reason) != Some(Meaning::Fault)) =>
            {
                false
            }
            _ => !self.is_true(),
        }
    }

    fn describe(&self) -> String {
        let join = |parts: [&str; 2], separator| {
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
        };
        let start = if self.reason.is_empty() { self.label() } else { join([self.kind, self.reason], "=") };
        join([&start, self.message], ": ")
    }

    /// Its reason, or else its type, with its status if the type alone would say the opposite.
    pub(super) fn label(&self) -> String {
        match (self.reason, self.status) {
            ("", "True" | "") => self.kind.to_owned(),
            ("", status) => format!("{}={status}", self.kind),
            (reason, _) => reason.to_owned(),
        }
    }

    pub(super) fn verdict(&self, state: State) -> Health {
        Health::new(state, self.label(), self.message)
    }
}
