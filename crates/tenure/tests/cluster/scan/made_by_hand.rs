//! What people do that leaves no record to compare with.

use serde_json::json;

use super::lab::extended_namespace;
use crate::cli::Tenure;

const DEPLOYMENT: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME}, spec: {REPLICAS
    selector: {matchLabels: {app: a}},
    template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: example.invalid/app}]}}}}";

#[test]
fn objects_that_a_person_made_are_counted_and_listed_on_request_and_are_no_finding() {
    let admin = extended_namespace();
    admin.write(
        "deny.yaml",
        "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {}}",
    );
    admin.bash(
        "kubectl create rolebinding backdoor --clusterrole=cluster-admin --user=mallory
         kubectl create -f deny.yaml --field-manager=Mozilla
         kubectl create configmap applied --from-literal=a=b --dry-run=client -o yaml | kubectl apply -f -
         kubectl create configmap of-operator --from-literal=a=b --field-manager=shop-operator
         kubectl label configmap of-operator seen=yes --field-manager=Mozilla
         kubectl create serviceaccount default
         kubectl patch serviceaccount default -p 'imagePullSecrets: [{name: registry}]'",
    );
    let report = admin.reader().tenure("scan -o json").exits(0).json();
    assert_eq!((&report["summary"]["unmanaged"], report.get("unmanaged")), (&json!(2), None));
    let listed = |flags: &str| {
        let run = admin.reader().tenure(&format!("scan --unmanaged -o json {flags}")).exits(0);
        run.rows("unmanaged", &["name", "by/0/manager", "by/0/actor"])
    };
    assert_eq!(listed(""), ["deny Mozilla person", "backdoor kubectl-create person"]);
    assert_eq!(listed("--by kubectl*"), ["backdoor kubectl-create person"]);
    admin.write("tenure.toml", "[[ignore]]\nkind = 'RoleBinding'");
    assert_eq!(listed(""), ["deny Mozilla person"]);
}

#[test]
fn what_any_command_of_kubectl_made_or_wholly_rewrote_is_listed_and_is_no_finding() {
    let admin = extended_namespace();
    admin.bash(
        r#"kubectl create deployment web --image=example.invalid/web; kubectl autoscale deployment web --max=2
           kubectl create role widened --verb=get --resource=pods
           kubectl patch role widened --type=json -p '[{"op": "add", "path": "/rules/0/verbs/-", "value": "*"}]'"#,
    );
    let run = admin.reader().tenure("scan --unmanaged -o json").exits(0);
    assert_eq!(run.rows("unmanaged", &["kind"]), ["Deployment", "HorizontalPodAutoscaler", "Role"]);
}

#[test]
fn a_workload_that_was_scaled_to_zero_shows_unless_zero_was_declared_or_keda_scales_it() {
    let admin = extended_namespace();
    let server_side = "--server-side --field-manager kustomize-controller";
    for (name, replicas, flags) in [
        ("declared-two", "replicas: 2,", server_side),
        ("declared-zero", "replicas: 0,", server_side),
        ("keda", "", server_side),
        ("undeclared", "", ""),
    ] {
        admin.write("workload.yaml", DEPLOYMENT.replace("NAME", name).replace("REPLICAS", replicas));
        admin.kubectl(&format!("apply -f workload.yaml {flags}"));
    }
    admin.kubectl("scale deployment --all --replicas=0");
    admin.create(&json!({
        "apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject",
        "metadata": {"name": "queue"}, "spec": {"scaleTargetRef": {"name": "keda"}},
    }));
    assert_eq!(
        admin.reader().tenure("scan -o json").exits(1).findings(),
        ["Deployment/declared-two spec.replicas edited", "Deployment/undeclared spec.replicas added"]
    );
}

#[test]
fn an_object_shows_although_every_value_of_its_applier_was_overwritten() {
    let admin = extended_namespace();
    admin.write("conf.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: conf}, data: {a: one}}");
    admin.kubectl("apply --server-side --field-manager pipeline -f conf.yaml");
    admin.kubectl("patch configmap conf -p 'data: {a: other}'");
    assert_eq!(
        admin.reader().tenure("scan -o json").exits(1).findings(),
        ["ConfigMap/conf data.a edited by kubectl-patch"]
    );
}
