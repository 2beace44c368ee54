//! The objects that go with every Ray cluster: its ServiceAccount, NetworkPolicies, storage and access rules.

use serde_json::{Value, json};

use super::network::{Openings, autoscaler_policy, cluster_policy, head_selector};
use crate::composites::inputs::inputs;
use crate::composites::members::Members;
use crate::composites::parts::rbac::{rule, service_account};
use crate::composites::{Error, IntOrString, Metadata, Quantity};

inputs! {
    /// The optional inputs of all three Ray composites.
    #[derive(Default)]
    pub struct RayOptions {
        required {}
        optional {
            /// Adds a volume that every Pod mounts.
            shared_storage: Option<SharedStorage>,
            /// Lets Ray size the worker groups.
            enable_autoscaler: bool,
            /// The Cloud Storage bucket for objects that do not fit in memory.
            spillover_bucket: Option<String>,
        }
    }
}

inputs! {
    /// A ReadWriteMany volume.
    pub struct SharedStorage {
        required {
            /// A StorageClass that supports ReadWriteMany.
            storage_class: String,
            /// The volume's size.
            size: Quantity,
        }
        optional {
            /// Default: /mnt/ray-data.
            mount_path: Option<String>,
        }
    }
}

impl RayOptions {
    /// `resources` are the ray.io resources that the autoscaler may change.
    pub(super) fn members<'a>(
        &self,
        metadata: &'a Metadata,
        resources: &[&str],
        openings: Openings,
    ) -> Result<Members<'a>, Error> {
        metadata.required_namespace()?;
        let mut members = Members::of(metadata);
        let account = metadata.suffixed("head");
        members.add("serviceAccount", "service-account", service_account(&account));
        members.add("networkPolicy", "network-policy", cluster_policy(metadata, openings));
        if let Some(storage) = &self.shared_storage {
            members.add("pvc", "storage", storage.claim(metadata));
        }
        if self.enable_autoscaler {
            let rules = [
                rule("", &["pods"], &["get", "list", "watch", "create", "delete", "patch"]),
                rule("", &["pods/status"], &["get"]),
                rule("ray.io", resources, &["get", "list", "patch"]),
            ];
            members.add_cluster_role(["autoscaler"; 2], &account, &rules)?;
            members.add("autoscalerNetworkPolicy", "network-policy", autoscaler_policy(metadata));
        }
        Ok(members)
    }
}

impl SharedStorage {
    fn claim(&self, metadata: &Metadata) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": metadata.suffixed("shared")},
            "spec": {
                "accessModes": ["ReadWriteMany"],
                "storageClassName": self.storage_class,
                "resources": {"requests": {"storage": self.size}},
            },
        })
    }
}

impl Members<'_> {
    pub(super) fn add_head_budget(&mut self) {
        self.add_budget_on(
            &self.metadata.suffixed("head"),
            head_selector(self.metadata),
            &IntOrString::Int(1),
        );
    }
}
