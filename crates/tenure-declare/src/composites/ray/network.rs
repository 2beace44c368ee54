//! Who may talk to a Ray cluster, and whom it may talk to.

use serde_json::{Value, json};

use crate::composites::Metadata;
use crate::composites::members::merged;
use crate::composites::parts::network::service;

pub(super) const GCS: u16 = 6379;
pub(super) const SERVE: u16 = 8000;
pub(super) const METRICS: u16 = 8080;
pub(super) const DASHBOARD: u16 = 8265;
pub(super) const CLIENT: u16 = 10001;

pub(super) fn tcp(port: u16) -> Value {
    json!({"protocol": "TCP", "port": port})
}

/// KubeRay adds the node type to each Pod.
pub(super) fn head_selector(metadata: &Metadata) -> Value {
    merged(metadata.selector(), json!({"ray.io/node-type": "head"}))
}

pub(super) fn head_load_balancer(metadata: &Metadata, name: &str, port: u16) -> Value {
    let spec = json!({"type": "LoadBalancer", "selector": head_selector(metadata)});
    merged(service(spec, name, port, port), json!({"metadata": {"name": metadata.suffixed(name)}}))
}

/// The traffic that one kind of composite lets in, beyond what every Ray cluster needs.
#[derive(Default)]
pub(super) struct Openings {
    /// A port that anyone may reach.
    pub(super) public: Option<u16>,
    /// The labels of Pods in the namespace that may reach the dashboard.
    pub(super) submitter: Option<Value>,
}

pub(super) fn cluster_policy(metadata: &Metadata, openings: Openings) -> Value {
    let peers = json!([{"podSelector": {"matchLabels": metadata.selector()}}]);
    // Worker processes listen in the first range, and Ray's agents on ports that the kernel picks.
    let ranges = [(10002, 19999), (32768, 60999)].map(|(from, to)| merged(tcp(from), json!({"endPort": to})));
    let fixed =
        [GCS, METRICS, DASHBOARD, CLIENT].into_iter().chain(openings.public.filter(|port| *port == SERVE));
    let ports: Value = fixed.map(tcp).chain(ranges).collect();
    let operator = json!({
        "namespaceSelector": {},
        "podSelector": {"matchLabels": {"app.kubernetes.io/component": "kuberay-operator"}},
    });
    let submitter = openings.submitter.map(|labels| json!({"podSelector": {"matchLabels": labels}}));
    let internet = json!({"cidr": "0.0.0.0/0", "except": ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]});
    policy(json!({
        "podSelector": {"matchLabels": metadata.selector()},
        "policyTypes": ["Ingress", "Egress"],
        "ingress": [
            {"from": peers, "ports": ports},
            {"from": [operator, submitter], "ports": [tcp(DASHBOARD)]},
            openings.public.map(|port| json!({"ports": [tcp(port)]})),
        ],
        "egress": [
            {"to": peers, "ports": ports},
            {"ports": [{"protocol": "UDP", "port": 53}, tcp(53)]},
            {"to": [{"ipBlock": internet}], "ports": [tcp(443)]},
        ],
    }))
}

/// The autoscaler runs in the head Pod and calls the API server, whose address is usually a private one.
pub(super) fn autoscaler_policy(metadata: &Metadata) -> Value {
    let policy = policy(json!({
        "podSelector": {"matchLabels": head_selector(metadata)},
        "policyTypes": ["Egress"],
        "egress": [{"ports": [tcp(443), tcp(6443)]}],
    }));
    merged(policy, json!({"metadata": {"name": metadata.suffixed("autoscaler")}}))
}

fn policy(spec: Value) -> Value {
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "spec": spec})
}
