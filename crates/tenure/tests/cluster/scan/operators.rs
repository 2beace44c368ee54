//! What operators and admission may do is no drift in a record or a dry run either.

use tenure_lab::{Lab, Session, eventually};

use crate::cli::Tenure;

const DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: backups.rewritten.example.com}
spec:
  group: rewritten.example.com
  scope: Namespaced
  names: {kind: Backup, plural: backups}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

const APP: &str = "
apiVersion: rewritten.example.com/v1
kind: Backup
metadata: {name: app}
spec: {every: 1h, suspend: false, targets: [{name: a}]}
---
apiVersion: v1
kind: Service
metadata: {name: app}
spec: {selector: {app: web}, ports: [{port: 80}], publishNotReadyAddresses: false}
---
apiVersion: v1
kind: Pod
metadata: {name: app}
spec: {tolerations: [{key: spot, operator: Exists}], containers: [{name: app, image: example.invalid/app:1}]}
";

fn rewritten_by(manager: &str, deploy: &str) -> Session<'static> {
    let admin = Lab::shared().namespace("operators");
    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    admin.write("chart/templates/app.yaml", APP);
    eventually("the default account", || admin.try_bash("kubectl get serviceaccount default").ok());
    admin.bash(&format!(
        "{deploy}
        kubectl patch backups.rewritten.example.com/app --type=merge --field-manager={manager} \
          -p 'spec: {{every: 1h0m0s, suspend: null, targets: [{{name: a, resources: {{}}}}]}}'
        kubectl patch service/app --field-manager={manager} -p 'spec: {{selector: {{hash: a}}}}'"
    ));
    admin
}

#[test]
fn only_a_persons_rewrite_is_drift_to_scan_and_to_an_exact_diff() {
    let admin = Lab::shared().namespace("operators");
    admin.apply("definition.yaml", DEFINITION);
    eventually("the kind Backup", || admin.try_bash("kubectl get backups.rewritten.example.com").ok());
    let (apply, exact) = ("kubectl apply -f chart/templates", "diff -f chart/templates --exact -o json");
    let in_sync = ["Backup/app in-sync", "Pod/app in-sync", "Service/app in-sync"];
    for deploy in [apply, "helm install app ./chart"] {
        let admin = rewritten_by("manager", deploy);
        for command in ["scan -o json", exact] {
            let mut verdicts = admin.tenure(command).exits(0).verdicts();
            verdicts.sort();
            assert_eq!(verdicts, in_sync, "{deploy}, {command}");
        }
    }

    let admin = rewritten_by("kubectl-edit", apply);
    admin.kubectl("patch service/app -p 'spec: {publishNotReadyAddresses: true}'");
    for command in ["scan -o json", exact] {
        let mut findings = admin.tenure(command).exits(1).findings();
        findings.sort();
        let expected = [
            "Backup/app spec.every changed by kubectl-edit",
            "Backup/app spec.suspend removed",
            "Backup/app spec.targets[name=a].resources added by kubectl-edit",
            "Service/app spec.publishNotReadyAddresses changed by kubectl-patch",
            "Service/app spec.selector changed by kubectl-edit",
        ];
        assert_eq!(findings, expected, "{command}");
    }
}
