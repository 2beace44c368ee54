//! Small manifests to stage.

use serde_json::{Value, json};

/// A finalizer that only a test removes.
pub const HOLD: &str = "example.com/hold";

pub trait Manifest {
    /// Merges more fields in.
    fn with(self, fields: Value) -> Value;

    /// Adds an owner reference.
    fn under(self, reference: Value) -> Value;

    fn finalized_by(self, finalizers: &[&str]) -> Value;

    /// Adds the labels that Flux gives to what a Kustomization applied.
    fn claiming(self, namespace: &str, kustomization: &str) -> Value;
}

impl Manifest for Value {
    fn with(mut self, fields: Value) -> Value {
        json_patch::merge(&mut self, &fields);
        self
    }

    fn under(self, reference: Value) -> Value {
        let mut references = self["metadata"]["ownerReferences"].as_array().cloned().unwrap_or_default();
        references.push(reference);
        self.with(json!({"metadata": {"ownerReferences": references}}))
    }

    fn finalized_by(self, finalizers: &[&str]) -> Value {
        self.with(json!({"metadata": {"finalizers": finalizers}}))
    }

    fn claiming(self, namespace: &str, kustomization: &str) -> Value {
        self.with(json!({"metadata": {"labels": {
            "kustomize.toolkit.fluxcd.io/name": kustomization,
            "kustomize.toolkit.fluxcd.io/namespace": namespace,
        }}}))
    }
}

/// A reference to a stored object.
pub fn owner(stored: &Value) -> Value {
    let Value::Object(metadata) = &stored["metadata"] else { panic!("no object: {stored}") };
    json!({
        "apiVersion": stored["apiVersion"],
        "kind": stored["kind"],
        "name": metadata["name"],
        "uid": metadata["uid"],
    })
}

pub fn controller(stored: &Value) -> Value {
    owner(stored).with(json!({"controller": true}))
}

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

pub fn config_map(name: &str) -> Value {
    object("v1", "ConfigMap", name)
}

pub fn secret(name: &str) -> Value {
    object("v1", "Secret", name)
}

pub fn cluster_role(name: &str) -> Value {
    object("rbac.authorization.k8s.io/v1", "ClusterRole", name)
}

fn pod_spec() -> Value {
    json!({"containers": [{"name": "app", "image": "example.invalid/app:1"}]})
}

pub fn pod(name: &str) -> Value {
    object("v1", "Pod", name).with(json!({"spec": pod_spec()}))
}

/// A Pod whose container is waiting.
pub fn waiting_pod(name: &str, reason: &str) -> Value {
    let container = json!({"name": "app", "state": {"waiting": {"reason": reason}}});
    pod(name).with(json!({"status": {"phase": "Running", "containerStatuses": [container]}}))
}

/// A Deployment or a ReplicaSet.
pub fn workload(kind: &str, name: &str) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod_spec()});
    let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
    object("apps/v1", kind, name).with(json!({"spec": spec}))
}

/// A Deployment whose one Pod is ready, with these fields in its Pod's spec.
pub fn ready_deployment(name: &str, pod: Value) -> Value {
    let status = json!({"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1});
    workload("Deployment", name).with(json!({"spec": {"template": {"spec": pod}}, "status": status}))
}

/// Fields of a Pod's spec that mount a ConfigMap.
pub fn mounting(config_map: &str) -> Value {
    json!({"volumes": [{"name": "conf", "configMap": {"name": config_map}}]})
}

/// It selects the Pods of the workload of the same name.
pub fn service(name: &str) -> Value {
    object("v1", "Service", name).with(json!({"spec": {"selector": {"app": name}, "ports": [{"port": 80}]}}))
}

pub fn job(name: &str) -> Value {
    let template = json!({"spec": pod_spec().with(json!({"restartPolicy": "Never"}))});
    object("batch/v1", "Job", name).with(json!({"spec": {"template": template}}))
}

pub fn volume_claim(name: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    object("v1", "PersistentVolumeClaim", name).with(json!({"spec": spec}))
}

/// A reconciled Kustomization that lists core objects of one namespace, each given as `Kind/name`.
pub fn kustomization(name: &str, namespace: &str, members: &[&str]) -> Value {
    let entry = |member: &&str| {
        let (kind, name) = member.split_once('/').unwrap();
        json!({"id": format!("{namespace}_{name}__{kind}"), "v": "v1"})
    };
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name).with(json!({"status": {
        "observedGeneration": 1,
        "inventory": {"entries": Vec::from_iter(members.iter().map(entry))},
        "conditions": [{"type": "Ready", "status": "True"}],
    }}))
}

/// What makes a Kustomization's list one of another cluster.
pub fn remote() -> Value {
    json!({"spec": {"kubeConfig": {"secretRef": {"name": "edge"}}}})
}

/// What makes a Kustomization's list out of date.
pub fn stale() -> Value {
    json!({"status": {"observedGeneration": -1}})
}

/// A reconciled Argo CD Application that lists one ConfigMap.
pub fn application(name: &str, namespace: &str, config_map: &str) -> Value {
    object("argoproj.io/v1alpha1", "Application", name).with(json!({
        "spec": {"destination": {"name": "in-cluster", "namespace": namespace}},
        "status": {"resources": [{"version": "v1", "kind": "ConfigMap", "name": config_map}]},
    }))
}
