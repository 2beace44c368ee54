//! Each guard of `--prune`. That of a failed apply is in `interrupted`.

use serde_json::{Value, json};
use tenure_lab::{Grant, Lab, Options, eventually};

use super::manifests::{config, definition, namespace, object, with, within};
use super::project::{PART_OF, Project};
use crate::cli::Tenure;

const KEPT: &str = "ConfigMap/kept unchanged done";

/// The set has `kept` and `old`, and declares only `kept`.
fn with_leftover() -> Project<'static> {
    let project = Project::applied(&[config("kept"), config("old")]);
    project.declare(&[config("kept")]);
    project
}

fn labelled(project: &Project, object: Value) -> Value {
    with(object, json!({"metadata": {"labels": {PART_OF: project.set_id()}}}))
}

#[track_caller]
fn assert_no_delete_was_sent(project: &Project) {
    let deletes: Vec<_> = project.user.writes().into_iter().filter(|it| it.verb == "delete").collect();
    assert!(deletes.is_empty(), "{deletes:?}");
}

#[test]
fn a_leftover_goes_only_with_prune_and_not_in_a_dry_run() {
    let project = with_leftover();
    assert_eq!(project.apply("").exits(0).steps(), [KEPT, "ConfigMap/old keep done"]);
    assert_eq!(project.apply("--prune --dry-run").exits(0).steps(), [KEPT, "ConfigMap/old prune planned"]);
    assert_no_delete_was_sent(&project);
    assert_eq!(project.apply("--prune").exits(0).steps(), [KEPT, "ConfigMap/old prune done"]);
    assert_eq!(["kept", "old"].map(|name| project.admin.has(&config(name))), [true, false]);
}

#[test]
fn empty_input_prunes_nothing() {
    let project = with_leftover();
    let hook = with(config("hook"), json!({"metadata": {"annotations": {"helm.sh/hook": "pre-install"}}}));
    for nothing in [vec![], vec![json!({"apiVersion": "v1", "kind": "List", "items": []})], vec![hook]] {
        project.declare(&nothing);
        project.apply("--prune").exits(2);
    }
    assert_no_delete_was_sent(&project);
}

#[test]
fn a_part_of_the_set_prunes_nothing_and_leaves_the_parent_whole() {
    let front = with(object("v1", "Secret", "front"), json!({"metadata": {"labels": {"tier": "front"}}}));
    let project = Project::applied(&[config("back"), front.clone()]);
    project.admin.write("front.json", front.to_string());
    for part in ["-l tier=front", "-f front.json"] {
        project.apply(&format!("--prune {part}")).refuses_for("whole set");
        assert_eq!(project.apply(part).exits(0).steps(), ["Secret/front unchanged done"]);
    }
    assert_no_delete_was_sent(&project);
    assert_eq!(project.recorded("contains-group-kinds"), "ConfigMap,Secret");
}

#[test]
fn a_hand_made_copy_with_the_label_stays() {
    let project = with_leftover();
    let copy = project.admin.create(&labelled(&project, config("copy")));
    assert_eq!(project.apply("--prune").exits(0).steps(), [KEPT, "ConfigMap/old prune done"]);
    assert!(project.admin.has(&copy));
}

#[test]
fn endpoints_that_inherit_the_label_of_their_service_stay() {
    let spec = json!({"selector": {"app": "web"}, "ports": [{"port": 80}]});
    let service = with(object("v1", "Service", "web"), json!({"spec": spec}));
    // The declared Endpoints make it a kind that is searched.
    let project = Project::applied(&[service.clone(), object("v1", "Endpoints", "manual")]);
    let inherited = object("v1", "Endpoints", "web");
    eventually("the Service's Endpoints", || project.admin.has(&inherited).then_some(()));
    assert_eq!(project.live(&inherited)["metadata"]["labels"][PART_OF], project.set_id());

    project.declare(&[service]);
    let steps = project.apply("--prune").exits(0).steps();
    assert_eq!(steps, ["Endpoints/manual prune done", "Service/web unchanged done"]);
}

#[test]
fn a_leftover_with_a_controller_stays() {
    let project = with_leftover();
    let uid = project.live(&config("kept"))["metadata"]["uid"].take();
    let owner =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "kept", "uid": uid, "controller": true});
    project.admin.patch(&config("old"), &json!({"metadata": {"ownerReferences": [owner]}}));
    assert_eq!(project.apply("--prune").exits(0).steps(), [KEPT]);
    assert_no_delete_was_sent(&project);
}

#[test]
fn a_leftover_that_is_terminating_is_not_deleted_again() {
    let project = with_leftover();
    project.admin.patch(&config("old"), &json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    project.admin.delete(&config("old"));
    assert_eq!(project.apply("--prune").exits(0).steps(), [KEPT]);
    assert_no_delete_was_sent(&project);
}

#[test]
fn a_leftover_that_is_replaced_after_the_plan_stays() {
    let project = with_leftover();
    let run = project.apply_answering("--prune", || {
        // A true member, which only its UID tells from the one in the plan.
        project.admin.delete(&config("old"));
        let path = format!("{}?fieldManager=tenure:shop", project.admin.path(&config("old")));
        project.admin.api().apply(&path, &labelled(&project, config("old"))).unwrap();
        "y\n"
    });
    assert_eq!(run.exits(0).steps(), [KEPT, "ConfigMap/old keep done"]);
    assert_eq!(project.apply("--prune").exits(0).steps(), [KEPT, "ConfigMap/old prune done"]);
}

#[test]
fn a_leftover_that_leaves_the_set_after_the_plan_stays() {
    let project = with_leftover();
    let run = project.apply_answering("--prune", || {
        project.admin.patch(&config("old"), &json!({"metadata": {"labels": {PART_OF: null}}}));
        "y\n"
    });
    assert_eq!(run.exits(0).steps(), [KEPT, "ConfigMap/old keep done"]);
    assert_no_delete_was_sent(&project);
}

#[test]
fn a_namespace_a_definition_and_a_claim_each_need_consent_and_stay_while_needed() {
    // A kind that vanishes would disturb the tests that list every kind.
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let project = Project::on(&lab);
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim = with(object("v1", "PersistentVolumeClaim", "data"), json!({"spec": spec}));
    let guarded = [namespace("annex"), definition("example.com", "Lamp"), claim];
    let lamp = within("annex", object("example.com/v1", "Lamp", "desk"));
    let remaining_after = |flags: &str| {
        project.apply(&format!("--prune {flags}")).exits(0);
        let stays = |it| project.admin.has(it) && project.live(it)["metadata"]["deletionTimestamp"].is_null();
        guarded.each_ref().map(stays)
    };
    project.declare(&[&guarded[..], std::slice::from_ref(&lamp)].concat());
    project.apply("").exits(0);

    project.declare(&[lamp]);
    assert_eq!(remaining_after("--allow-prune namespaces,crds"), [true, true, true]);
    project.declare(&[config("kept")]);
    assert_eq!(remaining_after(""), [true, true, true]);
    assert_eq!(remaining_after("--allow-prune volumes"), [true, true, false]);
    assert_eq!(remaining_after("--allow-prune crds"), [true, false, false]);
    assert_eq!(remaining_after("--allow-prune namespaces"), [false, false, false]);
}

#[test]
fn a_kind_that_cannot_be_listed_is_a_gap_and_stays_in_the_parent() {
    let project = Project::applied(&[config("kept"), config("old"), object("v1", "ServiceAccount", "robot")]);
    project.declare(&[config("kept")]);
    let limited = project.admin.user_with(&[Grant::new(&["*"], &["configmaps", "secrets"])]);

    let run = limited.tenure("apply -e dev --yes --prune -o json").exits(3);
    assert_eq!(run.steps(), [KEPT, "ConfigMap/old prune done"]);
    assert_eq!(run.rows("gaps", &["kind", "reason"]), ["ServiceAccount denied"]);
    assert_eq!(project.recorded("contains-group-kinds"), "ConfigMap,ServiceAccount");
    assert_eq!(project.apply("--prune").exits(0).steps(), [KEPT, "ServiceAccount/robot prune done"]);
}

#[test]
fn a_kind_and_a_namespace_that_are_no_longer_declared_are_pruned_and_then_forgotten() {
    let other = Lab::shared().namespace("declare").namespace;
    let robot = within(&other, object("v1", "ServiceAccount", "robot"));
    let project = Project::applied(&[config("kept"), robot.clone()]);
    let extent = || ["contains-group-kinds", "additional-namespaces"].map(|key| project.recorded(key));
    project.declare(&[config("kept")]);

    project.apply("").exits(0);
    assert_eq!(extent(), ["ConfigMap,ServiceAccount", &other]);
    assert_eq!(project.apply("--prune").exits(0).steps(), [KEPT, "ServiceAccount/robot prune done"]);
    assert!(!project.admin.has(&robot));
    assert_eq!(extent(), ["ConfigMap", ""]);
}
