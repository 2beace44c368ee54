//! Warning Events as the cause, where a status gives none.

use serde_json::{Value, json};
use tenure_lab::{Grant, Session};

use super::labs::still_namespace;
use super::objects::*;
use super::reports::lines;
use crate::cli::Tenure;

fn warn(admin: &Session, about: &Value, reason: &str, hour: u8) {
    let involved = owner(about).with(json!({"namespace": admin.namespace}));
    let fields = json!({"involvedObject": involved, "type": "Warning", "reason": reason, "message": "it went wrong", "lastTimestamp": format!("2030-01-01T{hour:02}:00:00Z")});
    admin.create(&object("v1", "Event", &reason.to_lowercase()).with(fields));
}

#[test]
fn the_newest_warning_of_what_lies_below_is_the_cause_and_never_changes_a_state() {
    let admin = still_namespace();
    let deployment =
        admin.create(&workload("Deployment", "web").with(json!({"status": {"observedGeneration": 1}})));
    let set = admin.create(
        &workload("ReplicaSet", "web-1")
            .under(controller(&deployment))
            .with(json!({"status": {"replicas": 1, "observedGeneration": 1}})),
    );
    let pod = admin.create(&waiting_pod("web-1-a", "ContainerCreating").under(controller(&set)));
    warn(&admin, &set, "FailedCreate", 1);
    warn(&admin, &pod, "FailedMount", 2);
    warn(&admin, &pod.clone().with(json!({"metadata": {"uid": "of-an-earlier-pod"}})), "Evicted", 3);
    warn(&admin, &admin.create(&ready_deployment("well", json!({}))), "OnceFailed", 4);

    let ask = |user: &Session, from: &str| {
        let report = user.tenure(&format!("status deploy/web deploy/well -o json {from}")).exits(0).json();
        lines(&report["objects"], &["/health/state", "/health/reason", "/health/from"])
    };
    let expected = [
        "Deployment/web progressing FailedMount Pod/web-1-a",
        "Deployment/well healthy",
        "ReplicaSet/web-1 progressing FailedMount Pod/web-1-a",
        "Pod/web-1-a progressing FailedMount",
    ];
    let trimmed = |lines: Vec<String>| Vec::from_iter(lines.iter().map(|line| line.trim().to_owned()));
    assert_eq!(trimmed(ask(&admin, "")), expected);
    admin.tenure("snapshot --out all.snapshot").exits(0);
    assert_eq!(trimmed(ask(&admin, "--from all.snapshot")), expected);
    let user = admin.user_with(&[Grant::read(&["deployments", "replicasets", "pods"])]);
    assert_eq!(ask(&user, "")[0], "Deployment/web progressing Updating");
}

#[test]
fn a_crash_loop_comes_with_the_command_that_shows_its_log() {
    let admin = still_namespace();
    let mut pod = waiting_pod("web", "CrashLoopBackOff");
    pod["status"]["containerStatuses"][0]["lastState"] =
        json!({"terminated": {"exitCode": 1, "reason": "Error"}});
    admin.create(&pod);
    let text = admin.tenure("status pod/web").exits(1).stdout;
    let expected = format!(
        "  exited with code 1 (Error)\n  kubectl logs --previous -n {} web -c app\n",
        admin.namespace
    );
    assert!(text.ends_with(&expected), "{text}");
}
