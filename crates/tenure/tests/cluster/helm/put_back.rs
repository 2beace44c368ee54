//! A value that a person edited and put back is in sync, but stays theirs.

use serde_json::{Value, json};
use tenure_lab::Session;

use super::staging::staged;
use crate::cli::{Run, Tenure};
use crate::findings::{items, label, words};

const PUT_BACK: &str = "
kubectl set image deployment/web web=example.invalid/web:hotfix
kubectl set image deployment/web web=example.invalid/web:blue
kubectl patch secret login -p 'stringData: {password: edited}'
kubectl patch secret login -p 'stringData: {password: hunter2-declared}'
";

const IMAGE: &str = "spec.template.spec.containers[name=web].image";

/// A line for each item of a list that objects have, with these keys.
fn lines(run: &Run, list: &str, keys: &[&str]) -> Vec<String> {
    let report = run.json();
    let of = |object: &Value| {
        Vec::from_iter(items(&object[list]).map(|it| format!("{} {}", label(object), words(it, keys))))
    };
    items(&report["objects"]).flat_map(of).collect()
}

fn held(run: &Run) -> Vec<String> {
    lines(run, "held", &["path", "by/0/manager", "accepted"])
}

/// The Deployment's fields that differ from the chart's next version.
fn next_change(admin: &Session) -> Vec<String> {
    admin.bash("helm template app ./chart --set color=green -s templates/app.yaml > next.yaml");
    let run = admin.tenure("diff -f next.yaml -o json").exits(1);
    let mut lines = lines(&run, "fields", &["path", "origin", "by/0/manager", "onUpgrade"]);
    lines.retain(|line| line.starts_with("Deployment"));
    lines
}

#[test]
fn helm_4_fails_where_the_note_says_and_the_person_is_not_blamed() {
    let admin = staged(&format!("helm install app ./chart{PUT_BACK}"));
    assert_eq!(held(&admin.tenure("scan -o json").exits(0)), [format!("Deployment/web {IMAGE} kubectl-set")]);
    let text = admin.tenure("scan").exits(0).stdout;
    assert!(text.contains(&format!("{IMAGE}: as declared, but still owned by kubectl-set")), "{text}");
    assert_eq!(next_change(&admin), [format!("Deployment/web {IMAGE} source conflict")]);

    // An upgrade that leaves the value alone only shares it.
    admin.helm("upgrade app ./chart --set password=other");
    assert_eq!(next_change(&admin), [format!("Deployment/web {IMAGE} source helm conflict")]);
    let error = admin.try_bash("helm upgrade app ./chart --set color=green").unwrap_err();
    assert!(error.contains("conflict with \"kubectl-set\""), "{error}");
}

#[test]
fn helm_3_needs_no_note_and_a_real_edit_is_still_the_persons() {
    let admin = staged(&format!("helm3 install app ./chart{PUT_BACK}"));
    assert_eq!(held(&admin.tenure("scan -o json").exits(0)), [""; 0]);
    assert_eq!(next_change(&admin), [format!("Deployment/web {IMAGE} source")]);
    admin.kubectl("set image deployment/web web=example.invalid/web:hotfix");
    assert_eq!(next_change(&admin), [format!("Deployment/web {IMAGE} cluster kubectl-set")]);
}

#[test]
fn accepted_drift_has_the_note_unless_flux_forces_the_upgrade() {
    let admin = staged("helm install app ./chart\nkubectl scale deployment/web --replicas=2");
    admin.write("tenure.toml", "");
    admin.tenure("accept deploy/web --reason busy").exits(0);
    assert_eq!(held(&admin.tenure("scan -o json").exits(0)), ["Deployment/web spec.replicas kubectl true"]);
    let text = admin.tenure("scan").exits(0).stdout;
    assert!(text.contains("spec.replicas: accepted, but the next Helm upgrade fails on it"), "{text}");

    let web =
        admin.path(&json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}}));
    let live = admin.api().get(&web).unwrap();
    let index = items(&live["metadata"]["managedFields"]).position(|it| it["manager"] == "helm").unwrap();
    let path = format!("/metadata/managedFields/{index}/manager");
    admin
        .api()
        .json_patch(&web, &json!([{"op": "replace", "path": path, "value": "helm-controller"}]))
        .unwrap();
    assert_eq!(held(&admin.tenure("scan -o json").exits(0)), [""; 0]);
}
