//! A composite's name and labels.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::composites::Error;
use crate::composites::inputs::inputs;
use crate::composites::members::merged;

inputs! {
    /// What names a composite and its objects.
    pub struct Metadata {
        required {
            /// The name of the main objects, and the start of the others' names.
            name: String,
        }
        optional {
            /// The namespace of the objects. NodeAgent and the Ray composites need one.
            namespace: Option<String>,
            /// Labels for every object and Pod.
            labels: BTreeMap<String, String>,
            /// Annotations for every object.
            annotations: BTreeMap<String, String>,
        }
    }
}

impl Metadata {
    pub(crate) fn suffixed(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.name)
    }

    pub(crate) fn required_namespace(&self) -> Result<&str, Error> {
        let namespace = self.namespace.as_deref().filter(|namespace| !namespace.is_empty());
        let problem = "is required, as this composite's access rules depend on it";
        namespace.ok_or_else(|| Error::at(&["metadata", "namespace"], problem))
    }

    /// The selector for the composite's Pods. It has only the name label, because a workload's selector cannot change
    /// and the user's labels can.
    pub(crate) fn selector(&self) -> Value {
        json!({"app.kubernetes.io/name": self.name})
    }

    /// The selector comes last, so that no label of the user's can hide the Pods from it.
    pub(crate) fn pod_labels(&self) -> Value {
        merged(json!(self.labels), self.selector())
    }

    pub(crate) fn object_labels(&self, component: &str) -> Value {
        let common = merged(self.selector(), json!({"app.kubernetes.io/managed-by": "tenure"}));
        merged(merged(common, json!(self.labels)), json!({"app.kubernetes.io/component": component}))
    }
}
