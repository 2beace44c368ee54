//! `status` of manifests, and the runtime children that it finds.

use serde_json::json;
use tenure_lab::{Grant, Session};

use super::labs::still_namespace;
use super::objects::{Manifest, config_map, controller, owner, pod, waiting_pod, workload};
use super::reports::{has_gap, items, label, lines};
use crate::cli::Tenure;

/// Declares the Deployment `web` in `web.json`, and gives it a ReplicaSet with a Pod that is waiting.
fn declared_deployment(reason: &str) -> Session<'static> {
    let admin = still_namespace();
    let manifest = workload("Deployment", "web");
    admin.write("web.json", manifest.to_string());
    let deployment = admin.create(&manifest);
    let replica_set = admin.create(&workload("ReplicaSet", "web-1").under(controller(&deployment)));
    admin.create(&waiting_pod("web-1-a", reason).under(controller(&replica_set)));
    admin
}

#[test]
fn pods_of_every_class_are_listed_and_other_kinds_only_if_they_are_runtime_children() {
    let admin = declared_deployment("ContainerCreating");
    let theirs = admin.create(&workload("ReplicaSet", "theirs"));
    admin.create(&waiting_pod("foreign", "CrashLoopBackOff").under(controller(&theirs)));
    admin.create(&pod("alone"));
    let impostor = controller(&theirs).with(json!({"name": "web-1"}));
    admin.create(&pod("dangling").under(impostor));
    let ring = admin.create(&config_map("ring"));
    admin.patch(&ring, &json!({}).under(owner(&ring)));
    admin.create(&pod("cyclic").under(owner(&ring)));

    // Somebody else's failing Pod is no finding.
    let report = admin.reader().tenure("status -f web.json -o json").exits(0).json();
    let expected = [
        "Deployment/web progressing",
        "Pod/alone unowned progressing",
        "Pod/cyclic unknown progressing",
        "Pod/dangling unknown progressing",
        "Pod/foreign foreign failing",
        "Pod/web-1-a declared Deployment/web progressing",
        "ReplicaSet/web-1 declared Deployment/web progressing",
    ];
    assert_eq!(lines(&report["objects"], &["/class", "/of", "/health/state"]), expected);
}

#[test]
fn a_runtime_child_has_its_own_metadata_and_its_failure_is_raised() {
    let admin = declared_deployment("CrashLoopBackOff");
    let stored = admin.patch(&pod("web-1-a"), &json!({"metadata": {"labels": {"app": "web"}}}));

    let report = admin.reader().tenure("status -f web.json -o json").exits(1).json();
    let causes = lines(&report["objects"], &["/health/reason", "/health/container", "/health/from"]);
    assert_eq!(causes[0], "Deployment/web CrashLoopBackOff app Pod/web-1-a");
    let child = items(&report["objects"]).iter().find(|entry| label(entry) == "Pod/web-1-a").unwrap();
    for key in ["uid", "creationTimestamp", "resourceVersion", "labels"] {
        assert_eq!(child[key], stored["metadata"][key], "{key}");
    }
}

#[test]
fn a_pod_whose_chain_may_not_be_read_is_never_taken_for_a_runtime_child() {
    let user = declared_deployment("CrashLoopBackOff").user_with(&[Grant::read(&["deployments", "pods"])]);
    let report = user.tenure("status -f web.json -o json").exits(3).json();
    let expected = ["Deployment/web progressing", "Pod/web-1-a unknown failing"];
    assert_eq!(lines(&report["objects"], &["/class", "/health/state"]), expected);
    assert!(has_gap(&report, "ReplicaSet", "denied"), "{report}");
}

#[test]
fn a_declared_object_that_is_absent_is_a_finding_and_has_no_children() {
    let admin = declared_deployment("CrashLoopBackOff");
    admin.delete(&workload("Deployment", "web"));
    let report = admin.reader().tenure("status -f web.json -o json").exits(1).json();
    assert_eq!(lines(&report["objects"], &["/read"]), ["Deployment/web absent"]);
}
