//! An apply that stops midway prunes nothing, says what landed, and is completed by the next.

use std::io::{BufRead, BufReader};

use serde_json::json;
use tenure_lab::Fault;

use super::manifests::{config, deployment, object, with};
use super::project::Project;

#[test]
fn an_apply_that_fails_prunes_nothing_and_a_rerun_completes_it() {
    let project = Project::applied(&[config("old")]);
    project.declare(&[config("new"), deployment("web", 0)]);

    let run = project.apply_answering("--prune", || {
        // Too late for the plan to see the conflict.
        project.admin.create(&deployment("web", 1));
        "y\n"
    });
    assert_eq!(
        run.exits(1).steps(),
        ["ConfigMap/new create done", "ConfigMap/old prune planned", "Deployment/web create failed"]
    );
    assert!(project.admin.has(&config("old")));

    project.admin.delete(&deployment("web", 1));
    assert_eq!(
        project.apply("--prune").exits(0).steps(),
        ["ConfigMap/new unchanged done", "ConfigMap/old prune done", "Deployment/web create done"]
    );
    assert!(!project.admin.has(&config("old")));
}

#[test]
fn an_apply_that_is_killed_prunes_nothing_and_a_rerun_finds_all_that_it_wrote() {
    let project = Project::applied(&[config("old")]);
    // Tenure keeps trying a Pod whose ServiceAccount is not there yet, which holds it in that wave.
    let containers = json!([{"name": "web", "image": "example.invalid/web:1"}]);
    let spec = json!({"serviceAccountName": "late", "containers": containers});
    let pod = with(object("v1", "Pod", "held"), json!({"spec": spec}));
    let secret = object("v1", "Secret", "landed");
    project.declare(&[secret.clone(), pod.clone()]);

    let mut apply = project.start_apply("--yes --prune");
    let mut lines = BufReader::new(apply.stdout.take().unwrap()).lines().map(Result::unwrap);
    let told = lines.find(|line| line.ends_with("created"));
    apply.kill().unwrap();
    assert_eq!(apply.wait().unwrap().code(), None, "it ended by itself");
    assert!(told.as_ref().is_some_and(|line| line.contains("landed")), "{told:?}");
    assert_eq!([&secret, &config("old"), &pod].map(|object| project.admin.has(object)), [true, true, false]);

    // Only the parent can now tell that the set has a Secret.
    project.declare(std::slice::from_ref(&pod));
    project.admin.create(&object("v1", "ServiceAccount", "late"));
    project.apply("--prune").exits(0);
    assert_eq!([&secret, &config("old"), &pod].map(|object| project.admin.has(object)), [false, false, true]);
}

#[test]
fn each_prune_is_printed_as_it_lands() {
    let project = Project::applied(&[config("kept"), config("quick"), config("stuck")]);
    project.declare(&[config("kept")]);
    let proxy = project.user.proxy();
    proxy.fail(
        |request| request.method == "DELETE" && request.uri.ends_with("/stuck"),
        Fault::Stall,
        usize::MAX,
    );
    let mut apply =
        project.start_apply(&format!("--yes --prune --kubeconfig {}", proxy.kubeconfig().display()));
    let mut lines = BufReader::new(apply.stdout.take().unwrap()).lines().map(Result::unwrap);
    let told = lines.find(|line| line.ends_with("pruned") || line.contains("failed")).unwrap();
    apply.kill().unwrap();
    apply.wait().unwrap();
    assert!(told.contains("quick"), "{told}");
    assert_eq!(lines.find(|line| line.contains("failed")), None, "it was printed only when the wave ended");
}
