//! The Deployment of a TLS server, with its Namespace, Service and PodDisruptionBudget.

use serde_json::{Value, json};

use crate::Certificates;

const PORT: u16 = 3000;
const REPLICAS: u32 = 2;
const TLS_FOLDER: &str = "/etc/tls";
const NOBODY: u32 = 65532;

/// A program that takes `ADDR`, `TLS_CERT` and `TLS_KEY`, to be run in a cluster. Internal to Tenure.
#[allow(missing_docs)]
pub struct Workload<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub image: &'a str,
    pub certificates: Certificates,
}

#[allow(missing_docs)]
impl Workload<'_> {
    /// An object in the program's namespace. `body` is merged over it, so a null namespace makes it cluster-scoped.
    pub fn object(&self, api_version: &str, kind: &str, name: &str, body: Value) -> Value {
        let metadata = json!({"name": name, "namespace": self.namespace, "labels": {"app.kubernetes.io/name": self.name}});
        let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
        json_patch::merge(&mut object, &body);
        object
    }

    pub fn own_namespace(&self) -> Value {
        let metadata =
            json!({"namespace": null, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}});
        self.object("v1", "Namespace", self.namespace, json!({"metadata": metadata}))
    }

    /// A Deployment of two Pods that meet the `restricted` Pod Security Standard, and a PodDisruptionBudget that
    /// keeps one of them up. `container` is merged over the default container, except that its `env` is appended.
    /// `probes` holds the readiness path and the liveness path.
    pub fn replicated(&self, component: &str, container: &Value, probes: [&str; 2]) -> [Value; 2] {
        let name = format!("{}-{component}", self.name);
        let selector = json!({"matchLabels": self.labels(component)});
        let spread = json!({
            "maxSkew": 1,
            "topologyKey": "kubernetes.io/hostname",
            "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": selector,
        });
        let pod = json!({
            "serviceAccountName": self.name,
            "terminationGracePeriodSeconds": 45,
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": NOBODY,
                "runAsGroup": NOBODY,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "topologySpreadConstraints": [spread],
            "containers": [self.container(component, container, probes)],
            "volumes": [{"name": "tls", "secret": {"secretName": self.tls_secret()}}],
        });
        let template = json!({"metadata": {"labels": self.labels(component)}, "spec": pod});
        let deployment = json!({"spec": {"replicas": REPLICAS, "selector": selector, "template": template}});
        let budget = json!({"spec": {"maxUnavailable": 1, "selector": selector, "unhealthyPodEvictionPolicy": "AlwaysAllow"}});
        [
            self.object("apps/v1", "Deployment", &name, deployment),
            self.object("policy/v1", "PodDisruptionBudget", &name, budget),
        ]
    }

    pub fn service(&self, component: &str) -> Value {
        let ports = json!([{"name": "https", "port": 443, "targetPort": "https"}]);
        self.object(
            "v1",
            "Service",
            self.name,
            json!({"spec": {"selector": self.labels(component), "ports": ports}}),
        )
    }

    pub(super) fn tls_secret(&self) -> String {
        format!("{}-tls", self.name)
    }

    fn labels(&self, component: &str) -> Value {
        json!({"app.kubernetes.io/name": self.name, "app.kubernetes.io/component": component})
    }

    fn container(&self, name: &str, own: &Value, [ready, live]: [&str; 2]) -> Value {
        let probe = |path| json!({"httpGet": {"path": path, "port": "https", "scheme": "HTTPS"}, "periodSeconds": 5, "timeoutSeconds": 3});
        let mut container = json!({
            "name": name,
            "image": self.image,
            "ports": [{"name": "https", "containerPort": PORT}],
            "readinessProbe": probe(ready),
            "livenessProbe": probe(live),
            // The Service goes on sending requests for a moment after a Pod is told to stop.
            "lifecycle": {"preStop": {"sleep": {"seconds": 5}}},
            "resources": {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"memory": "512Mi"}},
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
            "volumeMounts": [{"name": "tls", "mountPath": TLS_FOLDER, "readOnly": true}],
        });
        json_patch::merge(&mut container, own);
        let variables = [
            ("ADDR", format!("0.0.0.0:{PORT}")),
            ("TLS_CERT", format!("{TLS_FOLDER}/tls.crt")),
            ("TLS_KEY", format!("{TLS_FOLDER}/tls.key")),
        ];
        let variables = variables.into_iter().map(|(name, value)| json!({"name": name, "value": value}));
        container["env"] = variables.chain(own["env"].as_array().into_iter().flatten().cloned()).collect();
        container
    }
}
