//! What is an orphan, and what only looks like one.

use serde_json::json;
use tenure_lab::{Grant, Lab, Session, eventually};

use super::labs::still_namespace;
use super::objects::{
    HOLD, Manifest, cluster_role, config_map, kustomization, object, owner, remote, secret, stale, workload,
};
use super::reports::{has_gap, items, line, lines};
use crate::cli::Tenure;

const FINDING: [&str; 4] = ["/reason", "/owners/0/outcome", "/manager", "/finalizers/0"];

#[track_caller]
fn orphans(caller: &Session, exit_code: i32) -> Vec<String> {
    lines(&caller.tenure("orphans -o json").exits(exit_code).json()["objects"], &FINDING)
}

#[test]
fn an_object_is_an_orphan_once_all_its_owners_are_absent_or_replaced() {
    let admin = still_namespace();
    let [gone, again, living] = ["gone", "again", "living"].map(|name| admin.create(&config_map(name)));
    admin.create(&secret("of-gone").under(owner(&gone)).finalized_by(&[HOLD]));
    admin.create(&secret("of-again").under(owner(&again)));
    admin.create(&secret("of-both").under(owner(&gone)).under(owner(&living)));
    assert_eq!(orphans(&admin.reader(), 0), [""; 0]);

    admin.delete(&gone);
    admin.delete(&again);
    admin.create(&config_map("again"));
    let expected =
        ["Secret/of-again owner-gone replaced", "Secret/of-gone owner-gone absent example.com/hold"];
    assert_eq!(orphans(&admin.reader(), 1), expected);
}

#[test]
fn a_reference_that_the_collector_cannot_judge_makes_an_orphan_though_the_owner_lives() {
    let admin = still_namespace();
    let living = admin.create(&config_map("living"));
    admin.create(&secret("old-style").under(owner(&living).with(json!({"apiVersion": "v1beta1"}))));
    admin.create(&cluster_role(&admin.namespace).under(owner(&living)));
    assert_eq!(orphans(&admin.reader(), 1), ["Secret/old-style owner-not-served unknown"]);

    let everywhere = admin.reader().tenure("orphans -A -o json").exits(1).json();
    let role = items(&everywhere["objects"]).iter().find(|orphan| orphan["name"] == admin.namespace).unwrap();
    assert_eq!(line(role, &FINDING), format!("ClusterRole/{} invalid-reference invalid", admin.namespace));
}

#[test]
fn a_claim_makes_an_orphan_only_if_its_manager_is_gone_or_has_a_current_list_without_it() {
    let admin = still_namespace();
    let namespace = &admin.namespace;
    admin.create(&kustomization("apps", namespace, &["ConfigMap/listed"]));
    admin.create(&kustomization("other", namespace, &["ConfigMap/moved"]));
    admin.create(&kustomization("behind", namespace, &[]).with(stale()));
    admin.create(&kustomization("edge", namespace, &[]).with(remote()));
    let claims = [
        ("listed", "apps"),
        ("moved", "apps"),
        ("unlisted", "apps"),
        ("of-behind", "behind"),
        ("of-edge", "edge"),
        ("of-gone", "gone"),
    ];
    let [listed, ..] =
        claims.map(|(name, manager)| admin.create(&config_map(name).claiming(namespace, manager)));
    admin.create(&config_map("copy").under(owner(&listed)).claiming(namespace, "apps"));
    admin.create(&object("v1", "Endpoints", "copy").claiming(namespace, "apps"));

    assert_eq!(
        orphans(&admin.reader(), 1),
        [
            "ConfigMap/of-gone manager-gone Kustomization/gone",
            "ConfigMap/unlisted not-in-list Kustomization/apps"
        ]
    );
}

#[test]
fn what_may_not_be_read_makes_no_orphan() {
    let admin = still_namespace();
    let gone = admin.create(&secret("gone"));
    admin.create(&config_map("of-owner").under(owner(&gone)));
    admin.delete(&gone);
    admin.create(&config_map("of-flux").claiming(&admin.namespace, "gone"));
    let marks =
        json!({"meta.helm.sh/release-name": "gone", "meta.helm.sh/release-namespace": admin.namespace});
    admin.create(&config_map("of-helm").with(json!({"metadata": {"annotations": marks}})));
    let expected = [
        "ConfigMap/of-flux manager-gone Kustomization/gone",
        "ConfigMap/of-helm manager-gone Release/gone",
        "ConfigMap/of-owner owner-gone absent",
    ];
    assert_eq!(orphans(&admin.reader(), 1), expected);

    let report = admin.user_with(&[Grant::read(&["configmaps"])]).tenure("orphans -o json").exits(3).json();
    assert_eq!(report["objects"], json!([]));
    assert!(has_gap(&report, "Secret", "denied"), "{report}");
}

#[test]
fn a_helm_release_has_no_orphans_but_what_an_upgrade_leaves_behind() {
    let admin = Lab::shared().namespace("orphans");
    let annotated =
        |name, key: &str, value| config_map(name).with(json!({"metadata": {"annotations": {key: value}}}));
    let service = json!({"spec": {"selector": {"app": "web"}, "ports": [{"port": 80}]}});
    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}");
    for (file, manifest) in [
        ("web", workload("Deployment", "web")),
        ("service", object("v1", "Service", "web").with(service)),
        ("hook", annotated("hook", "helm.sh/hook", "pre-install")),
        ("kept", annotated("kept", "helm.sh/resource-policy", "keep")),
    ] {
        admin.write(&format!("chart/templates/{file}.yaml"), serde_yaml_ng::to_string(&manifest).unwrap());
    }
    admin.helm("install shop ./chart --disable-openapi-validation");
    // Controllers copy the release's marks to some of these.
    for plural in ["pods", "endpoints"] {
        let path = format!("/api/v1/namespaces/{}/{plural}", admin.namespace);
        eventually(&path, || admin.api().get(&path).unwrap()["items"].get(0).cloned());
    }
    assert_eq!(orphans(&admin.reader(), 0), [""; 0]);

    admin.bash("rm chart/templates/kept.yaml; helm upgrade shop ./chart --disable-openapi-validation");
    assert_eq!(orphans(&admin.reader(), 1), ["ConfigMap/kept not-in-list Release/shop"]);
}
