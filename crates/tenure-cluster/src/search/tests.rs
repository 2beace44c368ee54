use serde_json::json;

use super::*;
use crate::fake::{Fake, resource};

const NAMESPACES: [&str; 3] = ["bank", "lab", "shop"];

fn core(kind: &str) -> Resource {
    resource("v1", kind)
}

/// Has a ConfigMap and a Pod in each namespace. The caller's own namespace is `shop`.
fn cluster() -> Fake {
    let [maps, pods, namespaces] = ["ConfigMap", "Pod", "Namespace"].map(core);
    let cluster = Fake::serving(&[&maps, &pods, &namespaces]);
    for namespace in NAMESPACES {
        cluster.put(&namespaces, "", namespace, json!({}));
        cluster.put(&maps, namespace, "x", json!({}));
        cluster.put(&pods, namespace, "x", json!({}));
    }
    cluster
}

/// Lists a kind, and gives its objects as `Kind namespace`.
fn lister(cluster: &Fake) -> impl Fn(&Resource, Namespaces<'_>) -> Result<Vec<String>, Gap> + Sync {
    move |resource, within| {
        let mut found = Vec::new();
        list_all(cluster, &List::new(resource, within, Form::Metadata), &mut |items| {
            found.extend(items.iter().map(|item| format!("{} {}", resource.kind, item.namespace)))
        })?;
        Ok(found)
    }
}

/// The objects, and the request behind each gap, both sorted.
fn summary((found, gaps): (Vec<Vec<String>>, Vec<Gap>)) -> [String; 2] {
    [found.concat(), gaps.into_iter().map(|gap| gap.detail).collect()].map(|mut lines| {
        lines.sort();
        lines.join(", ")
    })
}

fn searched(cluster: &Fake, resources: &[Resource], within: Namespaces<'_>) -> [String; 2] {
    summary(search(cluster, &Vec::from_iter(resources), within, lister(cluster)))
}

fn searched_in(cluster: &Fake, kind: &str, namespaces: &[&str], size: ListSize) -> [String; 2] {
    summary(search_each(&[&core(kind)], namespaces, size, lister(cluster)))
}

#[test]
fn an_allowed_list_of_the_cluster_is_the_only_request() {
    let cluster = cluster();
    assert_eq!(searched(&cluster, &[core("Pod")], Namespaces::All), ["Pod bank, Pod lab, Pod shop", ""]);
    assert_eq!(cluster.requests(), ["list pods *"]);
}

#[test]
fn a_refusal_stays_as_one_gap_unless_every_namespace_was_listed() {
    let pods = |cluster: Fake| searched(&cluster, &[core("Pod")], Namespaces::All);
    assert_eq!(pods(cluster().listing_only(&NAMESPACES, true)), ["Pod bank, Pod lab, Pod shop", ""]);
    assert_eq!(pods(cluster().listing_only(&["bank"], true)), ["Pod bank", "list pods *"]);
    assert_eq!(pods(cluster().listing_only(&NAMESPACES, false)), ["Pod shop", "list pods *"]);
}

#[test]
fn other_kinds_are_tried_only_where_a_probe_was_allowed_and_in_the_callers_namespace() {
    let cluster = cluster().listing_only(&["bank"], true);
    assert_eq!(
        searched(&cluster, &["Pod", "ConfigMap"].map(core), Namespaces::All),
        ["ConfigMap bank, Pod bank", "list configmaps *, list pods *"]
    );
    let mut requests = cluster.requests();
    requests.retain(|request| request.contains("pods"));
    assert_eq!(requests, ["list pods *", "list pods bank", "list pods shop"]);
}

#[test]
fn a_custom_kind_with_the_name_of_a_probe_is_no_probe() {
    let is_allowed = |request: &str| ["list namespaces *", "list pods bank"].contains(&request);
    let cluster = cluster().failing(move |request| (!is_allowed(request)).then_some(Reason::Denied));
    let resources = [resource("serving.knative.dev/v1", "Service"), core("Pod")];
    assert_eq!(searched(&cluster, &resources, Namespaces::All)[0], "Pod bank");
}

#[test]
fn a_failure_in_one_namespace_is_a_gap_beside_the_refusal() {
    let cluster = cluster().failing(|request| match request {
        "list pods *" => Some(Reason::NotCollected),
        "list pods lab" => Some(Reason::Unreachable),
        _ => None,
    });
    assert_eq!(
        searched(&cluster, &[core("Pod")], Namespaces::All),
        ["Pod bank, Pod shop", "list pods *, list pods lab"]
    );
}

#[test]
fn only_a_refused_list_of_a_namespaced_kind_in_all_namespaces_is_narrowed() {
    for (kind, within, reason, request) in [
        ("Pod", Namespaces::All, Reason::Unreachable, "list pods *"),
        ("Pod", Namespaces::Only("lab"), Reason::Denied, "list pods lab"),
        ("Namespace", Namespaces::All, Reason::Denied, "list namespaces *"),
    ] {
        let cluster = cluster().failing(move |_| Some(reason));
        assert_eq!(searched(&cluster, &[core(kind)], within), ["", request]);
        assert_eq!(cluster.requests(), [request]);
    }
}

#[test]
fn named_namespaces_are_listed_singly_until_one_list_of_the_cluster_is_cheaper() {
    let requests = |kind, namespaces: &[&str], size| {
        let cluster = cluster();
        searched_in(&cluster, kind, namespaces, size);
        cluster.requests()
    };
    assert_eq!(requests("Pod", &NAMESPACES[..2], ListSize::Small), ["list pods bank", "list pods lab"]);
    assert_eq!(requests("Pod", &NAMESPACES, ListSize::Small), ["list pods *"]);
    let nine = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
    assert_eq!(requests("Pod", &nine[..8], ListSize::Unfiltered).len(), 8);
    assert_eq!(requests("Pod", &nine, ListSize::Unfiltered), ["list pods *"]);
    assert_eq!(requests("Namespace", &["shop"], ListSize::Small), ["list namespaces *"]);
}

#[test]
fn among_named_namespaces_each_refusal_is_a_gap_and_that_of_the_cluster_is_none() {
    let cluster = cluster().listing_only(&["bank", "shop"], false);
    assert_eq!(
        searched_in(&cluster, "Pod", &NAMESPACES, ListSize::Small),
        ["Pod bank, Pod shop", "list pods lab"]
    );
}
