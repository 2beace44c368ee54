use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tenure_core::{ApiVersion, Lookup, Reason};

use super::mock::{Mock, Reply, connect, named, reply};
use crate::fake::{gathered, places, resource};
use crate::live::IfThrottled;
use crate::threads::AT_ONCE;
use crate::{ClusterReader, Connection, Form, List, Live, at_once, list_all};

pub(super) fn get(live: &Live, name: &str) -> String {
    match live.get(&resource("v1", "ConfigMap"), "shop", name, Form::Whole) {
        Lookup::Present(_) => "present".into(),
        Lookup::Absent => "absent".into(),
        Lookup::Unavailable(gap) => format!("{:?}: {}", gap.reason, gap.detail),
    }
}

pub(super) fn can_watch(live: &Live) -> bool {
    let config_maps = resource("v1", "ConfigMap");
    let list = List::new(&config_maps, tenure_core::Namespaces::Only("shop"), Form::Whole);
    live.runtime().block_on(live.watch(&list, "1", IfThrottled::Retry, |_| false)).is_ok()
}

fn get_answered(code: u16, body: impl ToString) -> String {
    let body = body.to_string();
    get(
        &Mock::scripted(move |target, _| reply(code, &body).filter(|_| target.ends_with("/x"))).connect(),
        "x",
    )
}

fn list(live: &Live, labels: &str) -> Result<Vec<String>, String> {
    let resource = resource("v1", "ConfigMap");
    let list =
        List::new(&resource, tenure_core::Namespaces::All, Form::Metadata).with_labels(labels).with_limit(1);
    let mut names = Vec::new();
    let listed = list_all(live, &list, &mut |items| names.extend(items.into_iter().map(|item| item.name)));
    listed.map(|()| names).map_err(|gap| gap.detail)
}

/// Runs `stalling` under a short deadline. Requests that should succeed keep the long one, for a busy machine's sake.
fn impatiently<T>(live: &mut Live, stalling: impl FnOnce(&Live) -> T) -> T {
    let replace_deadline = |live: &mut Live, deadline| {
        std::mem::replace(&mut Arc::get_mut(&mut live.transport).unwrap().deadline, deadline)
    };
    let usual = replace_deadline(live, Duration::from_millis(200));
    let result = stalling(live);
    replace_deadline(live, usual);
    result
}

#[test]
fn connecting_takes_three_requests() {
    let mock = Mock::healthy();
    assert_eq!(mock.connect().discovery().resources, [resource("v1", "ConfigMap")]);
    assert_eq!(mock.asked("/").len(), 3);
    assert_eq!(mock.headers("user-agent"), [concat!("user-agent: tenure/", env!("CARGO_PKG_VERSION"))]);
}

#[test]
fn a_stale_group_version_is_unanswered() {
    let metrics = json!({"metadata": {"name": "metrics.k8s.io"}, "versions": [{"version": "v1", "freshness": "Stale"}]});
    let groups = json!({"kind": "APIGroupDiscoveryList", "items": [metrics]});
    let live = Mock::scripted(move |target, _| reply(200, &groups).filter(|_| target == "/apis")).connect();
    assert_eq!(live.discovery().unanswered, [ApiVersion::new("metrics.k8s.io", "v1")]);
}

#[test]
fn plain_discovery_is_read_group_by_group_with_the_preferred_version_first() {
    let [v1, v2, v3] = ["v1", "v2", "v3"].map(|version| json!({"version": version}));
    let group = json!({"name": "example.com", "versions": [v1, v2, v3], "preferredVersion": v2});
    let kinds = json!({"resources": [{"name": "things", "kind": "Thing"}, {"name": "things/scale", "kind": "Scale"}]});
    let mock = Mock::scripted(move |target, _| match target {
        "/api" => reply(200, json!({"kind": "APIVersions", "versions": ["v1"]})),
        "/apis" => reply(200, json!({"kind": "APIGroupList", "groups": [group]})),
        "/api/v1" | "/apis/example.com/v1" | "/apis/example.com/v2" => reply(200, &kinds),
        _ => None,
    });
    let discovery = mock.connect().discovery().clone();
    let served: Vec<_> =
        discovery.resources.iter().map(|r| format!("{} {}", r.api, r.subresources.concat())).collect();
    assert_eq!(served, ["v1 scale", "example.com/v2 scale", "example.com/v1 scale"]);
    assert_eq!(discovery.unanswered, [ApiVersion::new("example.com", "v3")]);
}

#[test]
fn only_the_servers_own_not_found_is_absent() {
    let not_found =
        |kind, name| json!({"kind": "Status", "reason": "NotFound", "details": {"kind": kind, "name": name}});
    assert_eq!(get_answered(404, not_found("configmaps", "x")), "absent");
    assert_eq!(get_answered(404, not_found("namespaces", "shop")), "absent");
    for foreign in [not_found("", "").to_string(), not_found("clusters", "prod").to_string(), "<html>".into()]
    {
        assert_eq!(
            get_answered(404, foreign),
            "ReadFailed: cannot read configmaps in shop: the server answered 404 Not Found"
        );
    }
}

#[test]
fn gaps_are_plain_words_that_never_quote_the_reply() {
    let status = json!({"kind": "Status", "message": "hunter2"});
    let cannot = |reason, cause| format!("{reason}: cannot read configmaps in shop: {cause}");
    assert_eq!(get_answered(403, &status), "Denied: you may not read configmaps in shop");
    assert_eq!(
        get_answered(401, &status),
        cannot("Unauthenticated", "the server did not accept your credentials")
    );
    for body in ["hunter2".to_owned(), json!({"metadata": "hunter2"}).to_string(), named("other").to_string()]
    {
        assert_eq!(
            get_answered(200, body),
            cannot("ReadFailed", "the reply is not what a Kubernetes API server sends")
        );
    }
}

#[test]
fn a_reply_without_items_is_not_an_empty_list() {
    let listed = |body: &'static str| {
        list(
            &Mock::scripted(move |target, _| reply(200, body).filter(|_| target.contains("limit"))).connect(),
            "",
        )
    };
    assert_eq!(listed(r#"{"items": null}"#), Ok(vec![]));
    assert!(listed("{}").unwrap_err().ends_with("the reply is not what a Kubernetes API server sends"));
    assert_eq!(
        listed(r#"{"items": [], "metadata": {"continue": "a"}}"#).unwrap_err(),
        "the list of configmaps does not advance"
    );
}

#[test]
fn names_cannot_reach_beyond_their_object() {
    let mock = Mock::healthy();
    let live = mock.connect();
    for name in ["", "..", "x/status"] {
        assert_eq!(get(&live, name), "ReadFailed: no ConfigMap can have that name and namespace");
    }
    get(&live, "a:b ?é");
    assert_eq!(mock.asked("configmaps"), ["/api/v1/namespaces/shop/configmaps/a%3Ab%20%3F%C3%A9"]);
}

#[test]
fn a_list_follows_its_token_and_starts_again_when_that_is_gone() {
    let mock = Mock::scripted(|target, before| {
        match (target.strip_prefix("/api/v1/configmaps?")?.split_once('&')?.1, before) {
            ("labelSelector=app%3Dweb", _) => {
                reply(200, json!({"metadata": {"continue": "a+b="}, "items": [named("a")]}))
            }
            ("labelSelector=app%3Dweb&continue=a%2Bb%3D", 0) => reply(410, "{}"),
            ("labelSelector=app%3Dweb&continue=a%2Bb%3D", _) => reply(200, json!({"items": [named("b")]})),
            _ => None,
        }
    });
    assert_eq!(list(&mock.connect(), "app=web").unwrap(), ["a", "b"]);
    assert_eq!(mock.asked("configmaps").len(), 4);
    assert!(mock.headers("accept:")[0].contains("as=PartialObjectMetadataList"));
}

#[test]
fn a_list_that_goes_in_circles_is_a_gap() {
    let mock = Mock::scripted(|target, _| {
        let next =
            if target.strip_prefix("/api/v1/configmaps?")?.ends_with("continue=a") { "b" } else { "a" };
        reply(200, json!({"metadata": {"continue": next}, "items": [named(next)]}))
    });
    assert_eq!(list(&mock.connect(), "").unwrap_err(), "the list of configmaps does not advance");
}

#[test]
fn a_page_of_large_objects_is_followed_by_a_short_one() {
    let mock = Mock::scripted(|target, _| {
        let is_first = !target.strip_prefix("/api/v1/configmaps?")?.contains("continue");
        let large = json!({"metadata": {"name": "a"}, "data": {"text": "x".repeat(1_000_000)}});
        reply(200, json!({"metadata": {"continue": is_first.then_some("a")}, "items": [large]}))
    });
    list(&mock.connect(), "").unwrap();
    assert_eq!(mock.asked("continue"), ["/api/v1/configmaps?limit=3&continue=a"]);
}

#[test]
fn transient_faults_are_retried() {
    let mock = Mock::scripted(|target, before| match (target.ends_with("/x"), before) {
        (true, 0) => Some(Reply::Whole(429, "retry-after: 0\r\n", Vec::new())),
        (true, 1) => reply(503, ""),
        (true, 2) => Some(Reply::Cut),
        _ => None,
    });
    assert_eq!(get(&mock.connect(), "x"), "present");
    assert_eq!(mock.asked("/x").len(), 4);
}

#[test]
fn a_throttled_read_or_watch_is_retried_ten_times() {
    let throttled = |times| {
        let mock = Mock::scripted(move |target, before| match target.contains("configmaps") {
            true if before < times => Some(Reply::Whole(429, "retry-after: 0\r\n", Vec::new())),
            _ => reply(200, "").filter(|_| target.contains("watch=true")),
        });
        let live = mock.connect();
        (get(&live, "x") == "present", can_watch(&live))
    };
    assert_eq!([10, 11].map(throttled), [(true, true), (false, false)]);
}

#[test]
fn one_failing_object_does_not_hide_its_neighbours() {
    let mock = Mock::scripted(|target, _| reply(500, "").filter(|_| target.ends_with("/x")));
    let live = mock.connect();
    assert_eq!(
        get(&live, "x"),
        "ReadFailed: cannot read configmaps in shop: the server answered 500 Internal Server Error"
    );
    assert_eq!(get(&live, "y"), "present");
    assert_eq!(mock.asked("/x").len(), 4);
}

#[test]
fn a_stalled_kind_costs_one_deadline_and_leaves_other_kinds_readable() {
    let mock = Mock::scripted(|target, _| target.contains("secrets").then_some(Reply::Stall));
    let mut live = mock.connect();
    let secrets = impatiently(&mut live, |live| gathered(live, &resource("v1", "Secret"), &places(10, 10)));
    assert_eq!(secrets, "100 Unreachable");
    assert!(mock.asked("secrets").len() <= AT_ONCE);
    assert_eq!(get(&live, "x"), "present");
}

#[test]
fn a_server_that_stalls_for_several_groups_is_given_up() {
    let mock = Mock::scripted(|target, _| target.contains("namespaces").then_some(Reply::Stall));
    let mut live = mock.connect();
    impatiently(&mut live, |live| {
        at_once(&["a/v1", "b/v1", "c/v1"], |api| live.get(&resource(api, "Thing"), "shop", "x", Form::Whole))
    });
    assert_eq!(
        get(&live, "x"),
        "Unreachable: cannot read configmaps in shop: no complete answer within 200ms"
    );
    assert_eq!(mock.asked("configmaps"), [""; 0]);
}

#[test]
fn an_endless_reply_is_cut_off() {
    let mock = Mock::scripted(|target, _| target.ends_with("/x").then_some(Reply::Endless));
    let unlimited = Connection { request_timeout: Some(Duration::ZERO), ..mock.anonymous() };
    assert_eq!(
        get(&connect(&unlimited).unwrap(), "x"),
        "ReadFailed: cannot read configmaps in shop: the reply is larger than 256 MiB"
    );
}

#[test]
fn connections_are_reused() {
    let mock = Mock::healthy();
    let live = mock.connect();
    assert!((0..50).all(|_| get(&live, "x") == "present"));
    assert!(mock.connections() <= AT_ONCE);
}

#[test]
fn a_refusal_at_the_start_names_the_context_the_server_and_the_cause() {
    let impersonation = json!({"message": "User \"me\" cannot impersonate resource \"users\""});
    for (code, reason, cause) in [
        (401, Reason::Unauthenticated, "the server did not accept your credentials"),
        (403, Reason::Denied, "you may not impersonate that user or group"),
        (200, Reason::ReadFailed, "the reply is not what a Kubernetes API server sends"),
    ] {
        let body = impersonation.clone();
        let mock = Mock::scripted(move |_, _| reply(code, &body));
        let result = connect(&mock.anonymous());
        assert_eq!(result.as_ref().err().unwrap().reason(), Some(reason));
        assert_eq!(
            mock.words(result),
            format!("cannot connect to context lab (current in ~/config) at http://mock: {cause}")
        );
    }
}

#[test]
fn no_cluster_is_unreachable() {
    // A port that is bound but not listening refuses connections, and nobody else can take it.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = closed.local_addr().unwrap();
    let connection =
        |mock: &Mock| mock.connection(json!({"server": format!("http://me:hunter2@{address}")}), json!({}));
    let mock = Mock::healthy();
    let error = connect(&Connection { context: Some("lab".into()), ..connection(&mock) }).err().unwrap();
    assert_eq!(error.reason(), Some(Reason::Unreachable));
    assert_eq!(
        error.to_string(),
        format!("cannot connect to context lab (given by --context) at http://{address}: connection refused")
    );
}
