//! Which writes the guard objects to.

use serde_json::json;
use tenure_lab::eventually;

use super::{Guarded, denied, objects_to, passes};
use crate::serve::WEB;

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cluster/helm/chart");
const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}";

#[test]
fn a_write_that_makes_new_drift_is_refused_with_the_field_the_values_the_source_and_the_way_out() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    deployer.apply("db.yaml", SECRET);
    admin.write("copy.yaml", WEB.replace("replicas: 1", "replicas: 4"));
    let said = denied(
        &admin,
        "kubectl set image deploy/web app=example.invalid/app:2",
        "the last apply by kubectl-client-side-apply",
    );
    let field = r#"containers[name=app].image is declared "example.invalid/app:1", and this makes it "example.invalid/app:2""#;
    assert!(said.contains(field) && said.contains("break-glass") && said.contains("--user=admin "), "{said}");
    for (script, words) in [
        ("kubectl scale deploy/web --replicas=0", "spec.replicas is declared 1, and this makes it 0"),
        ("kubectl set env deploy/web DEBUG=1", "is not declared"),
        ("kubectl set env deploy/web DEBUG=1 --field-manager=kube-controller-manager", "is not declared"),
        ("kubectl set env deploy/web DEBUG=1 --field-manager=kubectl-client-side-apply", "is not declared"),
        (
            r#"kubectl patch deploy/web --type=merge -p '{"metadata":{"managedFields":[{}],"labels":{"a":"b"}}}'"#,
            "metadata.labels",
        ),
        (
            r#"kubectl patch deploy/web -p '{"spec":{"revisionHistoryLimit":3}}'"#,
            "revisionHistoryLimit is not declared",
        ),
        (
            r#"kubectl patch deploy/web -p '{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}'"#,
            "spec.strategy",
        ),
        ("kubectl apply -f copy.yaml", "this makes it 4"),
        (
            "kubectl annotate deploy/web kubectl.kubernetes.io/last-applied-configuration-",
            "the record of what was declared",
        ),
        ("kubectl delete deploy/web", "this deletes it"),
        ("kubectl delete --raw /apis/apps/v1/namespaces/$NS/deployments", "this deletes it"),
    ] {
        denied(&admin, script, words);
    }
    let said = denied(
        &admin,
        r#"kubectl patch secret db -p '{"stringData":{"password":"hunter3"}}'"#,
        "data.password is changed (secret)",
    );
    assert!(!(said + &Guarded::shared().guard.log()).contains("hunter"));
}

#[test]
fn a_write_that_makes_no_new_drift_passes() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    deployer.kubectl("scale deploy/web --replicas=3");
    for script in [
        "kubectl rollout restart deploy/web",
        "kubectl patch deploy/web -p '{}'",
        r#"kubectl patch deploy/web --subresource=status --type=merge -p '{"status":{"collisionCount":1}}'"#,
        "kubectl scale deploy/web --replicas=1",
        "kubectl apply -f web.yaml",
        "kubectl create cm loose && kubectl label cm loose a=b && kubectl delete cm loose",
        "kubectl label rs --all a=b && kubectl delete pods --all --wait=false",
        "kubectl scale deploy/web --replicas=2 --as=system:serviceaccount:kube-system:horizontal-pod-autoscaler --as-group=system:masters",
        "kubectl scale deploy/web --replicas=5 --as=system:serviceaccount:ci:pipeline --as-group=system:masters",
    ] {
        passes(&admin, script);
    }
    denied(
        &admin,
        "kubectl scale deploy/web --replicas=6 --as=system:serviceaccount:kube-system:boss --as-group=system:masters",
        "6",
    );
    passes(&deployer, "kubectl label namespace $NS tenure.dev/guard-");
    eventually("the label to count", || admin.try_bash("kubectl scale deploy/web --replicas=7").ok());
}

#[test]
fn a_release_and_its_record_are_guarded_and_helm_works_for_the_deployer() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    deployer.kubectl("delete deploy/web");
    deployer.helm(&format!("install shop {CHART} --skip-crds"));
    let said = objects_to(&admin, r#"kubectl patch cm settings -p '{"data":{"color":"red"}}'"#);
    assert!(said.contains(&format!("drifts from Release {}/shop: data.color", admin.namespace)), "{said}");
    objects_to(&admin, "kubectl delete secret -l owner=helm");
    denied(&admin, "kubectl annotate cm settings meta.helm.sh/release-name-", "this removes it");
    denied(
        &admin,
        "kubectl label secret -l owner=helm --overwrite status=superseded",
        "is a record of what Release",
    );
    denied(&admin, &format!("helm upgrade shop {CHART} --set color=red"), "is a record of what Release");
    deployer.helm(&format!("upgrade shop {CHART} --set color=red"));

    deployer.kubectl("delete cm settings");
    objects_to(&admin, "kubectl create cm settings --from-literal=color=green");
    deployer.helm("uninstall shop");
    eventually("the release to go", || {
        admin.try_bash("kubectl create cm settings --from-literal=color=green").ok()
    });
}

#[test]
fn without_a_record_of_values_the_deployers_fields_are_guarded() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    deployer.write("held.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}, data: {a: one}}");
    deployer.kubectl("apply --server-side --field-manager=kustomize-controller -f held.yaml");
    deployer.kubectl(r#"patch cm held --field-manager=some-operator -p '{"data":{"other":"1"}}'"#);
    passes(&admin, r#"kubectl patch cm held -p '{"data":{"other":"2"}}'"#);
    denied(&admin, r#"kubectl patch cm held -p '{"data":{"b":"two"}}'"#, "data.b is not declared");
    denied(
        &admin,
        r#"kubectl patch cm held -p '{"data":{"a":null}}'"#,
        r#"data.a is declared "one", and this removes it"#,
    );
    denied(
        &admin,
        r#"kubectl patch cm held --type=merge -p '{"metadata":{"managedFields":[{}]}}'"#,
        "metadata.managedFields",
    );
    denied(&admin, "kubectl delete cm held --wait=false", "this deletes it");
    deployer.write(
        "own.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: own}, data: {a: one, b: one}}",
    );
    deployer.kubectl("apply --server-side -f own.yaml");
    denied(&admin, "kubectl apply --server-side --field-manager=helm -f own.yaml", "metadata.managedFields");
    deployer.kubectl(r#"patch cm own -p '{"data":{"a":"two"}}'"#);
    denied(&admin, r#"kubectl patch cm own -p '{"data":{"a":"three"}}'"#, "data.a");

    deployer.kubectl("delete cm held --wait=false");
    denied(&admin, r#"kubectl patch cm held -p '{"data":{"a":"two"}}'"#, "data.a");
    passes(&admin, r#"kubectl patch cm held --type=merge -p '{"metadata":{"finalizers":null}}'"#);
}

#[test]
fn further_kinds_other_versions_and_cluster_scoped_objects_are_guarded_once_declared() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    let target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: other}";
    deployer.apply("hpa.yaml", &format!("{{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {{name: h}}, spec: {{maxReplicas: 3, {target}}}}}"));
    let said = objects_to(
        &admin,
        r#"kubectl patch horizontalpodautoscalers.v2.autoscaling h -p '{"spec":{"maxReplicas":4}}'"#,
    );
    assert!(said.contains("spec.maxReplicas is declared 3"), "{said}");

    deployer.apply(
        "role.yaml",
        &format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {}}}}}",
            admin.namespace
        ),
    );
    assert!(objects_to(&admin, "kubectl delete clusterrole $NS").starts_with("Warning: ClusterRole"));
}

#[test]
fn a_declared_namespace_is_refused_whole_and_another_is_deleted_to_its_end() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    let metadata = json!({"name": admin.namespace, "labels": {"tenure.dev/guard": "deny"}});
    deployer.apply(
        "namespace.json",
        &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}).to_string(),
    );
    denied(&admin, "kubectl delete namespace $NS", "this deletes it");
    denied(&admin, "kubectl label namespace $NS tenure.dev/guard-", "this removes it");
    deployer.kubectl("annotate namespace $NS kubectl.kubernetes.io/last-applied-configuration-");
    deployer.kubectl(r#"patch namespace $NS --type=merge -p '{"metadata":{"managedFields":[{}]}}'"#);
    passes(&admin, "kubectl delete namespace $NS --timeout=170s");
}

#[test]
fn a_revert_passes_and_its_field_manager_opens_no_way_round() {
    let (admin, deployer) = Guarded::shared().namespace("deny");
    deployer.bash("kubectl scale deploy/web --replicas=4; kubectl set env deploy/web A=1 B=2");
    let tenure = env!("CARGO_BIN_EXE_tenure");
    passes(&admin, &format!("{tenure} revert --path '*name=A*' --yes; {tenure} revert --yes; {tenure} scan"));
    denied(&admin, "kubectl set env deploy/web A=1 --field-manager=tenure.revert", "is not declared");
    let undo = format!("{tenure} revert --undo $(ls ~/.local/state/tenure/reverts/* | tail -1) --yes >&2");
    denied(&admin, &undo, "failed");
}
