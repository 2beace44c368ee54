//! All the examples share a namespace, so a selector must also miss the Pods of the others.

use serde_json::{Value, json};

use super::{document, examples, read, values};
use crate::composites::members::merged;

/// The labels of each Pod that would run, under a name for it.
fn pods(objects: &[Value]) -> Vec<(String, Value)> {
    let mut pods = Vec::new();
    for object in objects {
        let (name, spec) = (object["metadata"]["name"].as_str().unwrap(), &object["spec"]);
        let labels = |owner: &Value| owner["template"]["metadata"]["labels"].clone();
        if object["apiVersion"] == "apps/v1" {
            pods.push((name.to_owned(), labels(spec)));
        } else if object["apiVersion"] == "ray.io/v1" {
            let cluster = spec.get("rayClusterSpec").or(spec.get("rayClusterConfig")).unwrap_or(spec);
            for (node, group) in
                [("head", &cluster["headGroupSpec"]), ("worker", &cluster["workerGroupSpecs"][0])]
            {
                // KubeRay lets a template replace the name label, but not those of `ray.io`.
                let own = json!({"ray.io/cluster": format!("{name}-x7k2p"), "ray.io/node-type": node});
                let given = merged(json!({"app.kubernetes.io/name": "kuberay"}), labels(group));
                pods.push((format!("{name}/{node}"), merged(given, own)));
            }
        }
        if object["kind"] == "RayJob" {
            pods.push((format!("{name}/submitter"), json!({"batch.kubernetes.io/job-name": name})));
        }
    }
    let operator =
        json!({"app.kubernetes.io/name": "kuberay", "app.kubernetes.io/component": "kuberay-operator"});
    pods.push(("operator".to_owned(), operator));
    pods
}

fn selectors(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) => match fields.get("selector").or(fields.get("matchLabels")) {
            Some(selector) => vec![selector.get("matchLabels").unwrap_or(selector)],
            None => fields.values().flat_map(selectors).collect(),
        },
        Value::Array(items) => items.iter().flat_map(selectors).collect(),
        _ => Vec::new(),
    }
}

/// For each object that has selectors, the Pods that each distinct one matches.
fn selections(objects: &[Value]) -> Vec<String> {
    let pods = pods(objects);
    let matched = |selector: &Value| {
        let matches =
            |labels: &Value| selector.as_object().unwrap().iter().all(|(key, value)| labels[key] == *value);
        pods.iter()
            .filter(|(_, labels)| matches(labels))
            .map(|(name, _)| name.as_str())
            .collect::<Vec<_>>()
            .join("+")
    };
    let line = |object: &Value| {
        let mut found: Vec<_> = selectors(object).into_iter().map(matched).collect();
        found.sort();
        found.dedup();
        let (kind, name) = (object["kind"].as_str()?, object["metadata"]["name"].as_str()?);
        (!found.is_empty()).then(|| format!("{kind} {name}: {}", found.join(", ")))
    };
    objects.iter().filter_map(line).collect()
}

#[test]
fn every_selector_matches_the_pods_it_is_meant_for_and_no_others() {
    let expected = [
        "DaemonSet log-agent: log-agent",
        "NetworkPolicy research: operator, research/head+research/worker",
        "NetworkPolicy research-autoscaler: research/head",
        "PodDisruptionBudget research-head: research/head",
        "NetworkPolicy training: operator, training/head+training/worker, training/submitter",
        "NetworkPolicy inference: inference/head+inference/worker, operator",
        "PodDisruptionBudget inference-head: inference/head",
        "Service inference-serve: inference/head",
        "Deployment gateway: gateway",
        "Service gateway: gateway",
        "StatefulSet orders-db: orders-db",
        "Service orders-db: orders-db",
        "PodDisruptionBudget orders-db: orders-db",
        "Deployment shop: shop",
        "Service shop: shop",
        "PodDisruptionBudget shop: shop",
        "Deployment mailer: mailer",
        "PodDisruptionBudget mailer: mailer",
    ];
    assert_eq!(selections(&examples("*")), expected);
}

#[test]
fn an_exposed_dashboard_selects_the_head() {
    let cluster = "{image: i, head: {resources: {cpu: 1, memory: 4Gi}}, workerGroups: []}";
    let text = document("RayCluster", &format!("{{exposeDashboard: true, cluster: {cluster}}}"));
    assert_eq!(selections(&values(read(&text).unwrap())).last().unwrap(), "Service a-dashboard: a/head");
}

#[test]
fn a_label_of_the_user_cannot_hide_the_pods() {
    let text = document("WebApp", "{image: i}").replace("demo", "demo, labels: {app.kubernetes.io/name: b}");
    assert_eq!(selections(&values(read(&text).unwrap())), ["Deployment a: a", "Service a: a"]);
}
