use serde_json::json;

use super::*;

/// Each reference as `Kind.group namespace/name`, with `?` if it may be absent, and `+` if the object makes it.
fn found(kind: &str, body: Value) -> Vec<String> {
    let (kind, group) = kind.split_once('.').unwrap_or((kind, ""));
    let line = |it: Reference| {
        let mark = match it.need {
            Need::Makes => "+",
            need if need == Need::Optional || it.is_uncertain => "?",
            _ => "",
        };
        let target = it.named().cloned().unwrap_or_else(|| ObjectRef::new("", "selector", "", ""));
        format!("{}.{} {}/{}{mark}", target.kind, target.group, target.namespace, target.name)
    };
    of(&[], &ObjectRef::new(group, kind, "shop", "it"), &body).into_iter().map(line).collect()
}

#[test]
fn the_table_is_valid() {
    assert!(!TABLE.pods.is_empty());
    assert_eq!(TABLE.kinds.iter().find_map(ReferenceRule::fault), None);
}

#[test]
fn the_fields_beside_a_name_say_what_it_names() {
    let pod = json!({
        "serviceAccountName": "default",
        "initContainers": [{"envFrom": [{"secretRef": {"name": "a", "optional": true}}]}],
        "volumes": [{"projected": {"sources": [{"configMap": {"name": "kube-root-ca.crt"}}, {"secret": {"name": "b"}}]}}],
    });
    let backends =
        json!([{"name": "a", "namespace": "other"}, {"name": "b", "kind": "Bucket", "group": "example.com"}]);
    let subjects =
        json!([{"kind": "User", "name": "a"}, {"kind": "ServiceAccount", "name": "b", "namespace": "ci"}]);
    let tls = json!({"tls": [{"secretName": "a"}]});
    for (kind, body, expected) in [
        (
            "CronJob.batch",
            json!({"spec": {"jobTemplate": {"spec": {"template": {"spec": pod}}}}}),
            &["Secret. shop/a?", "Secret. shop/b"][..],
        ),
        (
            "HTTPRoute.gateway.networking.k8s.io",
            json!({"spec": {"parentRefs": [{"name": "edge"}], "rules": [{"backendRefs": backends}]}}),
            &["Service. other/a", "Gateway.gateway.networking.k8s.io shop/edge"],
        ),
        ("RoleBinding.rbac.authorization.k8s.io", json!({"subjects": subjects}), &["ServiceAccount. ci/b?"]),
        (
            "ScaledObject.keda.sh",
            json!({"spec": {"scaleTargetRef": {"name": "a"}}}),
            &["Deployment.apps shop/a"],
        ),
        (
            "ScaledObject.keda.sh",
            json!({"spec": {"scaleTargetRef": {"name": "a", "kind": "Rollout", "apiVersion": "argoproj.io/v1alpha1"}}}),
            &["Rollout.argoproj.io shop/a"],
        ),
        ("ExternalSecret.external-secrets.io", json!({"metadata": {"name": "it"}}), &["Secret. shop/it+"]),
        (
            "ExternalSecret.external-secrets.io",
            json!({"metadata": {"name": "it"}, "spec": {"target": {"name": "a"}}}),
            &["Secret. shop/a+"],
        ),
        ("Ingress.networking.k8s.io", json!({"spec": tls}), &["Secret. shop/a"]),
        (
            "Ingress.networking.k8s.io",
            json!({"metadata": {"annotations": {"cert-manager.io/issuer": "a"}}, "spec": tls}),
            &["Secret. shop/a?"],
        ),
        ("Service", json!({"spec": {"type": "ExternalName", "selector": {"a": "b"}}}), &[]),
        ("Service", json!({"spec": {"selector": {}}}), &[]),
        ("NetworkPolicy.networking.k8s.io", json!({"spec": {"podSelector": {}}}), &["selector. /?"]),
        ("Pod", json!({"spec": {"serviceAccountName": "../a", "volumes": "odd"}}), &[]),
    ] {
        assert_eq!(found(kind, body.clone()), expected, "{kind} {body}");
    }
}
