//! A server that keeps data.

use serde_json::{Map, Value, json};

use super::inputs::inputs;
use super::members::{Members, merged};
use super::parts::container::{amounts, main_container};
use super::parts::network::service;
use super::parts::workload::workload;
use super::{Defaults, EnvVar, Error, InitContainer, IntOrString, Metadata, Quantity};

inputs! {
    /// A StatefulSet with a volume for each Pod, and its headless Service.
    pub struct StatefulApp {
        required {
            /// The main container's image.
            image: String,
        }
        optional {
            /// The port that the container listens on. Default: 5432.
            port: Option<u16>,
            /// Default: 1.
            replicas: Option<u32>,
            /// The size of each Pod's volume. Default: 10Gi.
            storage_size: Option<Quantity>,
            /// Default: the cluster's default class.
            storage_class_name: Option<String>,
            /// Where the volume is mounted. Default: /data.
            mount_path: Option<String>,
            /// Default: 1.
            cpu_limit: Option<Quantity>,
            /// Default: 1Gi.
            memory_limit: Option<Quantity>,
            /// The main container's environment.
            env: Vec<EnvVar>,
            /// The main container's `securityContext`, as in a Pod.
            security_context: Option<Map<String, Value>>,
            /// Containers that run first.
            init_containers: Vec<InitContainer>,
            /// How long a Pod may take to stop.
            termination_grace_period_seconds: Option<u32>,
            /// The Pods' PriorityClass.
            priority_class_name: Option<String>,
            /// Adds a PodDisruptionBudget that keeps this count or percentage of the Pods.
            min_available: Option<IntOrString>,
            /// Fields to merge over the objects, by member name.
            defaults: Defaults,
        }
    }
}

impl StatefulApp {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        let port = self.port.unwrap_or(5432);
        let database = json!({
            "ports": [{"name": "app", "containerPort": port}],
            "resources": {"limits": amounts(&self.cpu_limit, &self.memory_limit, ["1", "1Gi"])},
            "volumeMounts": [{"name": "data", "mountPath": self.mount_path.as_deref().unwrap_or("/data")}],
        });
        let main = main_container(metadata, &self.image, &self.env, &self.security_context);
        let pod = json!({
            "containers": [merged(main, database)],
            "initContainers": self.init_containers,
            "terminationGracePeriodSeconds": self.termination_grace_period_seconds,
            "priorityClassName": self.priority_class_name,
        });
        let spec = json!({
            "serviceName": metadata.name,
            "replicas": self.replicas.unwrap_or(1),
            "volumeClaimTemplates": [{
                "metadata": {"name": "data"},
                "spec": {
                    "accessModes": ["ReadWriteOnce"],
                    "storageClassName": self.storage_class_name,
                    "resources": {"requests": {"storage": Quantity::or(&self.storage_size, "10Gi")}},
                },
            }],
        });
        let headless = json!({"clusterIP": "None", "selector": metadata.selector()});

        let mut members = Members::of(metadata);
        members.add("statefulSet", "database", workload(metadata, "StatefulSet", spec, pod));
        members.add("service", "database", service(headless, "app", port, port));
        members.add_budget(&self.min_available);
        members.finish(self, &self.defaults)
    }
}
