//! Which namespaces a question reaches, and what it says of the others.

use serde_json::json;
use tenure_cluster::fake::Fake;
use tenure_core::{Gap, Reason};

use super::fixtures::*;
use crate::{Baseline, Selection, orphans, status};

/// Each namespace has a ConfigMap that `scan`, `orphans` and `status` all report: it was applied, and its owner is gone.
fn populated() -> Fake {
    let cluster = cluster();
    for namespace in NAMESPACES {
        let mut config_map = applied(config_map(namespace, "a", "1"));
        config_map["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "v1", "kind": "Pod", "name": "gone", "uid": "1"}]);
        put(&cluster, config_map);
    }
    cluster
}

/// For `scan -A`, `orphans -A` and `status configmaps -A`: the namespaces reported, and whether ConfigMaps are a gap.
fn reach(cluster: &Fake) -> [(String, bool); 3] {
    let summary = |mut namespaces: Vec<&str>, gaps: &[Gap]| {
        namespaces.sort_unstable();
        (namespaces.join(" "), gaps.iter().any(|gap| gap.kind == "ConfigMap"))
    };
    let scan = findings(cluster, &Baseline::Records { all_namespaces: true });
    let orphans = orphans(cluster, true);
    let status =
        status(cluster, &named("configmaps"), &Selection { all_namespaces: true, ..Selection::default() })
            .unwrap();
    [
        summary(scan.objects.iter().map(|it| &*it.object.namespace).collect(), &scan.gaps),
        summary(orphans.objects.iter().map(|it| &*it.object.namespace).collect(), &orphans.coverage.gaps),
        summary(
            status.objects.iter().map(|it| &*it.subject.object.namespace).collect(),
            &status.coverage.gaps,
        ),
    ]
}

fn all_three(namespaces: &str, has_gap: bool) -> [(String, bool); 3] {
    std::array::from_fn(|_| (namespaces.to_owned(), has_gap))
}

#[test]
fn scan_orphans_and_status_reach_each_allowed_namespace_of_a_user_who_may_list_namespaces() {
    assert_eq!(reach(&populated().listing_only(&["bank", "shop"], true)), all_three("bank shop", true));
    assert_eq!(reach(&populated().listing_only(&["lab"], true)), all_three("lab", true));
}

#[test]
fn scan_orphans_and_status_reach_only_the_default_namespace_of_a_user_who_may_not_list_namespaces() {
    assert_eq!(reach(&populated().listing_only(&NAMESPACES, false)), all_three("shop", true));
}

#[test]
fn there_is_no_gap_once_every_namespace_was_listed() {
    assert_eq!(reach(&populated()), all_three("bank lab shop", false));
    assert_eq!(reach(&populated().listing_only(&NAMESPACES, true)), all_three("bank lab shop", false));
}

#[test]
fn a_namespace_that_fails_to_list_keeps_the_gap() {
    let cluster = populated().failing(|request| match request {
        "list configmaps *" => Some(Reason::Denied),
        "list configmaps lab" => Some(Reason::Unreachable),
        _ => None,
    });
    assert_eq!(reach(&cluster), all_three("bank shop", true));
}

#[test]
fn a_scan_of_a_mistyped_namespace_is_a_gap_and_of_an_empty_one_is_clean() {
    let scan = |namespace| {
        lines(&findings(&cluster().in_namespace(namespace), &Baseline::Records { all_namespaces: false }))
    };
    assert_eq!(scan("shpo"), ["gap: there is no namespace shpo"]);
    assert_eq!(scan("shop"), [""; 0]);
}
