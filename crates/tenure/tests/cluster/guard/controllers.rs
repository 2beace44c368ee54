//! Operators that are not named as deployers keep working, and people cannot pass for them.

use tenure_lab::{Session, eventually};

use super::{Guarded, denied, objects_to, passes};
use crate::cli::Tenure;
use crate::serve::WEB;

const APP: &str = "
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, ports: [{port: 80}]}
";

/// The API server asks no webhook about webhook configurations, so this is where the guard meets a CA injector.
const DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.injected.example.com}
spec:
  group: injected.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1:1', caBundle: Cg==}}
";

const SYNC_DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: syncs.operated.example.com}
spec:
  group: operated.example.com
  scope: Namespaced
  names: {kind: Sync, plural: syncs}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {interval: {type: string}, suspend: {type: boolean}, path: {type: string}}}
";

/// A service account that may do anything, with a token of its own.
fn account<'lab>(admin: &Session<'lab>, name: &str) -> Session<'lab> {
    admin.kubectl(&format!("create serviceaccount {name}"));
    admin.kubectl(&format!(
        "create clusterrolebinding $NS-{name} --clusterrole=cluster-admin --serviceaccount=$NS:{name}"
    ));
    let account = admin.service_account(&admin.namespace, name);
    eventually("the binding", || account.try_bash("kubectl auth can-i '*' '*' -A").ok());
    account
}

#[test]
fn an_operator_may_write_what_scan_would_not_report_and_a_person_with_its_manager_name_may_not() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    let operator = account(&admin, "operator");
    let pod = |spec: &str| format!("spec: {{template: {{spec: {spec}}}}}");
    let reload =
        |hash| pod(&format!("{{containers: [{{name: app, env: [{{name: STAKATER_A, value: {hash}}}]}}]}}"));
    let writes = [
        (
            "pvc/data",
            "csi-resizer",
            "metadata: {annotations: {volume.kubernetes.io/storage-resizer: a}}".into(),
        ),
        ("pvc/data", "snapshot-controller", "metadata: {finalizers: [example.com/as-source]}".into()),
        ("svc/web", "controller", "metadata: {annotations: {metallb.io/ip-allocated-from-pool: a}}".into()),
        ("svc/web", "kube-vip", "spec: {loadBalancerIP: 192.0.2.1}".into()),
        ("deploy/web", "manager", "metadata: {finalizers: [example.com/cleanup], labels: {a: b}}".into()),
        ("deploy/web", "Reloader", reload("first")),
        ("deploy/web", "Reloader", reload("second")),
        ("deploy/web", "injector", pod("{containers: [{name: proxy, image: example.invalid/proxy}]}")),
    ];
    deployer.write("all.yaml", format!("{WEB}---{APP}"));
    // With a record of the declared values, and without one.
    for apply in ["apply", "apply --server-side --field-manager=kustomize-controller"] {
        deployer.kubectl("delete -f all.yaml --ignore-not-found");
        deployer.kubectl(&format!("{apply} -f all.yaml"));
        for (object, manager, patch) in &writes {
            let write = format!("kubectl patch {object} -p '{patch}'");
            let as_controller = format!("{write} --field-manager={manager}");
            // Where no values are on record, anybody may change what only a controller has written.
            if apply == "apply" || !patch.contains("second") {
                denied(&admin, &as_controller, "is not declared");
                denied(&operator, &write, "is not declared");
            }
            passes(&operator, &as_controller);
        }
        let scan = admin.tenure("scan -o json").verdicts();
        assert!(scan.len() == 3 && scan.iter().all(|line| line.ends_with("in-sync")), "{scan:?}");

        for (write, words) in [
            ("set image deploy/web app=example.invalid/app:2 --field-manager=manager", "image is declared"),
            ("label deploy/web c=d --field-manager=helm", "is not declared"),
            ("delete deploy/web", "this deletes it"),
        ] {
            denied(&operator, &format!("kubectl {write}"), words);
        }
        passes(
            &operator,
            "kubectl patch deploy/web pvc/data --type=merge -p 'metadata: {finalizers: []}' --field-manager=manager",
        );
    }
}

#[test]
fn an_autoscaler_may_change_declared_replicas_and_an_injector_a_declared_ca_bundle() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    let [autoscaler, injector] = ["autoscaler", "cainjector"].map(|name| account(&admin, name));
    denied(&injector, "kubectl scale deploy/web --replicas=2", "spec.replicas");
    passes(&autoscaler, "kubectl scale deploy/web --replicas=2");
    passes(&autoscaler, "kubectl patch deploy/web -p 'spec: {replicas: 0}' --field-manager=downscaler");
    denied(&autoscaler, "kubectl set image deploy/web app=other --field-manager=downscaler", "image");

    deployer.apply("definition.yaml", DEFINITION);
    let set = |field: &str| {
        let patch = format!("spec: {{conversion: {{webhook: {{clientConfig: {{{field}}}}}}}}}");
        format!(
            "kubectl patch crd/widgets.injected.example.com --type=merge -p '{patch}' --field-manager=cainjector"
        )
    };
    objects_to(&admin, &set("caBundle: YQ=="));
    passes(&injector, &set("caBundle: YQ=="));
    objects_to(&injector, &set(r#"url: "https://127.0.0.1:2""#));
}

#[test]
fn an_operator_may_renew_and_delete_what_it_applied_itself() {
    let (admin, _) = Guarded::shared().namespace("deny");
    let operator = account(&admin, "cert-manager");
    let issue = |key: &str| {
        let secret =
            format!("{{apiVersion: v1, kind: Secret, metadata: {{name: tls}}, data: {{key: {key}}}}}");
        format!(
            "echo '{secret}' | kubectl apply --server-side --field-manager=cert-manager-certificates-issuing -f -"
        )
    };
    passes(&operator, &issue("YQ=="));
    denied(&admin, &issue("Yg=="), "data.key");
    denied(&operator, "kubectl patch secret tls -p 'data: {key: Yg==}'", "data.key");
    denied(&operator, "kubectl patch secret tls -p 'data: {key: null}'", "data.key");
    passes(&operator, &issue("Yg=="));
    denied(&admin, "kubectl delete secret tls", "this deletes it");
    passes(&operator, "kubectl delete secret tls");
}

#[test]
fn a_service_account_with_kubectl_may_not_edit_what_another_tool_applied() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    let pipeline = account(&admin, "pipeline");
    for tool in ["some-tool", "Terraform"] {
        deployer.kubectl("delete deploy/web");
        deployer.kubectl(&format!("apply --server-side --field-manager={tool} -f web.yaml"));
        objects_to(&pipeline, "kubectl scale deploy/web --replicas=0");
    }
    denied(&pipeline, "kubectl delete deploy/web", "this deletes it");
}

#[test]
fn an_operator_may_annotate_reencode_and_adopt_without_becoming_the_deployer() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    let operator = account(&admin, "operator");
    deployer.apply("definition.yaml", SYNC_DEFINITION);
    let sync =
        |rest| format!("{{apiVersion: operated.example.com/v1, kind: Sync, metadata: {{name: s{rest}}}");
    deployer.write("sync.yaml", sync("}, spec: {interval: 1h, suspend: false, path: a}"));
    eventually("the definition", || deployer.try_bash("kubectl apply --server-side -f sync.yaml").ok());
    operator.write("marks.yaml", sync(", finalizers: [example.com/a], annotations: {a: a, b: b, c: c}}"));
    passes(&operator, "kubectl apply --server-side --field-manager=manager -f marks.yaml");

    let patch =
        |patch: &str| format!("kubectl patch sync/s --type=merge --field-manager=manager -p '{patch}'");
    let reencode = patch("spec: {interval: 1h0m0s, suspend: null}");
    assert!(objects_to(&admin, &reencode).contains("the last apply by kubectl: spec.suspend"));
    passes(&operator, &reencode);
    denied(&operator, &patch("spec: {path: b}"), "spec.path");

    let uid = admin.kubectl("get deploy/web -o jsonpath={.metadata.uid}");
    let owner = format!("{{apiVersion: apps/v1, kind: Deployment, name: web, uid: {uid}, controller: true}}");
    let adoption = format!("metadata: {{ownerReferences: [{owner}]}}");
    denied(&admin, &patch(&adoption), "metadata.ownerReferences");
    passes(&operator, &patch(&adoption));
}
