use serde_json::json;

use super::*;
use crate::fake::{Fake, gathered, places, resource};
use crate::list_all;

fn holding(kind: &str, namespaces: usize, each: usize) -> (Resource, Fake) {
    let resource = resource("v1", kind);
    let cluster = Fake::serving(&[&resource]).with_all(&resource, &places(namespaces, each));
    (resource, cluster)
}

fn count(cluster: &Fake, verb: &str) -> usize {
    cluster.requests().iter().filter(|request| request.starts_with(verb)).count()
}

fn deny(denied: impl Fn(&str) -> bool) -> impl Fn(&str) -> Option<Reason> {
    move |request| denied(request).then_some(Reason::Denied)
}

#[test]
fn a_handful_of_objects_are_gets_however_large_the_cluster() {
    let (pods, cluster) = holding("Pod", 4, 1000);
    assert_eq!(gathered(&cluster, &pods, &places(5, 1)), "4 Present, 1 Absent");
    assert_eq!((count(&cluster, "get"), count(&cluster, "list")), (5, 0));
}

#[test]
fn requests_grow_with_pages_not_objects() {
    for (namespaces, each, expected) in [
        (1, 40, &["list pods team-00"][..]),
        (2, 50, &["list pods team-00", "list pods team-01"]),
        (8, 50, &["list pods *"]),
        (120, 50, &["list pods *", "list pods * from 500", "list pods * from 5500"]),
    ] {
        let (pods, cluster) = holding("Pod", namespaces, each);
        assert_eq!(
            gathered(&cluster, &pods, &places(namespaces, each)),
            format!("{} Present", namespaces * each)
        );
        assert_eq!(cluster.requests(), expected);
    }
}

#[test]
fn what_a_whole_list_lacks_is_absent() {
    let (pods, cluster) = holding("Pod", 1, 30);
    assert_eq!(gathered(&cluster, &pods, &places(1, 40)), "30 Present, 10 Absent");
    assert_eq!(cluster.requests(), ["list pods team-00"]);
}

#[test]
fn a_list_stops_once_all_wanted_are_seen() {
    let (pods, cluster) = holding("Pod", 1, 2000);
    assert_eq!(gathered(&cluster, &pods, &places(1, 300)), "300 Present");
    assert_eq!(cluster.requests(), ["list pods team-00"]);
}

#[test]
fn a_mostly_unwanted_list_is_abandoned_after_its_first_page() {
    for tells_remaining in [true, false] {
        let (pods, mut cluster) = holding("Pod", 3, 2000);
        cluster.tells_remaining = tells_remaining;
        assert_eq!(gathered(&cluster, &pods, &places(3, 10)), "30 Present");
        assert_eq!(cluster.requests(), ["list pods *", "list pods team-01", "list pods team-02"]);
    }
    let (pods, cluster) = holding("Pod", 1, 2000);
    assert_eq!(gathered(&cluster, &pods, &places(1, 2000)[1990..]), "10 Present");
    assert_eq!((count(&cluster, "list"), count(&cluster, "get")), (1, 10));
}

#[test]
fn secrets_are_listed_only_when_many_are_wanted() {
    let (secrets, cluster) = holding("Secret", 4, 30);
    assert_eq!(gathered(&cluster, &secrets, &places(4, 15)), "60 Present");
    assert_eq!((count(&cluster, "get"), count(&cluster, "list")), (60, 0));

    let (secrets, cluster) = holding("Secret", 3, 30);
    assert_eq!(gathered(&cluster, &secrets, &places(3, 30)), "90 Present");
    assert_eq!(
        cluster.requests(),
        [0, 1, 2].map(|team| format!("list secrets team-0{team} where owner!=helm"))
    );
}

#[test]
fn two_wants_of_one_object_share_a_read() {
    // A namespace written on a cluster-scoped object means nothing.
    let namespaces = resource("v1", "Namespace");
    let cluster = Fake::serving(&[&namespaces]).with(&namespaces, "", "app-00000", json!({}));
    assert_eq!(gathered(&cluster, &namespaces, &places(2, 1)), "2 Present");
    assert_eq!(cluster.requests(), ["get namespaces /app-00000"]);
}

#[test]
fn denied_reads_step_down_to_whatever_is_allowed() {
    let (pods, cluster) = holding("Pod", 3, 10);
    let cluster = cluster.failing(deny(|request| {
        !(request == "list pods team-00"
            || request.starts_with("get pods team-01")
            || request == "get pods team-02/app-00009")
    }));
    assert_eq!(gathered(&cluster, &pods, &places(3, 10)), "20 Present, 9 Denied, 1 Present");
    assert_eq!((count(&cluster, "list"), count(&cluster, "get")), (4, 20));
}

#[test]
fn denied_gets_step_up_to_a_list() {
    let (pods, cluster) = holding("Pod", 2, 2);
    let cluster = cluster.failing(deny(|request| request != "list pods team-00"));
    assert_eq!(gathered(&cluster, &pods, &places(2, 3)), "2 Present, 1 Absent, 3 Denied");
    assert_eq!(count(&cluster, "list"), 2);
}

#[test]
fn a_list_abandoned_for_its_cost_is_finished_when_gets_are_denied() {
    let (pods, cluster) = holding("Pod", 1, 2000);
    let cluster = cluster.failing(deny(|request| request.starts_with("get")));
    assert_eq!(gathered(&cluster, &pods, &places(1, 2000)[1990..]), "10 Present");
}

#[test]
fn only_verbs_that_the_kind_has_are_used() {
    for (verb, each, requests) in [("get", 10, 30), ("list", 1, 3)] {
        let (mut pods, cluster) = holding("Pod", 3, each);
        pods.verbs = vec![verb.into()];
        assert_eq!(gathered(&cluster, &pods, &places(3, each)), format!("{} Present", 3 * each));
        assert_eq!((count(&cluster, verb), cluster.requests().len()), (requests, requests));
    }
}

#[test]
fn an_expired_list_starts_again_without_answering_twice() {
    let (pods, cluster) = holding("Pod", 1, 1200);
    *cluster.expiries.lock() = 1;
    assert_eq!(gathered(&cluster, &pods, &places(1, 1201)), "1200 Present, 1 Absent");
}

#[test]
fn a_page_that_is_too_large_is_asked_for_again_in_parts() {
    let (pods, mut cluster) = holding("Pod", 1, 1200);
    cluster.largest_page = 600;
    assert_eq!(gathered(&cluster, &pods, &places(1, 1200)), "1200 Present");
    assert_eq!(count(&cluster, "list"), 4);
    cluster.largest_page = 0;
    assert_eq!(gathered(&cluster, &pods, &places(1, 1200)), "1200 ReadFailed");
}

#[test]
fn a_list_that_keeps_expiring_is_a_gap() {
    let (pods, cluster) = holding("Pod", 1, 5200);
    *cluster.expiries.lock() = usize::MAX;
    assert_eq!(gathered(&cluster, &pods, &places(1, 5200)), "5000 Present, 200 ReadFailed");
    assert_eq!(count(&cluster, "list"), 6);
}

#[test]
fn a_list_that_fails_midway_leaves_only_the_unseen_as_gaps() {
    let (pods, cluster) = holding("Pod", 1, 700);
    let cluster = cluster.failing(|request| request.contains("from").then_some(Reason::Unreachable));
    assert_eq!(gathered(&cluster, &pods, &places(1, 700)), "500 Present, 200 Unreachable");
}

#[test]
fn list_all_gives_each_object_once_after_a_restart() {
    let (pods, cluster) = holding("Pod", 2, 3);
    *cluster.expiries.lock() = 2;
    let list = List::new(&pods, tenure_core::Namespaces::All, Form::Whole).with_limit(4);
    let mut listed = Vec::new();
    list_all(&cluster, &list, &mut |items| {
        listed.extend(items.into_iter().map(|item| (item.namespace, item.name)))
    })
    .unwrap();
    assert_eq!(listed, places(2, 3));
}
