//! Writes as the API server sends them to the guard, judged without a server.

use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use super::*;
use crate::declaration::Declarer;
use crate::deployers::helm::release_ref;
use crate::deployers::kubectl::LAST_APPLIED;
use crate::drift::{Classes, ObjectDiff, Verdict};
use crate::schema::Schemas;
use crate::{ApiVersion, Gap, GroupKind, ObjectRef, Reason};

const PASSES: [&str; 0] = [];

fn schemas() -> Schemas {
    let kind = |group, kind| json!([{"group": group, "version": "v1", "kind": kind}]);
    let texts = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let metadata = json!({"$ref": "#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"});
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let document = json!({"components": {"schemas": {
        "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta": {"type": "object", "properties": {
            "labels": texts, "annotations": texts,
            "finalizers": {"type": "array", "items": {"type": "string"}},
            "ownerReferences": {"type": "array", "items": open},
        }},
        "io.k8s.api.core.v1.ConfigMap": {
            "type": "object", "x-kubernetes-group-version-kind": kind("", "ConfigMap"),
            "properties": {"metadata": metadata, "data": texts},
        },
        "com.example.v1.Widget": {
            "type": "object", "x-kubernetes-group-version-kind": kind("example.com", "Widget"),
            "properties": {"metadata": metadata, "spec": open},
        },
    }}});
    Schemas::compile(document.to_string().as_bytes()).unwrap()
}

/// A stored object named `shop/a`, with managed fields that follow its writes as the API server's would.
#[derive(Clone)]
struct Object(Value);

impl Object {
    fn config_map() -> Self {
        Self::of("v1", "ConfigMap")
    }

    fn widget() -> Self {
        Self::of("example.com/v1", "Widget")
    }

    fn of(api: &str, kind: &str) -> Self {
        let metadata = json!({"name": "a", "namespace": "shop", "managedFields": []});
        Self(json!({"apiVersion": api, "kind": kind, "metadata": metadata}))
    }

    fn applied(&self, manager: &str, patch: Value) -> Self {
        self.written(manager, "Apply", patch)
    }

    fn updated(&self, manager: &str, patch: Value) -> Self {
        self.written(manager, "Update", patch)
    }

    fn applied_client_side(&self, mut patch: Value) -> Self {
        let mut sent =
            json!({"apiVersion": self.0["apiVersion"], "kind": self.0["kind"], "metadata": {"name": "a"}});
        merge(&mut sent, &patch);
        patch["metadata"]["annotations"][LAST_APPLIED] = sent.to_string().into();
        self.updated("kubectl-client-side-apply", patch)
    }

    /// Merges the patch, in which a null removes a value. The writer takes the patched fields from all others.
    fn written(&self, manager: &str, operation: &str, patch: Value) -> Self {
        let mut object = self.0.clone();
        merge(&mut object, &patch);
        let entries = object["metadata"]["managedFields"].as_array_mut().unwrap();
        entries.retain_mut(|entry| !release(&mut entry["fieldsV1"], &patch));
        let owned =
            field_set(&patch).map(|set| json!({"manager": manager, "operation": operation, "fieldsV1": set}));
        entries.extend(owned);
        Self(object)
    }

    fn id(&self) -> (ObjectRef, ApiVersion) {
        let api = ApiVersion::parse(self.0["apiVersion"].as_str().unwrap()).unwrap();
        (ObjectRef::new(&api.group, self.0["kind"].as_str().unwrap(), "shop", "a"), api)
    }

    fn declaration(&self, unobserved: Unobserved) -> Option<crate::declaration::Declaration> {
        let ((object, api), json) = (self.id(), to_raw_value(&self.0).unwrap());
        let index = DeclarationIndex { trusts_live_objects: true, unobserved, ..DeclarationIndex::default() };
        index.find(&object, &api, Some(&json), &Classes::default())
    }

    fn applier(&self) -> Option<String> {
        match self.declaration(Unobserved::default())?.by {
            Declarer::FieldManager(name) => Some(name.to_string()),
            other => panic!("{other:?}"),
        }
    }

    fn judge(&self, author: Author, field_manager: Option<&str>, new: Option<&Self>) -> ObjectDiff {
        let (old, new) = (to_raw_value(&self.0).unwrap(), new.map(|new| to_raw_value(&new.0).unwrap()));
        let (object, declaration) = (&self.id().0, &self.declaration(Unobserved::default()).unwrap());
        let write = ProposedWrite {
            author,
            field_manager,
            object,
            declaration,
            old: Some(&old),
            new: new.as_deref(),
        };
        write.judge(&schemas(), &Classes::default()).unwrap()
    }

    /// The paths that the guard objects to in an update.
    fn objections(&self, author: Author, field_manager: &str, patch: Value) -> Vec<String> {
        paths(&self.judge(author, Some(field_manager), Some(&self.updated(field_manager, patch))))
    }
}

fn paths(diff: &ObjectDiff) -> Vec<String> {
    let mut paths = Vec::from_iter(diff.drift().map(|field| field.path.to_string()));
    paths.sort();
    paths
}

fn merge(target: &mut Value, patch: &Value) {
    let Some(entries) = patch.as_object() else { return target.clone_from(patch) };
    for (key, value) in entries {
        match value {
            Value::Null => drop(target.as_object_mut().unwrap().remove(key)),
            _ => merge(&mut target[key], value),
        }
    }
}

/// The values that a patch sets, as `fieldsV1`. `None` if it sets none.
fn field_set(patch: &Value) -> Option<Value> {
    let Some(entries) = patch.as_object() else { return (!patch.is_null()).then(|| json!({})) };
    let set = entries.iter().filter_map(|(key, value)| Some((format!("f:{key}"), field_set(value)?)));
    Some(Value::from_iter(set)).filter(|set| *set != json!({}))
}

/// Takes the patched fields out of a `fieldsV1`, and returns whether that leaves it empty.
fn release(set: &mut Value, patch: &Value) -> bool {
    let Some(entries) = patch.as_object() else { return true };
    let set = set.as_object_mut().unwrap();
    set.retain(|field, below| !entries.get(&field[2..]).is_some_and(|patch| release(below, patch)));
    set.is_empty()
}

fn operators_metadata() -> Value {
    json!({"metadata": {"finalizers": ["example.com/hold"], "annotations": {"seen": "yes"}}})
}

#[test]
fn an_unreadable_helm_release_does_not_bring_back_the_stale_last_applied_annotation() {
    let marks = json!({"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "shop"});
    let by_kubectl = Object::config_map().applied_client_side(json!({"data": {"image": "1"}}));
    let adopted = by_kubectl
        .updated("helm", json!({"metadata": {"annotations": marks}, "data": {"image": "2"}}))
        .updated("kubectl-patch", json!({"data": {"image": "3"}}));
    let release = release_ref("shop", "web");
    let gap = |kind, namespace| Gap::new(&GroupKind::new("", kind), namespace, Reason::Denied, "forbidden");
    let unobserved = |object: &ObjectRef| {
        Unobserved::new(&[ObjectDiff::unobserved(object.clone(), (&release).into(), gap("Secret", ""))], &[])
    };
    let unlisted = |kind, namespace| Unobserved::new(&[], &[gap(kind, namespace)]);

    for hidden in [
        unobserved(&adopted.id().0),
        unobserved(&release),
        unlisted("Secret", ""),
        unlisted("ConfigMap", "shop"),
    ] {
        assert!(adopted.declaration(hidden).is_none());
    }
    for unrelated in
        [unobserved(&release_ref("shop", "db")), unlisted("Secret", "other"), unlisted("Service", "")]
    {
        assert!(adopted.declaration(unrelated).is_some());
    }
    assert!(by_kubectl.declaration(unlisted("Secret", "")).is_some());
}

#[test]
fn applying_only_metadata_does_not_displace_the_applier() {
    for annotator in ["manager", "Terraform"] {
        for declared in [json!({"data": {"a": "1"}}), json!({"metadata": {"labels": {"a": "1"}}})] {
            let stored =
                Object::config_map().applied("kubectl", declared).applied(annotator, operators_metadata());
            assert_eq!(stored.applier().as_deref(), Some("kubectl"));
        }
    }
    let stored = Object::config_map()
        .applied("kubectl", json!({"data": {"a": "1"}}))
        .applied("manager", operators_metadata());
    assert!(
        stored
            .objections(Author::Person, "kubectl-patch", json!({"data": {"a": null}}))
            .contains(&"data.a".into())
    );
}

#[test]
fn applying_only_metadata_does_not_declare_somebody_elses_object() {
    for creator in ["kubectl-create", "curl", "some-program"] {
        let stored = Object::config_map().updated(creator, json!({"data": {"a": "1"}}));
        assert_eq!(stored.applied("manager", operators_metadata()).applier(), None, "{creator}");
    }
}

#[test]
fn a_tool_stays_the_applier_when_a_person_has_overwritten_all_but_its_labels() {
    let declared = json!({"metadata": {"labels": {"a": "1"}}, "data": {"a": "1"}});
    let edit = || json!({"data": {"a": "2"}});
    let by = |tool| Object::config_map().applied(tool, declared.clone());
    assert_eq!(by("some-tool").updated("kubectl-edit", edit()).applier().as_deref(), Some("some-tool"));
    assert_eq!(
        by("kustomize-controller").applied("kubectl", edit()).applier().as_deref(),
        Some("kustomize-controller")
    );
}

#[test]
fn a_controller_may_update_an_unknown_tools_object_only_under_that_tools_field_manager() {
    let stored = Object::widget().applied("issuer", json!({"spec": {"replicas": 2, "a": "1"}}));
    let removal = || json!({"spec": {"a": null}});
    assert_eq!(stored.objections(Author::Controller, "issuer", removal()), PASSES);
    assert_eq!(stored.objections(Author::Controller, "kubectl-set", removal()), ["spec.a"]);
    assert_eq!(stored.objections(Author::Person, "issuer", removal()), ["spec.a"]);

    let mut scaled = stored.clone();
    scaled.0["spec"]["replicas"] = 5.into();
    assert_eq!(paths(&stored.judge(Author::Controller, None, Some(&scaled))), ["spec.replicas"]);
    assert_eq!(stored.judge(Author::Controller, None, None).verdict, Verdict::InSync);
}

#[test]
fn what_terraform_or_pulumi_applied_is_no_controllers_own() {
    for tool in ["Terraform", "pulumi-kubernetes-3f2a9c1b"] {
        let stored = Object::config_map().applied(tool, json!({"data": {"a": "1", "b": "1"}}));
        assert_eq!(stored.objections(Author::Controller, tool, json!({"data": {"a": null}})), ["data.a"]);
        assert_eq!(stored.judge(Author::Controller, None, None).verdict, Verdict::Missing);
    }
}

#[test]
fn a_controller_may_adopt_an_object_and_a_person_may_not() {
    let adoption = || json!({"metadata": {"ownerReferences": [{"uid": "1", "controller": true}]}});
    for applier in ["kubectl", "kustomize-controller", "some-tool"] {
        let stored = Object::config_map().applied(applier, json!({"data": {"a": "1"}}));
        assert_eq!(stored.objections(Author::Controller, "manager", adoption()), PASSES, "{applier}");
        assert_ne!(stored.objections(Author::Controller, "kubectl-patch", adoption()), PASSES);
        assert_ne!(stored.objections(Author::Person, "manager", adoption()), PASSES);
    }
}

#[test]
fn a_controller_may_not_erase_the_applier_or_pose_as_helm() {
    let stored = Object::config_map().applied("kubectl", json!({"data": {"a": "1"}}));
    let [mut renamed, mut shared] = [stored.clone(), stored.clone()];
    renamed.0["metadata"]["managedFields"][0]["manager"] = "some-operator".into();
    let helm = json!({"manager": "helm", "operation": "Apply", "fieldsV1": {"f:data": {"f:a": {}}}});
    shared.0["metadata"]["managedFields"].as_array_mut().unwrap().push(helm);
    for new in [renamed, shared] {
        assert_eq!(paths(&stored.judge(Author::Controller, None, Some(&new))), ["metadata.managedFields"]);
    }
}

#[test]
fn a_controller_may_reencode_a_custom_resource_and_a_person_may_not() {
    let declared =
        || json!({"spec": {"suspend": false, "interval": "1h", "steps": [{"wait": "90s", "skip": false}]}});
    let reencoded = || json!({"spec": {"suspend": null, "interval": "1h0m0s", "steps": [{"wait": "1m30s"}]}});
    for stored in
        [Object::widget().applied_client_side(declared()), Object::widget().applied("kubectl", declared())]
    {
        assert_eq!(stored.objections(Author::Controller, "manager", reencoded()), PASSES);
        assert!(stored.objections(Author::Person, "manager", reencoded()).contains(&"spec.suspend".into()));
        let change = json!({"spec": {"suspend": true, "interval": "2h0m0s"}});
        assert_eq!(
            stored.objections(Author::Controller, "manager", change),
            ["spec.interval", "spec.suspend"]
        );
    }
}

#[test]
fn a_controller_may_reencode_a_value_that_has_already_drifted() {
    let interval = |text| json!({"spec": {"interval": text}});
    let stored = Object::widget().applied_client_side(interval("1h")).updated("kubectl-edit", interval("2h"));
    assert_eq!(stored.objections(Author::Controller, "manager", interval("2h0m0s")), PASSES);
}

#[test]
fn reencoding_does_not_excuse_a_change_to_a_built_in_kind_or_to_metadata() {
    let stored = Object::config_map().applied_client_side(json!({"data": {"empty": "", "every": "1h"}}));
    let change = json!({"data": {"empty": null, "every": "1h0m0s"}});
    assert_eq!(stored.objections(Author::Controller, "manager", change), ["data.empty", "data.every"]);

    let label = |value: Value| json!({"metadata": {"labels": {"a": value}}});
    let stored = Object::widget().applied_client_side(label("".into()));
    assert_eq!(stored.objections(Author::Controller, "manager", label(Value::Null)), ["metadata.labels.a"]);
}

#[test]
fn a_controller_may_add_inside_an_atomic_value_and_a_person_may_not() {
    let hosts = |hosts: &[&str]| json!({"spec": {"hosts": hosts}});
    for stored in [
        Object::widget().applied_client_side(hosts(&["a"])),
        Object::widget().applied("kubectl", hosts(&["a"])),
    ] {
        let objects = |author, manager, new| {
            stored.objections(author, manager, hosts(new)).contains(&"spec.hosts".into())
        };
        assert_eq!(stored.objections(Author::Controller, "manager", hosts(&["a", "b"])), PASSES);
        assert!(objects(Author::Controller, "manager", &["b", "c"]));
        assert!(objects(Author::Controller, "kubectl-patch", &["a", "b"]));
        assert!(objects(Author::Person, "manager", &["a", "b"]));
    }
}

#[test]
fn a_controller_may_take_the_only_declared_list_by_reordering_its_volumes() {
    let volumes = |names: [&str; 2]| json!({"spec": {"volumes": names.map(|name| json!({"name": name}))}});
    let stored = Object::widget().applied("kubectl", volumes(["b", "a"]));
    assert_eq!(stored.objections(Author::Controller, "manager", volumes(["a", "b"])), PASSES);
}
