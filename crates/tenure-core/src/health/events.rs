//! Warning Events, which tell the cause where a status does not.

use jiff::Timestamp;
use serde_json::Value;

use super::{Health, State, text};

/// The reasons that say that something is not ready, but not why.
const VAGUE: [&str; 10] = [
    "ContainerCreating",
    "ContainersNotReady",
    "NoAddress",
    "NoStatus",
    "Pending",
    "PodInitializing",
    "PodsNotReady",
    "ProgressDeadlineExceeded",
    "Running",
    "Updating",
];

/// A Pod that runs has got past these.
const BEFORE_START: [&str; 6] = [
    "Failed",
    "FailedAttachVolume",
    "FailedCreatePodSandBox",
    "FailedMapVolume",
    "FailedMount",
    "NetworkNotReady",
];

#[derive(Clone, Debug)]
pub struct Warning {
    /// Of the object that it is about. A name could be that of an earlier object.
    pub uid: String,
    pub(super) reason: String,
    pub(super) message: String,
    pub(super) last_seen: Option<Timestamp>,
}

impl Warning {
    /// `None` for an Event that is no warning, or one that adds nothing to a status.
    pub fn from_json(event: &str) -> Option<Self> {
        let event: Value = serde_json::from_str(event).ok()?;
        // While a Pod cannot be scheduled, its status says so. Afterwards the Event would mislead.
        (event["type"] == "Warning" && event["reason"] != "FailedScheduling").then(|| Self {
            uid: text(&event["involvedObject"]["uid"]).to_owned(),
            reason: text(&event["reason"]).to_owned(),
            message: text(&event["message"]).to_owned(),
            last_seen: Self::time_of(&event),
        })
    }

    /// When an Event last happened. Which field has that depends on the API that wrote it.
    pub(crate) fn time_of(event: &Value) -> Option<Timestamp> {
        let times = [&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]];
        times
            .into_iter()
            .chain([&event["metadata"]["creationTimestamp"]])
            .find_map(|it| text(it).parse().ok())
    }
}

impl Health {
    pub(super) fn has_outlived(&self, warning: &Warning) -> bool {
        matches!(self.reason.as_str(), "ContainersNotReady" | "Ready=False")
            && BEFORE_START.contains(&warning.reason.as_str())
    }

    /// Whether the object is not healthy, and its status gives no cause.
    pub(super) fn is_unexplained(&self) -> bool {
        matches!(self.state, State::Failing | State::Progressing | State::Unknown)
            && self.container.is_none()
            && self.from.is_none()
            && (VAGUE.contains(&self.reason.as_str())
                || self.message.is_empty() && (self.reason.is_empty() || self.reason.contains('=')))
    }
}
