//! What the server refuses, beyond the edits of single leaves that the oracle tries.

use serde_json::{Value, json};
use tenure_lab::{Lab, Options, Session};

use super::{claim, declare, plan, web};
use crate::cli::Tenure;
use crate::ownership::objects::{Manifest, config_map, object};

/// The paths that the plan rejects, once the server has agreed on whether there are any.
#[track_caller]
fn rejected(admin: &Session, apply: &str, object: Value) -> Vec<String> {
    let lines = plan(admin, &[object], "").planned();
    let paths = Vec::from_iter(
        lines.iter().filter_map(|line| Some(line.split_once(" rejected")?.1.trim().to_owned())),
    );
    let answer = admin.try_bash(&format!("kubectl {apply} --dry-run=server -f app.json"));
    assert_eq!(answer.is_err(), !paths.is_empty(), "{lines:?} {answer:?}");
    paths
}

#[test]
fn what_a_server_side_apply_leaves_can_clash_with_the_manifest() {
    for (apply, is_refused) in [("apply", false), ("apply --server-side", true)] {
        let admin = Lab::shared_bare().namespace("plan");
        declare(&admin, &[web(json!({}))]);
        admin.kubectl(&format!("{apply} -f app.json"));
        let recreated = web(json!({})).with(json!({"spec": {"strategy": {"type": "Recreate"}}}));
        assert_eq!(rejected(&admin, apply, recreated).len(), usize::from(is_refused));
        let repeated = web(json!({"env": [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]}));
        assert_eq!(rejected(&admin, apply, repeated).len(), usize::from(is_refused));
        assert_eq!(rejected(&admin, apply, web(json!({"imagePullPolicy": "always"}))).len(), 1);
        assert_eq!(rejected(&admin, apply, web(json!({"imag": "x"}))).len(), 1);
        assert_eq!(
            rejected(&admin, apply, config_map("new").with(json!({"metadata": {"namespace": "nowhere"}}))),
            ["metadata.namespace"]
        );
    }
}

#[test]
fn a_bound_claim_may_grow_and_not_shrink() {
    let admin = Lab::shared_bare().namespace("plan");
    let class = object("storage.k8s.io/v1", "StorageClass", &admin.namespace);
    admin.create(&class.with(json!({"provisioner": "example.com/none", "allowVolumeExpansion": true})));
    let sized = |size| {
        claim("data").with(json!({"spec": {"storageClassName": admin.namespace, "resources": {"requests": {"storage": size}}}}))
    };
    declare(&admin, &[sized("2Gi")]);
    admin.kubectl("apply -f app.json");
    assert_eq!(rejected(&admin, "apply", sized("3Gi")).len(), 1);
    admin.set_status(&sized("2Gi"), &json!({"phase": "Bound", "capacity": {"storage": "2Gi"}}));
    assert_eq!(rejected(&admin, "apply", sized("3Gi")), [""; 0]);
    assert_eq!(rejected(&admin, "apply", sized("1Gi")), ["spec.resources.requests.storage"]);
    assert!(plan(&admin, &[sized("1Gi")], "").detail("rejected").contains("may lose its data"));
}

#[test]
fn a_definitions_own_limits_count_and_only_exact_knows_the_rest() {
    let fixed = json!([{"rule": "self == oldSelf"}]);
    let properties = json!({
        "zone": {"type": "string", "x-kubernetes-validations": fixed},
        "engine": {"type": "string"},
        "tier": {"type": "string", "enum": ["small", "large"]},
        "size": {"type": "integer", "maximum": 9},
        "tags": {"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"},
    });
    let rules = json!([{"rule": "oldSelf.engine == self.engine"}]);
    let spec = json!({"type": "object", "required": ["engine"], "properties": properties, "x-kubernetes-validations": rules});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "disks.example.com").with(
        json!({"spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Disk", "plural": "disks"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        }}),
    );
    let lab = Lab::private_serving(Options { bare: true, ..Options::default() }, &[definition]);
    let admin = lab.namespace("plan");
    let disk = |spec: Value| {
        object("example.com/v1", "Disk", "one")
            .with(json!({"spec": {"zone": "a", "engine": "x"}}))
            .with(json!({"spec": spec}))
    };
    declare(&admin, &[disk(json!({}))]);
    admin.kubectl("apply -f app.json");
    tenure_lab::eventually("the schema", || (admin.tenure("check -f app.json").code == 0).then_some(()));

    for (spec, paths) in [
        (json!({"zone": "b"}), &["spec.zone"][..]),
        (json!({"zone": null, "tier": "large"}), &[]),
        (json!({"engine": "y"}), &["spec.engine"]),
        (json!({"engine": null}), &["spec"]),
        (json!({"tier": "huge"}), &["spec.tier"]),
        (json!({"tags": ["a", "a"]}), &["spec.tags[1]"]),
        (json!({"tags": [null]}), &["spec.tags[0]"]),
    ] {
        assert_eq!(rejected(&admin, "apply", disk(spec)), paths);
    }
    plan(&admin, &[disk(json!({"size": 10}))], "").exits(0);
    assert!(
        admin
            .tenure("plan -f app.json --exact -o json")
            .exits(1)
            .detail("rejected")
            .contains("less than or equal to 9")
    );
    assert_eq!(
        admin.reader().tenure("plan -f app.json --exact -o json").exits(3).planned(),
        ["Disk/one update"]
    );
    assert_eq!(admin.kubectl("get disk one -o jsonpath={.metadata.generation}"), "1");
}

#[test]
fn what_validation_refuses_without_a_schema_saying_so_is_rejected() {
    let admin = Lab::shared_bare().namespace("plan");
    let pod = json!({"spec": {"containers": [{"name": "app", "image": "example.invalid/app:1"}]}});
    let refused = [
        web(json!({"volumeMounts": [{"name": "gone", "mountPath": "/v"}]})),
        web(json!({"resources": {"requests": {"cpu": 1}, "limits": {"cpu": "500m"}}})),
        web(json!({})).with(json!({"spec": {"template": {"spec": {"restartPolicy": "Never"}}}})),
        object("batch/v1", "Job", "once").with(json!({"spec": {"template": pod}})),
        object("v1", "Service", "web")
            .with(json!({"spec": {"ports": [{"port": 80}, {"name": "tls", "port": 443}]}})),
        object("v1", "ConfigMap", "large").with(json!({"data": {"a": "x".repeat(300_000)}})),
    ];
    for (index, object) in refused.into_iter().enumerate() {
        assert!(!plan(&admin, &[object], "").exits(1).detail("rejected").is_empty());
        assert!(admin.try_bash("kubectl apply -f app.json").is_err(), "{index}");
    }
}
