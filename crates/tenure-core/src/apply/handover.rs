//! A workload whose manifest gives up `replicas` to an autoscaler would fall to one Pod until the autoscaler
//! acts. So another manager holds the count in the meantime.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::drift::{Change, Field, Subject};
use crate::manifest::Manifest;
use crate::{ApiVersion, ObjectRef};

pub const HANDOVER_MANAGER: &str = "tenure-handover";

/// The objects that the declared autoscalers scale.
pub fn autoscaled(subjects: &[Subject<'_>]) -> HashSet<ObjectRef> {
    let target = |autoscaler: &Subject<'_>| {
        let declared: Value = serde_json::from_str(autoscaler.declaration.manifest.json.get()).ok()?;
        let target = &declared["spec"]["scaleTargetRef"];
        let group = ApiVersion::parse(target["apiVersion"].as_str().unwrap_or("apps/v1"))?.group;
        Some(ObjectRef::new(
            group,
            target["kind"].as_str()?,
            &autoscaler.object.namespace,
            target["name"].as_str()?,
        ))
    };
    subjects
        .iter()
        .filter(|it| matches!(it.object.kind.as_str(), "HorizontalPodAutoscaler" | "ScaledObject"))
        .filter_map(target)
        .collect()
}

/// What the holder applies, if these differences show a count that is no longer declared.
pub fn handover(manifest: &Manifest, fields: &[Field]) -> Option<String> {
    let dropped =
        fields.iter().find(|field| field.path == "spec.replicas" && field.change == Change::Added)?;
    let (api, metadata) = (manifest.api.to_string(), json!({"name": manifest.name}));
    Some(json!({"apiVersion": api, "kind": manifest.kind, "metadata": metadata, "spec": {"replicas": dropped.live}}).to_string())
}
