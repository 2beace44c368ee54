//! Tests of the comparison that need no server. Other tests check it against what a real API server stores.

mod operators;

use std::sync::Arc;

use insta::assert_snapshot;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use super::*;
use crate::declaration::*;
use crate::deployers::kubectl::LAST_APPLIED;
use crate::discovery::{Discovery, Resource};
use crate::manifest::parse_stream;
use crate::schema::Schemas;
use crate::secrets::WITHHELD;
use crate::{ApiVersion, Lookup, Reason};

fn schemas() -> Arc<Schemas> {
    let kind = |group, kind| json!([{"group": group, "version": "v1", "kind": kind}]);
    let texts =
        |format| json!({"type": "object", "additionalProperties": {"type": "string", "format": format}});
    let metadata = json!({"default": {}, "allOf": [{"$ref": "#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}]});
    let item = json!({"type": "object", "properties": {
        "name": {"type": "string"}, "port": {"type": "integer"}, "weight": {"type": "integer", "default": 1},
        "protocol": {"type": "string", "default": "TCP"}, "mirror": {"type": "boolean"},
    }});
    let document = json!({"components": {"schemas": {
        "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta": {
            "type": "object", "properties": {"labels": texts(""), "annotations": texts("")},
        },
        "io.k8s.api.core.v1.Secret": {
            "type": "object", "x-kubernetes-group-version-kind": kind("", "Secret"),
            "properties": {"metadata": metadata, "data": texts("byte")},
        },
        "com.example.v1.Widget": {
            "type": "object", "x-kubernetes-group-version-kind": kind("example.com", "Widget"),
            "properties": {"metadata": metadata, "spec": {
                "type": "object", "x-kubernetes-preserve-unknown-fields": true,
                "properties": {
                    "routes": {"type": "array", "items": item},
                    "backends": {
                        "type": "array", "items": item,
                        "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
                    },
                    "limits": {"type": "object", "default": {"low": 1, "high": 9}, "additionalProperties": {"type": "integer"}},
                    "tags": {"type": "object", "additionalProperties": {"type": "string"}},
                    "tls": {"type": "object", "properties": {"verify": {"type": "boolean", "default": true}}},
                    "memory": {"x-kubernetes-int-or-string": true, "pattern": "[KMGTPE]i"},
                    "every": {"type": "string", "format": "duration"},
                    "since": {"type": "string", "format": "date-time"},
                },
            }},
        },
    }}});
    Arc::new(Schemas::compile(document.to_string().as_bytes()).unwrap())
}

fn discovery() -> Discovery {
    let resource = |group: &str, kind: &str| Resource {
        api: ApiVersion::new(group, "v1"),
        kind: kind.to_owned(),
        plural: String::new(),
        singular: String::new(),
        short_names: Vec::new(),
        namespaced: true,
        verbs: Vec::new(),
        subresources: Vec::new(),
    };
    let resources = vec![resource("", "Secret"), resource("example.com", "Widget")];
    Discovery { resources, unanswered: vec![ApiVersion::new("dead.example.com", "v1")] }
}

fn placed<'d>(text: &str, discovery: &'d Discovery) -> Result<Vec<DeclaredObject<'d>>, DeclaredTwice> {
    place_all(parse_stream(&"a.yaml".into(), text).map(|manifest| manifest.unwrap()), discovery, "shop")
}

fn judge(declared: &str, live: &Value) -> ObjectReport {
    let discovery = discovery();
    let live = to_raw_value(live).unwrap();
    placed(declared, &discovery).unwrap()[0]
        .judge(
            Lookup::Present(&live),
            JudgeInputs {
                schemas: &|_| Ok(schemas()),
                classes: &Classes::default(),
                dry_run: None,
                only_of_set: None,
                deployments: None,
            },
        )
        .unwrap()
        .into()
}

/// A declared and a live Widget, with the field managers of its spec.
struct Case {
    declared: Value,
    live: Value,
}

impl Case {
    fn new(declared: Value, live: Value) -> Self {
        let declared = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": declared});
        Self { declared, live: json!({"metadata": {"name": "w", "managedFields": []}, "spec": live}) }
    }

    fn entry(mut self, manager: &str, operation: &str, fields: Value) -> Self {
        let entry = json!({"manager": manager, "operation": operation, "fieldsV1": fields});
        self.live["metadata"]["managedFields"].as_array_mut().unwrap().push(entry);
        self
    }

    fn updated(self, manager: &str, spec: Value) -> Self {
        self.entry(manager, "Update", json!({"f:spec": spec}))
    }

    fn applied(self, manager: &str, spec: Value) -> Self {
        self.entry(manager, "Apply", json!({"f:spec": spec}))
    }

    fn applied_client_side(mut self, sent: Value, spec: Value) -> Self {
        self.live["metadata"]["annotations"] = json!({LAST_APPLIED: json!({"spec": sent}).to_string()});
        let metadata = json!({"f:annotations": {format!("f:{LAST_APPLIED}"): {}}});
        self.entry("kubectl-client-side-apply", "Update", json!({"f:metadata": metadata, "f:spec": spec}))
    }

    fn report(&self) -> ObjectReport {
        judge(&self.declared.to_string(), &self.live)
    }

    fn drift(&self) -> Vec<String> {
        lines(&self.report().fields)
    }
}

fn lines(fields: &[Field]) -> Vec<String> {
    let line = |field: &Field| {
        let by: String = field.by.iter().map(|by| format!(" {}/{:?}", by.manager, by.actor)).collect();
        format!("{} {:?} {:?}{by}", field.path, field.change, field.origin)
    };
    fields.iter().map(line).collect()
}

#[test]
fn the_last_applied_annotation_tells_which_side_moved() {
    let case = Case::new(
        json!({"edited": 1, "gone": 1, "new": 1, "raised": 2}),
        json!({"edited": 5, "old": 1, "raised": 1}),
    )
    .applied_client_side(
        json!({"edited": 1, "gone": 1, "old": 1, "raised": 1}),
        json!({"f:old": {}, "f:raised": {}}),
    )
    .updated("kubectl-edit", json!({"f:edited": {}}));
    assert_snapshot!(case.drift().join("\n"), @r"
    spec.edited Changed Cluster kubectl-edit/Person
    spec.gone Removed Cluster
    spec.new Removed Source
    spec.raised Changed Source kubectl-client-side-apply/Deployer
    spec.old Added Source kubectl-client-side-apply/Deployer
    ");
}

#[test]
fn a_value_that_admission_rewrote_is_not_called_unapplied() {
    let case =
        Case::new(json!({"a": 1}), json!({"a": 2})).applied_client_side(json!({"a": 1}), json!({"f:a": {}}));
    assert_eq!(case.drift(), ["spec.a Changed Unknown kubectl-client-side-apply/Deployer"]);
}

#[test]
fn a_removal_has_no_origin_without_a_copy_of_what_was_applied() {
    let case = Case::new(json!({"a": 1, "b": 1}), json!({"a": 1})).applied("kubectl", json!({"f:a": {}}));
    assert_eq!(case.drift(), ["spec.b Removed Unknown"]);
}

#[test]
fn kubectl_apply_over_a_release_is_a_hand_edit() {
    let case = Case::new(json!({"a": 1, "b": 1}), json!({"a": 1, "b": 2}))
        .applied("helm", json!({"f:a": {}}))
        .applied("kubectl", json!({"f:a": {}, "f:b": {}}));
    assert_eq!(case.drift(), ["spec.b Changed Cluster kubectl/Person"]);
}

#[test]
fn overwriting_every_declared_value_does_not_make_an_applier() {
    let case =
        Case::new(json!({"a": 1}), json!({"a": 2, "b": 2})).updated("tuner", json!({"f:a": {}, "f:b": {}}));
    assert_eq!(case.drift(), ["spec.a Changed Cluster tuner/Unknown"]);
}

#[test]
fn an_unclassed_managers_addition_is_kept_apart_from_drift() {
    let case = Case::new(json!({"a": 1}), json!({"a": 1, "b": 1, "c": 1}))
        .applied("kubectl", json!({"f:a": {}}))
        .updated("node-fetch", json!({"f:b": {}}))
        .updated("mesh-operator", json!({"f:c": {}}));
    let report = case.report();
    assert_eq!(report.verdict, Verdict::InSync);
    assert_eq!(lines(&report.unclassed), ["spec.b Added Cluster node-fetch/Unknown"]);
}

#[test]
fn a_person_can_add_to_an_item_that_is_a_controllers() {
    let case = Case::new(
        json!({"a": 1}),
        json!({"a": 1, "backends": [{"name": "a<b", "weight": 1, "mirror": true}]}),
    )
    .applied("kubectl", json!({"f:a": {}}))
    .updated(
        "mesh-operator",
        json!({"f:backends": {r#"k:{"name":"a\u003cb"}"#: {".": {}, "f:name": {}, "f:weight": {}}}}),
    )
    .updated("k9s", json!({"f:backends": {r#"k:{"name":"a\u003cb"}"#: {"f:mirror": {}}}}));
    assert_eq!(case.drift(), ["spec.backends[name=a<b].mirror Added Cluster k9s/Person"]);
}

#[test]
fn an_unkeyed_custom_list_is_addressed_by_name_and_stays_atomic() {
    let declared = json!({"routes": [{"name": "a"}, {"name": "b", "weight": 2}, {"name": "c"}]});
    let live = json!({"routes": [{"name": "b", "weight": 3}, {"name": "a", "weight": 1, "mirror": true}]});
    let by =
        |manager| Case::new(declared.clone(), live.clone()).updated(manager, json!({"f:routes": {}})).drift();
    assert_eq!(by("k9s")[0], "spec.routes[name=a].mirror Added Cluster k9s/Person");
    assert_snapshot!(by("mesh-operator").join("\n"), @r"
    spec.routes[name=b].weight Changed Cluster mesh-operator/Controller
    spec.routes[name=c] Removed Cluster mesh-operator/Controller
    spec.routes Changed Cluster mesh-operator/Controller
    ");
}

#[test]
fn unkeyed_ports_are_addressed_by_number_and_protocol() {
    let live = json!({"routes": [{"name": "web", "port": 80, "protocol": "TCP"}]});
    let case = Case::new(json!({"routes": [{"name": "http", "port": 80}]}), live);
    assert_eq!(case.drift(), ["spec.routes[port=80,protocol=TCP].name Changed Unknown"]);
}

#[test]
fn an_edit_inside_a_defaulted_map_leaves_the_rest_a_default() {
    let case = Case::new(json!({"a": 1}), json!({"a": 1, "limits": {"low": 1, "high": 5}}))
        .updated("kubectl-create", json!({"f:a": {}, "f:limits": {".": {}, "f:low": {}}}))
        .updated("kubectl-edit", json!({"f:limits": {"f:high": {}}}));
    assert_eq!(case.drift(), ["spec.limits.high Added Cluster kubectl-edit/Person"]);
}

#[test]
fn a_custom_resource_keeps_its_zeros_and_empty_values() {
    let case = Case::new(json!({"flag": false, "list": [], "map": {}, "unset": null}), json!({}));
    assert_snapshot!(case.drift().join("\n"), @r"
    spec.flag Removed Unknown
    spec.list Removed Unknown
    spec.map Removed Unknown
    ");
}

#[test]
fn formats_compare_by_meaning() {
    let declared = json!({"every": "1d1.5h", "since": "2030-01-01T01:00:00+01:00"});
    assert_eq!(
        Case::new(declared.clone(), json!({"every": "25h30m0s", "since": "2030-01-01T00:00:00Z"})).drift(),
        [""; 0]
    );
    assert_eq!(
        Case::new(declared, json!({"every": "25h", "since": "2030-01-01T01:00:00Z"})).drift().len(),
        2
    );
}

#[test]
fn restarting_a_custom_workload_is_not_drift() {
    let annotations = json!({"kubectl.kubernetes.io/restartedAt": "now"});
    let case = Case::new(
        json!({"template": {"a": 1}}),
        json!({"template": {"a": 1, "metadata": {"annotations": annotations}}}),
    )
    .updated("kubectl-patch", json!({"f:template": {"f:metadata": {".": {}, "f:annotations": {}}}}));
    assert_eq!(case.drift(), [""; 0]);
}

#[test]
fn a_secret_shows_its_labels_and_none_of_its_values() {
    let declared = "apiVersion: v1\nkind: Secret\nmetadata: {name: s, labels: {a: b}, annotations: {copy: hunter2}}\n\
                    stringData: {pin: hunter2}\nstringdata: {pin: hunter2}";
    let report = judge(declared, &json!({"metadata": {"name": "s"}, "data": {"pin": "aHVudGVyMw=="}}));
    let paths: Vec<_> = report.fields.iter().map(|field| field.path.to_string()).collect();
    let shown: Vec<_> =
        paths.iter().zip(&report.fields).map(|(path, field)| (path.as_str(), field.masked)).collect();
    assert_eq!(
        shown,
        [
            ("data.pin", true),
            ("metadata.annotations.copy", true),
            ("metadata.labels.a", false),
            ("stringdata", true)
        ]
    );
    let json = serde_json::to_string(&report).unwrap();
    assert!(!json.contains("hunter") && !json.contains("aHVudGVy"), "{json}");
}

#[test]
fn a_withheld_value_is_unobserved_but_a_missing_key_is_still_drift() {
    let live = json!({"metadata": {"name": "s"}, "data": {"pin": WITHHELD}});
    let report = judge("{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {pin: a}}", &live);
    assert_eq!((report.verdict, report.gap.unwrap().reason), (Verdict::Unobserved, Reason::NotCollected));
    let report =
        judge("{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {pin: a, user: b}}", &live);
    assert_eq!((report.verdict, report.gap.unwrap().reason), (Verdict::Drifted, Reason::NotCollected));
}

#[test]
fn an_object_declared_in_a_version_that_is_not_served_is_not_compared() {
    let report = judge("{apiVersion: example.com/v0, kind: Widget, metadata: {name: w}}", &json!({}));
    assert_eq!((report.verdict, report.gap.unwrap().reason), (Verdict::Unobserved, Reason::KindUnknown));
}

#[test]
fn a_kind_is_absent_only_if_its_group_answered() {
    let discovery = discovery();
    let resource = |api: &str| {
        let text = format!("{{apiVersion: {api}, kind: Gadget, metadata: {{name: g}}}}");
        placed(&text, &discovery).unwrap().remove(0).resource
    };
    assert_eq!(resource("example.com/v1"), Lookup::Absent);
    assert!(
        matches!(resource("dead.example.com/v1"), Lookup::Unavailable(gap) if gap.reason == Reason::KindUnknown)
    );
}

#[test]
fn an_object_may_be_declared_twice_only_with_the_same_content() {
    let discovery = discovery();
    let first = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n---\napiVersion: v1\nkind: Secret\n";
    let twice = |rest: &str| placed(&format!("{first}{rest}"), &discovery).map(|placed| placed.len());
    assert_eq!(twice("metadata: {name: s, namespace: shop}").unwrap(), 1);
    assert_eq!(twice("metadata: {name: s, annotations: {helm.sh/hook: pre-install}}").unwrap(), 1);
    assert_eq!(twice("metadata: {name: s, namespace: other}\ntype: x").unwrap(), 2);
    assert_eq!(
        twice("metadata: {name: s}\ntype: x").unwrap_err().to_string(),
        "a.yaml:5: Secret shop/s is also declared at a.yaml:1, with different content"
    );
}

#[test]
fn a_deployer_applies_a_manifest_that_has_no_values() {
    let case = Case::new(json!({}), json!({"old": 1})).applied("helm", json!({"f:old": {}}));
    assert_eq!(case.drift(), ["spec.old Added Source helm/Deployer"]);
    let partial = Case::new(json!({"new": 1}), json!({"old": 1})).applied("helm", json!({"f:old": {}}));
    assert_eq!(partial.drift(), ["spec.new Removed Unknown"]);
}

#[test]
fn the_only_writer_stays_the_applier_when_every_declared_value_moves_on() {
    let case = || Case::new(json!({"a": 2}), json!({"a": 1}));
    assert_eq!(case().applied("ci", json!({"f:a": {}})).drift(), ["spec.a Changed Source ci/Deployer"]);
    assert_eq!(
        case().updated("kubectl-create", json!({"f:a": {}})).report().fields[0].origin,
        Origin::Source
    );
}

#[test]
fn a_null_added_to_a_custom_resource_is_drift() {
    let case =
        Case::new(json!({"a": null}), json!({"a": null, "b": null})).updated("k9s", json!({"f:b": {}}));
    assert_eq!(case.drift(), ["spec.b Added Cluster k9s/Person"]);
}

#[test]
fn a_secret_inside_a_custom_resource_is_masked() {
    let spec = |pin| {
        let secret = json!({"kind": "Secret", "stringData": {"pin": pin}});
        json!({"one": secret, "list": [secret]})
    };
    let report = Case::new(spec("hunter2"), spec("hunter3")).report();
    assert_eq!(
        lines(&report.fields),
        ["spec.list Changed Unknown", "spec.one.stringData.pin Changed Unknown"]
    );
    assert!(!serde_json::to_string(&report).unwrap().contains("hunter"));
    assert_eq!(Case::new(spec("hunter2"), spec(WITHHELD)).report().verdict, Verdict::Unobserved);
}

#[test]
fn a_kind_in_the_wrong_case_is_not_called_missing() {
    let discovery = discovery();
    let resource =
        placed("{apiVersion: v1, kind: secret, metadata: {name: s}}", &discovery).unwrap().remove(0).resource;
    assert!(matches!(resource, Lookup::Unavailable(gap) if gap.detail == "the kind is spelled Secret"));
}

#[test]
fn an_overwritten_key_of_string_data_is_no_longer_the_appliers() {
    let entry = |manager, operation, field: &str| json!({"manager": manager, "operation": operation, "fieldsV1": {field: {"f:pin": {}}}});
    let entries = [entry("kubectl", "Apply", "f:stringData"), entry("k9s", "Update", "f:data")];
    let live = json!({"metadata": {"name": "s", "managedFields": entries}, "data": {"pin": "Yg=="}});
    let report = judge("{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {pin: a}}", &live);
    assert_eq!(lines(&report.fields), ["data.pin Changed Cluster k9s/Person"]);
}
