//! Judges a workload by the replica counts in its status. Kubernetes omits a count of zero.

use serde_json::Value;

use super::{Health, State};
use crate::ObjectRef;

struct Counts {
    wanted: i64,
    /// Pods of any revision.
    existing: i64,
    ready: i64,
    available: i64,
    /// How many Pods the rollout has yet to replace.
    outdated: i64,
}

/// `None` for a kind that is not a workload.
pub(super) fn assess(id: &ObjectRef, object: &Value) -> Option<Health> {
    let Counts { wanted, existing, ready, available, outdated } = counts(id, object)?;
    let (state, reason, message) = if wanted == 0 {
        (State::Healthy, "", String::new())
    } else if outdated > 0 {
        (State::Progressing, "Updating", format!("{} of {wanted} Pods are updated", wanted - outdated))
    } else if existing > wanted {
        (State::Progressing, "Updating", format!("{} Pods have yet to go", existing - wanted))
    } else if ready != wanted || available != wanted {
        (State::Progressing, "PodsNotReady", format!("{available} of {wanted} Pods are available"))
    } else {
        (State::Healthy, "", String::new())
    };
    Some(Health::new(state, reason, message))
}

pub(super) fn readiness(id: &ObjectRef, object: &Value) -> Option<String> {
    counts(id, object).map(|counts| format!("{}/{} ready", counts.ready, counts.wanted))
}

fn counts(id: &ObjectRef, object: &Value) -> Option<Counts> {
    let natural = |value: &Value| value.as_i64().map(|number| number.max(0));
    let count = |field: &str| natural(&object["status"][field]).unwrap_or(0);
    let spec = &object["spec"];
    let wanted = natural(&spec["replicas"]).unwrap_or(1);
    let replicated = |outdated| Counts {
        wanted,
        existing: count("replicas"),
        ready: count("readyReplicas"),
        available: count("availableReplicas"),
        outdated,
    };
    // Under OnDelete, and below a partition, old Pods are meant to stay.
    let to_update = |wanted: i64| match &spec["updateStrategy"] {
        strategy if strategy["type"] == "OnDelete" => 0,
        strategy => (wanted - natural(&strategy["rollingUpdate"]["partition"]).unwrap_or(0)).max(0),
    };
    Some(match (id.group.as_str(), id.kind.as_str()) {
        ("apps", "Deployment") => replicated(wanted - count("updatedReplicas")),
        ("apps", "StatefulSet") => replicated(to_update(wanted) - count("updatedReplicas")),
        ("apps", "ReplicaSet") | ("", "ReplicationController") => replicated(0),
        ("apps", "DaemonSet") => Counts {
            wanted: count("desiredNumberScheduled"),
            existing: count("currentNumberScheduled"),
            ready: count("numberReady"),
            available: count("numberAvailable"),
            outdated: to_update(count("desiredNumberScheduled")) - count("updatedNumberScheduled"),
        },
        _ => return None,
    })
}
