//! Small objects to declare.

use serde_json::{Value, json};

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

pub fn with(mut object: Value, merge_patch: Value) -> Value {
    json_patch::merge(&mut object, &merge_patch);
    object
}

pub fn within(namespace: &str, object: Value) -> Value {
    with(object, json!({"metadata": {"namespace": namespace}}))
}

pub fn namespace(name: &str) -> Value {
    object("v1", "Namespace", name)
}

pub fn config(name: &str) -> Value {
    with(object("v1", "ConfigMap", name), json!({"data": {"colour": "red"}}))
}

pub fn deployment(name: &str, replicas: u32) -> Value {
    let labels = json!({"app": name});
    let pod = json!({"containers": [{"name": "web", "image": "example.invalid/web:1"}]});
    let template = json!({"metadata": {"labels": labels}, "spec": pod});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
    with(object("apps/v1", "Deployment", name), json!({"spec": spec}))
}

/// Its objects may have any `spec`.
pub fn definition(group: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": anything}}});
    let spec = json!({
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    let name = format!("{plural}.{group}");
    with(object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &name), json!({"spec": spec}))
}
