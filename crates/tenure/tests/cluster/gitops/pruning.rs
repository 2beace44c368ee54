//! What `impact` says that Flux and Argo CD delete and restore.

use serde_json::{Value, json};
use tenure_lab::Session;

use super::staging::*;
use crate::cli::Tenure;

/// The names under `pruned`, `afterPruning`, `spared` and `deleted`.
fn impact(admin: &Session, subject: &str) -> [String; 4] {
    let run = admin.reader().tenure(&format!("impact {subject} -o json")).exits(0);
    ["pruned", "afterPruning", "spared", "deleted"].map(|key| run.rows(key, &["name"]).join(" "))
}

fn reaction(admin: &Session, member: &str) -> String {
    let warning =
        admin.reader().tenure(&format!("impact configmap/{member} -o json")).rows("warnings", &["message"]);
    warning[0].split_once("lists it, ").unwrap().1.to_owned()
}

#[test]
fn a_pruning_kustomization_takes_its_members_and_theirs_less_the_exempt() {
    let admin = extended_namespace();
    let marked =
        |name, key| annotated(config_map(name), &format!("kustomize.toolkit.fluxcd.io/{key}"), "Disabled");
    apply_as_flux(&admin, "inner", &[config_map("deep"), config_map("moved")]);
    let inner = kustomization(&admin, "inner", json!({"prune": true}), &[config_map("deep")]);
    let members = [config_map("plain"), marked("kept", "prune"), marked("paused", "reconcile")];
    apply_as_flux(&admin, "apps", &members);
    let members = [&members[..], &[inner, config_map("moved")]].concat();
    let apps = kustomization(&admin, "apps", json!({"prune": true}), &members);
    let owner = admin.api().get(&admin.path(&members[0])).unwrap();
    let mut child = config_map("child");
    child["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "plain", "uid": owner["metadata"]["uid"]}]);
    admin.create(&child);

    assert_eq!(impact(&admin, "kustomization/apps"), ["deep plain inner", "child", "kept moved paused", ""]);
    let text = admin.reader().tenure("impact kustomization/apps").stdout;
    assert!(text.lines().next().unwrap().ends_with("also deletes 4 objects:"), "{text}");
    assert_eq!(reaction(&admin, "plain"), "and makes it again at its next sync");

    admin.patch(&apps, &json!({"spec": {"suspend": true}}));
    assert_eq!(impact(&admin, "kustomization/apps"), [""; 4]);
    assert_eq!(reaction(&admin, "plain"), "but is suspended, so it stays deleted");
}

#[test]
fn an_application_takes_its_members_only_with_its_finalizer_and_restores_them_only_if_it_self_heals() {
    let admin = extended_namespace();
    let kept = annotated(config_map("kept"), "argocd.argoproj.io/sync-options", "Prune=false, Delete=false");
    let members = [config_map("plain"), kept];
    apply_as_argo(&admin, "shop", &members);
    let shop = admin.create(&application(&admin, "shop", json!({}), &members));
    assert_eq!(impact(&admin, "application/shop"), [""; 4]);
    admin.patch(&shop, &json!({"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}}));
    assert_eq!(impact(&admin, "application/shop"), ["plain", "", "kept", ""]);

    let with = |automated: Value| {
        admin.patch(&shop, &json!({"spec": {"syncPolicy": {"automated": automated}}}));
        reaction(&admin, "plain")
    };
    assert!(with(Value::Null).starts_with("but does not sync automatically"));
    assert!(with(json!({})).starts_with("but does not self-heal"));
    assert!(with(json!({"selfHeal": true})).starts_with("and makes it again"));
    assert!(with(json!({"enabled": false})).starts_with("but does not sync automatically"));
}

#[test]
fn an_uninstall_keeps_only_what_the_chart_itself_marks() {
    let admin = extended_namespace();
    let members = [config_map("late"), annotated(config_map("kept"), "helm.sh/resource-policy", "keep")];
    helm_install(&admin, &members);
    admin.kubectl("annotate configmap late helm.sh/resource-policy=keep");
    let release = admin.create(&json!({
        "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"name": "shop"}, "spec": {}, "status": flux_status(&admin, &members),
    }));
    assert_eq!(impact(&admin, "helmrelease/shop"), ["late", "", "kept", ""]);
    assert!(reaction(&admin, "late").starts_with("but does not correct drift"));
    admin.patch(&release, &json!({"spec": {"driftDetection": {"mode": "enabled"}}}));
    admin.set_status(&release, &json!({"observedGeneration": 2}));
    assert!(reaction(&admin, "late").starts_with("and makes it again"));

    admin.helm("uninstall shop");
    assert_eq!(members.map(|member| admin.has(&member)), [false, true]);
}
