//! A Ray cluster for one job.

use serde_json::{Value, json};

use super::network::Openings;
use crate::composites::inputs::inputs;
use crate::composites::{Defaults, Error, Metadata, RayNodes, RayOptions};

inputs! {
    /// A KubeRay RayJob behind a NetworkPolicy. It needs a namespace.
    pub struct RayJob {
        required {
            /// The Pods.
            cluster: RayNodes,
            /// The command to submit.
            entrypoint: String,
        }
        optional {
            /// Ray's runtime environment, as YAML text.
            #[serde(rename = "runtimeEnvYAML")]
            runtime_env_yaml: Option<String>,
            /// Whether the cluster is deleted after the job. Default: true.
            shutdown_after_job_finishes: Option<bool>,
            /// How long after the job it is deleted. Default: 300, if it is deleted at all.
            ttl_seconds_after_finished: Option<u32>,
            /// Fields to merge over the objects, by member name.
            defaults: Defaults,
        }
        shared {
            /// Storage, autoscaling and spilling.
            options: RayOptions,
        }
    }
}

impl RayJob {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        // KubeRay submits from a Job of the same name.
        let submitter = Some(json!({"batch.kubernetes.io/job-name": metadata.name}));
        let openings = Openings { submitter, ..Openings::default() };
        let mut members = self.options.members(metadata, &["rayclusters", "rayjobs"], openings)?;
        let shutdown = self.shutdown_after_job_finishes.unwrap_or(true);
        let spec = json!({
            "entrypoint": self.entrypoint,
            "runtimeEnvYAML": self.runtime_env_yaml,
            "shutdownAfterJobFinishes": shutdown,
            // KubeRay refuses a time to live for a cluster that stays.
            "ttlSecondsAfterFinished": self.ttl_seconds_after_finished.or(shutdown.then_some(300)),
            "rayClusterSpec": self.cluster.spec(metadata, &self.options)?,
        });
        members.add("rayJob", "ray", json!({"apiVersion": "ray.io/v1", "kind": "RayJob", "spec": spec}));
        members.finish(self, &self.defaults)
    }
}
