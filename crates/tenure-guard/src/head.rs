//! Parses an object's JSON: either just the metadata that filters need, or the whole object as a user's type.

use std::any::type_name;
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Failure;

/// The fields of `metadata` that the SDK itself uses.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Head {
    pub name: String,
    pub generate_name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub labels: Option<BTreeMap<String, String>>,
    pub annotations: Option<BTreeMap<String, String>>,
    pub deletion_timestamp: Option<String>,
    pub finalizers: Option<Vec<String>>,
}

/// An object of any kind, read only as far as its [`Head`].
#[derive(Deserialize, Serialize)]
pub(crate) struct MetadataOnly {
    #[serde(default)]
    pub metadata: Head,
}

impl Head {
    pub fn of(object: &str) -> Option<Self> {
        serde_json::from_str::<MetadataOnly>(object).ok().map(|object| object.metadata)
    }

    pub fn is_terminating(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    pub fn has_finalizer(&self, name: &str) -> bool {
        self.finalizers.iter().flatten().any(|finalizer| finalizer == name)
    }
}

/// Parses an object as the user's type. serde's errors quote the offending value, so for a Secret only the position
/// is given.
pub(crate) fn decode<K: DeserializeOwned>(object: &str, is_secret: bool) -> Result<K, Failure> {
    serde_json::from_str(object).map_err(|error| {
        let cause = if is_secret { format!("at column {}", error.column()) } else { error.to_string() };
        format!("the object is not a valid {}: {cause}", type_name::<K>()).into()
    })
}
