//! What a revert writes, what it leaves, and how it is taken back.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;
use tenure_lab::{Fault, Grant, Session};

use super::{WEB, namespace, settings};
use crate::cli::Tenure;
use crate::ownership::objects::{Manifest, object, secret};

fn edited() -> Session<'static> {
    let admin = namespace();
    admin.apply("web.yaml", WEB);
    admin.bash("kubectl scale deploy/web --replicas=7; kubectl set env deploy/web MODE- DEBUG=1");
    admin
}

fn web(admin: &Session, field: &str) -> String {
    admin.kubectl(&format!("get deploy/web -o jsonpath='{{{field}}}'"))
}

#[test]
fn one_write_restores_the_values_and_the_saved_file_brings_the_edits_back() {
    let admin = namespace();
    admin.apply("web.yaml", WEB);
    let deployed = web(&admin, ".spec");
    admin.bash(
        "kubectl scale deploy/web --replicas=7; kubectl set env deploy/web MODE- DEBUG=1
         kubectl patch deploy/web -p 'spec: {template: {spec: {containers: [{name: app, livenessProbe: {tcpSocket: {port: 80}}}]}}}'",
    );
    let (edits, generation) =
        (web(&admin, ".spec"), web(&admin, ".metadata.generation").parse::<u32>().unwrap());
    let reader = admin.user_with(&[Grant::read(&["deployments"]).within(&admin.namespace)]);
    let plan = reader.tenure("revert -f web.yaml --dry-run").exits(0).stdout;
    assert!(plan.contains("~ spec.replicas  7 → 3") && plan.contains("3 Pods are replaced"), "{plan}");
    assert!(reader.writes().is_empty());
    assert!(admin.tenure("revert").exits(2).stderr.contains("nothing was written; add --yes"));

    let run = admin.tenure("revert --yes -o json").exits(0);
    assert_eq!(web(&admin, ".spec"), deployed);
    assert_eq!(web(&admin, ".metadata.generation"), (generation + 1).to_string());
    assert_eq!(web(&admin, ".metadata.managedFields[*].manager"), "kubectl-client-side-apply");
    assert!(admin.tenure("revert --yes").exits(0).stdout.starts_with("Nothing to revert"));

    let saved = std::fs::metadata(run.json()["undo"].as_str().unwrap()).unwrap();
    assert_eq!(saved.permissions().mode() & 0o777, 0o600);
    let undo = run.stderr.trim().strip_prefix("To undo: tenure ").unwrap();
    admin.tenure(&format!("{undo} --yes")).exits(0);
    assert_eq!(web(&admin, ".spec"), edits);
    assert!(admin.tenure("scan").exits(1).stdout.contains("tenure.undo"));
}

#[test]
fn a_saved_file_of_the_first_format_still_brings_its_values_back() {
    let admin = namespace();
    admin.apply("web.yaml", WEB);
    let saved = include_str!("undo-v1.json").replace("$NS", &admin.namespace);
    admin.write("other.json", &saved);
    assert!(admin.tenure("revert --undo other.json --yes").exits(1).stdout.contains("another object"));
    admin.write("undo.json", saved.replace("$UID", &web(&admin, ".metadata.uid")));
    assert!(
        admin
            .tenure("revert --undo undo.json --yes")
            .exits(0)
            .stdout
            .contains("has written to the object since")
    );
    assert_eq!(
        web(&admin, ".spec.replicas}{..env[*].name}{.metadata.finalizers[*]"),
        "7DEBUGexample.invalid/hold"
    );
    admin.write("newer.json", r#"{"version": 2}"#);
    assert!(admin.tenure("revert --undo newer.json").exits(2).stderr.contains("upgrade Tenure"));
}

#[test]
fn what_is_not_applied_not_changeable_or_not_chosen_is_left() {
    let admin = edited();
    admin.write("web.yaml", WEB.replace("app:1", "app:2"));
    admin.apply("settings.json", &settings(json!({"a": "1"})).to_string());
    admin.kubectl("patch configmap settings -p 'data: {a: edited}'; kubectl patch configmap settings -p 'immutable: true'");
    admin.write("new.json", secret("new").to_string());
    admin.kubectl("autoscale deploy/web --max=9");
    admin.tenure("accept -f web.yaml --path *DEBUG* --reason known").exits(0);
    let container = "Deployment/web spec.template.spec.containers[name=app]";
    assert_eq!(
        admin.tenure("revert -f web.yaml -f settings.json -f new.json --yes -o json").exits(1).mended(),
        [
            "ConfigMap/settings data.a skipped the object is marked `immutable`".into(),
            "ConfigMap/settings immutable skipped the object is marked `immutable`".into(),
            "Secret/new  skipped it is missing; --recreate makes it again".into(),
            "Deployment/web spec.replicas done the autoscaler web will write it again".into(),
            format!("{container}.env[name=MODE] done"),
            format!(
                "{container}.image skipped the source has changed, and is not applied yet; deploy it instead"
            ),
        ]
    );
    assert_eq!(web(&admin, "..env[*].name} {..image"), "MODE DEBUG example.invalid/app:1");
}

#[test]
fn a_value_on_no_record_is_skipped() {
    let admin = namespace();
    admin.write("web.yaml", WEB);
    admin.bash("kubectl apply --server-side -f web.yaml; kubectl scale deploy/web --replicas=7");
    let lines = admin.tenure("revert --yes -o json").exits(1).mended();
    assert!(
        matches!(&lines[..], [line] if line.contains("skipped its declared value is on no record")),
        "{lines:?}"
    );
}

#[test]
fn a_change_after_the_plan_stops_the_write_only_if_it_is_to_the_same_values() {
    for (meanwhile, code, replicas) in [
        ("kubectl label deploy/web team=a", 0, "3"),
        ("kubectl scale deploy/web --replicas=8", 1, "8"),
        (
            "kubectl delete deploy/web; kubectl apply -f web.yaml; kubectl scale deploy/web --replicas=7",
            1,
            "7",
        ),
    ] {
        let admin = edited();
        let mut command = admin.command(env!("CARGO_BIN_EXE_tenure"));
        command.args(["revert", "--path", "spec.replicas"]).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        // The question is the first that it says there.
        child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        admin.bash(meanwhile);
        child.stdin.take().unwrap().write_all(b"y\n").unwrap();
        assert_eq!(child.wait_with_output().unwrap().status.code(), Some(code), "{meanwhile}");
        assert_eq!(web(&admin, ".spec.replicas"), replicas);
    }
}

#[test]
fn a_revert_that_is_cut_off_at_either_write_is_completed_by_the_next() {
    for writes_let_through in [0, 1] {
        let admin = edited();
        let (proxy, seen) = (admin.proxy(), std::sync::atomic::AtomicUsize::new(0));
        let is_cut = move |method: &str| {
            method == "PATCH" && seen.fetch_add(1, std::sync::atomic::Ordering::SeqCst) >= writes_let_through
        };
        proxy.fail(move |request| is_cut(&request.method), Fault::Status(403), usize::MAX);
        let run =
            admin.tenure(&format!("revert --yes --kubeconfig {}", proxy.kubeconfig().display())).exits(1);
        assert!(run.stdout.contains("3 differences failed"), "{run:?}");
        assert_eq!(web(&admin, ".spec.replicas") == "3", writes_let_through == 1);
        admin.tenure("revert --yes").exits(0);
        assert_eq!(
            web(&admin, ".spec.replicas} {.metadata.managedFields[*].manager"),
            "3 kubectl-client-side-apply"
        );
    }
}

#[test]
fn a_write_whose_answer_is_lost_counts_as_done() {
    let admin = edited();
    let proxy = admin.proxy();
    proxy.fail(|request| request.method == "PATCH", Fault::Cut, 1);
    admin.tenure(&format!("revert --yes --kubeconfig {}", proxy.kubeconfig().display())).exits(0);
    admin.tenure("scan").exits(0);
}

#[test]
fn a_secrets_values_are_saved_only_on_request() {
    let admin = namespace();
    admin.apply("db.json", &secret("db").with(json!({"stringData": {"pin": "one"}})).to_string());
    let pin = || admin.kubectl("get secret db -o jsonpath={.data.pin} | base64 -d");
    admin.kubectl("patch secret db -p 'stringData: {pin: two}'");
    let run = admin.tenure("revert --yes -o json").exits(0);
    assert!(run.json()["undo"].is_null() && run.stderr.contains("--save-secrets") && pin() == "one");
    admin.kubectl("patch secret db -p 'stringData: {pin: two}'");
    let saved = admin.tenure("revert --yes --save-secrets -o json").exits(0).json()["undo"].take();
    admin.tenure(&format!("revert --undo {} --yes", saved.as_str().unwrap())).exits(0);
    assert_eq!(pin(), "two");
}

#[test]
fn order_repeated_keys_and_stranded_defaults_are_put_right() {
    let admin = namespace();
    let container = |name| json!({"name": name, "image": "example.invalid/app:1"});
    let env = json!([{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]);
    let pod = json!({"initContainers": (["a", "b", "c"].map(container)), "containers": [container("app").with(json!({"env": env}))]});
    let labels = json!({"app": "web"});
    let template = json!({"metadata": {"labels": labels}, "spec": pod});
    let spec =
        json!({"strategy": {"type": "Recreate"}, "selector": {"matchLabels": labels}, "template": template});
    admin.apply("web.json", &object("apps/v1", "Deployment", "web").with(json!({"spec": spec})).to_string());
    let (deployed, pod) = (web(&admin, ".spec"), "/spec/template/spec");
    let edit = json!([
        {"op": "remove", "path": format!("{pod}/initContainers/1")},
        {"op": "move", "from": format!("{pod}/initContainers/0"), "path": format!("{pod}/initContainers/1")},
        {"op": "replace", "path": format!("{pod}/containers/0/env/1/value"), "value": "3"},
        {"op": "add", "path": format!("{pod}/serviceAccountName"), "value": "other"},
        {"op": "replace", "path": "/spec/strategy/type", "value": "RollingUpdate"},
    ]);
    admin.kubectl(&format!("patch deploy/web --type=json -p '{edit}'"));
    admin.tenure("revert -f web.json --yes").exits(0);
    assert_eq!(web(&admin, ".spec"), deployed);
}

#[test]
fn an_edit_of_a_value_that_the_source_has_changed_too_does_not_deploy_that_change() {
    for deploy in ["kubectl apply -f chart/templates", "helm install shop chart"] {
        let admin = namespace();
        admin.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
        let declare =
            |value: &str| admin.write("chart/templates/all.json", settings(json!({"a": value})).to_string());
        declare("deployed");
        admin.bash(&format!("{deploy}; kubectl patch cm/settings -p 'data: {{a: hot}}'"));
        declare("next");
        let said = admin.tenure("revert -f chart/templates --yes").exits(1).stdout;
        assert!(said.contains("skipped: the source has changed here"), "{deploy}: {said}");
        assert!(
            admin
                .tenure("keep -f chart/templates")
                .exits(0)
                .stderr
                .contains("a value that is not applied yet")
        );
        admin.tenure("revert --yes").exits(0);
        assert_eq!(admin.kubectl("get cm/settings -o jsonpath={.data.a}"), "deployed");
    }
}
