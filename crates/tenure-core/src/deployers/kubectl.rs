//! kubectl, which is both a deployer and a person's editor. Its field manager names tell which command wrote.

use serde_json::Value;

use super::{Deployer, Facts};
use crate::{ApiVersion, ObjectRef};

/// The annotation in which a client-side `kubectl apply` keeps a copy of what it sent.
pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// `kubectl rollout restart` puts this on a Pod template.
pub(crate) const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

/// The field manager of a server-side `kubectl apply`, and of any kubectl command before 1.18.
pub(crate) const PLAIN: &str = "kubectl";
pub(crate) const CLIENT_SIDE_APPLY: &str = "kubectl-client-side-apply";
/// The field manager that owns the last-applied annotation once an object has moved to server-side apply.
pub(crate) const ANNOTATION_KEEPER: &str = "kubectl-last-applied";
pub(crate) const CREATE: &str = "kubectl-create";

/// People also use kubectl for hand edits, so its field manager names alone never identify a deployer.
pub(super) struct Kubectl;

impl Deployer for Kubectl {
    fn facts(&self) -> &'static Facts {
        &Facts { annotations: &[LAST_APPLIED, RESTARTED_AT], redeploy: "apply", ..Facts::NONE }
    }
}

pub(crate) fn is_kubectl(manager: &str) -> bool {
    manager.starts_with(PLAIN)
}

/// Whether this field manager is a kubectl command that only creates objects. The fields that it owns were
/// then there before any deployer.
pub(crate) fn only_creates(manager: &str) -> bool {
    [CREATE, "kubectl-autoscale", "kubectl-expose", "kubectl-run"].contains(&manager)
}

/// Whether a field manager is `kubectl apply`, client-side or server-side.
pub(crate) fn is_apply(manager: &str, is_server_side: bool, wrote_last_applied: bool) -> bool {
    match manager {
        CLIENT_SIDE_APPLY | ANNOTATION_KEEPER => true,
        PLAIN => is_server_side || wrote_last_applied,
        _ => false,
    }
}

/// The API version in which a last-applied annotation declares this very object. `None` if it declares another, as
/// when a Deployment's annotation is copied to its ReplicaSet.
pub(crate) fn declared_version(sent: &Value, object: &ObjectRef) -> Option<ApiVersion> {
    let api = ApiVersion::parse(sent["apiVersion"].as_str()?)?;
    let namespace = sent["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty());
    let is_here = namespace.zip(object.in_namespace()).is_none_or(|(declared, own)| declared == own);
    (object.is(&api.group, sent["kind"].as_str()?) && sent["metadata"]["name"] == object.name && is_here)
        .then_some(api)
}
