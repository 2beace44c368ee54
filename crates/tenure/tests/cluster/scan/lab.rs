//! One lab for the tests that need more kinds than a stock cluster serves.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;
use tenure_lab::{Lab, Options, Session};

/// A namespace of a bare lab that has MutatingAdmissionPolicies and the kinds of Flux and Argo CD.
pub fn extended_namespace() -> Session<'static> {
    static EXTENDED: LazyLock<Lab> = LazyLock::new(|| {
        let documents = serde_yaml_ng::Deserializer::from_str(include_str!("../ownership/managers.yaml"));
        let definitions: Vec<_> = documents.map(|document| Value::deserialize(document).unwrap()).collect();
        Lab::private_serving(Options { bare: true, previews: true }, &definitions)
    });
    EXTENDED.namespace("extended")
}
