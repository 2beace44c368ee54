//! Services and Ingresses.

use serde_json::{Value, json};

use crate::composites::members::merged;
use crate::composites::{IntOrString, Metadata};

pub(crate) const PATH_TYPES: [Option<&str>; 4] =
    [Some("Prefix"), Some("Exact"), Some("ImplementationSpecific"), None];

/// A Service with one TCP port. `spec` holds the type and the selector.
pub(crate) fn service(spec: Value, port_name: &str, port: u16, target: u16) -> Value {
    let ports =
        json!({"ports": [{"name": port_name, "protocol": "TCP", "port": port, "targetPort": target}]});
    json!({"apiVersion": "v1", "kind": "Service", "spec": merged(spec, ports)})
}

pub(crate) fn http_service(metadata: &Metadata, target: u16) -> Value {
    service(json!({"type": "ClusterIP", "selector": metadata.selector()}), "http", 80, target)
}

pub(crate) fn ingress(spec: Value) -> Value {
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "spec": spec})
}

pub(crate) fn ingress_path(path: &str, path_type: Option<&str>, service: &str, port: &IntOrString) -> Value {
    let port = match port {
        IntOrString::Int(number) => json!({"number": number}),
        IntOrString::String(name) => json!({"name": name}),
    };
    json!({
        "path": path,
        "pathType": path_type.unwrap_or("Prefix"),
        "backend": {"service": {"name": service, "port": port}},
    })
}
