use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};
use tenure_guard::Operation;
use tenure_guard::k8s_openapi::api::core::v1::{ConfigMap, Container, Pod, Secret};
use tenure_guard::prelude::*;
use tenure_guard::testing::{Admitted, Harness, Submission, object};

fn admit_map(module: Module) -> Admitted {
    Harness::new(module).admit(Submission::create(&object::<ConfigMap>("metadata: {name: a}")))
}

fn labelling(maps: &mut Capability, key: &'static str) {
    maps.on::<ConfigMap>().created().mutate(async move |map, _| {
        map.set_label(key, "");
        Ok(())
    });
}

fn labels(admitted: &Admitted) -> Vec<String> {
    admitted.object::<ConfigMap>().labels().keys().cloned().collect()
}

/// Every way to go wrong, after a partial edit, between two sound mutations.
fn faulty(mode: ErrorMode) -> Module {
    let mut maps = Capability::new("maps");
    labelling(&mut maps, "first");
    for fault in ["error", "panic", "waits", "blocks"] {
        maps.on::<ConfigMap>().created().alias(fault).mutate(async move |map, _| {
            map.set_label(fault, "");
            match fault {
                "error" => return Err("no luck".into()),
                "panic" => panic!("on purpose"),
                "waits" => std::future::pending().await,
                _ => std::thread::sleep(Duration::from_secs(3600)),
            }
            Ok(())
        });
    }
    labelling(&mut maps, "last");
    Module::new("faulty")
        .capability(maps)
        .on_error(mode)
        .callback_timeout(Duration::from_secs(1))
        .annotate_status()
}

#[test]
fn a_faulty_mutation_leaves_no_edit_and_stops_no_other() {
    let admitted = admit_map(faulty(ErrorMode::Audit));
    assert_eq!(labels(&admitted), ["first", "last"]);
    let reasons = [
        "maps/error failed: no luck",
        "maps/panic panicked: on purpose",
        "maps/waits did not finish in time",
        "maps/blocks did not finish in time",
    ];
    assert_eq!(admitted.warnings(), reasons);
    assert_eq!(Vec::from_iter(admitted.audit_annotations().values()), reasons);
    assert_eq!(admitted.object::<ConfigMap>().annotation("faulty.tenure.dev/maps"), Some("warning"));
}

#[test]
fn reject_denies_at_the_first_fault_with_its_reason() {
    let admitted = admit_map(faulty(ErrorMode::Reject));
    assert_eq!((admitted.message(), admitted.patch()), (Some("maps/error failed: no luck"), None));
}

#[test]
fn allow_lets_a_request_through_when_a_validation_panics() {
    let mut maps = Capability::new("maps");
    maps.on::<ConfigMap>().created().validate(async |_, _| panic!("on purpose"));
    let admitted = admit_map(Module::new("a").capability(maps).on_error(ErrorMode::Allow));
    assert!(admitted.is_allowed() && admitted.warnings() == ["maps/ConfigMap panicked: on purpose"]);
}

#[test]
fn all_validations_run_and_the_first_code_counts() {
    let mut maps = Capability::new("maps");
    maps.on::<ConfigMap>()
        .created()
        .validate(async |_, _| Ok(Verdict::deny("").with_code(422)))
        .validate(async |_, _| Ok(Verdict::allow().with_warning("two\nlines")))
        .validate(async |_, _| Err("broken".into()));
    let admitted = admit_map(Module::new("a").capability(maps));
    assert_eq!(admitted.message(), Some("maps/ConfigMap denies ConfigMap a; maps/ConfigMap failed: broken"));
    assert_eq!((admitted.code(), admitted.warnings()), (Some(422), &["two lines".to_owned()][..]));
}

#[test]
fn mutations_of_different_types_build_on_each_other_and_keep_unknown_fields() {
    let mut pods = Capability::new("pods");
    pods.on::<Pod>().created().mutate(async |pod, _| {
        pod.edit_containers(|container| container.image = Some("mirror/app".into()));
        pod.spec
            .get_or_insert_default()
            .containers
            .insert(0, Container { name: "proxy".into(), ..Container::default() });
        pod.remove_label("empty");
        Ok(())
    });
    pods.on_kind(Kind::any()).created().mutate(async |any, _| {
        let count = any.data["spec"]["containers"].as_array().map(Vec::len);
        any.merge(&json!({"spec": {"priority": count}}))
    });
    let pod = json!({
        "metadata": {"labels": {"empty": ""}, "future": 1},
        "spec": {"containers": [{"name": "app", "future": u64::MAX}], "ephemeralContainers": [{"name": "e", "targetContainerName": "app"}]},
    });
    let submission = Submission::new(&Kind::of::<Pod>(), Operation::Create, None, Some(pod));
    let expected = json!({
        "metadata": {"labels": {}, "future": 1, "namespace": "default"},
        "spec": {
            "containers": [{"name": "proxy"}, {"name": "app", "image": "mirror/app", "future": u64::MAX}],
            "ephemeralContainers": [{"name": "e", "image": "mirror/app", "targetContainerName": "app"}],
            "priority": 2,
        },
    });
    assert_eq!(Harness::new(Module::new("a").capability(pods)).admit(submission).object::<Value>(), expected);
}

#[test]
fn a_secret_that_cannot_be_read_is_not_quoted() {
    let mut secrets = Capability::new("secrets");
    secrets.on::<Secret>().created().validate(async |_, _| Ok(Verdict::allow()));
    let submission =
        Submission::new(&Kind::of::<Secret>(), Operation::Create, None, Some(json!({"data": "hunter2"})));
    let admitted = Harness::new(Module::new("a").capability(secrets)).admit(submission);
    let message = admitted.message().unwrap();
    assert!(message.contains("the object is no") && !message.contains("hunter2"), "{message}");
}

#[test]
fn hooks_see_each_request_and_answer_and_may_panic() {
    let (sender, heard) = mpsc::channel();
    let mut maps = Capability::new("maps");
    labelling(&mut maps, "a");
    let module = Module::new("a").capability(maps).before(|request| panic!("{}", request.name()));
    let harness =
        Harness::new(module.after(move |_, response| sender.send(response.patch().is_some()).unwrap()));
    assert!(harness.admit(Submission::create(&ConfigMap::default())).is_allowed());
    assert_eq!(Vec::from_iter(heard.try_iter()), [true, false]);
    assert!(
        harness.metrics().text().contains("a_callback_failures_total{binding=\"before\",cause=\"panic\"} 2")
    );
}
