//! Background workers.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::inputs::inputs;
use super::members::{Members, merged};
use super::parts::container::main_container;
use super::parts::rbac::{rule, service_account};
use super::parts::workload::workload;
use super::{Defaults, EnvVar, Error, IntOrString, Metadata, RbacRule, Sizes};

inputs! {
    /// A Deployment that serves no port, with optional configuration, permissions and autoscaling.
    pub struct WorkerPool {
        required {
            /// The main container's image.
            image: String,
        }
        optional {
            /// Replaces the image's entrypoint.
            command: Vec<String>,
            /// Replaces the image's arguments.
            args: Vec<String>,
            /// Default: 1. Unused with autoscaling.
            replicas: Option<u32>,
            /// Adds a ConfigMap, whose entries become environment variables.
            config: Option<BTreeMap<String, String>>,
            /// Default: get on secrets and configmaps. The empty list leaves out the ServiceAccount and Role.
            rbac_rules: Option<Vec<RbacRule>>,
            /// Adds a HorizontalPodAutoscaler.
            autoscaling: Option<Autoscaling>,
            /// The main container's environment.
            env: Vec<EnvVar>,
            /// The main container's `securityContext`, as in a Pod.
            security_context: Option<Map<String, Value>>,
            /// How long a Pod may take to stop.
            termination_grace_period_seconds: Option<u32>,
            /// The Pods' PriorityClass.
            priority_class_name: Option<String>,
            /// Adds a PodDisruptionBudget that keeps this count or percentage of the Pods.
            min_available: Option<IntOrString>,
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
    /// Scaling by CPU use.
    pub struct Autoscaling {
        required {
            /// The fewest Pods.
            min_replicas: u32,
            /// The most Pods.
            max_replicas: u32,
        }
        optional {
            /// The use to aim for, as a percentage of the request. Default: 70.
            #[serde(rename = "targetCPUPercent")]
            target_cpu_percent: Option<u32>,
        }
    }
}

impl WorkerPool {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        let mut members = Members::of(metadata);
        let config = members.add_config(&self.config);
        let default_rules = [rule("", &["secrets", "configmaps"], &["get"])];
        let rules = self.rbac_rules.as_deref().unwrap_or(&default_rules);
        let account = (!rules.is_empty()).then(|| metadata.suffixed("sa"));
        if let Some(account) = &account {
            members.add("serviceAccount", "worker", service_account(account));
            members.add_role(account, rules);
        }

        let worker = json!({
            "command": self.command,
            "args": self.args,
            "resources": self.sizes.for_app(),
            "envFrom": [config.map(|name| json!({"configMapRef": {"name": name}}))],
        });
        let main = main_container(metadata, &self.image, &self.env, &self.security_context);
        let pod = json!({
            "containers": [merged(main, worker)],
            "serviceAccountName": account,
            "terminationGracePeriodSeconds": self.termination_grace_period_seconds,
            "priorityClassName": self.priority_class_name,
        });
        // A declared count would undo the autoscaler's at each apply.
        let spec = json!({"replicas": self.autoscaling.is_none().then(|| self.replicas.unwrap_or(1))});
        members.add("deployment", "worker", workload(metadata, "Deployment", spec, pod));
        if let Some(autoscaling) = &self.autoscaling {
            members.add("hpa", "autoscaler", autoscaling.autoscaler(metadata));
        }
        members.add_budget(&self.min_available);
        members.finish(self, &self.defaults)
    }
}

impl Autoscaling {
    fn autoscaler(&self, metadata: &Metadata) -> Value {
        let target =
            json!({"type": "Utilization", "averageUtilization": self.target_cpu_percent.unwrap_or(70)});
        json!({
            "apiVersion": "autoscaling/v2",
            "kind": "HorizontalPodAutoscaler",
            "spec": {
                "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": metadata.name},
                "minReplicas": self.min_replicas,
                "maxReplicas": self.max_replicas,
                "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
            },
        })
    }
}
