//! What Flux and Argo CD are told to ignore, or not to apply, is no drift.

use serde_json::json;

use super::staging::*;
use crate::cli::{Run, Tenure};
use crate::findings::{items, words};

/// The path of each ignored field, with the kind of object that has the rule.
fn ignored(run: &Run) -> Vec<String> {
    let report = run.json();
    let fields = items(&report["objects"]).flat_map(|object| items(&object["ignoredFields"]));
    let line = |field| words(field, &["path", "ignoredBy"]).split(' ').take(2).collect::<Vec<_>>().join(" ");
    fields.map(line).collect()
}

#[test]
fn an_applications_rules_and_those_of_argocd_cm_cover_what_they_name_and_no_more() {
    let (admin, members) = (extended_namespace(), [config_map("conf"), deployment("web")]);
    apply_as_argo(&admin, "shop", &members);
    let rules = json!([
        {
            "group": "apps", "kind": "*",
            "jsonPointers": ["/spec/replicas", "/spec/template/spec/containers/1/image"],
            "jqPathExpressions": [".spec.template.spec.containers[]?.resources.limits.cpu", ".spec | select(.paused)"],
            "managedFieldsManagers": ["kubectl-label"],
        },
        {"kind": "ConfigMap", "name": "another", "jsonPointers": ["/data"]},
    ]);
    admin.create(&application(&admin, "shop", json!({"ignoreDifferences": rules}), &members));
    let mut settings = config_map("argocd-cm");
    settings["data"] =
        json!({"resource.customizations.ignoreDifferences.ConfigMap": "jsonPointers:\n- /data/b\n"});
    admin.create(&settings);
    admin.write("members.yaml", stream(&members));
    admin.bash(
        "kubectl scale deploy/web --replicas=5
         kubectl set image deploy/web app=example.invalid/app:2 log=example.invalid/log:2
         kubectl set resources deploy/web -c app --limits=cpu=1
         kubectl label deploy/web team=blue
         kubectl patch configmap conf -p 'data: {a: other, b: other}'",
    );

    let containers = "spec.template.spec.containers";
    for command in ["scan", "diff -f members.yaml"] {
        let run = admin.reader().tenure(&format!("{command} --ignored -o json")).exits(1);
        let image = format!("Deployment/web {containers}[name=app].image changed by kubectl-set");
        assert_eq!(run.findings(), ["ConfigMap/conf data.a changed by kubectl-patch", &image]);
        let ignored = ignored(&run);
        assert_eq!(ignored.len(), 5, "{ignored:?}");
        for line in [
            "data.b ConfigMap",
            "spec.replicas Application",
            &format!("{containers}[name=log].image Application"),
        ] {
            assert!(ignored.iter().any(|it| it == line), "{line} is not among {ignored:?}");
        }
        assert_eq!(run.json()["summary"]["ignored"], 5);
        let unread =
            format!("Application {}/shop: `.spec | select(.paused)` is not a plain path", admin.namespace);
        assert_eq!(run.json()["unreadRules"], json!([unread]));
    }
    assert!(ignored(&admin.reader().tenure("scan -o json")).is_empty());
    let overview = admin.served(&format!("-n {}", admin.namespace)).get("/api/v1/overview").json();
    assert_eq!(items(&overview["unreadRules"]).count(), 1, "{overview}");
}

#[test]
fn a_kustomizations_rules_select_by_pattern_and_label_and_a_mark_counts_only_if_it_was_declared() {
    let admin = extended_namespace();
    let once = annotated(config_map("once"), "kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent");
    let members = [config_map("web-a"), config_map("old-web-a"), once, config_map("paused")];
    apply_as_flux(&admin, "apps", &members);
    let rules = json!([
        {"paths": ["/data/a"], "target": {"kind": "ConfigMap", "name": "web-.*"}},
        {"paths": [""], "target": {"labelSelector": "tier=cache"}},
    ]);
    kustomization(&admin, "apps", json!({"ignore": rules}), &members);
    admin.bash(
        "for name in web-a old-web-a once paused; do kubectl patch configmap $name -p 'data: {a: other}'; done
         kubectl annotate configmap paused kustomize.toolkit.fluxcd.io/reconcile=disabled",
    );
    let run = admin.reader().tenure("scan -o json").exits(1);
    assert_eq!(
        run.verdicts(),
        [
            "ConfigMap/old-web-a drifted",
            "ConfigMap/once in-sync",
            "ConfigMap/paused drifted",
            "ConfigMap/web-a in-sync"
        ]
    );
}

#[test]
fn a_manifest_that_is_marked_not_to_be_applied_is_not_missing() {
    let admin = extended_namespace();
    let marked = |name, key, value| annotated(config_map(name), key, value);
    let never = [
        marked("a", "kustomize.toolkit.fluxcd.io/ssa", "Ignore"),
        marked("b", "kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
        marked("c", "argocd.argoproj.io/hook", "Skip"),
    ];
    admin.write("never.yaml", stream(&never));
    admin.write("once.yaml", stream(&[marked("d", "kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent")]));
    admin.reader().tenure("status -f never.yaml").exits(0);
    let run = admin.reader().tenure("diff -f never.yaml -f once.yaml -o json").exits(1);
    assert_eq!(run.findings(), ["ConfigMap/d missing"]);
}
