//! `scan` and `why` find an object's deployer in different ways, and must agree on it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::*;
use crate::deployers::helm::{History, Record, Revision, histories};
use crate::deployers::inventory_kinds;
use crate::discovery::Resource;
use crate::drift::Classes;
use crate::ownership::{InMemory, Unrestricted, View};
use crate::questions::{Bodies, Inquiry, why};
use crate::report::Observed;
use crate::{GroupKind, Lookup};

struct NoBodies;

impl Bodies for NoBodies {
    fn read(&self, objects: &[&ObjectRef], found: &(dyn Fn(usize, Lookup<&RawValue>) + Sync)) {
        (0..objects.len()).for_each(|index| found(index, Lookup::Absent));
    }
}

fn discovery() -> Discovery {
    let resource = |kind: &GroupKind| Resource {
        api: ApiVersion::new(&kind.group, "v1"),
        kind: kind.kind.clone(),
        plural: String::new(),
        singular: String::new(),
        short_names: Vec::new(),
        namespaced: true,
        verbs: Vec::new(),
        subresources: Vec::new(),
    };
    let resources = inventory_kinds().iter().chain([&GroupKind::new("", "Service")]).map(resource).collect();
    Discovery { resources, unanswered: Vec::new() }
}

/// The Helm release `shop/chart`, whose manifest has the Service `web`.
fn release() -> (History, Record) {
    let manifest = "{apiVersion: v1, kind: Service, metadata: {name: web}}";
    let stored = to_raw_value(&json!({
        "metadata": {
            "namespace": "shop",
            "name": "sh.helm.release.v1.chart.v1",
            "labels": {"name": "chart", "version": "1", "status": "deployed"},
        },
        "data": {"release": BASE64_STANDARD.encode(json!({"manifest": manifest, "info": {}}).to_string())},
    }))
    .unwrap();
    let revision = Revision::from_metadata(&GroupKind::new("", "ConfigMap"), &stored).unwrap();
    (histories(vec![revision]).remove(0), Record::decode("ConfigMap", &stored).unwrap())
}

/// A Flux or Argo CD object named `shop/git`.
fn manager(kind: &str, mut object: Value) -> Object {
    object["metadata"] = json!({"namespace": "shop", "name": "git", "uid": kind});
    let kind = inventory_kinds().iter().find(|known| known.kind == kind).unwrap();
    Object::from_json(kind, &object.to_string()).unwrap()
}

fn kustomization(entries: Value) -> Object {
    manager("Kustomization", json!({"status": {"inventory": {"entries": entries}}}))
}

fn flux_labels(controller: &str) -> Value {
    json!({
        format!("{controller}.toolkit.fluxcd.io/name"): "git",
        format!("{controller}.toolkit.fluxcd.io/namespace"): "shop",
    })
}

/// The deployers that `scan` and `why` name for the release's Service, given its labels and one other manager.
fn deployers_by_scan_and_why(labels: Value, manager: Object) -> [String; 2] {
    let (id, discovery) = (ObjectRef::new("", "Service", "shop", "web"), discovery());
    let annotations = json!({"meta.helm.sh/release-name": "chart", "meta.helm.sh/release-namespace": "shop"});
    let metadata = json!({"namespace": "shop", "name": "web", "labels": labels, "annotations": annotations});
    let service = to_raw_value(&json!({"metadata": metadata})).unwrap();
    let (history, record) = release();

    let mut cluster = InMemory::new(discovery.kinds());
    cluster.insert(Object::from_json(&id.group_kind(), service.get()).unwrap());
    cluster.insert(Object::of_release(&history, Some(&record)).unwrap());
    cluster.insert(manager.clone());
    let mut inquiry = Inquiry::new(
        View::new(&cluster, &Unrestricted),
        &NoBodies,
        &discovery,
        Observed { context: String::new(), snapshot_time: None },
    );
    let by_why = why(&mut inquiry, &id).manager.unwrap().manager;

    let deployed = DeployedObject::of(&id, &service, &Classes::default()).unwrap().unwrap();
    let mut input = ScanInput {
        namespaces: Namespaces::All,
        releases: vec![Release::new(&history, Ok(record), None)],
        hidden_storage: Vec::new(),
        listed_storage: Default::default(),
        managers: vec![manager],
        deployed: vec![&deployed],
    };
    let plan = input.plan(&discovery);
    let [DeclaredObject { declaration: Declaration { by: Declarer::Object(by_scan), .. }, .. }] =
        &plan.declared[..]
    else {
        panic!("the scan should declare the Service once, under a deployer");
    };
    [by_scan.to_string(), by_why.to_string()]
}

#[test]
fn a_kustomization_that_lists_an_object_beats_a_release_that_lists_it() {
    for labels in [json!({}), flux_labels("kustomize")] {
        let manager = kustomization(json!([{"id": "shop_web__Service"}]));
        assert_eq!(deployers_by_scan_and_why(labels, manager), ["Kustomization shop/git"; 2]);
    }
}

#[test]
fn an_application_that_lists_an_object_beats_a_release_that_lists_it() {
    let application = json!({
        "spec": {"destination": {"name": "in-cluster", "namespace": "shop"}},
        "status": {"resources": [{"kind": "Service", "name": "web"}]},
    });
    let deployers = deployers_by_scan_and_why(json!({}), manager("Application", application));
    assert_eq!(deployers, ["Application shop/git"; 2]);
}

#[test]
fn a_release_that_lists_an_object_beats_a_kustomization_that_only_labelled_it() {
    let deployers = deployers_by_scan_and_why(flux_labels("kustomize"), kustomization(json!([])));
    assert_eq!(deployers, ["Release shop/chart"; 2]);
}

#[test]
fn why_names_a_flux_helm_release_and_scan_names_the_release_that_it_runs() {
    // They are one deployment. `scan` names what it compares with, and only Helm's record has the manifest.
    let deployers = deployers_by_scan_and_why(flux_labels("helm"), manager("HelmRelease", json!({})));
    assert_eq!(deployers, ["Release shop/chart", "HelmRelease shop/git"]);
}

#[test]
fn an_object_of_an_unreadable_release_is_not_compared_with_an_older_kubectl_apply() {
    let (id, discovery) = (ObjectRef::new("", "Service", "shop", "web"), discovery());
    let applied = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}});
    let annotations = json!({
        "meta.helm.sh/release-name": "chart",
        "meta.helm.sh/release-namespace": "shop",
        crate::deployers::kubectl::LAST_APPLIED: applied.to_string(),
    });
    let service =
        to_raw_value(&json!({"metadata": {"namespace": "shop", "name": "web", "annotations": annotations}}))
            .unwrap();
    let deployed = DeployedObject::of(&id, &service, &Classes::default()).unwrap().unwrap();
    let counts = |releases| {
        let mut input = ScanInput {
            namespaces: Namespaces::All,
            releases,
            hidden_storage: Vec::new(),
            listed_storage: Default::default(),
            managers: Vec::new(),
            deployed: vec![&deployed],
        };
        let plan = input.plan(&discovery);
        (plan.declared.len(), plan.findings.objects.len())
    };
    assert_eq!(counts(Vec::new()), (1, 0));
    assert_eq!(counts(vec![Release::new(&release().0, Err(Gap::malformed(&id)), None)]), (0, 1));
}
