//! Helpers for this crate's own tests of `gather`.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde_json::Value;
use tenure_core::Lookup;
use tenure_core::discovery::Resource;

use crate::{ClusterReader, Want, gather};

/// Namespaces and names for `each` objects in each namespace: `team-00/app-00000`, `team-00/app-00001` and so on.
pub fn places(namespaces: usize, each: usize) -> Vec<(String, String)> {
    let in_team = |team| (0..each).map(move |app| (format!("team-{team:02}"), format!("app-{app:05}")));
    (0..namespaces).flat_map(in_team).collect()
}

/// `Present`, `Absent` or the gap's reason.
pub fn outcome<T>(lookup: &Lookup<T>) -> String {
    match lookup {
        Lookup::Present(_) => "Present".into(),
        Lookup::Absent => "Absent".into(),
        Lookup::Unavailable(gap) => format!("{:?}", gap.reason),
    }
}

/// Gathers these objects and summarises the outcomes in order, as in `30 Present, 10 Absent`. Also checks that each
/// want was answered once, and with the right object.
pub fn gathered(reader: &dyn ClusterReader, resource: &Resource, places: &[(String, String)]) -> String {
    let wants: Vec<_> = places.iter().map(|(namespace, name)| Want { resource, namespace, name }).collect();
    let answers = Mutex::new(BTreeMap::new());
    gather(reader, &wants, &|index, lookup| {
        if let Lookup::Present(object) = lookup {
            assert_eq!(
                serde_json::from_str::<Value>(object.get()).unwrap()["metadata"]["name"],
                wants[index].name
            );
        }
        assert_eq!(answers.lock().insert(index, outcome(&lookup)), None, "answered twice");
    });
    let answers: Vec<_> = answers.into_inner().into_values().collect();
    assert_eq!(answers.len(), wants.len());
    let runs = answers.chunk_by(|a, b| a == b).map(|run| format!("{} {}", run.len(), run[0]));
    runs.collect::<Vec<_>>().join(", ")
}
