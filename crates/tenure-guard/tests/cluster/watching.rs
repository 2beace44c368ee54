//! Watch, Reconcile and Finalize, when nothing but the callbacks goes wrong.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;
use tenure_guard::QueueBy;
use tenure_guard::k8s_openapi::api::core::v1::ConfigMap;
use tenure_guard::prelude::*;
use tenure_lab::{Fault, Lab, eventually};

use crate::stage::{Heard, Stage, line, map};

const FINALIZER: &str = "example.com/cleanup";

/// Reports each change of the ConfigMaps whose names are one letter.
pub fn watching(stage: &Stage, heard: &Heard) -> Capability {
    let (mut work, heard) = (stage.capability(), heard.clone());
    work.on::<ConfigMap>().any_event().name_matching("^.$").watch(async move |map, phase, _| {
        heard.push(line(map, phase));
        Ok(())
    });
    work
}

#[test]
fn bindings_share_one_watch_and_each_hears_its_own_events_in_order() {
    let stage = Stage::new(Lab::shared(), "watch");
    let (all, labelled, deleted) = (Heard::default(), Heard::default(), Heard::default());
    let mut work = watching(&stage, &all);
    let report = |heard: &Heard| {
        let heard = heard.clone();
        async move |map: &ConfigMap, phase, _: &tenure_guard::Context| {
            heard.push(line(map, phase));
            Ok(())
        }
    };
    work.on::<ConfigMap>().any_event().has_label("on").watch(report(&labelled));
    work.on::<ConfigMap>().deleted().reconcile(report(&deleted));
    let module = stage.module(work);
    stage.install(&module);
    let a = stage.admin.create(&map("a", "1"));
    let proxy = stage.account().proxy();
    let _replica = stage.replica(module, proxy.kubeconfig());

    all.wait_for("Added a=1");
    stage.admin.patch(&a, &json!({"metadata": {"labels": {"on": ""}}, "data": {"value": "2"}}));
    stage.admin.patch(&a, &map("a", "3"));
    stage.admin.patch(&a, &json!({"metadata": {"labels": null}, "data": {"value": "4"}}));
    stage.admin.delete(&a);
    all.wait_for("Deleted a=4");
    deleted.wait_for("Deleted a=4");
    labelled.wait_for("Modified a=3");
    assert_eq!(all.all(), ["Added a=1", "Modified a=2", "Modified a=3", "Modified a=4", "Deleted a=4"]);
    assert_eq!(labelled.all(), ["Added a=2", "Modified a=3"]);
    assert_eq!(deleted.all(), ["Deleted a=4"]);
    assert_eq!(proxy.requests().iter().filter(|request| request.is_watch()).count(), 1);
}

#[test]
fn a_reconciler_is_retried_after_an_error_a_panic_and_a_hang_and_its_filters_go_to_the_server() {
    let stage = Stage::new(Lab::shared(), "retries");
    let (mut work, heard, calls) = (stage.capability(), Heard::default(), AtomicUsize::new(0));
    let report = heard.clone();
    work.on::<ConfigMap>().created_or_updated().named("a").with_label("on", "yes").reconcile(
        async move |map, phase, _| {
            match calls.fetch_add(1, SeqCst) {
                0 => return Err("not yet".into()),
                1 => panic!("on purpose"),
                2 => std::future::pending().await,
                3 => std::thread::sleep(Duration::from_secs(3600)),
                _ => report.push(line(map, phase)),
            }
            Ok(())
        },
    );
    let module = stage.module(work).task_timeout(Duration::from_secs(1));
    let metrics = module.metrics().clone();
    stage.install(&module);
    let proxy = stage.account().proxy();
    let _replica = stage.replica(module, proxy.kubeconfig());
    stage.admin.patch(&stage.admin.create(&map("a", "1")), &json!({"metadata": {"labels": {"on": "yes"}}}));

    heard.wait_for("Added a=1");
    assert!(metrics.text().contains("cause=\"timeout\"}"), "{}", metrics.text());
    let watch = proxy.requests().into_iter().find(|request| request.is_watch()).unwrap();
    assert!(watch.uri.contains("metadata.name%3Da") && watch.uri.contains("on%3Dyes"), "{}", watch.uri);
}

#[test]
fn calls_in_one_queue_never_overlap_and_those_that_wait_are_merged() {
    let stage = Stage::new(Lab::shared(), "queues");
    let (mut work, heard, changes) = (stage.capability(), Heard::default(), Heard::default());
    let (report, note) = (heard.clone(), changes.clone());
    work.on::<ConfigMap>()
        .created_or_updated()
        .name_matching("^.$")
        .queue_by(QueueBy::Namespace)
        .reconcile(async move |map, phase, _| {
            report.push(line(map, phase));
            report.wait_for("release");
            Ok(())
        })
        .watch(async move |map, phase, _| {
            note.push(line(map, phase));
            Ok(())
        });
    let _replica = stage.run(stage.module(work));
    let a = stage.admin.create(&map("a", "1"));
    heard.wait_for("Added a=1");
    stage.admin.create(&map("b", "1"));
    stage.admin.patch(&a, &map("a", "2"));
    stage.admin.patch(&a, &map("a", "3"));
    changes.wait_for("Modified a=3");
    heard.push("release");
    heard.wait_for("Modified a=3");
    assert_eq!(heard.all(), ["Added a=1", "release", "Added b=1", "Modified a=3"]);
}

/// Cleanup fails, then is not done, then succeeds once `allow` has been heard.
fn finalizing(stage: &Stage, heard: &Heard) -> Module {
    let (mut work, heard) = (stage.capability(), heard.clone());
    work.on::<ConfigMap>().created().has_label("on").finalize(FINALIZER, async move |map, _| {
        let call = format!("tried {}", map.name_any());
        heard.push(&call);
        match heard.count(&call) {
            1 => Err("no luck".into()),
            _ if heard.count("allow") == 0 => Ok(Cleanup::NotYet),
            _ => {
                heard.push(format!("cleaned {}", map.name_any()));
                Ok(Cleanup::Done)
            }
        }
    });
    stage.module(work)
}

#[test]
fn a_finalizer_stays_until_cleanup_succeeds_even_if_the_delete_fell_in_a_restart() {
    let (stage, heard) = (Stage::new(Lab::shared(), "finalize"), Heard::default());
    let admin = &stage.admin;
    let mut object = map("a", "1");
    object["metadata"] = json!({"name": "a", "labels": {"on": ""}, "finalizers": ["example.com/other"]});
    admin.create(&object);
    let finalizers = || admin.api().get(&admin.path(&object)).unwrap()["metadata"]["finalizers"].clone();
    let both = json!(["example.com/other", FINALIZER]);

    let replica = stage.run(finalizing(&stage, &heard));
    eventually("an older object's finalizer", || (finalizers() == both).then_some(()));
    let dry_run = format!("/api/v1/namespaces/{}/configmaps?dryRun=All", admin.namespace);
    let new = json!({"metadata": {"name": "b", "labels": {"on": ""}}});
    let admitted =
        || admin.api().create(&dry_run, &new).unwrap()["metadata"]["finalizers"] == json!([FINALIZER]);
    eventually("a new object's finalizer", || admitted().then_some(()));
    replica.stop();

    admin.patch(&object, &json!({"metadata": {"labels": null}}));
    admin.delete(&object);
    let replica = stage.run(finalizing(&stage, &heard));
    eventually("a third try", || (heard.count("tried a") >= 3).then_some(()));
    assert_eq!(finalizers(), both);
    heard.push("allow");
    eventually("the finalizer to go", || (finalizers() == json!(["example.com/other"])).then_some(()));
    replica.stop();
    assert_eq!(heard.count("cleaned a"), 1);
}

#[test]
fn a_reconciler_waits_for_its_finalizer_and_is_called_again_at_each_resync() {
    let (stage, heard) = (Stage::new(Lab::shared(), "protected"), Heard::default());
    let (mut work, report) = (stage.capability(), heard.clone());
    work.on::<ConfigMap>()
        .created_or_updated()
        .named("a")
        .resync_every(Duration::from_secs(1))
        .reconcile(async move |map, _, _| {
            report.push(map.finalizers().join(" "));
            Ok(())
        })
        .finalize(FINALIZER, async |_, _| Ok(Cleanup::Done));
    let module = stage.module(work);
    stage.admin.create(&map("a", "1"));
    stage.install(&module);
    let proxy = stage.account().proxy();
    proxy.fail(|request| request.method == "PATCH", Fault::Status(500), usize::MAX);
    let _replica = stage.replica(module, proxy.kubeconfig());

    let patches = || proxy.requests().iter().filter(|request| request.method == "PATCH").count();
    eventually("three tries", || (patches() >= 3).then_some(()));
    assert!(heard.all().is_empty());
    proxy.heal();
    eventually("three calls", || (heard.count(FINALIZER) >= 3).then_some(()));
}
