//! `diff --exact` where admission rewrites a declared value.

use serde_json::json;
use tenure_lab::{Session, eventually};

use super::lab::extended_namespace;
use crate::cli::Tenure;

const APP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {image: web, level: info}}";
const REWRITTEN: &str = "ConfigMap/app data.image changed by kubectl-client-side-apply";

fn rewritten_app() -> Session<'static> {
    let admin = extended_namespace();
    let serves = |version: &&str| {
        let kinds = admin.api().get(&format!("/apis/{version}"));
        kinds.is_ok_and(|kinds| kinds.to_string().contains("MutatingAdmissionPolicy"))
    };
    let versions = ["admissionregistration.k8s.io/v1beta1", "admissionregistration.k8s.io/v1alpha1"];
    let (api_version, name) = (versions.into_iter().find(serves).unwrap(), &admin.namespace);
    let rewrite = "Object{data: {'image': 'mirror/web'}}";
    admin.create(&json!({
        "apiVersion": api_version, "kind": "MutatingAdmissionPolicy", "metadata": {"name": name},
        "spec": {
            "matchConstraints": {
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}},
                "resourceRules": [
                    {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE", "UPDATE"]},
                ],
            },
            "reinvocationPolicy": "Never",
            "mutations": [{"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": rewrite}}],
        },
    }));
    admin.create(&json!({
        "apiVersion": api_version, "kind": "MutatingAdmissionPolicyBinding", "metadata": {"name": name},
        "spec": {"policyName": name},
    }));
    let (api, dry_run) = (admin.api(), format!("/api/v1/namespaces/{name}/configmaps?dryRun=All"));
    eventually("the policy", || {
        let probe = api.create(&dry_run, &json!({"metadata": {"name": "probe"}})).ok()?;
        (probe["data"]["image"] == "mirror/web").then_some(())
    });
    admin.apply("app.yaml", APP);
    admin
}

#[test]
fn exact_tells_a_rewrite_from_an_edit_and_writes_nothing() {
    let admin = rewritten_app();
    assert_eq!(admin.tenure("diff -f app.yaml -o json").exits(1).findings(), [REWRITTEN]);
    assert_eq!(
        admin.tenure("diff -f app.yaml --exact -o json").exits(0).verdicts(),
        ["ConfigMap/app in-sync"]
    );

    let before = admin.kubectl("patch configmap app -p 'data: {level: debug}' -o json");
    let run = admin.tenure("diff -f app.yaml --exact -o json").exits(1);
    assert_eq!(run.findings(), ["ConfigMap/app data.level changed by kubectl-patch"]);
    assert_eq!(admin.kubectl("get configmap app -o json"), before);
}

#[test]
fn exact_without_the_right_to_patch_says_so_and_compares_read_only() {
    let run = rewritten_app().reader().tenure("diff -f app.yaml --exact -o json").exits(1);
    assert_eq!(run.findings(), [REWRITTEN]);
    assert_eq!(run.rows("gaps", &["kind", "reason"]), ["ConfigMap denied"]);
    assert!(run.rows("gaps", &["detail"])[0].contains("patch"), "{run:?}");
}
