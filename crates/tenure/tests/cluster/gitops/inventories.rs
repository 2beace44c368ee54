//! Objects that Flux or Argo CD lists.

use serde_json::json;
use tenure_lab::Session;

use super::staging::*;
use crate::cli::Tenure;

const MEMBERS: [&str; 3] = ["edited", "gone", "untouched"];

fn disturb_and_check(admin: &Session, manager: &str, change: &str) {
    admin.kubectl("patch configmap edited -p 'data: {a: other}'");
    admin.delete(&config_map("gone"));
    let run = admin.reader().tenure("scan -o json").exits(1);
    let edit = format!("ConfigMap/edited data.a {change} by kubectl-patch");
    assert_eq!(run.findings(), [&edit, "ConfigMap/gone missing"]);
    assert_eq!(run.declarers(), MEMBERS.map(|name| format!("ConfigMap/{name} from {manager}")));
}

#[test]
fn members_of_a_flux_inventory_are_edited_or_missing() {
    let (admin, members) = (extended_namespace(), MEMBERS.map(config_map));
    apply_as_flux(&admin, "apps", &members);
    kustomization(&admin, "apps", json!({}), &members);
    disturb_and_check(&admin, "Kustomization/apps", "edited");
}

#[test]
fn members_of_an_argo_cd_application_are_compared_with_an_annotation_if_they_have_one() {
    for (flag, change) in [("--server-side", "edited"), ("", "changed")] {
        let (admin, members) = (extended_namespace(), MEMBERS.map(config_map));
        admin.write("members.yaml", stream(&members));
        admin.kubectl(&format!("apply -f members.yaml {flag} --field-manager argocd-controller"));
        admin.create(&application(&admin, "shop", json!({}), &members));
        disturb_and_check(&admin, "Application/shop", change);
    }
}

#[test]
fn what_has_left_argo_cds_source_is_extra_and_an_orphan_and_what_it_skips_is_not_missing() {
    let admin = extended_namespace();
    let quiet = annotated(config_map("quiet"), "argocd.argoproj.io/compare-options", "IgnoreExtraneous");
    let members =
        [config_map("kept"), config_map("dropped"), quiet, config_map("hook"), config_map("skipped")];
    apply_as_argo(&admin, "shop", &members[..4]);
    let mut shop = application(&admin, "shop", json!({}), &members);
    let resources = &mut shop["status"]["resources"];
    (1..4).for_each(|index| resources[index]["requiresPruning"] = true.into());
    resources[3]["hook"] = true.into();
    (3..5).for_each(|index| _ = resources[index].as_object_mut().unwrap().remove("status"));
    admin.create(&shop);

    assert_eq!(admin.reader().tenure("scan -o json").exits(1).findings(), ["ConfigMap/dropped extra"]);
    let orphans = admin.reader().tenure("orphans -o json").exits(1);
    assert_eq!(orphans.rows("objects", &["name", "reason"]), ["dropped not-in-list", "quiet not-in-list"]);
    assert_eq!(admin.reader().tenure("tree application/shop -o json").exits(0).json()["list"]["missing"], 0);
}

#[test]
fn an_application_is_local_under_any_name_once_argo_cd_has_written_to_a_member_here() {
    let (admin, members) = (extended_namespace(), MEMBERS.map(config_map));
    apply_as_argo(&admin, "shop", &members);
    admin.create(&application(&admin, "shop", json!({"destination": {"name": "prod"}}), &members));
    // Another cluster has the same objects, from an Application of its own.
    admin.create(&application(&admin, "edge", json!({"destination": {"name": "edge"}}), &members));
    disturb_and_check(&admin, "Application/shop", "changed");

    let why = admin.reader().tenure("why configmap/edited -o json").json();
    assert_eq!([&why["manager"]["name"], &why["manager"]["evidence"]], ["shop", "recorded"]);
    let members_of = |name: &str| {
        admin.reader().tenure(&format!("tree application/{name} -o json")).exits(0).rows("nodes", &["name"])
    };
    assert_eq!(members_of("shop"), ["edited", "untouched"]);
    assert!(members_of("edge").is_empty());
}

#[test]
fn an_application_that_may_deploy_here_is_a_gap_and_so_is_each_manager_without_a_list() {
    let admin = extended_namespace();
    admin.apply("namesake.yaml", &config_map("namesake").to_string());
    admin.create(&application(
        &admin,
        "edge",
        json!({"destination": {"name": "edge"}}),
        &[config_map("namesake")],
    ));
    let new = ["one", "two"].map(|name| {
        admin.create(&json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": name}}))
    });
    let gaps = admin.reader().tenure("scan -o json").exits(3).rows("gaps", &["kind", "reason"]);
    assert_eq!(gaps, ["Application ambiguous", "Kustomization not-synced", "Kustomization not-synced"]);
    new.iter().for_each(|kustomization| admin.delete(kustomization));
}

#[test]
fn a_request_to_sync_an_application_is_not_drift() {
    let admin = extended_namespace();
    let mut shop = application(&admin, "shop", json!({}), &[]);
    let status = shop.as_object_mut().unwrap().remove("status");
    admin.apply("shop.yaml", &shop.to_string());
    let request = json!({
        "metadata": {"annotations": {"argocd.argoproj.io/refresh": "hard", "argocd.argoproj.io/hydrate": "normal"}},
        "operation": {"sync": {"revision": "main"}},
        "status": status,
    });
    admin.api().merge_patch(&format!("{}?fieldManager=argocd-server", admin.path(&shop)), &request).unwrap();
    for command in ["scan", "diff -f shop.yaml"] {
        assert_eq!(
            admin.reader().tenure(&format!("{command} -o json")).exits(0).verdicts(),
            ["Application/shop in-sync"]
        );
    }
}
