use serde_json::{Value, json};

use super::{document, examples, read, values};
use crate::composites::{Metadata, WebApp};

fn objects(kind: &str, spec: &str) -> Vec<Value> {
    values(read(&document(kind, spec)).unwrap())
}

fn one(objects: &[Value], kind: &str) -> Value {
    objects.iter().find(|object| object["kind"] == kind).unwrap().clone()
}

#[test]
fn objects_stand_where_their_composite_does() {
    let text = format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: p}}}}\n---\n{}",
        document("WebApp", "{image: i}")
    );
    let manifests = read(&format!("# Plain first.\n{text}")).unwrap();
    let found: Vec<_> = manifests.iter().map(|one| format!("{} {}", one.kind, one.at)).collect();
    assert_eq!(found, ["Pod app.yaml:2", "Deployment app.yaml:4", "Service app.yaml:4"]);
}

#[test]
fn a_fresh_web_app_is_the_same_from_rust_and_yaml_and_emits_no_unset_input() {
    let mut metadata = Metadata::new("a");
    metadata.namespace = Some("demo".into());
    let typed = WebApp::new("i:1").objects(&metadata).unwrap();
    assert_eq!(typed, objects("WebApp", "{image: 'i:1'}"));
    let probe =
        |n| json!({"httpGet": {"path": "/", "port": 80}, "initialDelaySeconds": n, "periodSeconds": n});
    let container = json!({
        "name": "a",
        "image": "i:1",
        "ports": [{"name": "http", "containerPort": 80}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"cpu": "500m", "memory": "256Mi"}},
        "livenessProbe": probe(10),
        "readinessProbe": probe(5),
    });
    assert_eq!(typed[0]["spec"]["template"]["spec"], json!({"containers": [container]}));
}

#[test]
fn defaults_merge_mappings_append_lists_and_replace_the_rest() {
    let spec =
        "{image: i, defaults: {service: {spec: {type: NodePort, selector: null, ports: [{port: 9}]}}}}";
    let http = json!({"name": "http", "protocol": "TCP", "port": 80, "targetPort": 80});
    assert_eq!(objects("WebApp", spec)[1]["spec"], json!({"type": "NodePort", "ports": [http, {"port": 9}]}));
}

#[test]
fn defaults_change_the_container_port_or_variable_of_the_same_key() {
    let pod = |spec: &str| objects("WebApp", spec)[0]["spec"]["template"]["spec"].clone();
    let name = pod("{image: i}")["containers"][0]["name"].clone();
    let own = json!({"name": name, "args": ["-v"], "env": [{"name": "A", "valueFrom": {}}], "ports": [{"containerPort": 80, "hostPort": 1}]});
    let defaults =
        json!({"deployment": {"spec": {"template": {"spec": {"containers": [own, {"name": "proxy"}]}}}}});
    let containers =
        &pod(&format!("{{image: i, env: [{{name: A, value: a}}], defaults: {defaults}}}"))["containers"];
    assert_eq!([&containers[0]["image"], &containers[0]["args"][0]], ["i", "-v"]);
    assert_eq!(containers[0]["env"], own["env"]);
    assert_eq!(containers[0]["ports"], json!([{"name": "http", "containerPort": 80, "hostPort": 1}]));
    assert_eq!([&containers[1], &containers[2]], [&json!({"name": "proxy"}), &json!(null)]);
}

#[test]
fn a_command_in_the_defaults_replaces_the_inputs() {
    let name = &objects("WebApp", "{image: i}")[0]["metadata"]["name"];
    let defaults = json!({"deployment": {"spec": {"template": {"spec": {"containers": [{"name": name, "command": ["b"]}]}}}}});
    let pool =
        objects("WorkerPool", &format!("{{image: i, rbacRules: [], command: [a], defaults: {defaults}}}"));
    assert_eq!(pool[0]["spec"]["template"]["spec"]["containers"][0]["command"], json!(["b"]));
}

#[test]
fn a_web_app_takes_a_probe_path_variables_from_a_secret_and_an_ingress_class() {
    let spec = "{image: i, probePath: /up, envFrom: [{secretRef: {name: db}}], ingressHost: h, ingressClassName: nginx}";
    let objects = objects("WebApp", spec);
    let container = &objects[0]["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(["livenessProbe", "readinessProbe"].map(|it| &container[it]["httpGet"]["path"]), ["/up"; 2]);
    assert_eq!(container["envFrom"], json!([{"secretRef": {"name": "db"}}]));
    assert_eq!(objects[2]["spec"]["ingressClassName"], "nginx");
}

#[test]
fn a_budget_of_zero_is_a_budget() {
    assert_eq!(objects("WebApp", "{image: i, minAvailable: 0}")[2]["spec"]["minAvailable"], 0);
}

#[test]
fn an_autoscaled_pool_declares_no_replicas() {
    assert_eq!(one(&examples("worker-pool"), "Deployment")["spec"].get("replicas"), None);
    let bare = objects("WorkerPool", "{image: i, rbacRules: []}");
    assert_eq!((bare.len(), &bare[0]["spec"]["replicas"]), (1, &json!(1)));
}

#[test]
fn every_container_mounts_a_shared_volume() {
    let pod = &examples("sidecar-app")[0]["spec"]["template"]["spec"];
    assert_eq!(pod["volumes"], json!([{"name": "logs", "emptyDir": {}}]));
    for index in [0, 1] {
        assert_eq!(
            pod["containers"][index]["volumeMounts"],
            json!([{"name": "logs", "mountPath": "/var/log/nginx"}])
        );
    }
    assert_eq!(pod["containers"][1]["resources"], json!({"limits": {"cpu": "0.1", "memory": "64Mi"}}));
}

#[test]
fn a_cluster_binding_has_no_namespace_but_its_subject_does() {
    let binding = one(&examples("node-agent"), "ClusterRoleBinding");
    assert_eq!(binding["metadata"].get("namespace"), None);
    assert_eq!(
        binding["subjects"],
        json!([{"kind": "ServiceAccount", "name": "log-agent-sa", "namespace": "demo"}])
    );
}

#[test]
fn an_idle_timeout_comes_only_with_the_second_autoscaler() {
    let scaled = &one(&examples("ray-cluster"), "RayCluster")["spec"];
    assert_eq!(scaled["autoscalerOptions"]["version"], "v2");
    assert_eq!(scaled["workerGroupSpecs"][0]["idleTimeoutSeconds"], 60);
    let fixed = &one(&examples("ray-job"), "RayJob")["spec"]["rayClusterSpec"];
    assert_eq!(fixed["workerGroupSpecs"][0].get("idleTimeoutSeconds"), None);
}

#[test]
fn ray_is_told_whole_processors() {
    let cluster = &one(&examples("ray-job"), "RayJob")["spec"]["rayClusterSpec"];
    assert_eq!(cluster["workerGroupSpecs"][0]["rayStartParams"], json!({"num-cpus": "2"}));
}
