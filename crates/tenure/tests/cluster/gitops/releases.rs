//! Helm releases that Flux runs, or that Flux or Argo CD has replaced.

use serde_json::{Value, json};
use tenure_lab::{Grant, Session};

use super::staging::*;
use crate::cli::Tenure;

/// Installs into `apps` as a HelmRelease of `flux` does, which keeps the release record in its own namespace.
fn install_from_elsewhere(flux: &Session, apps: &Session, spec: Value, status: Value) {
    let labels =
        json!({"helm.toolkit.fluxcd.io/name": "shop", "helm.toolkit.fluxcd.io/namespace": flux.namespace});
    let members = ["edited", "gone", "untouched"].map(config_map).map(|mut member| {
        member["metadata"]["labels"] = labels.clone();
        member
    });
    helm_install(apps, &members);
    let mut record: Value =
        serde_json::from_str(&apps.kubectl("get secret sh.helm.release.v1.shop.v1 -o json")).unwrap();
    apps.delete(&record);
    record["metadata"] = json!({"name": record["metadata"]["name"], "labels": record["metadata"]["labels"]});
    flux.create(&record);
    let mut release = json!({
        "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"name": "shop"}, "spec": spec, "status": status,
    });
    release["spec"]["releaseName"] = "shop".into();
    release["spec"]["targetNamespace"] = apps.namespace.clone().into();
    flux.create(&release);
    apps.kubectl("patch configmap edited -p 'data: {a: other, b: other}'");
    apps.delete(&config_map("gone"));
}

#[test]
fn a_release_is_found_where_flux_stores_it_and_stands_in_for_a_missing_inventory() {
    let (flux, apps) = (extended_namespace(), extended_namespace());
    let spec = json!({"driftDetection": {"mode": "warn", "ignore": [{"paths": ["/data/b"]}]}});
    install_from_elsewhere(&flux, &apps, spec, json!({"observedGeneration": 1}));
    let expected = ["ConfigMap/edited data.a changed by kubectl-patch", "ConfigMap/gone missing"];
    for (session, command) in
        [(&apps, "scan"), (&flux, "scan"), (&apps, "diff --release shop"), (&flux, "diff --release shop")]
    {
        let run = session.reader().tenure(&format!("{command} -n {} -o json", session.namespace)).exits(1);
        assert_eq!(run.findings(), expected, "{command} in {}", session.namespace);
    }

    let tree = flux.reader().tenure("tree helmrelease/shop -o json").exits(0);
    assert_eq!(tree.rows("nodes", &["name"]), ["edited", "untouched"]);
    let why = apps.reader().tenure("why configmap/untouched -o json").exits(0).json();
    assert_eq!([&why["manager"]["kind"], &why["manager"]["evidence"]], ["HelmRelease", "recorded"]);
    apps.reader().tenure("orphans").exits(0);

    // Somebody with rights in the target namespace alone still sees the edit.
    let user = apps.user_with(&[Grant::read(&["*"]).within(&apps.namespace)]);
    let run = user.tenure("scan -o json").exits(1);
    assert_eq!(
        run.rows("objects", &["name", "verdict", "reason"]),
        ["edited drifted denied", "untouched unobserved denied"]
    );
}

#[test]
fn a_hand_edit_of_a_release_shows_to_a_user_who_may_not_read_secrets() {
    let admin = extended_namespace();
    helm_install(&admin, &["edited", "untouched"].map(config_map));
    admin.kubectl("patch configmap edited -p 'data: {a: other}'");
    let run = admin
        .user_with(&[Grant::read(&["configmaps"]).within(&admin.namespace)])
        .tenure("scan -o json")
        .exits(1);
    assert_eq!(
        run.findings(),
        ["ConfigMap/edited data.a edited by kubectl-patch", "ConfigMap/untouched unobserved denied"]
    );
    assert_eq!(run.rows("objects", &["reason"]), ["denied"; 2]);
}

#[test]
fn a_release_that_flux_or_argo_cd_has_taken_over_no_longer_counts() {
    let mut changed = config_map("conf");
    changed["data"]["a"] = "from git".into();
    for (apply, manager, change) in [
        (apply_as_flux as fn(&Session, &str, &[Value]), "Kustomization", "edited"),
        (apply_as_argo, "Application", "changed"),
    ] {
        let admin = extended_namespace();
        helm_install(&admin, &["conf", "removed"].map(config_map));
        apply(&admin, "shop", std::slice::from_ref(&changed));
        admin.delete(&config_map("removed"));
        // No manager's list is to be seen, as for a user who may not read it.
        assert_eq!(
            admin.reader().tenure("scan -o json").exits(0).declarers(),
            [format!("ConfigMap/conf from {manager}/shop")]
        );
        assert_eq!(admin.reader().tenure("why configmap/conf -o json").json()["manager"]["kind"], manager);

        admin.kubectl("patch configmap conf -p 'data: {b: other}'");
        let edit = format!("ConfigMap/conf data.b {change} by kubectl-patch");
        assert_eq!(admin.reader().tenure("scan -o json").exits(1).findings(), [edit]);
    }
}

#[test]
fn definitions_that_a_helm_release_skips_are_not_missing() {
    for (policy, code) in [("Skip", 0), ("Create", 1)] {
        let admin = extended_namespace();
        let entry =
            json!({"id": "_gears.example.com_apiextensions.k8s.io_CustomResourceDefinition", "v": "v1"});
        admin.create(&json!({
            "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
            "metadata": {"name": "shop"}, "spec": {"install": {"crds": policy}},
            "status": {"observedGeneration": 1, "inventory": {"entries": [entry]}},
        }));
        admin.reader().tenure("scan").exits(code);
    }
}
