//! An aggregated API that is down makes an answer partial, and no more than that.

use serde_json::{Value, json};

use super::objects::{Manifest, config_map, controller, object, owner, workload};
use super::reports::{items, labels};
use crate::cli::Tenure;
use crate::undiscoverable::{DEAD_GROUP as GROUP, lab_with_dead_api};

#[test]
fn every_question_is_answered_as_far_as_the_living_apis_allow() {
    let admin = lab_with_dead_api().namespace("dead");
    let web = admin.create(&workload("Deployment", "web"));
    admin.create(&config_map("of-web").under(controller(&web)));
    let widget = object(&format!("{GROUP}/v1"), "Widget", "one").with(json!({"metadata": {"uid": "1"}}));
    admin.create(&config_map("of-both").under(controller(&widget)).under(owner(&web)));

    let reader = admin.reader();
    reader.tenure("snapshot -A --include-secrets --out dead.snapshot").exits(3);
    for source in ["", "--from dead.snapshot"] {
        let ask = |question| reader.tenure(&format!("{question} -n {} -o json {source}", reader.namespace));
        let partial = |question| -> Value {
            let report = ask(question).exits(3).json();
            assert!(items(&report["gaps"]).iter().any(|gap| gap["group"] == GROUP), "{question}: {report}");
            report
        };
        assert_eq!(labels(&partial("tree deploy/web")["nodes"]), ["ConfigMap/of-both", "ConfigMap/of-web"]);
        assert_eq!(labels(&partial("impact deploy/web")["deleted"]), ["ConfigMap/of-web"]);
        assert_eq!(partial("why configmap/of-both")["end"], "unknown");
        assert_eq!(partial("orphans")["objects"], json!([]));
        assert_eq!(
            partial("status widgets.dead.example.com/one")["objects"][0]["health"]["state"],
            "unknown"
        );

        // These need nothing of the dead API.
        assert_eq!(ask("why configmap/of-web").exits(0).json()["end"], "root");
        ask("status deploy/web").exits(0);
    }
}
