//! What an apply writes, and what it does not.

use serde_json::json;

use super::manifests::{config, definition, deployment, namespace, object, with, within};
use super::project::Project;
use crate::cli::Tenure;

#[test]
fn a_namespace_a_definition_and_its_object_land_in_one_run_and_the_next_writes_nothing() {
    let project = Project::new();
    let new = format!("{}-new", project.admin.namespace);
    let group = format!("{new}.example.com");
    let lamp = with(object(&format!("{group}/v1"), "Lamp", "desk"), json!({"spec": {"watts": 40}}));
    let (lamp, web) = (within(&new, lamp), within(&new, deployment("web", 1)));
    project.declare(&[lamp.clone(), web, definition(&group, "Lamp"), namespace(&new)]);
    let each = |ending: &str| {
        let definition = format!("CustomResourceDefinition/lamps.{group}");
        [&definition, "Deployment/web", "Lamp/desk", &format!("Namespace/{new}")]
            .map(|label| format!("{label} {ending}"))
    };

    assert_eq!(project.apply("--dry-run").exits(0).steps(), each("create planned"));
    project.assert_untouched();
    assert_eq!(project.apply("").exits(0).steps(), each("create done"));
    assert_eq!(project.live(&lamp)["spec"], json!({"watts": 40}));

    let writes = project.user.writes().len();
    assert_eq!(project.run("diff").exits(0).verdicts(), each("in-sync"));
    assert_eq!(project.apply("--prune").exits(0).steps(), each("unchanged done"));
    assert_eq!(project.user.writes().len(), writes);
}

#[test]
fn a_field_that_a_client_side_apply_set_goes_when_the_manifest_drops_it() {
    let project = Project::new();
    project.declare(&[with(config("a"), json!({"data": {"colour": "blue", "size": "L"}}))]);
    project.admin.kubectl("apply -f deploy");
    project.declare(&[config("a")]);

    assert_eq!(project.apply("").exits(0).steps(), ["ConfigMap/a update done"]);
    assert_eq!(project.live(&config("a"))["data"], json!({"colour": "red"}));
    assert_eq!(project.run("diff").exits(0).verdicts(), ["ConfigMap/a in-sync"]);
}

#[test]
fn a_field_that_the_set_applied_goes_when_the_manifest_drops_it() {
    let web = [deployment("web", 0)];
    let project = Project::applied(&web);
    for (pointer, more) in [
        ("/metadata/labels/tier", json!({"metadata": {"labels": {"tier": "front"}}})),
        ("/metadata/annotations/note", json!({"metadata": {"annotations": {"note": "x"}}})),
        ("/metadata/finalizers", json!({"metadata": {"finalizers": ["example.com/hold"]}})),
        ("/spec/minReadySeconds", json!({"spec": {"minReadySeconds": 5}})),
        (
            "/spec/template/spec/securityContext/runAsUser",
            json!({"spec": {"template": {"spec": {"securityContext": {"runAsUser": 0}}}}}),
        ),
    ] {
        for (declared, is_there) in [(with(web[0].clone(), more), true), (web[0].clone(), false)] {
            project.declare(&[declared]);
            project.apply("").exits(0);
            assert_eq!(project.live(&web[0]).pointer(pointer).is_some(), is_there, "{pointer}");
        }
    }
}

#[test]
fn a_key_dropped_from_a_secret_goes_and_no_value_is_shown() {
    let secret = |values| with(object("v1", "Secret", "db"), json!({"stringData": values}));
    let project = Project::applied(&[secret(json!({"user": "shop", "password": "hunter2"}))]);
    let smaller = [secret(json!({"user": "shop"}))];
    project.declare(&smaller);

    let run = project.apply("").exits(0);
    assert_eq!(run.steps(), ["Secret/db update done"]);
    assert_eq!(project.live(&smaller[0])["data"], json!({"user": "c2hvcA=="}));
    let shown = run.stdout + &run.stderr;
    assert!(!shown.contains("hunter2") && !shown.contains("aHVudGVyMg"), "{shown}");
}

#[test]
fn input_that_the_schemas_or_the_server_refuse_applies_nothing() {
    let project = Project::new();
    let web = |spec| with(deployment("web", 1), json!({"spec": spec}));
    for (invalid, cause) in [
        (web(json!({"replicaz": 2})), "replicaz"),
        (web(json!({"replicas": "two"})), "deploy/all.yaml:"),
        (object("nowhere.example.com/v1", "Gadget", "g"), "Gadget"),
        (within("no-such-namespace", config("b")), "no-such-namespace"),
    ] {
        project.declare(&[config("a"), invalid]);
        project.apply("").refuses_for(cause);
    }
    project.declare(&[config("a"), web(json!({"replicas": -1}))]);
    assert_eq!(
        project.apply("").exits(1).steps(),
        ["ConfigMap/a create planned", "Deployment/web create blocked"]
    );
    project.assert_untouched();
}

#[test]
fn a_verified_build_is_applied_and_in_sync_with_its_sources() {
    let project = Project::new();
    project.declare(&[config("a")]);
    let digest = project.run("build --out built").exits(0).json()["composite"].take();
    let run = project.user.tenure("apply -e dev --set shop -f built --prune --yes").exits(0);
    assert!(run.stdout.contains(digest.as_str().unwrap()), "{run:?}");
    assert_eq!(project.apply("").exits(0).steps(), ["ConfigMap/a unchanged done"]);
}

#[test]
fn a_wait_succeeds_only_if_all_becomes_healthy() {
    let project = Project::new();
    project.declare(&[deployment("web", 0)]);
    let run = project.apply("--wait").exits(0);
    assert_eq!(run.json()["status"]["objects"][0]["health"]["state"], "healthy");

    // No Pod ever runs in a lab.
    project.declare(&[deployment("web", 1)]);
    let run = project.apply("--wait --timeout 1s").exits(1);
    assert_eq!(run.steps(), ["Deployment/web update done"]);
    assert_eq!(run.json()["status"]["timedOut"], true);
}
