use serde_json::json;

use super::*;
use crate::fake::{Fake, resource};
use crate::{Form, List, list_all};

const NAMESPACES: [&str; 3] = ["bank", "lab", "shop"];

fn core(kind: &str) -> Resource {
    resource("v1", kind)
}

/// Has a ConfigMap and a Gadget in each namespace. The caller's own namespace is `shop`.
fn cluster() -> Fake {
    let [maps, gadgets, namespaces] = ["ConfigMap", "Gadget", "Namespace"].map(core);
    let cluster = Fake::serving(&[&maps, &gadgets, &namespaces]);
    for namespace in NAMESPACES {
        cluster.put(&namespaces, "", namespace, json!({}));
        cluster.put(&maps, namespace, "x", json!({}));
        cluster.put(&gadgets, namespace, "x", json!({}));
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
    assert_eq!(
        searched(&cluster, &[core("Gadget")], Namespaces::All),
        ["Gadget bank, Gadget lab, Gadget shop", ""]
    );
    assert_eq!(cluster.requests(), ["list gadgets *"]);
}

#[test]
fn a_refusal_stays_as_one_gap_unless_every_namespace_was_listed() {
    let gadgets = |cluster: Fake| searched(&cluster, &[core("Gadget")], Namespaces::All);
    assert_eq!(
        gadgets(cluster().listing_only(&NAMESPACES, true)),
        ["Gadget bank, Gadget lab, Gadget shop", ""]
    );
    assert_eq!(gadgets(cluster().listing_only(&["bank"], true)), ["Gadget bank", "list gadgets *"]);
    assert_eq!(gadgets(cluster().listing_only(&NAMESPACES, false)), ["Gadget shop", "list gadgets *"]);
}

#[test]
fn searches_share_one_survey_and_list_only_where_they_may() {
    let cluster = cluster().listing_only(&["bank"], true);
    assert_eq!(searched(&cluster, &[core("Gadget")], Namespaces::All), ["Gadget bank", "list gadgets *"]);
    assert_eq!(searched(&cluster, &[core("ConfigMap")], Namespaces::All)[0], "ConfigMap bank");
    assert_eq!(
        cluster.requests().join(", "),
        "list configmaps *, list configmaps bank, list gadgets *, list gadgets bank, list namespaces *, \
         review bank, review lab, review shop"
    );
}

#[test]
fn a_failure_in_one_namespace_is_a_gap_beside_the_refusal() {
    let cluster = cluster().failing(|request| match request {
        "list gadgets *" => Some(Reason::NotCollected),
        "list gadgets lab" => Some(Reason::Unreachable),
        _ => None,
    });
    assert_eq!(
        searched(&cluster, &[core("Gadget")], Namespaces::All),
        ["Gadget bank, Gadget shop", "list gadgets *, list gadgets lab"]
    );
}

#[test]
fn only_a_refused_list_of_a_namespaced_kind_in_all_namespaces_is_narrowed() {
    for (kind, within, reason, request) in [
        ("Gadget", Namespaces::All, Reason::Unreachable, "list gadgets *"),
        ("Gadget", Namespaces::Only("lab"), Reason::Denied, "list gadgets lab"),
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
    assert_eq!(
        requests("Gadget", &NAMESPACES[..2], ListSize::Small),
        ["list gadgets bank", "list gadgets lab"]
    );
    assert_eq!(requests("Gadget", &NAMESPACES, ListSize::Small), ["list gadgets *"]);
    let nine = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
    assert_eq!(requests("Gadget", &nine[..8], ListSize::Unfiltered).len(), 8);
    assert_eq!(requests("Gadget", &nine, ListSize::Unfiltered), ["list gadgets *"]);
    assert_eq!(requests("Namespace", &["shop"], ListSize::Small), ["list namespaces *"]);
}

#[test]
fn among_named_namespaces_each_refusal_is_a_gap_and_that_of_the_cluster_is_none() {
    let cluster = cluster().listing_only(&["bank", "shop"], false);
    assert_eq!(
        searched_in(&cluster, "Gadget", &NAMESPACES, ListSize::Small),
        ["Gadget bank, Gadget shop", "list gadgets lab"]
    );
}
