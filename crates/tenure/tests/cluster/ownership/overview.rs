//! `status` with nothing named, and of a Helm release.

use serde_json::json;

use super::labs::still_namespace;
use super::objects::*;
use super::reports::{items, labels, lines};
use crate::cli::Tenure;

#[test]
fn only_what_is_not_healthy_is_listed_the_worst_first_and_grouped_by_cause() {
    let admin = still_namespace();
    let well = admin.create(&ready_deployment("well", json!({})));
    admin.tenure("status --wait").exits(0);
    admin.create(&volume_claim("pending"));
    admin.create(&pod("evicted").with(json!({"status": {"phase": "Failed"}})).under(controller(&well)));
    for name in ["a", "b"] {
        admin.create(
            &ready_deployment(name, mounting("gone")).with(json!({"metadata": {"labels": {"team": name}}})),
        );
    }
    admin.create(&service("nobody"));

    let report = admin.reader().tenure(&format!("status -n {} -o json", admin.namespace)).exits(1).json();
    let causes = Vec::from_iter(items(&report["causes"]).iter().map(|it| labels(&it["objects"]).join(" ")));
    assert_eq!(causes, ["Deployment/a Deployment/b", "Service/nobody", "PersistentVolumeClaim/pending"]);
    assert_eq!((&report["examined"], items(&report["objects"]).len()), (&json!(5), 4));
    assert_eq!(
        labels(&admin.tenure("status -l team=b -o json").exits(1).json()["objects"]),
        ["Deployment/b"]
    );
    admin.tenure("status -n mistyped").exits(3);
}

#[test]
fn a_release_is_as_healthy_as_its_objects() {
    let admin = still_namespace();
    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    admin.write("chart/templates/all.yaml", format!("{}\n---\n{}", config_map("conf"), volume_claim("data")));
    admin.helm("install shop ./chart");
    let verdict = |code| {
        let report = admin.tenure("status release/shop -o json").exits(code).json();
        lines(&json!([report["objects"][0]]), &["/health/state", "/health/reason"])
    };
    assert_eq!(verdict(0), ["Release/shop progressing Pending"]);
    let tree = admin.tenure("tree release/shop -o json").exits(0).json();
    assert_eq!(labels(&tree["nodes"]), ["ConfigMap/conf", "PersistentVolumeClaim/data"]);
    admin.kubectl("delete configmap conf");
    assert_eq!(verdict(1), ["Release/shop failing NotFound"]);
    admin.tenure("status release/other").exits(1);
}
