//! The Store, on its real custom resource.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use serde_json::{Value, json};
use tenure_guard::prelude::*;
use tenure_guard::store::StoreError;
use tenure_guard::{Failure, Store};
use tenure_lab::{Fault, Lab, eventually};

use crate::stage::{Heard, Stage};

fn storing(stage: &Stage) -> (Module, Store) {
    let mut work = stage.capability();
    let store = work.store();
    (stage.module(work), store)
}

fn on_server(stage: &Stage) -> Value {
    let path =
        format!("/apis/guard.tenure.dev/v1/namespaces/{}/stores/{}.work", stage.home.namespace, stage.id);
    stage.home.api().get(&path).unwrap()["data"].clone()
}

#[test]
fn writes_keep_their_order_and_are_read_back_at_once() {
    let stage = Stage::new(Lab::shared(), "store");
    let (module, store) = storing(&stage);
    let replica = stage.run(module);
    store.set("gone", "1");
    store.set("too", "2");
    store.clear();
    for value in ["A", "B", "A"] {
        store.set("a/b~c.ü", value);
        assert_eq!(store.get("a/b~c.ü").unwrap(), value);
    }
    store.remove("absent");
    replica.wait(store.set("", "")).unwrap();
    assert_eq!(on_server(&stage), json!({"a/b~c.ü": "A", "": ""}));

    store.set("unawaited", "flushed at the end");
    replica.stop();
    assert_eq!(on_server(&stage)["unawaited"], "flushed at the end");
}

#[test]
fn two_replicas_writing_at_once_lose_nothing_and_hear_each_other() {
    let stage = Stage::new(Lab::shared(), "writers");
    let [(first, a), (second, b)] = [(); 2].map(|()| storing(&stage));
    let replicas = [stage.run(first), stage.replica(second, stage.account().kubeconfig())];
    let mut changes = a.subscribe();
    std::thread::scope(|threads| {
        for (replica, (name, store)) in replicas.iter().zip([("a", &a), ("b", &b)]) {
            threads.spawn(move || {
                (0..40).for_each(|number| replica.wait(store.set(format!("{name}{number}"), name)).unwrap())
            });
        }
    });
    assert_eq!(on_server(&stage).as_object().unwrap().len(), 80);
    while replicas[0].wait(changes.next()).unwrap().len() < 80 {}
    eventually("the second replica", || (b.entries() == a.entries()).then_some(()));
}

#[test]
fn a_refused_write_says_so_is_undone_and_fails_no_other() {
    let stage = Stage::new(Lab::shared(), "refused");
    let (module, store) = storing(&stage);
    stage.install(&module);
    let proxy = stage.account().proxy();
    let replica = stage.replica(module, proxy.kubeconfig());
    proxy.fail(|request| request.method == "PATCH", Fault::Status(500), 1);
    proxy.fail(|request| request.method == "PATCH", Fault::Cut, 1);
    let writes =
        [("before", 1), ("large", 1_800_000), ("larger", 2_500_000), ("huge", 3_500_000), ("after", 1)];
    let writes = writes.map(|(key, size)| store.set(key, "x".repeat(size)).into_future());
    let outcomes = replica.wait(join_all(writes));
    let refused = outcomes.iter().map(|outcome| matches!(outcome, Err(StoreError::Refused(_))));
    assert_eq!(Vec::from_iter(refused), [false, true, true, true, false], "{outcomes:?}");
    assert_eq!(on_server(&stage), json!({"before": "x", "after": "x"}));
    assert_eq!(store.get("large"), None);
}

#[test]
fn the_first_format_opens_whole() {
    let stage = Stage { id: "fixture".into(), ..Stage::new(Lab::shared(), "format") };
    let (mut work, heard) = (stage.capability(), Heard::default());
    let (store, report) = (work.store(), heard.clone());
    work.on_ready(async move |_| {
        report.push(format!("{:?}", store.entries()));
        Ok(())
    });
    for name in ["finished", "overdue"] {
        let heard = heard.clone();
        work.every(Duration::from_secs(3600), name).times(2).run(async move |_| {
            heard.push(name);
            Ok::<_, Failure>(())
        });
    }
    let module = stage.module(work);
    stage.install(&module);
    stage.home.kubectl("wait --for=condition=Established crd/stores.guard.tenure.dev");
    stage.home.apply("stores.yaml", include_str!("../fixtures/store-v1.yaml"));
    let replica = stage.run(module);
    heard.wait_for(&format!("{:?}", BTreeMap::from([("a/b~c ü", "kept"), ("empty", "")])));
    heard.wait_for("overdue");
    replica.stop();
    assert_eq!(heard.all().len(), 2);
}
