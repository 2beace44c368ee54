//! Hands `spec.replicas` over to an autoscaler without scaling the workload down.
//!
//! When a manifest drops `replicas`, a server-side apply resets the count to one until the autoscaler acts.
//! To avoid that, `apply` first has a second field manager take the current count.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::declaration::DeclaredObject;
use crate::drift::{Change, Field};
use crate::manifest::Manifest;
use crate::{ApiVersion, ObjectRef};

/// The objects that the declared autoscalers scale.
pub fn autoscaled(declared: &[DeclaredObject<'_>]) -> HashSet<ObjectRef> {
    let target = |autoscaler: &DeclaredObject<'_>| {
        let declared: Value = serde_json::from_str(autoscaler.declaration.manifest()?.json.get()).ok()?;
        scale_target(&declared, &autoscaler.object.namespace)
    };
    declared
        .iter()
        .filter(|it| matches!(it.object.kind.as_str(), "HorizontalPodAutoscaler" | "ScaledObject"))
        .filter_map(target)
        .collect()
}

/// The object that a HorizontalPodAutoscaler or a ScaledObject scales. As in KEDA, the default kind is
/// Deployment.
pub fn scale_target(autoscaler: &Value, namespace: &str) -> Option<ObjectRef> {
    let target = &autoscaler["spec"]["scaleTargetRef"];
    let group = ApiVersion::parse(target["apiVersion"].as_str().unwrap_or("apps/v1"))?.group;
    Some(ObjectRef::new(
        group,
        target["kind"].as_str().unwrap_or("Deployment"),
        namespace,
        target["name"].as_str()?,
    ))
}

/// The object that the second field manager applies to hold the replica count. `None` unless `fields` shows a
/// live count that the manifest no longer declares.
pub fn handover(manifest: &Manifest, fields: &[Field]) -> Option<String> {
    let dropped =
        fields.iter().find(|field| field.path.is(&["spec", "replicas"]) && field.change == Change::Added)?;
    let (api, metadata) = (manifest.api.to_string(), json!({"name": manifest.name}));
    Some(json!({"apiVersion": api, "kind": manifest.kind, "metadata": metadata, "spec": {"replicas": dropped.live}}).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_with_only_a_name_is_a_deployment() {
        let autoscaler = json!({"spec": {"scaleTargetRef": {"name": "web"}}});
        assert_eq!(
            scale_target(&autoscaler, "shop"),
            Some(ObjectRef::new("apps", "Deployment", "shop", "web"))
        );
    }
}
