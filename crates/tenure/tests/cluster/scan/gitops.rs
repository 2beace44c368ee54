//! Objects that Flux or Argo CD lists.

use serde_json::json;
use tenure_lab::Session;

use super::lab::extended_namespace;
use crate::cli::Tenure;

const MEMBERS: [&str; 3] = ["edited", "gone", "untouched"];

/// Applies the members with these flags, and then edits one and deletes another.
fn deploy_and_disturb(admin: &Session, flags: &str) {
    let member = |name| {
        format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{a: one}}}}\n")
    };
    admin.write("members.yaml", MEMBERS.map(member).concat());
    admin.kubectl(&format!("apply -f members.yaml {flags}"));
    admin.kubectl("patch configmap edited -p 'data: {a: other}'");
    admin.kubectl("delete configmap gone --wait=false");
}

fn assert_reported_once(admin: &Session, manager: &str, change: &str) {
    let run = admin.reader().tenure("scan -o json").exits(1);
    let edit = format!("ConfigMap/edited data.a {change} by kubectl-patch");
    assert_eq!(run.findings(), [&edit, "ConfigMap/gone missing"]);
    assert_eq!(run.declarers(), MEMBERS.map(|name| format!("ConfigMap/{name} from {manager}")));
}

#[test]
fn members_of_a_flux_inventory_are_edited_or_missing() {
    let admin = extended_namespace();
    deploy_and_disturb(&admin, "--server-side --field-manager kustomize-controller");
    let entries =
        MEMBERS.map(|name| json!({"id": format!("{}_{name}__ConfigMap", admin.namespace), "v": "v1"}));
    admin.create(&json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": "apps"},
        "spec": {"interval": "10m"},
        "status": {
            "observedGeneration": 1,
            "inventory": {"entries": entries},
            "conditions": [{"type": "Ready", "status": "True", "reason": "ReconciliationSucceeded"}],
        },
    }));
    assert_reported_once(&admin, "Kustomization/apps", "edited");
}

#[test]
fn members_of_an_argo_cd_application_are_compared_with_an_annotation_if_they_have_one() {
    for (flag, change) in [("--server-side", "edited"), ("", "changed")] {
        let admin = extended_namespace();
        deploy_and_disturb(&admin, &format!("{flag} --field-manager argocd-controller"));
        let namespace = &admin.namespace;
        let resources = MEMBERS
            .map(|name| json!({"version": "v1", "kind": "ConfigMap", "namespace": namespace, "name": name}));
        let destination = json!({"name": "in-cluster", "namespace": namespace});
        admin.create(&json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
            "metadata": {"name": "shop"},
            "spec": {"project": "default", "destination": destination},
            "status": {
                "reconciledAt": "2024-01-01T00:00:00Z",
                "sync": {"status": "Synced", "comparedTo": {"destination": destination}},
                "resources": resources,
            },
        }));
        assert_reported_once(&admin, "Application/shop", change);
    }
}
