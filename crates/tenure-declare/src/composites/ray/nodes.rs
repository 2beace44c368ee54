//! The head and the workers, as KubeRay's cluster spec.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenure_yaml::Step::{Index, Key};

use super::network::{CLIENT, DASHBOARD, GCS, METRICS};
use crate::composites::inputs::inputs;
use crate::composites::members::merged;
use crate::composites::{EnvVar, Error, Metadata, Quantity, RayOptions};

const SHARED_MEMORY: &str = "2Gi";

inputs! {
    /// The Pods of a Ray cluster.
    pub struct RayNodes {
        required {
            /// The image of every Pod. A tag that starts with X.Y.Z gives the Ray version.
            image: String,
            /// The head Pod.
            head: RayHead,
            /// The groups of workers.
            worker_groups: Vec<RayWorkerGroup>,
        }
        optional {}
    }
}

inputs! {
    /// The head Pod of a Ray cluster.
    pub struct RayHead {
        required {
            /// Its size.
            resources: RayResources,
        }
        optional {
            /// The size of /dev/shm, which counts against the memory. Default: 2Gi.
            shm_size: Option<Quantity>,
            /// Keeps tasks off the head.
            reserve_head: bool,
            /// Flags for `ray start`, without their dashes.
            ray_start_params: BTreeMap<String, String>,
            /// Its environment.
            env: Vec<EnvVar>,
        }
    }
}

inputs! {
    /// Ray workers of one size.
    pub struct RayWorkerGroup {
        required {
            /// The group's name.
            group_name: String,
            /// The number of workers.
            replicas: u32,
            /// The size of each.
            resources: RayResources,
        }
        optional {
            /// Default: `replicas`.
            min_replicas: Option<u32>,
            /// Default: `replicas`.
            max_replicas: Option<u32>,
            /// How long the autoscaler keeps an idle worker. Default: 60. Unused without the autoscaler.
            idle_timeout_seconds: Option<u32>,
            /// Tolerates the taint of GPU nodes.
            gpu_tolerations: bool,
            /// Flags for `ray start`, without their dashes.
            ray_start_params: BTreeMap<String, String>,
            /// The workers' environment.
            env: Vec<EnvVar>,
        }
    }
}

inputs! {
    /// The size of a Ray Pod, as both request and limit.
    pub struct RayResources {
        required {
            /// Processors.
            cpu: Quantity,
            /// Memory.
            memory: Quantity,
        }
        optional {
            /// NVIDIA GPUs.
            gpu: Option<u32>,
        }
    }
}

impl RayNodes {
    pub(super) fn spec(&self, metadata: &Metadata, options: &RayOptions) -> Result<Value, Error> {
        let workers = self.worker_groups.iter().enumerate();
        let workers = workers.map(|(index, group)| self.worker_spec(index, group, metadata, options));
        Ok(json!({
            "rayVersion": ray_version(&self.image),
            "enableInTreeAutoscaling": options.enable_autoscaler.then_some(true),
            // KubeRay refuses a group's idle timeout under the first autoscaler.
            "autoscalerOptions": options.enable_autoscaler.then(|| json!({"version": "v2"})),
            "headGroupSpec": self.head_spec(metadata, options),
            "workerGroupSpecs": workers.collect::<Result<Value, _>>()?,
        }))
    }

    fn head_spec(&self, metadata: &Metadata, options: &RayOptions) -> Value {
        let head = &self.head;
        let ports = [("gcs-server", GCS), ("dashboard", DASHBOARD), ("client", CLIENT), ("metrics", METRICS)];
        let spilling = options.spillover_bucket.as_ref().map(|bucket| {
            let uri = json!(format!("gs://{bucket}/spill"));
            let config = format!(r#"{{"type":"smart_open","params":{{"uri":{uri}}}}}"#);
            json!({"name": "RAY_object_spilling_config", "value": config})
        });
        let container = json!({
            "name": "ray-head",
            "ports": ports.map(|(name, port)| json!({"name": name, "containerPort": port})),
            "resources": head.resources.requirements(),
            "env": merged(json!(head.env), json!([spilling])),
        });
        let shared_memory = Quantity::or(&head.shm_size, SHARED_MEMORY);
        let template = self.template(container, shared_memory, metadata, options);
        let params = json!({"num-cpus": head.reserve_head.then_some("0")});
        json!({
            "rayStartParams": merged(params, json!(head.ray_start_params)),
            "template": merged(template, json!({"spec": {"serviceAccountName": metadata.suffixed("head")}})),
        })
    }

    fn worker_spec(
        &self,
        index: usize,
        group: &RayWorkerGroup,
        metadata: &Metadata,
        options: &RayOptions,
    ) -> Result<Value, Error> {
        let cpus = group.resources.cpu.amount().ok_or_else(|| {
            let path = [
                Key("spec"),
                Key("cluster"),
                Key("workerGroups"),
                Index(index),
                Key("resources"),
                Key("cpu"),
            ];
            Error::new(&path, "must be a quantity, such as 500m or 2")
        })?;
        let params = json!({
            // `ray start` takes whole processors only.
            "num-cpus": cpus.ceil().to_string(),
            "num-gpus": group.resources.gpus(),
        });
        let reconnect_timeout = json!([{"name": "RAY_gcs_rpc_server_reconnect_timeout_s", "value": "600"}]);
        let container = json!({
            "name": "ray-worker",
            "resources": group.resources.requirements(),
            "env": merged(reconnect_timeout, json!(group.env)),
        });
        let template = self.template(container, SHARED_MEMORY, metadata, options);
        let toleration = json!({"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"});
        let tolerating = json!({"spec": {"tolerations": [group.gpu_tolerations.then_some(toleration)]}});
        Ok(json!({
            "groupName": group.group_name,
            "replicas": group.replicas,
            "minReplicas": group.min_replicas.unwrap_or(group.replicas),
            "maxReplicas": group.max_replicas.unwrap_or(group.replicas),
            "idleTimeoutSeconds": options.enable_autoscaler.then(|| group.idle_timeout_seconds.unwrap_or(60)),
            "rayStartParams": merged(params, json!(group.ray_start_params)),
            "template": merged(template, tolerating),
        }))
    }

    fn template(
        &self,
        container: Value,
        shared_memory: &str,
        metadata: &Metadata,
        options: &RayOptions,
    ) -> Value {
        let mut volumes =
            vec![json!({"name": "dshm", "emptyDir": {"medium": "Memory", "sizeLimit": shared_memory}})];
        let mut mounts = vec![json!({"name": "dshm", "mountPath": "/dev/shm"})];
        if let Some(storage) = &options.shared_storage {
            let claim = json!({"claimName": metadata.suffixed("shared")});
            let path = storage.mount_path.as_deref().unwrap_or("/mnt/ray-data");
            volumes.push(json!({"name": "shared-data", "persistentVolumeClaim": claim}));
            mounts.push(json!({"name": "shared-data", "mountPath": path}));
        }
        let common = json!({
            "image": self.image,
            "lifecycle": {"preStop": {"exec": {"command": ["ray", "stop"]}}},
            "volumeMounts": mounts,
        });
        json!({
            // Selectors use these labels, as the cluster of a job or service has a random name.
            "metadata": {"labels": metadata.pod_labels()},
            "spec": {
                "terminationGracePeriodSeconds": 120,
                "containers": [merged(container, common)],
                "volumes": volumes,
            },
        })
    }
}

impl RayResources {
    fn gpus(&self) -> Option<String> {
        self.gpu.filter(|count| *count > 0).map(|count| count.to_string())
    }

    fn requirements(&self) -> Value {
        let amounts = json!({"cpu": self.cpu, "memory": self.memory, "nvidia.com/gpu": self.gpus()});
        json!({"requests": amounts, "limits": amounts})
    }
}

/// The X.Y.Z that starts the image's tag.
fn ray_version(image: &str) -> Option<String> {
    let (_, tag) = image.split('@').next()?.rsplit('/').next()?.split_once(':')?;
    let numbers = tag.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let numbers: Vec<_> = numbers.split('.').take(3).filter(|number| !number.is_empty()).collect();
    (numbers.len() == 3).then(|| numbers.join("."))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_version_comes_from_the_tag_alone() {
        let version = super::ray_version;
        assert_eq!(version("localhost:5000/ray:2.47.1-py311@sha256:12").as_deref(), Some("2.47.1"));
        assert_eq!(version("ray:2.47"), None);
        assert_eq!(version("localhost:5000/ray"), None);
    }
}
