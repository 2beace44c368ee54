//! Every admission action and filter, called by the API server.

use std::time::Duration;

use serde_json::{Value, json};
use tenure_guard::FailurePolicy;
use tenure_guard::k8s_openapi::api::apps::v1::Deployment;
use tenure_guard::k8s_openapi::api::autoscaling::v1::Scale;
use tenure_guard::k8s_openapi::api::core::v1::{ConfigMap, Namespace, Pod, Secret, ServiceAccount};
use tenure_guard::prelude::*;
use tenure_lab::{Lab, eventually};

use crate::stage::{Heard, Replica, Stage, map};

/// The API server takes a moment to act on a new configuration, so both webhooks must answer a probe first.
fn serve(stage: &Stage, mut work: Capability, finish: impl FnOnce(Module) -> Module) -> Replica {
    work.on::<ServiceAccount>()
        .created()
        .named("probe")
        .mutate(async |account, _| account.merge(&json!({"metadata": {"labels": {"a": "mutated"}}})))
        .validate(async |account, _| Ok(Verdict::deny(account.label("a").unwrap_or_default())));
    let replica = stage.run(finish(stage.module(work)));
    let path = format!("/api/v1/namespaces/{}/serviceaccounts?dryRun=All", stage.admin.namespace);
    let probe = || stage.admin.api().create(&path, &json!({"metadata": {"name": "probe"}})).err();
    eventually("the webhooks", || probe().filter(|refusal| refusal.message.contains("mutated")));
    replica
}

#[test]
fn each_filter_takes_just_its_objects() {
    let stage = Stage::new(Lab::shared(), "filters");
    let (here, there) = (&stage.admin, &Lab::shared().namespace("filters-other"));
    let ignored = Lab::shared().namespace("filters-ignored");
    let mut work =
        Capability::new("work").in_namespaces([&here.namespace, &there.namespace, &ignored.namespace]);
    macro_rules! mark {
        ($($name:literal: $binding:expr,)*) => {$(
            $binding.mutate(async |map, _| map.merge(&json!({"data": {$name: ""}})));
        )*};
    }
    mark! {
        "created": work.on::<ConfigMap>().created(),
        "updated": work.on::<ConfigMap>().updated(),
        "named": work.on::<ConfigMap>().created().named("web"),
        "name-pattern": work.on::<ConfigMap>().created().name_matching("(?i)^GEN-"),
        "namespace": work.on::<ConfigMap>().created().in_namespace(&there.namespace),
        "namespace-pattern": work.on::<ConfigMap>().created().namespace_matching(["other"]),
        "label": work.on::<ConfigMap>().created().with_label("tier", "front"),
        "any-label": work.on::<ConfigMap>().created().has_label("tier"),
        "annotation": work.on::<ConfigMap>().created().with_annotation("a/b", "c"),
        "any-annotation": work.on_kind(Kind::new("v1", "ConfigMap", "configmaps")).created().has_annotation("a/b"),
        "terminating": work.on::<ConfigMap>().updated().terminating(),
    }
    let _replica = serve(&stage, work, |module| module.ignore_in_admission([&ignored.namespace]));

    let with = |metadata: Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
    let marks =
        |stored: Value| stored["data"].as_object().map(|data| Vec::from_iter(data.keys().cloned()).join(" "));
    let exact = json!({"name": "web", "labels": {"tier": "front"}, "annotations": {"a/b": "c"}});
    let near = json!({"generateName": "gen-", "labels": {"tier": ""}, "annotations": {"a/b": "d"}});
    let created = marks(here.create(&with(exact.clone())));
    assert_eq!(created.unwrap(), "annotation any-annotation any-label created label named");
    assert_eq!(marks(here.create(&with(near))).unwrap(), "any-annotation any-label created name-pattern");
    assert_eq!(
        marks(there.create(&with(json!({"name": "web2"})))).unwrap(),
        "created namespace namespace-pattern"
    );
    assert_eq!(marks(ignored.create(&with(exact.clone()))), None);
    assert_eq!(marks(stage.home.create(&with(exact))), None);

    let held = here.create(&with(json!({"name": "held", "finalizers": ["example.com/hold"]})));
    assert_eq!(marks(here.patch(&held, &json!({"data": null}))).unwrap(), "updated");
    here.delete(&held);
    assert_eq!(marks(here.patch(&held, &json!({"data": null}))).unwrap(), "terminating updated");
}

#[test]
fn validations_see_the_user_the_old_object_and_each_delete() {
    let stage = Stage::new(Lab::shared(), "validations");
    let mut work = stage.capability();
    work.on::<ConfigMap>().updated().validate(async |map, review| {
        let is_same = review.old()?.is_some_and(|old| old.data == map.data);
        let message = format!("{} may not edit it, dry run {}", review.user().username, review.is_dry_run());
        Ok(if is_same { Verdict::allow() } else { Verdict::deny(message).with_code(409) }
            .with_warning("frozen"))
    });
    work.on::<ConfigMap>()
        .deleted()
        .named("kept")
        .validate(async |_, review| Ok(Verdict::deny(format!("{} stays", review.name()))));
    work.on::<Namespace>()
        .any_event()
        .has_label("sealed")
        .validate(async |_, _| Ok(Verdict::deny("no sealing")));
    let _replica = serve(&stage, work, |module| module);
    let admin = &stage.admin;
    let kept = admin.create(&map("kept", "1"));

    let refusal = admin.api().merge_patch(&admin.path(&kept), &map("kept", "2")).unwrap_err();
    assert_eq!(refusal.code, 409);
    assert!(refusal.message.contains("admin may not edit it, dry run false"), "{refusal}");
    let error = admin.try_bash(r#"kubectl patch cm kept --dry-run=server -p '{"data":null}'"#).unwrap_err();
    assert!(error.contains("Warning: frozen") && error.contains("dry run true"), "{error}");
    assert!(admin.kubectl("label cm kept a=b 2>&1").contains("Warning: frozen"));

    let refusal =
        admin.api().delete(&format!("/api/v1/namespaces/{}/configmaps", admin.namespace)).unwrap_err();
    assert!(refusal.code == 403 && refusal.message.contains("kept stays"), "{refusal}");
    assert!(admin.try_bash("kubectl label ns $NS sealed=yes").unwrap_err().contains("no sealing"));
}

#[test]
fn subresources_reach_their_bindings_and_no_others() {
    let stage = Stage::new(Lab::shared(), "subresources");
    let mut work = stage.capability();
    work.on::<Deployment>().subresource::<Scale>("scale").updated().validate(async |scale, _| {
        Ok(Verdict::deny(format!("not {:?}", scale.spec.as_ref().and_then(|spec| spec.replicas))))
    });
    work.on::<Pod>()
        .updated()
        .validate(async |pod, _| Ok(Verdict::deny(format!("{} containers", pod.containers().count()))));
    let _replica = serve(&stage, work, |module| module);
    let admin = &stage.admin;

    admin.kubectl("create deployment web --image=example.invalid/app:1 --replicas=0");
    assert!(admin.try_bash("kubectl scale deploy/web --replicas=3").unwrap_err().contains("not Some(3)"));
    admin.kubectl("label deploy/web a=b");
    admin.kubectl("run solo --image=example.invalid/app:1");
    let error =
        admin.try_bash("kubectl debug solo --image=example.invalid/shell:1 --profile=general").unwrap_err();
    assert!(error.contains("2 containers"), "{error}");
}

#[test]
fn typed_mutations_keep_unknown_fields_and_binary_secrets() {
    #[derive(serde::Deserialize, serde::Serialize)]
    struct Narrow {
        spec: NarrowSpec,
    }
    #[derive(serde::Deserialize, serde::Serialize)]
    struct NarrowSpec {
        containers: Vec<Named>,
    }
    #[derive(serde::Deserialize, serde::Serialize)]
    struct Named {
        name: String,
    }
    let stage = Stage::new(Lab::shared(), "typed");
    let mut work = stage.capability();
    work.on::<Pod>().read_as::<Narrow>().created().mutate(async |pod, _| {
        pod.spec.containers.retain(|container| container.name != "b");
        pod.spec.containers.reverse();
        Ok(())
    });
    work.on::<Secret>().created().mutate(async |secret, _| {
        secret.data.iter_mut().flatten().for_each(|(_, value)| value.0.reverse());
        Ok(())
    });
    let _replica = serve(&stage, work, Module::annotate_status);

    let containers =
        ["a", "b", "c"].map(|name| json!({"name": name, "image": format!("example.invalid/{name}")}));
    stage.admin.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": containers}}));
    assert_eq!(stage.admin.kubectl("get pod p -o jsonpath={..image}"), "example.invalid/c example.invalid/a");
    let secret = stage.admin.create(
        &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"k": "/wAB"}}),
    );
    assert_eq!(secret["data"]["k"], "AQD/");
    assert_eq!(secret["metadata"]["annotations"][format!("{}.tenure.dev/work", stage.id)], "succeeded");
}

#[test]
fn a_review_of_twelve_megabytes_is_answered() {
    let stage = Stage::new(Lab::shared(), "large");
    let mut work = stage.capability();
    work.on::<ConfigMap>().updated().mutate(async |map, review| {
        let size = review.object_json().map_or(0, str::len) + review.old_json().map_or(0, str::len);
        map.set_label("megabytes", (size / 1_000_000).to_string());
        Ok(())
    });
    let _replica = serve(&stage, work, |module| module.webhook_timeout(Duration::from_secs(30)));
    let large = stage.admin.create(&map("large", &"<".repeat(1_000_000)));
    assert_eq!(
        stage.admin.patch(&large, &json!({"data": {"more": ""}}))["metadata"]["labels"]["megabytes"],
        "12"
    );
}

#[test]
fn a_panic_and_a_hang_are_answered_with_their_reasons() {
    let stage = Stage::new(Lab::shared(), "hanging");
    let (mut work, heard) = (stage.capability(), Heard::default());
    work.on::<ConfigMap>().created().alias("panics").mutate(async |_, _| panic!("on purpose"));
    work.on::<ConfigMap>().created().named("hang").alias("hangs").validate(async |_, _| {
        loop {
            std::thread::park();
        }
    });
    let after = heard.clone();
    work.on::<ConfigMap>().created().validate(async move |map, _| {
        after.push(map.name_any());
        Ok(Verdict::allow())
    });
    let _replica = serve(&stage, work, |module| module.on_error(ErrorMode::Audit));

    let error = stage.admin.try_bash("kubectl create cm hang").unwrap_err();
    assert!(error.contains("denied the request: work/hangs did not finish in time"), "{error}");
    assert_eq!(heard.count("hang"), 1);
    assert!(stage.admin.kubectl("create cm fine 2>&1").contains("Warning: work/panics panicked: on purpose"));
}

#[test]
fn while_the_module_is_down_the_failure_policy_decides() {
    let stage = Stage::new(Lab::shared(), "policies");
    let lenient = Lab::shared().namespace("policies-lenient");
    let mut work = Capability::new("work").in_namespaces([&stage.admin.namespace, &lenient.namespace]);
    work.on::<Secret>().created().validate(async |_, _| Ok(Verdict::allow()));
    work.on::<Namespace>()
        .updated()
        .has_label("sealed")
        .validate(async |_, _| Ok(Verdict::deny("no sealing")));
    let finish = |module: Module| {
        let module =
            module.on_error(ErrorMode::Reject).failure_policy_in(&lenient.namespace, FailurePolicy::Ignore);
        module.match_condition("not-spared", "object.metadata.name != 'spared'")
    };
    let replica = serve(&stage, work, finish);
    assert!(lenient.try_bash("kubectl label ns $NS sealed=yes").unwrap_err().contains("no sealing"));
    replica.stop();

    assert!(
        stage
            .admin
            .try_bash("kubectl create secret generic a")
            .unwrap_err()
            .contains("failed calling webhook")
    );
    stage.admin.kubectl("create secret generic spared");
    lenient.kubectl("create secret generic a");
}
