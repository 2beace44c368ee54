//! What a pipeline relies on: few rights, and several clusters at once.

use std::fs;
use std::net::TcpListener;

use tenure_lab::{Lab, eventually};

use crate::cli::Tenure;

/// One object of each kind that the documented Role names.
const APP: &str = "
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {level: info}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: WORKLOAD
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec: WORKLOAD
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}}}
";

const WORKLOAD: &str = "{replicas: 0, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: example.invalid/web}]}}}";

#[test]
fn the_documented_rights_are_enough_for_a_diff() {
    let admin = Lab::shared().namespace("ci");
    let page = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/ci.md")).unwrap();
    let rights = page.split("```").nth(1).unwrap().strip_prefix("yaml").unwrap();
    admin.apply("rights.yaml", &rights.replace("shop", &admin.namespace));
    admin.apply("app.yaml", &APP.replace("WORKLOAD", WORKLOAD));
    admin.kubectl("patch configmap web -p 'data: {level: debug}'");
    let token = admin.kubectl("create token tenure");
    admin.kubectl(&format!("config set-credentials admin --token {token}"));
    eventually("the binding", || admin.try_bash("kubectl auth can-i list configmaps").ok());
    admin.try_bash("kubectl auth can-i list secrets").unwrap_err();

    let run = admin.tenure("diff -f app.yaml -o json").exits(1);
    assert_eq!(run.findings(), ["ConfigMap/web data.level changed by kubectl-patch"]);
    assert_eq!(run.json()["summary"]["inSync"], 6);
    assert_eq!(run.json()["complete"], true);
}

#[test]
fn a_context_that_is_down_is_a_gap_unless_all_are() {
    let admin = Lab::shared().namespace("ci");
    admin.apply("app.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}");
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    admin.kubectl(&format!("config set-cluster down --server https://{closed} --insecure-skip-tls-verify"));
    for name in ["down", "down-too"] {
        admin.kubectl(&format!("config set-context {name} --cluster down --user admin"));
    }
    for command in ["scan", "diff -f app.yaml"] {
        let run = admin.tenure(&format!("{command} --context lab --context down -o json")).exits(3);
        assert_eq!(run.rows("gaps", &["context", "reason"]), ["down unreachable"]);
        assert_eq!(run.rows("objects", &["context", "name", "verdict"]), ["lab web in-sync"]);
        admin.tenure(&format!("{command} --context down --context down-too")).exits(2);
    }
}
