//! What an operator may do to a custom resource without making drift, and a person may not.

use serde_json::{Value, json};

use super::{Case, lines};

const NONE: [&str; 0] = [];
const OPERATORS: [&str; 5] = ["db-operator", "controller", "manager", "main", "Go-http-client"];

/// A Widget whose one declared field `writer` has overwritten.
fn rewritten(writer: &str, field: &str, declared: &Value, live: &Value) -> Case {
    let declared = json!({field: declared});
    Case::new(declared.clone(), json!({field: live}))
        .applied_client_side(declared, json!({".": {}}))
        .updated(writer, json!({format!("f:{field}"): {}}))
}

fn with_finalizer(case: Case, writer: &str) -> Case {
    case.entry(writer, "Update", json!({"f:metadata": {"f:finalizers": {}}}))
}

/// A Widget that has lost all of `declared`.
fn emptied(declared: Value) -> Case {
    Case::new(declared.clone(), json!({})).applied_client_side(declared, json!({".": {}}))
}

#[test]
fn only_a_person_makes_drift_by_reencoding_or_adding() {
    for (declared, live) in [
        (json!("2160h"), json!("2160h0m0s")),
        (json!("1.5h"), json!("1h30m0s")),
        (json!("0.5s"), json!("500ms")),
        (json!("0"), json!("0s")),
        (json!("2048Mi"), json!("2Gi")),
        (json!("1000m"), json!("1")),
        (json!(0.5), json!("500m")),
        (json!(2), json!("2")),
        (json!("8080"), json!(8080)),
        (json!("2030-01-01T01:00:00.25+01:00"), json!("2030-01-01T00:00:00Z")),
        (json!([{"wait": "90s", "skip": false, "tls": {"on": false}}]), json!([{"wait": "1m30s"}])),
        (json!([{"name": "a", "args": []}]), json!([{"name": "a", "resources": {}, "created": null}])),
        (json!(["a", "c"]), json!(["a", "b", "c", "d"])),
        (json!([{"host": "a"}]), json!([{"host": "b"}, {"host": "a", "weight": 5}])),
        (json!([{"name": "a"}]), json!([{"name": "a", "image": "a"}, {"name": "proxy"}])),
    ] {
        for operator in OPERATORS {
            assert_eq!(rewritten(operator, "a", &declared, &live).drift(), NONE, "{operator}: {live}");
        }
        assert_ne!(rewritten("kubectl-edit", "a", &declared, &live).drift(), NONE, "{live}");
    }
}

#[test]
fn a_real_change_is_drift_whoever_made_it() {
    for (declared, live) in [
        (json!("1h"), json!("1h0m1s")),
        (json!("1.10"), json!("1.1")),
        (json!("1G"), json!("1Gi")),
        (json!("2030-01-01T00:00:00Z"), json!("2030-01-01T00:00:00.5Z")),
        (json!(false), json!(true)),
        (json!(""), json!("a")),
        (json!([0]), json!([])),
        (json!(["a", "b"]), json!(["b", "a", "c"])),
        (json!([{"wait": "90s", "skip": true}]), json!([{"wait": "1m30s"}])),
        (json!([{"labels": {"a": ""}}]), json!([{"labels": {}}])),
    ] {
        for operator in OPERATORS {
            assert_ne!(rewritten(operator, "a", &declared, &live).drift(), NONE, "{operator}: {live}");
        }
    }
}

#[test]
fn an_edit_of_a_list_is_reported_without_the_reencodings_around_it() {
    let declared = json!([{"name": "a", "image": "1", "wait": "1h", "tty": false}]);
    let live = json!([{"name": "a", "image": "2", "wait": "1h0m0s", "resources": {}}]);
    assert_eq!(
        rewritten("k9s", "a", &declared, &live).drift(),
        ["spec.a[name=a].image Changed Cluster k9s/Person"]
    );
}

#[test]
fn what_an_unknown_name_adds_inside_a_list_is_unclassed() {
    let unclassed = |writer, live| lines(&rewritten(writer, "a", &json!(["1h"]), &live).report().unclassed);
    assert_eq!(unclassed("manager", json!(["1h", "2h"])), ["spec.a Changed Cluster manager/Unknown"]);
    assert_eq!(unclassed("manager", json!(["1h0m0s"])), NONE);
    assert_eq!(unclassed("db-operator", json!(["1h", "2h"])), NONE);
}

#[test]
fn dropped_zeros_are_put_down_to_an_operator_that_has_updated_the_object() {
    let zeros = || emptied(json!({"a": false, "b": 0, "c": "", "d": [], "e": {"f": {"g": 0}}, "tags": {}}));
    for operator in OPERATORS.into_iter().chain(["helm-controller"]) {
        assert_eq!(with_finalizer(zeros(), operator).drift(), NONE, "{operator}");
    }
    let mut by_status = with_finalizer(zeros(), "db-operator");
    by_status.live["metadata"]["managedFields"][1]["subresource"] = "status".into();
    for case in [zeros(), with_finalizer(zeros(), "kubectl-edit"), by_status] {
        assert_eq!(case.drift().len(), 6);
    }
}

#[test]
fn a_zero_that_means_something_is_missed_whoever_dropped_it() {
    for (declared, path) in [
        (json!({"tls": {"verify": false}}), "spec.tls.verify"),
        (json!({"tags": {"a": ""}}), "spec.tags.a"),
        (json!({"values": {"ingress": {"enabled": false}}}), "spec.values.ingress.enabled"),
        (json!({"podSelector": {"matchLabels": {}}}), "spec.podSelector.matchLabels"),
        (json!({"storage": {"emptyDir": {}}}), "spec.storage.emptyDir"),
    ] {
        assert_eq!(
            with_finalizer(emptied(declared), "db-operator").drift(),
            [format!("{path} Removed Cluster")]
        );
    }
}

#[test]
fn an_operator_does_not_hide_a_change_of_the_source() {
    let case = Case::new(json!({"hosts": ["a"], "new": false}), json!({"hosts": ["a", "old", "its"]}))
        .applied_client_side(json!({"hosts": ["a", "old"]}), json!({".": {}}))
        .updated("db-operator", json!({"f:hosts": {}}));
    assert_eq!(case.drift(), ["spec.hosts Changed Source db-operator/Controller", "spec.new Removed Source"]);
}

#[test]
fn a_webhook_may_reencode_what_the_applier_sent() {
    let declared = || json!({"a": "1h", "b": false});
    let case = |sent| {
        Case::new(declared(), json!({"a": "1h0m0s"})).applied_client_side(sent, json!({"f:a": {}, "f:b": {}}))
    };
    assert_eq!(case(declared()).drift(), NONE);
    assert_eq!(case(json!({"a": "1h0m0s", "b": true})).drift().len(), 2);
}

#[test]
fn an_operator_that_respells_every_declared_value_is_not_the_applier() {
    let case = |writer, owned| {
        Case::new(json!({"memory": "2048Mi"}), json!({"memory": "2Gi", "its": 1})).updated(writer, owned)
    };
    for operator in OPERATORS {
        assert_eq!(case(operator, json!({"f:memory": {}, "f:its": {}})).drift(), NONE, "{operator}");
    }
    let declared = || json!({"memory": "2048Mi"});
    let applied_over = Case::new(declared(), json!({"memory": "2Gi", "its": 1}))
        .applied_client_side(declared(), json!({".": {}}))
        .applied("db-operator", json!({"f:memory": {}, "f:its": {}}));
    assert_eq!(applied_over.drift(), NONE);
    let creator = case("script", json!({".": {}, "f:memory": {}, "f:its": {}}));
    assert_eq!(creator.drift(), ["spec.its Added Source script/Deployer"]);
}

#[test]
fn order_counts_in_a_named_list_unless_a_pod_would_ignore_it() {
    let is_drift = |list, value| {
        let [first, second] = [json!({"name": "A"}), json!({"name": "B", "value": value})];
        !rewritten("kubectl-edit", list, &json!([first, second]), &json!([second, first])).drift().is_empty()
    };
    for list in ["containers", "sidecarContainers", "env", "extraEnvVars", "volumes", "volumeMounts", "ports"]
    {
        assert!(!is_drift(list, "b"), "{list}");
    }
    for list in ["initContainers", "extraInitContainers", "steps", "routes", "imports", "environments"] {
        assert!(is_drift(list, "b"), "{list}");
    }
    assert!(is_drift("env", "$(A)") && is_drift("extraEnv", "$(A)") && !is_drift("env", "$$(A)"));
}
