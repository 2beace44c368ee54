//! A grant that lets one user edit in one namespace for a while. RBAC decides who may create it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenure_cluster::{ClusterReader, Form};
use tenure_core::{Gap, GroupKind, Lookup, Reason};
use tenure_engine::edits::{Stored, read_each};

/// Where the grants for cluster-scoped objects are kept.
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

    fn kind() -> GroupKind {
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

/// Every grant, expired ones too. A kind that is not served is a gap: discovery can lag behind a new definition,
/// and without the definition nobody could get past a denial.
pub(super) fn read_all(source: &dyn ClusterReader) -> Result<Vec<Stored<BreakGlass>>, Gap> {
    let kind = BreakGlass::kind();
    if matches!(source.discovery().preferred(&kind), Lookup::Absent) {
        return Err(Gap::new(&kind, "", Reason::KindUnknown, "the BreakGlass definition is not installed"));
    }
    read_each(source, &kind, Form::Whole)
}

/// The user's unexpired grant in the namespace. Of several, the one that lasts longest.
pub(super) fn held_by(
    source: &dyn ClusterReader,
    user: &str,
    namespace: &str,
) -> Result<Option<Stored<BreakGlass>>, Gap> {
    let grants = read_all(source)?.into_iter();
    let own = grants.filter(|grant| grant.metadata.namespace == namespace && grant.spec.user == user);
    Ok(own.filter(|grant| expiry(grant) > Timestamp::now()).max_by_key(expiry))
}

pub(super) fn expiry(Stored { metadata, spec }: &Stored<BreakGlass>) -> Timestamp {
    let length = SignedDuration::from_mins(spec.minutes.min(BreakGlass::MOST_MINUTES).into());
    metadata.creation_timestamp.checked_add(length).unwrap_or(Timestamp::MIN)
}
