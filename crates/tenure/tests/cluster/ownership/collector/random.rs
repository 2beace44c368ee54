//! Deletes the top of many random graphs. `TENURE_SEEDS=100..200` tries other graphs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tenure_lab::{Lab, Session, eventually, in_parallel};

use super::graph::Graph;
use super::settling::{catch_up, settled};
use crate::cli::{Tenure, assert_no_faults};
use crate::dice::seeds;
use crate::ownership::objects::HOLD;
use crate::ownership::reports::{items, label, labels};

type Labels = BTreeSet<String>;

#[test]
fn what_impact_calls_deleted_goes_and_nothing_goes_that_it_does_not_name() {
    let admin = Lab::shared().namespace("collector");
    let graphs = in_parallel(&seeds(0..48), |&seed| Graph::create(&admin, seed));
    catch_up(&admin);
    in_parallel(&graphs, |graph| graph.link(&admin));
    catch_up(&admin);
    let reader = admin.reader();
    let forecasts = in_parallel(&graphs, |graph| Forecast::ask(&reader, graph));

    in_parallel(&graphs, |graph| admin.delete(&graph.objects[0]));
    let mut released = Labels::new();
    let mut release_and_list = || {
        let living = living(&admin);
        released.extend(release_held(&admin, &living));
        living
    };
    // The collector retries a conflict after a pause, which catching up does not wait for.
    eventually("everything in `deleted` to go", || {
        let living = release_and_list();
        let mut deleted = forecasts.iter().flat_map(|forecast| &forecast.deleted);
        deleted.all(|object| !living.contains_key(object)).then_some(())
    });
    let living = settled(&admin, release_and_list);

    let faults = graphs.iter().zip(&forecasts).filter_map(|(graph, forecast)| {
        let gone = graph.objects.iter().map(label).filter(|object| !living.contains_key(object));
        let fault = forecast.fault(&gone.collect(), &released)?;
        Some(format!("seed {}: {fault}\n{}", graph.seed, graph.describe()))
    });
    assert_no_faults(&faults.collect::<Vec<_>>());

    // Calling everything possible would pass the checks above, and so would graphs that are too tame.
    let total = |part: fn(&Forecast) -> &Labels| forecasts.iter().map(|it| part(it).len()).sum::<usize>();
    let counts = [total(|it| &it.possible), total(|it| &it.deleted), total(|it| &it.held), living.len()];
    let [possible, deleted, held, kept] = counts;
    assert!(possible > 0 && held > 0 && deleted > 3 * possible && kept > possible, "{counts:?}");
}

/// What `impact` said of one graph.
struct Forecast {
    /// With the subject.
    deleted: Labels,
    possible: Labels,
    held: Labels,
}

impl Forecast {
    fn ask(reader: &Session, graph: &Graph) -> Self {
        let subject = label(&graph.objects[0]);
        let report = reader.tenure(&format!("impact {subject} -o json")).json();
        let [mut deleted, possible, held] =
            ["deleted", "possible", "held"].map(|key| Labels::from_iter(labels(&report[key])));
        deleted.insert(subject);
        Self { deleted, possible, held }
    }

    fn fault(&self, gone: &Labels, released: &Labels) -> Option<String> {
        let surprises = gone - &(&self.deleted | &self.possible);
        if !surprises.is_empty() {
            return Some(format!("{surprises:?} went too"));
        }
        let held = released & &self.deleted;
        (held != self.held).then(|| format!("{held:?} were held, and not {:?}", self.held))
    }
}

/// The objects of the graphs that still exist, by label.
fn living(admin: &Session) -> BTreeMap<String, Value> {
    let config_maps = format!("/api/v1/namespaces/{}/configmaps", admin.namespace);
    let (api, prefix) = (admin.api(), format!("/{}-seed", admin.namespace));
    let mut living = BTreeMap::new();
    for collection in [&config_maps, "/apis/rbac.authorization.k8s.io/v1/clusterroles"] {
        let list = api.get(collection).unwrap();
        let kind = list["kind"].as_str().unwrap().trim_end_matches("List");
        let typed = |item: &Value| json!({"apiVersion": list["apiVersion"], "kind": kind, "metadata": item["metadata"]});
        living.extend(items(&list["items"]).iter().map(typed).map(|object| (label(&object), object)));
    }
    living.retain(|label, _| label.contains(&prefix));
    living
}

/// Does what a controller would: lets go of each object that is being deleted and waits only for it.
fn release_held(admin: &Session, living: &BTreeMap<String, Value>) -> Vec<String> {
    let is_held = |object: &&Value| {
        let metadata = &object["metadata"];
        metadata["deletionTimestamp"].is_string() && metadata["finalizers"] == json!([HOLD])
    };
    let release = |object| label(&admin.patch(object, &json!({"metadata": {"finalizers": null}})));
    living.values().filter(is_held).map(release).collect()
}
