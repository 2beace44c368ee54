//! A Pod on every node.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::inputs::inputs;
use super::members::{Members, merged};
use super::parts::container::main_container;
use super::parts::rbac::service_account;
use super::parts::workload::workload;
use super::{Defaults, EnvVar, Error, Metadata, RbacRule, Sizes};

inputs! {
    /// A DaemonSet with cluster-wide permissions. It needs a namespace.
    pub struct NodeAgent {
        required {
            /// The main container's image.
            image: String,
            /// What the agent may do in every namespace.
            rbac_rules: Vec<RbacRule>,
        }
        optional {
            /// The port that serves metrics.
            port: Option<u16>,
            /// Folders of the node to mount.
            host_paths: Vec<HostPath>,
            /// Adds a ConfigMap, whose entries become files in /etc/NAME.
            config: Option<BTreeMap<String, String>>,
            /// Whether to run on tainted nodes too. Default: true.
            tolerate_all_taints: Option<bool>,
            /// The main container's environment.
            env: Vec<EnvVar>,
            /// The main container's `securityContext`, as in a Pod.
            security_context: Option<Map<String, Value>>,
            /// Fields to merge over the objects, by member name.
            defaults: Defaults,
        }
        shared {
            /// Requests and limits.
            sizes: Sizes,
        }
    }
}

inputs! {
    /// A folder of the node.
    pub struct HostPath {
        required {
            /// The volume's name.
            name: String,
            /// The path on the node.
            host_path: String,
            /// The path in the container.
            mount_path: String,
        }
        optional {
            /// Default: true.
            read_only: Option<bool>,
        }
    }
}

impl NodeAgent {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        let mut members = Members::of(metadata);
        let account = metadata.suffixed("sa");
        members.add("serviceAccount", "agent", service_account(&account));
        members.add_cluster_role(["role", "binding"], &account, &self.rbac_rules)?;

        let (mut volumes, mut mounts) = (Vec::new(), Vec::new());
        for HostPath { name, host_path, mount_path, read_only } in &self.host_paths {
            volumes.push(json!({"name": name, "hostPath": {"path": host_path}}));
            mounts
                .push(json!({"name": name, "mountPath": mount_path, "readOnly": read_only.unwrap_or(true)}));
        }
        if let Some(config) = members.add_config(&self.config) {
            volumes.push(json!({"name": "config", "configMap": {"name": config}}));
            mounts.push(
                json!({"name": "config", "mountPath": format!("/etc/{}", metadata.name), "readOnly": true}),
            );
        }
        let agent = json!({
            "ports": [self.port.map(|port| json!({"name": "metrics", "containerPort": port}))],
            "resources": self.sizes.for_agent(),
            "volumeMounts": mounts,
        });
        let main = main_container(metadata, &self.image, &self.env, &self.security_context);
        let pod = json!({
            "containers": [merged(main, agent)],
            "serviceAccountName": account,
            "tolerations": [self.tolerate_all_taints.unwrap_or(true).then(|| json!({"operator": "Exists"}))],
            "volumes": volumes,
        });
        members.add("daemonSet", "agent", workload(metadata, "DaemonSet", json!({}), pod));
        members.finish(self, &self.defaults)
    }
}
