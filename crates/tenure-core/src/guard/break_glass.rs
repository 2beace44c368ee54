//! A BreakGlass lets one user edit in one namespace for a while. RBAC decides who may create it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::governing_namespace;
use crate::{GroupKind, ObjectRef};

/// The `spec` of a `BreakGlass` in `guard.tenure.dev/v1`, which is a stored format.
#[derive(Deserialize, Serialize)]
pub struct BreakGlass {
    pub user: String,
    pub reason: String,
    /// How long it lasts. This counts from its creation, whose time the API server sets and a user cannot.
    pub minutes: u16,
}

impl BreakGlass {
    pub const MOST_MINUTES: u16 = 24 * 60;

    pub fn kind() -> GroupKind {
        GroupKind::new("guard.tenure.dev", "BreakGlass")
    }

    /// The namespace in which a BreakGlass covers this object. For cluster-scoped objects it is `kube-system`.
    pub fn namespace_for(object: &ObjectRef) -> &str {
        governing_namespace(object).unwrap_or("kube-system")
    }

    pub fn manifest(&self, namespace: Option<&str>) -> Value {
        let mut metadata = json!({"generateName": "break-glass-"});
        if let Some(namespace) = namespace {
            metadata["namespace"] = namespace.into();
        }
        json!({"apiVersion": "guard.tenure.dev/v1", "kind": "BreakGlass", "metadata": metadata, "spec": self})
    }
}

/// A BreakGlass that is stored in the cluster. It may have expired.
pub struct Grant {
    pub namespace: String,
    pub created: Timestamp,
    pub spec: BreakGlass,
}

impl Grant {
    pub fn expiry(&self) -> Timestamp {
        let length = SignedDuration::from_mins(self.spec.minutes.min(BreakGlass::MOST_MINUTES).into());
        self.created.checked_add(length).unwrap_or(Timestamp::MIN)
    }

    /// The grant that lets the user edit the object now. Of several, it is the one that lasts longest.
    pub fn find(grants: Vec<Self>, user: &str, object: &ObjectRef, now: Timestamp) -> Option<Self> {
        let namespace = BreakGlass::namespace_for(object);
        let holds =
            |grant: &Self| grant.namespace == namespace && grant.spec.user == user && grant.expiry() > now;
        grants.into_iter().filter(holds).max_by_key(Self::expiry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The length of the grant that holds for an object in `namespace`, some minutes after all were created.
    fn held(user: &str, namespace: &str, minutes_later: i64) -> Option<u16> {
        let grant = |(namespace, minutes): (&str, u16)| Grant {
            namespace: namespace.into(),
            created: Timestamp::UNIX_EPOCH,
            spec: BreakGlass { user: "alice".into(), reason: "outage".into(), minutes },
        };
        let grants = [("shop", 30), ("shop", 10), ("kube-system", u16::MAX)].map(grant);
        let now = Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minutes_later);
        let object = ObjectRef::new("example.com", "Widget", namespace, "w");
        Grant::find(grants.into(), user, &object, now).map(|grant| grant.spec.minutes)
    }

    #[test]
    fn a_grant_covers_one_user_in_one_namespace_until_it_expires() {
        assert_eq!([held("alice", "shop", 0), held("alice", "shop", 29)], [Some(30); 2]);
        assert_eq!([held("alice", "shop", 30), held("bob", "shop", 0), held("alice", "other", 0)], [None; 3]);
    }

    #[test]
    fn a_grant_in_kube_system_covers_cluster_scoped_objects_and_none_outlasts_a_day() {
        assert_eq!([held("alice", "", 24 * 60 - 1), held("alice", "", 24 * 60)], [Some(u16::MAX), None]);
    }
}
