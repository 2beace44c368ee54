//! A small cluster, the objects that deployers leave in it, and findings as lines of text.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tenure_cluster::fake::{Fake, resource};
use tenure_core::deployers::apply_set::{ApplySet, Parent, SetName};
use tenure_core::discovery::Resource;
use tenure_core::drift::{EditRecord, Findings, Policy};
use tenure_core::naming::Named;
use tenure_core::{Gap, ObjectRef, manifest};

use crate::{Baseline, Charts, Declared, DiffOptions, compare};

pub const NAMESPACES: [&str; 3] = ["bank", "lab", "shop"];

fn served(kind: &str) -> Resource {
    match kind {
        "EditRecord" => {
            Resource { namespaced: false, ..resource(&format!("{}/v1", EditRecord::kind().group), kind) }
        }
        "Kustomization" => resource("kustomize.toolkit.fluxcd.io/v1", kind),
        _ => resource("v1", kind),
    }
}

/// Has only its three namespaces. The default one is `shop`.
pub fn cluster() -> Fake {
    let resources = ["ConfigMap", "EditRecord", "Kustomization", "Namespace", "Pod", "Secret"].map(served);
    let cluster = Fake::serving(&resources.each_ref());
    for name in NAMESPACES {
        put(&cluster, object("Namespace", "", name));
    }
    cluster
}

pub fn object(kind: &str, namespace: &str, name: &str) -> Value {
    let metadata = json!({"namespace": namespace, "name": name});
    json!({"apiVersion": served(kind).api.to_string(), "kind": kind, "metadata": metadata})
}

pub fn config_map(namespace: &str, name: &str, value: &str) -> Value {
    let mut config_map = object("ConfigMap", namespace, name);
    config_map["data"] = json!({"key": value});
    config_map
}

fn id(object: &Value) -> ObjectRef {
    let text = |pointer| object.pointer(pointer).unwrap().as_str().unwrap();
    ObjectRef::new(
        served(text("/kind")).api.group,
        text("/kind"),
        text("/metadata/namespace"),
        text("/metadata/name"),
    )
}

pub fn uid(id: &ObjectRef) -> String {
    format!("{}-{}-{}", id.kind, id.namespace, id.name)
}

/// Adds or replaces an object.
pub fn put(cluster: &Fake, mut object: Value) -> ObjectRef {
    let id = id(&object);
    object["metadata"]["uid"] = uid(&id).into();
    cluster.put(&served(&id.kind), &id.namespace, &id.name, object);
    id
}

pub fn remove(cluster: &Fake, id: &ObjectRef) -> ObjectRef {
    cluster.remove(&served(&id.kind), &id.namespace, &id.name);
    id.clone()
}

/// Somebody has changed the ConfigMap's value since it was deployed.
pub fn edited(mut config_map: Value) -> Value {
    config_map["data"]["key"] = "edited".into();
    config_map
}

/// As a client-side `kubectl apply` leaves it.
pub fn applied(mut object: Value) -> Value {
    let sent = object.to_string();
    object["metadata"]["annotations"] = json!({"kubectl.kubernetes.io/last-applied-configuration": sent});
    object
}

/// As Helm leaves it, for a release in the object's namespace.
pub fn of_release(release: &str, mut object: Value) -> Value {
    let metadata = &mut object["metadata"];
    metadata["labels"] = json!({"app.kubernetes.io/managed-by": "Helm"});
    metadata["annotations"] = json!({"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": metadata["namespace"]});
    object
}

/// The Secret of one deployed revision. Helm also reads records that are not compressed, as this one is not.
pub fn release_record(namespace: &str, release: &str, revision: u32, objects: &[Value]) -> Value {
    let record = json!({"info": {}, "manifest": yaml_stream(objects)});
    let mut secret = object("Secret", namespace, &format!("sh.helm.release.v1.{release}.v{revision}"));
    secret["metadata"]["labels"] =
        json!({"owner": "helm", "name": release, "status": "deployed", "version": revision.to_string()});
    secret["data"] = json!({"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(record.to_string()))});
    secret
}

/// Installs a release that has one ConfigMap, of the release's name.
pub fn install(cluster: &Fake, namespace: &str, release: &str) {
    let config_map = config_map(namespace, release, "1");
    put(cluster, release_record(namespace, release, 1, std::slice::from_ref(&config_map)));
    put(cluster, of_release(release, config_map));
}

pub fn set_name() -> SetName {
    "web".parse().unwrap()
}

fn set() -> ApplySet {
    ApplySet::new(&set_name(), "shop")
}

/// The parent of the set `web`, which has ConfigMaps in these namespaces.
pub fn set_parent(namespaces: &[&str]) -> Value {
    let mut scope = set().empty_scope();
    scope.include(&Vec::from_iter(
        namespaces.iter().map(|namespace| ObjectRef::new("", "ConfigMap", *namespace, "x")),
    ));
    let mut parent: Value =
        serde_json::from_str(&set().write_parent(&Parent { scope, ..Parent::default() })).unwrap();
    parent["metadata"]["namespace"] = "shop".into();
    parent
}

/// As `tenure apply` leaves it, in the set `web`.
pub fn member(mut object: Value) -> Value {
    object["metadata"]["labels"] = json!({"applyset.kubernetes.io/part-of": set().id});
    object["metadata"]["managedFields"] =
        json!([{"manager": set().manager, "operation": "Apply", "fieldsV1": {"f:data": {}}}]);
    object
}

fn yaml_stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

pub fn manifests(objects: &[Value]) -> Declared {
    let manifests =
        manifest::parse_stream(&Arc::from("app.yaml"), &yaml_stream(objects)).map(Result::unwrap).collect();
    Declared::Manifests(manifests, Charts::default())
}

/// The baseline of `diff --set web`.
pub fn set_baseline(objects: &[Value], options: DiffOptions) -> Baseline {
    Baseline::Sources(manifests(objects), DiffOptions { set: Some(set_name()), ..options })
}

/// The baseline of `diff --release`.
pub fn release_baseline(name: &str) -> Baseline {
    Baseline::Sources(Declared::Releases(vec![name.parse().unwrap()]), DiffOptions::default())
}

pub fn named(word: &str) -> Vec<Named> {
    Named::parse(&[word.to_owned()]).unwrap()
}

pub fn findings(cluster: &Fake, baseline: &Baseline) -> Findings {
    compare(cluster, baseline.clone(), &Policy::default(), &|_, _| {}).unwrap()
}

/// A line such as `shop/a Drifted` for each object, sorted, and then one for each gap of the run.
pub fn lines(findings: &Findings) -> Vec<String> {
    let mut lines = Vec::from_iter(findings.objects.iter().map(|diff| {
        let reason = diff.gap.as_ref().map(|gap| format!(" {:?}", gap.reason)).unwrap_or_default();
        format!("{}/{} {:?}{reason}", diff.object.namespace, diff.object.name, diff.verdict)
    }));
    lines.sort();
    lines.extend(details(&findings.gaps).into_iter().map(|detail| format!("gap: {detail}")));
    lines
}

/// Sorted and distinct. The detail of a gap that the fake caused is the request that failed.
pub fn details(gaps: &[Gap]) -> Vec<&str> {
    let mut details = Vec::from_iter(gaps.iter().map(|gap| gap.detail.as_str()));
    details.sort_unstable();
    details.dedup();
    details
}
