use std::time::Duration;

use tenure_guard::k8s_openapi::api::core::v1::ConfigMap;
use tenure_guard::prelude::*;
use tenure_guard::testing::{Harness, Submission, object};

#[test]
fn watchers_cleanups_and_schedules_run_against_a_store_in_memory() {
    let mut maps = Capability::new("maps");
    let store = maps.store();
    let (adding, removing) = (store.clone(), store.clone());
    maps.on::<ConfigMap>()
        .created()
        .has_label("keep")
        .reconcile(async move |map, _, _| Ok(adding.set(map.name_any(), "").await?))
        .finalize("example.com/forget", async move |map, _| {
            Ok(removing.remove(map.name_any()).await.map(|()| Cleanup::Done)?)
        });
    maps.every(Duration::from_secs(60), "call").run(async |context| Ok(context.client().await.map(drop)?));
    let harness = Harness::new(Module::new("a").capability(maps));

    let kept: ConfigMap = object("metadata: {name: kept, labels: {keep: ''}}");
    assert_eq!(
        harness.admit(Submission::create(&kept)).object::<ConfigMap>().finalizers(),
        ["example.com/forget"]
    );
    harness.deliver(Phase::Added, &kept).unwrap();
    harness.deliver(Phase::Added, &object::<ConfigMap>("metadata: {name: other}")).unwrap();
    assert_eq!(Vec::from_iter(store.entries().keys()), ["kept"]);
    assert_eq!(harness.clean_up("example.com/forget", &kept).unwrap(), Cleanup::Done);
    assert_eq!(store.get("kept"), None);
    let failure = harness.run_schedule("call").unwrap_err().to_string();
    assert_eq!(failure, "maps/call failed: no cluster: this test has none: see Harness::with_client");
}

#[test]
fn users_metrics_are_valid_whatever_their_names_and_labels() {
    let module = Module::new("my-app");
    for _ in 0..2 {
        module
            .metrics()
            .counter("seen things_total", "Things\nseen.", &[("the-label", "a\"b\n")])
            .increment();
    }
    module.metrics().gauge("seen things", "A clash", &[]).set(1.0);
    let expected = "# HELP my_app_seen_things Things seen.\n# TYPE my_app_seen_things counter\n\
                    my_app_seen_things_total{the_label=\"a\\\"b\\n\"} 2\n# EOF\n";
    assert_eq!(module.metrics().text(), expected);
}
