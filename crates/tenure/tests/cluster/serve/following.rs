//! The answers follow the cluster and the sources.

use serde_json::{Value, json};
use tenure_lab::{Fault, Grant, Lab, Options, Passing, Served, eventually};

use super::{WEB, converged};
use crate::cli::{Run, Tenure};
use crate::helm::staging::with_chart;

const WATCHER: [&str; 3] = ["get", "list", "watch"];

fn verdicts(served: &Served) -> Vec<String> {
    Run::from(served.get("/api/v1/scan")).verdicts()
}

#[track_caller]
fn wait_for(served: &Served, expected: &[&str]) {
    eventually(&expected.join(", "), || (verdicts(served) == expected).then_some(()));
}

#[test]
fn every_change_to_a_release_or_an_applied_object_leads_to_the_answer_of_scan() {
    let admin = with_chart();
    let served = admin.served(&format!("-n {}", admin.namespace));
    admin.write("own.yaml", WEB.replace("web", "own"));
    let steps = [
        ("kubectl apply -f own.yaml", [0, 0]),
        ("kubectl scale deploy/own --replicas=0", [1, 0]),
        ("helm install shop ./chart", [1, 0]),
        (
            "kubectl label cm -l app.kubernetes.io/managed-by=Helm edited=yes && kubectl delete deploy own",
            [1, 0],
        ),
        ("kubectl delete cm -l edited", [0, 1]),
        ("helm upgrade shop ./chart", [0, 0]),
        ("helm uninstall shop", [0, 0]),
    ];
    for (script, expected) in steps {
        admin.bash(script);
        let summary = converged(&served, &admin, "scan")["summary"].take();
        assert_eq!(
            ["drifted", "missing"].map(|verdict| summary[verdict].as_u64().unwrap().min(1)),
            expected,
            "{script}"
        );
    }
}

#[test]
fn the_stream_tells_of_an_edit_a_failing_pod_and_a_delete() {
    let admin = Lab::shared().namespace("stream");
    admin.apply("web.yaml", WEB);
    let served = admin.served(&format!("-n {}", admin.namespace));
    let mut events = served.events(&admin, "/api/v1/changes");
    assert_eq!(events.next().unwrap()["objects"][0]["verdict"], "in-sync");
    // Heartbeats make this end, if nothing else does.
    let mut until =
        |holds: &dyn Fn(&Value) -> bool| assert!(events.by_ref().take(30).any(|event| holds(&event)));

    admin.kubectl("label deploy/web edited=yes");
    until(&|event| event["changed"][0]["by"]["manager"] == "kubectl-label");
    let pods = format!("/api/v1/namespaces/{}/pods", admin.namespace);
    let name = eventually("a Pod", || {
        Some(admin.api().get(&pods).unwrap()["items"][0]["metadata"]["name"].as_str()?.to_owned())
    });
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}});
    let state = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    let container = json!({"name": "app", "image": "a", "imageID": "", "ready": false, "restartCount": 3, "state": state});
    admin.set_status(&pod, &json!({"containerStatuses": [container]}));
    until(&|event| event["changed"][0]["health"]["reason"] == "CrashLoopBackOff");
    let metrics = served.get("/metrics").text;
    for line in
        ["tenure_objects{verdict=\"drifted\"} 1", "tenure_health{state=\"failing\"} 1", "tenure_current 1"]
    {
        assert!(metrics.lines().any(|own| own == line), "{line}\n{metrics}");
    }
    admin.delete(&pod);
    until(&|event| {
        event["changed"][0]["health"]["reason"].as_str().is_some_and(|reason| reason != "CrashLoopBackOff")
    });
    admin.kubectl("delete deploy/web");
    until(&|event| event["removed"][0]["name"] == "web");
}

#[test]
fn sources_are_read_again_and_broken_ones_leave_the_last_in_use() {
    let admin = Lab::shared().namespace("sources");
    let map = |name: &str| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}\n");
    admin.write("deploy/a.yaml", map("a"));
    admin.write("deploy/b.yaml", map("b"));
    admin.tenure("apply --yes --set shop -f deploy").exits(0);
    let served = admin.served(&format!("-f deploy --set shop -n {}", admin.namespace));
    assert_eq!(verdicts(&served), ["ConfigMap/a in-sync", "ConfigMap/b in-sync"]);

    admin.write("deploy/b.yaml", map("c"));
    wait_for(&served, &["ConfigMap/a in-sync", "ConfigMap/b extra", "ConfigMap/c missing"]);
    for (broken, reason) in
        [("a: [".to_owned(), "b.yaml:"), (map("a").replace("}}", "}, data: {k: v}}"), "also declared")]
    {
        admin.write("deploy/b.yaml", broken);
        eventually(reason, || {
            served.get("/api/v1/scan").json()["gaps"].to_string().contains(reason).then_some(())
        });
    }
    admin.kubectl("delete cm a b");
    wait_for(&served, &["ConfigMap/a missing", "ConfigMap/c missing"]);
    admin.write("deploy/b.yaml", map("b"));
    assert_eq!(converged(&served, &admin, "diff -f deploy --set shop")["complete"], true);
}

#[test]
fn a_kind_that_is_forbidden_or_cut_off_is_a_gap_until_it_is_not() {
    let admin = Lab::shared().namespace("gaps");
    admin.apply("web.yaml", WEB);
    let user = admin.user_with(&[Grant::read(&["*"])]);
    let proxy = user.proxy();
    let served = user.served(&format!(
        "-f web.yaml -n {} --kubeconfig {}",
        user.namespace,
        proxy.kubeconfig().display()
    ));
    assert_eq!(verdicts(&served), ["Deployment/web unobserved denied"]);
    assert!(served.get("/api/v1/scan").text.contains("you may not watch deployments"));
    admin.kubectl("create role watch --verb=watch --resource='*.*'");
    admin.kubectl(&format!("create rolebinding watch --role=watch --user={}", user.user));
    wait_for(&served, &["Deployment/web in-sync"]);

    proxy.fail(Passing::is_watch, Fault::Status(500), usize::MAX);
    proxy.cut_watches();
    wait_for(&served, &["Deployment/web unobserved read-failed"]);
    assert_eq!(served.get("/api/v1/scan").headers["tenure-current"], "false");
    assert_eq!(served.get("/api/v1/overview").json()["freshness"]["reason"], "read-failed");
    admin.kubectl("scale deploy/web --replicas=0");
    proxy.heal();
    wait_for(&served, &["Deployment/web drifted"]);

    proxy.silence_watches();
    admin.kubectl("delete deploy/web");
    proxy.fail(|request| request.is_watch() && request.uri.contains("/deployments"), Fault::Expired, 1);
    proxy.cut_watches();
    wait_for(&served, &["Deployment/web missing"]);
}

#[test]
fn an_idle_server_only_watches_and_follows_definitions_and_a_restart() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let admin = lab.namespace("restart");
    admin.apply("web.yaml", WEB);
    admin.apply("db.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {key: a}}");
    let user = admin.user_with(&[Grant::new(&WATCHER, &["*"])]);
    let served = user.served("");
    let others =
        || user.requests().into_iter().filter(|request| request.verb != "watch").map(|request| request.uri);
    let before = others().count();
    // Leases change all the time in any cluster, and must cost no request either.
    let lease = admin.create(
        &json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "busy"}}),
    );
    for holder in ["a", "b", "c"] {
        admin.patch(&lease, &json!({"spec": {"holderIdentity": holder}}));
    }
    admin.kubectl("scale deploy/web --replicas=0");
    wait_for(&served, &["Deployment/web drifted", "Secret/db in-sync"]);
    assert_eq!(Vec::from_iter(others().skip(before)), [""; 0]);

    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"size": {"type": "integer"}}}});
    let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]);
    let definition = admin.create(&json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": versions},
    }));
    admin.write("widget.yaml", "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nsize: 1");
    eventually("the kind", || admin.try_bash("kubectl apply -f widget.yaml").ok());
    wait_for(&served, &["Deployment/web drifted", "Secret/db in-sync", "Widget/w in-sync"]);

    lab.stop_api_server();
    eventually("the gap", || served.get("/api/v1/scan").text.contains("unreachable").then_some(()));
    assert!(!verdicts(&served).iter().any(|verdict| verdict.ends_with("missing")));
    lab.start_api_server();
    admin.kubectl(r#"patch secret db -p '{"stringData":{"key":"b"}}'"#);
    lab.api().delete(&admin.path(&definition)).unwrap();
    wait_for(&served, &["Deployment/web drifted", "Secret/db drifted"]);
    assert_eq!(converged(&served, &admin, "scan -A")["complete"], true);
    assert!(user.writes().is_empty(), "{:#?}", user.writes());
}

#[test]
fn a_declared_manager_fails_with_a_member_that_appears_later() {
    let admin = crate::scan::lab::extended_namespace();
    let manager = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "apps"}});
    admin.write("apps.json", manager.to_string());
    let entries = json!([{"id": format!("{}_web_apps_Deployment", admin.namespace), "v": "v1"}]);
    let status = json!({"observedGeneration": 1, "inventory": {"entries": entries}, "conditions": [{"type": "Ready", "status": "True"}]});
    admin.set_status(&admin.create(&manager), &status);
    let served = admin.served(&format!("-f apps.json -n {}", admin.namespace));
    let state = || served.get("/api/v1/overview").json()["objects"][0]["health"]["state"].take();
    assert_eq!(state(), "healthy");

    let mut web: Value = serde_yaml_ng::from_str(WEB).unwrap();
    let condition = json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
    web["status"] = json!({"observedGeneration": 1, "conditions": [condition]});
    admin.create(&web);
    eventually("the failure", || (state() == "failing").then_some(()));
    assert_eq!(
        admin.tenure("status kustomization/apps -o json").json()["objects"][0]["health"]["state"],
        "failing"
    );
}
