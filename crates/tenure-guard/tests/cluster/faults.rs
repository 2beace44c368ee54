//! Watches and leaders, when the API server, the network or a replica fails.

use std::time::Duration;

use tenure_guard::k8s_openapi::api::core::v1::ConfigMap;
use tenure_guard::kube::Api;
use tenure_guard::prelude::*;
use tenure_guard::store::StoreError;
use tenure_lab::{Fault, Lab, Options, Passing, Proxy, eventually};

use crate::stage::{Heard, Replica, Stage, line, map};
use crate::watching::watching;

/// A watcher behind a proxy, whose watch has delivered `Added a=1`.
fn behind_proxy(stage: &Stage, heard: &Heard, finish: impl FnOnce(Module) -> Module) -> (Replica, Proxy) {
    let module = finish(stage.module(watching(stage, heard)));
    stage.install(&module);
    let proxy = stage.account().proxy();
    let replica = stage.replica(module, proxy.kubeconfig());
    eventually("the watch", || proxy.requests().into_iter().find(Passing::is_watch));
    stage.admin.create(&map("a", "1"));
    heard.wait_for("Added a=1");
    (replica, proxy)
}

#[test]
fn a_silent_watch_is_opened_again_and_misses_nothing() {
    let (stage, heard) = (Stage::new(Lab::shared(), "silent"), Heard::default());
    let (_replica, proxy) =
        behind_proxy(&stage, &heard, |module| module.watch_silence(Duration::from_secs(3)));
    proxy.fail(Passing::is_watch, Fault::Stall, 1);
    proxy.silence_watches();
    stage.admin.delete(&stage.admin.create(&map("b", "1")));
    heard.wait_for("Deleted b=1");
    assert_eq!(heard.all(), ["Added a=1", "Added b=1", "Deleted b=1"]);
}

#[test]
fn a_relist_finds_what_a_silent_watch_hid() {
    let (stage, heard) = (Stage::new(Lab::shared(), "relist"), Heard::default());
    let (_replica, proxy) =
        behind_proxy(&stage, &heard, |module| module.relist_every(Duration::from_secs(2)));
    proxy.fail(Passing::is_watch, Fault::Stall, usize::MAX);
    proxy.silence_watches();
    stage.admin.delete(&map("a", "1"));
    heard.wait_for("Deleted a=1");
    assert_eq!(heard.all(), ["Added a=1", "Deleted a=1"]);
}

#[test]
fn an_expired_watch_lists_again_and_tells_each_difference() {
    for fault in [Fault::Expired, Fault::Status(410)] {
        let (stage, heard) = (Stage::new(Lab::shared(), "expired"), Heard::default());
        let mut metrics = None;
        let (_replica, proxy) = behind_proxy(&stage, &heard, |module| {
            metrics = Some(module.metrics().clone());
            module
        });
        let [b, c, _] = ["b", "c", "d"].map(|name| stage.admin.create(&map(name, "1")));
        eventually("four objects", || (heard.all().len() == 4).then_some(()));
        proxy.silence_watches();
        stage.admin.patch(&map("a", ""), &map("a", "2"));
        stage.admin.delete(&b);
        stage.admin.delete(&c);
        stage.admin.create(&map("c", "2"));
        proxy.fail(Passing::is_watch, fault, 1);
        proxy.cut_watches();

        eventually("four changes", || (heard.all().len() == 8).then_some(()));
        let mut changes = heard.all().split_off(4);
        changes.sort_by_key(|change| change.as_bytes()[change.len() - 3]);
        assert_eq!(changes, ["Modified a=2", "Deleted b=1", "Deleted c=1", "Added c=2"]);
        assert!(metrics.unwrap().text().contains("cache_misses_total{kind=\"ConfigMap\"} 4"));
    }
}

#[test]
fn a_throttled_watch_waits_as_told() {
    let (stage, heard) = (Stage::new(Lab::shared(), "throttled"), Heard::default());
    let (_replica, proxy) = behind_proxy(&stage, &heard, |module| module);
    proxy.fail(Passing::is_watch, Fault::Status(429), 2);
    proxy.cut_watches();
    stage.admin.create(&map("b", "1"));
    heard.wait_for("Added b=1");
    let watches: Vec<_> =
        proxy.requests().into_iter().filter(Passing::is_watch).map(|watch| watch.at).collect();
    assert!(watches.len() == 4 && watches[3] - watches[1] >= Duration::from_secs(2), "{watches:?}");
}

#[test]
fn only_the_leader_acts_and_another_takes_over_when_it_is_killed_or_cut_off() {
    let stage = Stage::new(Lab::shared(), "leader");
    let [first, second, third] = [(); 3].map(|()| Heard::default());
    let module = |heard| stage.module(watching(&stage, heard));
    let leader = stage.run(module(&first));
    stage.admin.create(&map("a", "1"));
    first.wait_for("Added a=1");
    let proxy = stage.account().proxy();
    let _second = stage.replica(module(&second), proxy.kubeconfig());
    eventually("three looks at the Lease", || (proxy.requests().len() >= 3).then_some(()));
    assert!(second.all().is_empty());

    drop(leader);
    stage.admin.create(&map("b", "1"));
    second.wait_for("Added a=1");
    second.wait_for("Added b=1");

    // Its watch still works, but without the Lease it must not act.
    proxy.fail(|request| request.uri.contains("/leases"), Fault::Status(500), usize::MAX);
    let _third = stage.replica(module(&third), stage.account().kubeconfig());
    third.wait_for("Added a=1");
    stage.admin.create(&map("c", "1"));
    third.wait_for("Added c=1");
    assert_eq!(second.count("Added c=1"), 0);
}

#[test]
fn a_leader_that_stops_hands_on_its_lease() {
    let (stage, heard) = (Stage::new(Lab::shared(), "resign"), Heard::default());
    let leader = stage.run(stage.module(watching(&stage, &heard)));
    stage.admin.create(&map("a", "1"));
    heard.wait_for("Added a=1");
    let holder =
        || stage.home.kubectl(&format!("get lease {} -o jsonpath={{.spec.holderIdentity}}", stage.id));
    assert_ne!(holder(), "");
    leader.stop();
    assert_eq!(holder(), "");
}

#[test]
fn nothing_is_lost_while_the_api_server_is_away_for_longer_than_the_lease() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let (stage, heard) = (Stage::new(&lab, "outage"), Heard::default());
    let mut work = watching(&stage, &heard);
    let (store, report) = (work.store(), heard.clone());
    work.needs(Kind::of::<ConfigMap>(), ["list"]);
    // This call is under way when the server goes, and can succeed only once it is back.
    work.on::<ConfigMap>().deleted().named("a").watch(async move |map, phase, context| {
        report.push("began");
        report.wait_for("away");
        let maps =
            Api::<ConfigMap>::namespaced(context.client().await?, &map.namespace().unwrap_or_default());
        maps.list(&Default::default()).await?;
        report.push(format!("finished {}", line(map, phase)));
        Ok(())
    });
    let module = stage.module(work);
    let metrics = module.metrics().clone();
    let replica = stage.run(module);
    let [a, b] = ["a", "b"].map(|name| stage.admin.create(&map(name, "1")));
    heard.wait_for("Added b=1");
    stage.admin.delete(&a);
    heard.wait_for("began");

    lab.stop_api_server();
    heard.push("away");
    assert_eq!(replica.wait(store.set("during", "the outage")), Err(StoreError::Unconfirmed));
    let is_paused = || metrics.text().lines().any(|line| line.contains("_leader") && line.ends_with(" 0.0"));
    eventually("the end of the Lease", || is_paused().then_some(()));
    lab.start_api_server();
    stage.admin.delete(&b);
    stage.admin.create(&map("c", "1"));

    ["finished Deleted a=1", "Deleted b=1", "Added c=1"].into_iter().for_each(|line| heard.wait_for(line));
    let stored = || stage.home.kubectl("get stores.guard.tenure.dev -o jsonpath={..data.during}");
    eventually("the write", || (stored() == "the outage").then_some(()));
    assert_eq!(heard.count("Added b=1"), 1);
}
