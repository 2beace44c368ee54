//! An aggregated API that is down hides its own kinds and nothing else.

use std::sync::LazyLock;

use serde_json::json;
use tenure_lab::{Lab, Options, eventually};

use crate::cli::Tenure;

const AGGREGATED_DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

pub const DEAD_GROUP: &str = "dead.example.com";

/// Returns once discovery lists it.
fn add_dead_api(lab: &Lab) {
    lab.admin().create(&json!({
        "apiVersion": "apiregistration.k8s.io/v1",
        "kind": "APIService",
        "metadata": {"name": format!("v1.{DEAD_GROUP}")},
        "spec": {
            "group": DEAD_GROUP,
            "version": "v1",
            "groupPriorityMinimum": 100,
            "versionPriority": 10,
            "service": {"namespace": "nowhere", "name": "nothing"},
        },
    }));
    eventually("discovery to list the dead API", || {
        lab.api()
            .get_as("/apis", AGGREGATED_DISCOVERY)
            .unwrap()
            .to_string()
            .contains(DEAD_GROUP)
            .then_some(())
    });
}

/// A shared lab without controllers, in which the API of [`DEAD_GROUP`] is registered and does not answer.
pub fn lab_with_dead_api() -> &'static Lab {
    static LAB: LazyLock<Lab> = LazyLock::new(|| {
        let lab = Lab::private(Options { bare: true, ..Options::default() });
        add_dead_api(&lab);
        lab
    });
    &LAB
}

#[test]
fn a_kind_of_a_dead_api_is_unobserved_and_not_missing() {
    let admin = lab_with_dead_api().namespace("dead");
    admin.apply("settings.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}");
    admin.write("widget.yaml", "apiVersion: dead.example.com/v1\nkind: Widget\nmetadata: {name: one}");

    let reader = admin.reader();
    reader.tenure("snapshot --out dead.snapshot").exits(3);
    for source in ["", "--from dead.snapshot"] {
        reader.tenure(&format!("diff -f settings.yaml {source}")).exits(0);
        let run = reader.tenure(&format!("diff -f settings.yaml -f widget.yaml -o json {source}")).exits(3);
        let objects = run.objects();
        let verdicts: Vec<_> = objects.iter().map(|object| (&*object.kind, &*object.verdict)).collect();
        assert_eq!(verdicts, [("ConfigMap", "in-sync"), ("Widget", "unobserved")]);
        assert_eq!(run.json()["gaps"][0]["group"], "dead.example.com");
    }
}
