//! Both verbs with `--repo`.

use serde_json::json;

use super::charts::write_chart;
use super::{WEB, keep_all, read, settings};
use crate::cli::Tenure;
use crate::ownership::objects::{Manifest, secret};
use crate::repo::staging as repo;

#[test]
fn flux_gets_its_fields_and_objects_back_and_its_overlay_keeps_an_edit() {
    let admin = repo::checkout();
    admin.write("repo/base/web.yaml", WEB);
    admin.write("repo/base/kustomization.yaml", "resources: [web.yaml]\n");
    admin.write("repo/apps/kustomization.yaml", "resources: [../base, settings.yaml]\n");
    admin.write("repo/apps/settings.yaml", tenure_yaml::to_yaml(&settings(json!({"a": "one"}))));
    repo::reconcile(&admin, &repo::kustomization(&admin, "apps", json!({})));
    let marks = || {
        admin.kubectl("get deploy/web cm/settings -o jsonpath='{.items[*].metadata.labels} {..managedFields[*].manager} {..managedFields[*].operation}'")
    };
    let deployed = marks();
    admin.bash("kubectl scale deploy/web --replicas=7; kubectl delete cm/settings");
    admin.tenure("revert --repo repo --recreate --yes").exits(0);
    assert_eq!(marks(), deployed);

    admin.bash("kubectl scale deploy/web --replicas=7; kubectl patch cm/settings -p 'data: {a: two}'");
    keep_all(&admin, "--repo repo");
    assert_eq!(
        admin.bash("git -C repo status --short"),
        " M apps/kustomization.yaml\n M apps/settings.yaml\n"
    );
}

#[test]
fn a_value_from_a_variable_is_not_kept_and_one_from_a_secret_is_not_saved() {
    let admin = repo::checkout();
    admin.create(&secret("variables").with(json!({"stringData": {"PIN": "swordfish"}})));
    admin.write(
        "repo/apps/settings.yaml",
        tenure_yaml::to_yaml(&settings(json!({"pin": "${PIN}", "zone": "${ZONE}"}))),
    );
    let variables =
        json!({"substitute": {"ZONE": "west"}, "substituteFrom": [{"kind": "Secret", "name": "variables"}]});
    repo::reconcile(&admin, &repo::kustomization(&admin, "apps", json!({"postBuild": variables})));
    admin.kubectl("patch cm/settings -p 'data: {pin: swordfish2, zone: east}'");
    assert_eq!(
        admin.tenure("keep --repo repo --write -o json").exits(1).mended(),
        [
            "ConfigMap/settings data.pin skipped a Secret's values are never written to a file",
            "ConfigMap/settings data.zone skipped repo/apps/settings.yaml: the value comes from a variable",
        ]
    );
    let run = admin.tenure("revert --repo repo --yes -o json").exits(0);
    let saved = read(&admin, run.json()["undo"].as_str().unwrap());
    assert!(saved.contains("east") && !(saved + &run.stdout).contains("swordfish"));
    assert_eq!(admin.kubectl("get cm/settings -o jsonpath={.data.pin}"), "swordfish");
}

#[test]
fn a_helm_release_keeps_an_edit_in_its_values() {
    let admin = repo::checkout();
    write_chart(&admin, "repo/chart");
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop}\nspec:\n  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: git}}}\n  values:\n    replicaCount: 2 # a pair\n";
    admin.write("repo/apps/shop.yaml", release);
    repo::reconcile(&admin, &repo::kustomization(&admin, "apps", json!({})));
    admin.bash("helm install shop repo/chart --set replicaCount=2; kubectl scale deploy/web --replicas=7");
    admin.reader().tenure("keep --repo repo --write").exits(0);
    assert_eq!(read(&admin, "repo/apps/shop.yaml"), release.replace("2 #", "7 #"));
}

#[test]
fn an_application_keeps_an_edit_in_its_values_and_gets_its_object_back() {
    let admin = repo::checkout();
    write_chart(&admin, "repo/chart");
    admin.write("repo/chart/templates/settings.yaml", settings(json!({"a": "1"})).to_string());
    let objects = repo::documents(&admin.helm("template shop repo/chart --skip-tests"));
    let shop = repo::sync(&admin, "shop", json!([{"path": "chart"}]), &objects);
    let declared = json!({"apiVersion": shop["apiVersion"], "kind": "Application", "metadata": {"name": "shop"}, "spec": shop["spec"]});
    admin.write("repo/apps/shop.yaml", tenure_yaml::to_yaml(&declared));
    repo::sync(&admin, "root", json!([{"path": "apps"}]), &[declared]);
    let tracked = || {
        admin.kubectl(
            r"get cm/settings -o jsonpath='{.metadata.annotations.argocd\.argoproj\.io/tracking-id}'",
        )
    };
    admin.bash("kubectl scale deploy/web --replicas=7; kubectl delete cm/settings");
    admin.tenure("revert cm/settings --repo repo --recreate --yes").exits(0);
    assert_eq!(tracked(), format!("shop:/ConfigMap:{}/settings", admin.namespace));
    admin.reader().tenure("keep deploy/web --repo repo --write").exits(0);
    assert!(
        read(&admin, "repo/apps/shop.yaml")
            .contains("    helm:\n      valuesObject:\n        replicaCount: 7\n")
    );
}
