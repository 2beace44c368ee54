//! Which namespaces a question reaches, and what it says of the others.

use serde_json::json;
use tenure_cluster::fake::{Fake, resource};
use tenure_core::discovery::Resource;
use tenure_core::rules::Rules;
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
    let orphans = orphans(cluster, Rules::NONE, true, false);
    let status = status(
        cluster,
        Rules::NONE,
        &named("configmaps"),
        &Selection { all_namespaces: true, ..Selection::default() },
    )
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
fn a_mistyped_namespace_is_a_gap_and_an_empty_one_is_clean() {
    let gaps = |namespace| {
        let cluster = cluster().in_namespace(namespace);
        [
            findings(&cluster, &Baseline::Records { all_namespaces: false }).gaps,
            orphans(&cluster, Rules::NONE, false, false).coverage.gaps,
            status(&cluster, Rules::NONE, &named("pods"), &Selection::default()).unwrap().coverage.gaps,
        ]
        .map(|gaps| details(&gaps).join(", "))
    };
    assert_eq!(gaps("shpo"), ["there is no namespace shpo"; 3]);
    assert_eq!(gaps("shop"), [""; 3]);
    let of_cluster =
        status(&cluster().in_namespace("shpo"), Rules::NONE, &named("editrecords"), &Selection::default());
    assert!(of_cluster.unwrap().coverage.complete);
}

#[test]
fn a_scan_asks_once_about_each_namespace_and_lists_only_in_the_allowed_ones() {
    let cluster = populated().listing_only(&["bank"], true);
    for number in 0..500 {
        put(&cluster, object("Namespace", "", &format!("closed-{number}")));
    }
    findings(&cluster, &Baseline::Records { all_namespaces: true });
    let (closed, others): (Vec<_>, Vec<_>) =
        cluster.requests().into_iter().partition(|it| it.contains("closed-"));
    assert!(closed.iter().all(|request| request.starts_with("review ")));
    assert_eq!(closed.len(), 500);
    assert!(others.len() < 25, "{others:#?}");
}

#[test]
fn status_without_a_type_asks_about_all_that_has_a_health_and_no_reported_owner() {
    let with_status = |api, kind| Resource { subresources: vec!["status".into()], ..resource(api, kind) };
    let [sets, pods, maps] =
        [with_status("apps/v1", "ReplicaSet"), with_status("v1", "Pod"), resource("v1", "ConfigMap")];
    let object = |uid: &str, owner: Option<(&str, &str, &str)>| {
        let reference = |(api, kind, name)| json!({"apiVersion": api, "kind": kind, "name": name, "uid": name, "controller": true});
        json!({"metadata": {"uid": uid, "ownerReferences": Vec::from_iter(owner.map(reference))}})
    };
    let cluster = Fake::serving(&[&sets, &pods, &maps])
        .with(&sets, "bank", "web", object("web", None))
        .with(&pods, "bank", "web-a", object("web-a", Some(("apps/v1", "ReplicaSet", "web"))))
        .with(&maps, "lab", "plan", object("plan", None))
        .with(&pods, "lab", "run", object("run", Some(("v1", "ConfigMap", "plan"))));
    let report =
        status(&cluster, Rules::NONE, &[], &Selection { all_namespaces: true, ..Selection::default() })
            .unwrap();
    let entries = report.objects.iter().map(|it| (it.subject.object.name.as_str(), it.child.is_some()));
    let mut entries = Vec::from_iter(entries);
    entries.sort_unstable();
    assert_eq!(entries, [("run", false), ("web", false), ("web-a", true)]);
}
