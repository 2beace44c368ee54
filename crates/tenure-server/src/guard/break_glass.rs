//! Leave for one user to edit in one namespace for a while. RBAC decides who may create it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenure_core::GroupKind;
use tenure_engine::edits::Stored;

/// Where the leave for cluster-scoped objects is kept.
pub(super) const CLUSTER_NAMESPACE: &str = "kube-system";

/// The `spec` of a `BreakGlass` in `guard.tenure.dev/v1`, which is a stored format.
#[derive(Deserialize, Serialize)]
pub struct BreakGlass {
    pub user: String,
    pub reason: String,
    /// Counted from its creation, whose time the API server sets.
    pub minutes: u16,
}

impl BreakGlass {
    pub const MOST_MINUTES: u16 = 24 * 60;

    pub(super) fn kind() -> GroupKind {
        GroupKind::new("guard.tenure.dev", "BreakGlass")
    }

    pub fn manifest(&self, namespace: Option<&str>) -> Value {
        let mut metadata = json!({"generateName": "break-glass-"});
        if let Some(namespace) = namespace {
            metadata["namespace"] = namespace.into();
        }
        json!({"apiVersion": "guard.tenure.dev/v1", "kind": "BreakGlass", "metadata": metadata, "spec": self})
    }
}

pub(super) fn expiry(Stored { metadata, spec }: &Stored<BreakGlass>) -> Timestamp {
    let length = SignedDuration::from_mins(spec.minutes.min(BreakGlass::MOST_MINUTES).into());
    metadata.creation_timestamp.checked_add(length).unwrap_or(Timestamp::MIN)
}
