//! Objects that kubectl or another tool applied.

use serde_json::json;
use tenure_lab::{Lab, Options};

use crate::cli::Tenure;

const SETTINGS: &str =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: one, b: two}}";

#[test]
fn a_fresh_cluster_has_no_drift() {
    let lab = Lab::private(Options::default());
    let run = lab.admin().reader().tenure("scan -A -o json").exits(0);
    assert_eq!(run.findings(), [""; 0]);
}

#[test]
fn a_client_side_apply_is_compared_with_its_annotation() {
    let admin = Lab::shared().namespace("applied");
    admin.apply("settings.yaml", SETTINGS);
    admin.kubectl("create configmap by-hand");
    assert_eq!(admin.tenure("scan -o json").exits(0).verdicts(), ["ConfigMap/settings in-sync"]);
    admin.kubectl("patch configmap settings -p 'data: {a: other, b: null, c: new}'");
    assert_eq!(
        admin.tenure("scan -o json").exits(1).findings(),
        [
            "ConfigMap/settings data.a changed by kubectl-patch",
            "ConfigMap/settings data.b removed",
            "ConfigMap/settings data.c added by kubectl-patch",
        ]
    );
}

#[test]
fn a_copied_annotation_declares_nothing() {
    let [source, mirror] = [(); 2].map(|()| Lab::shared().namespace("applied"));
    source.apply("settings.yaml", SETTINGS);
    let original = source.api().get(&format!("/api/v1/namespaces/{}/configmaps/settings", source.namespace));
    let annotations = &original.unwrap()["metadata"]["annotations"];
    for (session, name) in [(&source, "copy"), (&mirror, "settings")] {
        let metadata = json!({"name": name, "annotations": annotations});
        session.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}));
    }
    assert_eq!(source.tenure("scan -o json").exits(0).verdicts(), ["ConfigMap/settings in-sync"]);
    assert_eq!(mirror.tenure("scan -o json").exits(0).verdicts(), [""; 0]);
}

#[test]
fn an_annotation_declares_nothing_once_another_tool_has_taken_over() {
    let admin = Lab::shared().namespace("applied");
    admin.apply("settings.yaml", SETTINGS);
    // Not through kubectl, which would remove the annotation.
    let newer = serde_yaml_ng::from_str(&SETTINGS.replace("one", "newer")).unwrap();
    let path = format!("{}?fieldManager=Terraform&force=true", admin.path(&newer));
    let live = admin.api().apply(&path, &newer).unwrap();
    assert!(live["metadata"]["annotations"].to_string().contains("one"), "{live}");
    let run = admin.tenure("scan -o json").exits(0);
    assert_eq!(run.declarers(), ["ConfigMap/settings from FieldManager/Terraform"]);
}

#[test]
fn what_a_person_writes_after_a_server_side_apply_is_edited() {
    let admin = Lab::shared().namespace("applied");
    admin.write("settings.yaml", SETTINGS);
    admin.kubectl("apply --server-side -f settings.yaml");
    assert_eq!(admin.tenure("scan -o json").exits(0).verdicts(), ["ConfigMap/settings in-sync"]);
    admin.kubectl("patch configmap settings -p 'data: {a: other}'");
    admin.kubectl("patch configmap settings -p 'data: {c: new}' --field-manager kube-controller-manager");
    let run = admin.tenure("scan -o json").exits(1);
    assert_eq!(run.findings(), ["ConfigMap/settings data.a edited by kubectl-patch"]);
}
