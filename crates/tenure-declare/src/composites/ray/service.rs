//! A Ray cluster that serves requests.

use serde_json::{Value, json};

use super::network::{Openings, SERVE, head_load_balancer};
use crate::composites::inputs::inputs;
use crate::composites::{Defaults, Error, Metadata, RayNodes, RayOptions};

inputs! {
    /// A KubeRay RayService behind a NetworkPolicy and a load balancer. It needs a namespace.
    pub struct RayService {
        required {
            /// The Pods.
            cluster: RayNodes,
            /// Ray Serve's configuration, as YAML text.
            serve_config_v2: String,
        }
        optional {
            /// Fields to merge over the objects, by member name.
            defaults: Defaults,
        }
        shared {
            /// Storage, autoscaling and spilling.
            options: RayOptions,
        }
    }
}

impl RayService {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        let openings = Openings { public: Some(SERVE), ..Openings::default() };
        let mut members = self.options.members(metadata, &["rayclusters", "rayservices"], openings)?;
        let spec = json!({
            "serveConfigV2": self.serve_config_v2,
            "rayClusterConfig": self.cluster.spec(metadata, &self.options)?,
        });
        members.add(
            "rayService",
            "ray",
            json!({"apiVersion": "ray.io/v1", "kind": "RayService", "spec": spec}),
        );
        members.add_head_budget();
        members.add("serveService", "serve", head_load_balancer(metadata, "serve", SERVE));
        members.finish(self, &self.defaults)
    }
}
