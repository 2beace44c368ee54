use serde_json::{Value, json};

use super::*;
use crate::fake::{Fake, resource};

fn widget() -> Resource {
    resource("example.com/v1", "Widget")
}

/// Has the namespaces `bank`, `lab` and the caller's own, `shop`. Only the lists in `allowed` are, and reviews.
fn cluster(allowed: &'static [&str]) -> Fake {
    let [maps, secrets, namespaces] = ["ConfigMap", "Secret", "Namespace"].map(|kind| resource("v1", kind));
    let cluster = Fake::serving(&[&maps, &secrets, &namespaces, &widget()]);
    for name in ["bank", "lab", "shop"] {
        cluster.put(&namespaces, "", name, json!({}));
    }
    cluster.failing(|request| {
        request.strip_prefix("list ").filter(|list| !allowed.contains(list)).map(|_| Reason::Denied)
    })
}

/// As behind a webhook authorizer, where RBAC has these rules.
fn with_webhook(mut cluster: Fake, rules: Value) -> Fake {
    cluster.review = Some(json!({"resourceRules": rules, "incomplete": true}));
    cluster
}

fn widget_places(cluster: &Fake) -> String {
    Vec::from_iter(cluster.namespaces_to_try(&widget())).join(" ")
}

#[test]
fn complete_rules_cost_one_request_for_each_namespace_and_show_rights_to_custom_kinds_alone() {
    let cluster = cluster(&["namespaces *", "widgets lab", "configmaps bank"]);
    assert_eq!([widget_places(&cluster), widget_places(&cluster)], ["lab", "lab"]);
    assert_eq!(cluster.requests(), ["list namespaces *", "review bank", "review lab", "review shop"]);
}

#[test]
fn a_user_who_may_not_list_namespaces_tries_the_current_one_and_asks_about_those_of_other_contexts() {
    let mut cluster = cluster(&["widgets lab", "widgets bank"]);
    cluster.context_namespaces = &["lab", "old"];
    assert_eq!(widget_places(&cluster), "lab shop");
    assert_eq!(cluster.all_namespaces(), None);
    assert_eq!(cluster.requests(), ["list namespaces *", "review lab", "review old"]);
}

#[test]
fn without_complete_rules_every_kind_is_tried_where_a_probe_is_allowed_and_in_own_namespaces() {
    let allowed = &["namespaces *", "secrets lab"];
    assert_eq!(widget_places(&with_webhook(cluster(allowed), json!([]))), "lab shop");
    let unreviewed = cluster(&[]).failing(|request| {
        (!["list namespaces *", "list secrets lab"].contains(&request)).then_some(Reason::Denied)
    });
    assert_eq!(widget_places(&unreviewed), "lab shop");
}

#[test]
fn a_kind_that_is_allowed_everywhere_is_no_probe() {
    let allowed = &["namespaces *", "configmaps *", "configmaps bank", "configmaps lab"];
    assert_eq!(widget_places(&with_webhook(cluster(allowed), json!([]))), "shop");
}

#[test]
fn incomplete_rules_count_unless_the_probes_show_that_they_are_overruled() {
    let places = |resources| {
        let rules = json!([{"verbs": ["list"], "apiGroups": ["*"], "resources": [resources]}]);
        widget_places(&with_webhook(cluster(&["namespaces *"]), rules))
    };
    assert_eq!(places("widgets"), "bank lab shop");
    assert_eq!(places("*"), "shop");
}

#[test]
fn where_probes_fail_their_kinds_are_tried_so_that_the_failure_shows() {
    let cluster = cluster(&[]).failing(|request| match request {
        "list namespaces *" => None,
        _ if request.ends_with(" lab") => Some(Reason::Unreachable),
        _ => Some(Reason::Denied),
    });
    assert_eq!(Vec::from_iter(cluster.namespaces_to_try(&resource("v1", "Secret"))), ["lab", "shop"]);
    assert_eq!(widget_places(&cluster), "shop");
}

#[test]
fn a_rule_allows_a_list_only_with_its_verb_group_and_resource_and_no_names() {
    for (verb, group, resource, names, is_allowed) in [
        ("list", "example.com", "widgets", json!([]), true),
        ("*", "*", "*", json!([]), true),
        ("get", "*", "*", json!([]), false),
        ("list", "", "widgets", json!([]), false),
        ("list", "*", "widgets/status", json!([]), false),
        ("list", "*", "widgets", json!(["knob"]), false),
    ] {
        let rule =
            json!({"verbs": [verb], "apiGroups": [group], "resources": [resource], "resourceNames": names});
        let rules = Rules::of_review(&json!({"resourceRules": [rule], "incomplete": false}));
        assert_eq!((rules.allow("list", &widget()), rules.are_complete), (is_allowed, true), "{rule}");
    }
}

#[test]
fn an_unreadable_review_is_not_complete() {
    for status in [json!(null), json!({}), json!({"resourceRules": "all", "incomplete": false})] {
        assert!(!Rules::of_review(&status).are_complete, "{status}");
    }
}

#[test]
fn a_custom_kind_with_the_name_of_a_probe_is_no_probe() {
    assert!(is_probe(&resource("v1", "Service")));
    assert!(!is_probe(&resource("serving.knative.dev/v1", "Service")));
}
