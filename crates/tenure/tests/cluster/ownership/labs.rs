//! Labs that serve the kinds of Flux and Argo CD.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;
use tenure_lab::{Lab, Options, Session};

pub fn lab_with_managers(options: Options) -> Lab {
    let documents = serde_yaml_ng::Deserializer::from_str(include_str!("managers.yaml"));
    let definitions: Vec<Value> = documents.map(|document| Value::deserialize(document).unwrap()).collect();
    Lab::private_serving(options, &definitions)
}

/// A namespace in which no controller acts, so that a passing state, such as a lost owner, stays.
/// The lab is shared, and a manager's list is searched in every namespace of it.
pub fn still_namespace() -> Session<'static> {
    static STILL: LazyLock<Lab> =
        LazyLock::new(|| lab_with_managers(Options { bare: true, ..Options::default() }));
    STILL.namespace("still")
}
