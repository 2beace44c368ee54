//! The applications that several benchmarks stage. Each declares five objects, and runs a ReplicaSet and three Pods.

use std::ops::Range;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tenure_lab::{Api, in_parallel};

pub const APP: &str = include_str!("app.yaml");
pub const OBJECTS_PER_APP: usize = 5;
pub const APPS_PER_NAMESPACE: usize = 50;

pub fn namespace(app: usize) -> String {
    format!("team-{}", app / APPS_PER_NAMESPACE)
}

pub fn manifests(app: usize) -> String {
    APP.replace("$NAMESPACE", &namespace(app)).replace("$APP", &format!("app-{app}"))
}

pub fn objects(app: usize) -> Result<Vec<Value>> {
    serde_yaml_ng::Deserializer::from_str(&manifests(app))
        .map(|document| Ok(Value::deserialize(document)?))
        .collect()
}

pub fn make_namespaces(api: &Api, apps: Range<usize>) -> Result<()> {
    for app in apps.filter(|app| app % APPS_PER_NAMESPACE == 0) {
        api.create("/api/v1/namespaces", &json!({"metadata": {"name": namespace(app)}}))?;
    }
    Ok(())
}

/// The earlier apps must be there already.
pub fn stage(api: &Api, apps: Range<usize>) -> Result<()> {
    eprintln!("Staging {} apps", apps.len());
    make_namespaces(api, apps.clone())?;
    in_parallel(&Vec::from_iter(apps), |app| stage_one(api, *app)).into_iter().collect()
}

/// Scales an app's Deployment out of band.
pub fn edit(api: &Api, app: usize, replicas: usize) -> Result<()> {
    let path = format!("{}?fieldManager=kubectl-edit", path("Deployment", app, &format!("app-{app}")));
    Ok(api.merge_patch(&path, &json!({"spec": {"replicas": replicas}})).map(drop)?)
}

pub fn path(kind: &str, app: usize, name: &str) -> String {
    let (root, plural) = match kind {
        "Deployment" | "ReplicaSet" => ("apis/apps/v1", format!("{kind}s")),
        "NetworkPolicy" => ("apis/networking.k8s.io/v1", "networkpolicies".into()),
        _ => ("api/v1", format!("{kind}s")),
    };
    format!("/{root}/namespaces/{}/{}/{name}", namespace(app), plural.to_lowercase())
}

pub fn apply(api: &Api, app: usize, object: &Value, manager: &str) -> Result<Value> {
    let [kind, name] =
        [&object["kind"], &object["metadata"]["name"]].map(|text| text.as_str().unwrap_or_default());
    Ok(api.apply(&format!("{}?fieldManager={manager}", path(kind, app, name)), object)?)
}

fn stage_one(api: &Api, app: usize) -> Result<()> {
    let stored =
        objects(app)?.iter().map(|object| apply(api, app, object, "kubectl")).collect::<Result<Vec<_>>>()?;
    let deployment = stored.first().context("no Deployment")?;
    let spec =
        json!({"selector": deployment["spec"]["selector"], "template": deployment["spec"]["template"]});
    let set = make_child(api, app, deployment, ("apps/v1", "ReplicaSet"), "rs", &spec)?;
    for pod in ["rs-0", "rs-1", "rs-2"] {
        make_child(api, app, &set, ("v1", "Pod"), pod, &spec["template"]["spec"])?;
    }
    Ok(())
}

pub fn make_child(
    api: &Api,
    app: usize,
    owner: &Value,
    (api_version, kind): (&str, &str),
    suffix: &str,
    spec: &Value,
) -> Result<Value> {
    let reference = json!({
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": owner["metadata"]["uid"],
        "controller": true,
    });
    let labels = &owner["metadata"]["labels"];
    let metadata =
        json!({"name": format!("app-{app}-{suffix}"), "labels": labels, "ownerReferences": [reference]});
    apply(
        api,
        app,
        &json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}),
        "kube-controller-manager",
    )
}
