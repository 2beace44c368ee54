//! The table of composites, by the `kind` of their documents.

use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::schema::document_schema;
use crate::composites::{self, Error};

pub(super) struct Kind {
    pub(super) name: &'static str,
    pub(super) schema: Value,
    pub(super) objects: fn(&Value) -> Result<Vec<Value>, Error>,
}

macro_rules! kinds {
    ($($name:ident),*) => {
        vec![$(Kind {
            name: stringify!($name),
            schema: document_schema::<composites::$name>(stringify!($name)),
            objects: |document| read::<composites::$name>(document, "spec")?.objects(&read(document, "metadata")?),
        }),*]
    };
}

pub(super) static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    kinds![
        WebApp,
        StatefulApp,
        WorkerPool,
        SidecarApp,
        NodeAgent,
        SecureIngress,
        RayCluster,
        RayJob,
        RayService,
        GkeWorkloadIdentityServiceAccount,
        AksWorkloadIdentityServiceAccount
    ]
});

/// The schema has been checked by now. serde's own message is dropped, as it would quote the value.
fn read<T: DeserializeOwned>(document: &Value, key: &str) -> Result<T, Error> {
    T::deserialize(&document[key]).map_err(|_| Error::at(&[key], "holds an input of the wrong type"))
}
