//! A prune deletes more than the object: what it owns, what it contains, and what it deployed.

use serde_json::{Value, json};
use tenure_lab::{Fault, Grant};

use super::manifests::{config, namespace, object, with, within};
use super::project::Project;
use crate::cli::Tenure;
use crate::ownership::labs::still_namespace;
use crate::ownership::objects::{Manifest, application, kustomization, owner, volume_claim};

fn owned_by(project: &Project, object: Value, owners: &[&str]) -> Value {
    let references = Vec::from_iter(owners.iter().map(|name| owner(&project.live(&config(name)))));
    with(object, json!({"metadata": {"ownerReferences": references}}))
}

#[test]
fn the_owner_of_a_declared_claim_stays_whatever_its_kind() {
    let project = Project::applied(&[config("old")]);
    // The very apply that would prune the owner is the one that writes the reference.
    project.declare(&[owned_by(&project, volume_claim("data"), &["old"])]);
    for flag in ["--dry-run", "", ""] {
        let run = project.apply(&format!("--prune --allow-prune volumes {flag}")).exits(0);
        assert!(run.reason("old").ends_with("/data would go with it"), "{run:?}");
        assert!(project.admin.has(&config("old")));
    }
}

#[test]
fn of_two_owners_that_are_dropped_together_one_stays() {
    let project = Project::applied(&[config("kept"), config("a"), config("b")]);
    project.admin.create(&owned_by(&project, volume_claim("data"), &["a", "b"]));
    project.declare(&[config("kept")]);
    let run = project.apply("--prune").exits(0);
    assert_eq!(
        run.steps(),
        ["ConfigMap/a keep done", "ConfigMap/b prune done", "ConfigMap/kept unchanged done"]
    );
    assert!(run.reason("a").ends_with("which needs --allow-prune volumes"), "{run:?}");
}

#[test]
fn a_declared_dependent_is_seen_by_a_user_who_may_get_it_but_not_list_it() {
    let project = Project::applied(&[config("old")]);
    project.declare(&[owned_by(&project, volume_claim("data"), &["old"])]);
    project.apply("").exits(0);
    let grants = [
        Grant::new(&["*"], &["configmaps", "secrets"]),
        Grant::new(&["get", "patch"], &["persistentvolumeclaims"]),
    ];
    let run = project.admin.user_with(&grants).tenure("apply -e dev --yes --prune -o json").exits(3);
    assert!(run.reason("old").ends_with("/data would go with it"), "{run:?}");
}

#[test]
fn nothing_is_pruned_while_the_list_of_claims_fails() {
    let project = Project::applied(&[config("kept"), config("old")]);
    project.declare(&[config("kept")]);
    let proxy = project.user.proxy();
    proxy.fail(|request| request.uri.contains("/persistentvolumeclaims"), Fault::Status(500), usize::MAX);
    let run = project.apply(&format!("--prune --kubeconfig {}", proxy.kubeconfig().display())).exits(3);
    assert!(run.reason("old").starts_with("what would go with it is not known"), "{run:?}");
}

#[test]
fn a_declared_volume_is_not_reclaimed_with_its_claim() {
    let project = Project::within(still_namespace());
    let spec = json!({
        "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
        "hostPath": {"path": "/tmp/data"}, "persistentVolumeReclaimPolicy": "Delete",
    });
    let volume = with(object("v1", "PersistentVolume", &project.admin.namespace), json!({"spec": spec}));
    let claim = with(volume_claim("data"), json!({"spec": {"volumeName": project.admin.namespace}}));
    project.declare(&[volume.clone(), claim]);
    project.apply("").exits(0);
    project.declare(&[volume]);
    let run = project.apply("--prune --allow-prune volumes").exits(0);
    assert!(run.reason("data").starts_with("PersistentVolume "), "{run:?}");
}

#[test]
fn what_flux_or_argo_cd_would_delete_counts_unless_it_is_exempt() {
    let project = Project::within(still_namespace());
    let here = project.admin.namespace.as_str();
    let mut flux =
        kustomization("flux", here, &["PersistentVolumeClaim/data"]).with(json!({"spec": {"prune": true}}));
    let mut argo =
        application("argo", here, "kept").finalized_by(&["resources-finalizer.argocd.argoproj.io"]);
    let statuses = [&mut flux, &mut argo].map(|it| it.as_object_mut().unwrap().remove("status").unwrap());
    project.declare(&[config("kept"), flux.clone(), argo.clone()]);
    project.apply("").exits(0);
    project.declare(&[config("kept")]);
    let plan = || project.apply("--prune --dry-run").exits(0);
    assert!(plan().reason("flux").contains("could not be seen and may hold claims"));
    let allowed = project.apply("--prune --dry-run --allow-prune volumes").exits(0);
    assert_eq!(allowed.entry("Application")["action"], "prune");

    project.admin.set_status(&flux, &statuses[0]);
    project.admin.patch(&argo, &json!({"status": statuses[1]}));
    let claim = project.admin.create(&volume_claim("data"));
    assert!(plan().reason("flux").ends_with("/data would go with it, which needs --allow-prune volumes"));
    assert!(plan().reason("argo").ends_with("/kept would go with it"));

    project
        .admin
        .patch(&claim, &json!({"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}}}));
    project.admin.patch(&argo, &json!({"metadata": {"finalizers": null}}));
    assert_eq!(
        ["Kustomization", "Application"].map(|kind| plan().entry(kind)["action"].clone()),
        ["prune"; 2]
    );
}

#[test]
fn the_plan_names_what_goes_with_a_namespace_and_keeps_one_that_another_set_uses() {
    let project = Project::within(still_namespace());
    let annex = format!("{}-annex", project.admin.namespace);
    project.declare(&[config("kept"), namespace(&annex)]);
    project.apply("").exits(0);
    project.admin.create(&within(&annex, config("by-hand")));
    project.declare(&[config("kept")]);

    let plan = "apply -e dev --prune --allow-prune namespaces --dry-run";
    let text = project.user.tenure(plan).exits(0).stdout;
    assert!(text.contains("  - also deletes ConfigMap by-hand\n"), "{text}");
    let step = project.user.tenure(&format!("{plan} -o json")).entry("Namespace");
    assert_eq!(
        step["alsoDeletes"],
        json!([{"group": "", "kind": "ConfigMap", "namespace": annex, "name": "by-hand"}])
    );

    project.admin.write("other.json", config("theirs").to_string());
    project.admin.tenure(&format!("apply -f other.json --set other -n {annex} --yes")).exits(0);
    let reason = project.user.tenure(&format!("{plan} -o json")).reason(&annex);
    assert!(reason.ends_with("/theirs would go with it, and another set deploys that"), "{reason}");
}

#[test]
fn an_event_that_moves_to_its_other_group_is_still_declared() {
    let project = Project::new();
    let about = json!({"kind": "ConfigMap", "name": "a", "namespace": project.admin.namespace});
    project.declare(&[with(object("v1", "Event", "note"), json!({"involvedObject": about}))]);
    project.apply("").exits(0);
    let moved = with(object("events.k8s.io/v1", "Event", "note"), json!({"regarding": about}));
    project.declare(std::slice::from_ref(&moved));
    assert_eq!(project.run("diff").exits(0).verdicts(), ["Event/note in-sync"]);
    assert_eq!(project.apply("--prune").exits(0).steps(), ["Event/note unchanged done"]);
    assert!(project.admin.has(&moved));
}

#[test]
fn a_declared_token_or_endpoints_keeps_the_account_or_service_that_it_would_follow() {
    let metadata = json!({"annotations": {"kubernetes.io/service-account.name": "bot"}});
    let token = with(
        object("v1", "Secret", "token"),
        json!({"metadata": metadata, "type": "kubernetes.io/service-account-token"}),
    );
    let service = with(object("v1", "Service", "ext"), json!({"spec": {"ports": [{"port": 80}]}}));
    let leaders = [object("v1", "ServiceAccount", "bot"), service];
    let followers = [token, object("v1", "Endpoints", "ext")];
    // The token controller deletes a token that it sees before its account.
    let project = Project::applied(&leaders);
    project.declare(&[&leaders[..], &followers].concat());
    project.apply("").exits(0);
    project.declare(&followers);
    let run = project.apply("--prune").exits(0);
    assert_eq!(["Service", "ServiceAccount"].map(|kind| run.entry(kind)["action"].clone()), ["keep"; 2]);
    assert!(project.user.tenure("impact sa/bot").stdout.contains("/token, is deleted"));
}
