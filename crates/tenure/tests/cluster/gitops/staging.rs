//! The objects and writes of Flux and Argo CD, as their controllers leave them.

use serde_json::{Value, json};
use tenure_lab::Session;

pub use crate::scan::lab::extended_namespace;

pub fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"a": "one", "b": "two"}})
}

pub fn deployment(name: &str) -> Value {
    let containers = json!([{"name": "app", "image": "example.invalid/app:1"}, {"name": "log", "image": "example.invalid/log:1"}]);
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {
            "replicas": 2,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers}},
        },
    })
}

pub fn annotated(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["annotations"][key] = value.into();
    object
}

pub fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

/// The group, the kind and the name.
fn identity(object: &Value) -> [&str; 3] {
    let text = |pointer| object.pointer(pointer).unwrap().as_str().unwrap();
    [text("/apiVersion").split_once('/').map_or("", |api| api.0), text("/kind"), text("/metadata/name")]
}

/// Applies the objects as Flux's Kustomization of that name does.
pub fn apply_as_flux(admin: &Session, name: &str, objects: &[Value]) {
    for mut object in objects.iter().cloned() {
        for (key, value) in [("name", name), ("namespace", &admin.namespace)] {
            object["metadata"]["labels"][format!("kustomize.toolkit.fluxcd.io/{key}")] = value.into();
        }
        let path = format!("{}?fieldManager=kustomize-controller&force=true", admin.path(&object));
        admin.api().apply(&path, &object).unwrap();
    }
}

/// Flux's inventory of objects in the session's namespace.
pub fn flux_status(admin: &Session, members: &[Value]) -> Value {
    let entry = |member| {
        let [group, kind, name] = identity(member);
        json!({"id": format!("{}_{name}_{group}_{kind}", admin.namespace), "v": "v1"})
    };
    json!({"observedGeneration": 1, "inventory": {"entries": Vec::from_iter(members.iter().map(entry))}})
}

pub fn kustomization(admin: &Session, name: &str, spec: Value, members: &[Value]) -> Value {
    admin.create(&json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": name}, "spec": spec, "status": flux_status(admin, members),
    }))
}

/// Applies the objects as Argo CD's Application of that name does by default: client-side, with a tracking id.
pub fn apply_as_argo(admin: &Session, application: &str, objects: &[Value]) {
    let tracked = |object: &Value| {
        let ([group, kind, name], namespace) = (identity(object), &admin.namespace);
        let id = format!("{namespace}_{application}:{group}/{kind}:{namespace}/{name}");
        annotated(object.clone(), "argocd.argoproj.io/tracking-id", &id)
    };
    admin.write("argo.yaml", stream(&Vec::from_iter(objects.iter().map(tracked))));
    admin.kubectl("apply -f argo.yaml --field-manager argocd-controller");
}

/// An Application that has synced its members. It is not created yet.
pub fn application(admin: &Session, name: &str, mut spec: Value, members: &[Value]) -> Value {
    let entry = |member| {
        let [group, kind, name] = identity(member);
        json!({"group": group, "kind": kind, "namespace": admin.namespace, "name": name, "status": "Synced"})
    };
    if spec["destination"].is_null() {
        spec["destination"] = json!({"server": "https://kubernetes.default.svc"});
    }
    json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
        "metadata": {"name": name}, "spec": spec,
        "status": {"reconciledAt": "2024-01-01T00:00:00Z", "resources": Vec::from_iter(members.iter().map(entry))},
    })
}

/// Installs the objects as the release `shop`.
pub fn helm_install(admin: &Session, objects: &[Value]) {
    std::fs::create_dir_all(admin.folder().join("shop/templates")).unwrap();
    admin.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    let documents =
        objects.iter().map(|object| format!("---\n{}", serde_yaml_ng::to_string(object).unwrap()));
    admin.write("shop/templates/all.yaml", documents.collect::<String>());
    admin.helm("install shop ./shop");
}
