//! Reads `status.conditions`, and tells which of them report a problem.

use serde_json::Value;

use super::{Health, State, items, text};

#[derive(Clone, Copy)]
pub(super) struct Condition<'o> {
    pub kind: &'o str,
    pub status: &'o str,
    pub reason: &'o str,
    pub message: &'o str,
    pub observed_generation: Option<i64>,
}

pub(super) fn all(object: &Value) -> impl Iterator<Item = Condition<'_>> {
    items(&object["status"]["conditions"]).map(|condition| Condition {
        kind: text(&condition["type"]),
        status: text(&condition["status"]),
        reason: text(&condition["reason"]),
        message: text(&condition["message"]),
        observed_generation: condition["observedGeneration"].as_i64(),
    })
}

pub(super) fn find<'o>(object: &'o Value, kind: &str) -> Option<Condition<'o>> {
    all(object).find(|condition| condition.kind == kind)
}

/// Every condition that is not in its good state, in the object's order.
pub(super) fn unhappy(object: &Value, is_deployment: bool) -> Vec<String> {
    all(object)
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
        ["Pressure", "Unavailable", "Failure", "Error", "Deadlock"].iter().any(|end| self.kind.ends_with(end))
            || self.kind.to_ascii_lowercase().contains("failed")
            || matches!(self.kind, "Degraded" | "Stalled" | "Unschedulable")
    }

    fn is_unhappy(&self, is_deployment: bool) -> bool {
        match self.status {
            // Argo CD's conditions have no status, and exist only to report a problem.
            "" => !self.message.is_empty(),
            _ if self.names_a_fault() => self.status != "False",
            // Many operators leave these False when they have nothing to do.
            "False"
                if matches!(self.kind, "Dangling" | "Drifted" | "Reconciling")
                    || (self.kind == "Progressing" && !is_deployment) =>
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
        join([&join([self.kind, self.reason], "="), self.message], ": ")
    }

    pub(super) fn verdict(&self, state: State) -> Health {
        Health::new(state, if self.reason.is_empty() { self.kind } else { self.reason }, self.message)
    }
}
