//! A workload whose manifest gives up `replicas` to an autoscaler would fall to one Pod until the autoscaler
//! acts. So another manager holds the count in the meantime.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::declaration::DeclaredObject;
use crate::drift::{Change, Field};
use crate::manifest::Manifest;
use crate::{ApiVersion, ObjectRef};

/// The objects that the declared autoscalers scale.
pub fn autoscaled(subjects: &[DeclaredObject<'_>]) -> HashSet<ObjectRef> {
    let target = |autoscaler: &DeclaredObject<'_>| {
        let declared: Value = serde_json::from_str(autoscaler.declaration.manifest()?.json.get()).ok()?;
        scale_target(&declared, &autoscaler.object.namespace)
    };
    subjects
        .iter()
        .filter(|it| matches!(it.object.kind.as_str(), "HorizontalPodAutoscaler" | "ScaledObject"))
        .filter_map(target)
        .collect()
}

/// The object that a HorizontalPodAutoscaler or a ScaledObject scales. The defaults are KEDA's.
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

/// What the holder applies, if these differences show a count that is no longer declared.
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
