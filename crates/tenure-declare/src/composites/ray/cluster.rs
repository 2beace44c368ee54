//! A Ray cluster that stays up.

use serde_json::{Value, json};

use super::network::{DASHBOARD, Openings, head_load_balancer};
use crate::composites::inputs::inputs;
use crate::composites::{Defaults, Error, Metadata, RayNodes, RayOptions};

inputs! {
    /// A KubeRay RayCluster behind a NetworkPolicy. It needs a namespace.
    pub struct RayCluster {
        required {
            /// The Pods.
            cluster: RayNodes,
        }
        optional {
            /// Opens the dashboard through a load balancer. Whoever reaches it can run code on the cluster.
            expose_dashboard: bool,
            /// Fields to merge over the objects, by member name.
            defaults: Defaults,
        }
        shared {
            /// Storage, autoscaling and spilling.
            options: RayOptions,
        }
    }
}

impl RayCluster {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        let openings = Openings { public: self.expose_dashboard.then_some(DASHBOARD), ..Openings::default() };
        let mut members = self.options.members(metadata, &["rayclusters"], openings)?;
        let spec = self.cluster.spec(metadata, &self.options)?;
        members.add(
            "rayCluster",
            "ray",
            json!({"apiVersion": "ray.io/v1", "kind": "RayCluster", "spec": spec}),
        );
        members.add_head_budget();
        if self.expose_dashboard {
            members.add(
                "dashboardService",
                "dashboard",
                head_load_balancer(metadata, "dashboard", DASHBOARD),
            );
        }
        members.finish(self, &self.defaults)
    }
}
