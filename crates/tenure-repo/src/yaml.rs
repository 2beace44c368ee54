//! Reads YAML text, and the parts of a parsed spec.

use std::sync::Arc;

use serde_json::Value;
use tenure_core::manifest::{Manifest, parse_stream};

use crate::{Result, failed};

/// The first document of a file that holds settings or values. An empty file gives an empty mapping.
pub(crate) fn mapping(name: &str, bytes: &[u8]) -> Result<Value> {
    for document in tenure_yaml::split(&tenure_yaml::decode(bytes)) {
        match document
            .parse()
            .map_err(|error| failed(format!("{name}:{}: {}", error.line, error.cause)))?
            .value
        {
            Value::Null => {}
            value @ Value::Object(_) => return Ok(value),
            _ => return Err(failed(format!("{name} is not a mapping"))),
        }
    }
    Ok(Value::Object(Default::default()))
}

pub(crate) fn manifests(name: &str, text: &str) -> Result<Vec<Manifest>> {
    parse_stream(&Arc::from(name), text).map(|read| read.map_err(|error| failed(error.to_string()))).collect()
}

pub(crate) fn value_of(manifest: &Manifest) -> Value {
    serde_json::from_str(manifest.json.get()).unwrap_or_default()
}

/// Absent text is empty, as in Go.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Text that is there and not empty.
pub(crate) fn given(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(crate) fn texts(value: &Value) -> impl Iterator<Item = &str> {
    items(value).filter_map(Value::as_str)
}

pub(crate) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The value under a key, which is added if it is absent. A parent that is no mapping becomes an empty one first.
pub(crate) fn entry<'v>(parent: &'v mut Value, key: &str) -> &'v mut Value {
    if !parent.is_object() {
        *parent = Value::Object(Default::default());
    }
    &mut parent[key]
}

/// Adds items to the list under a key.
pub(crate) fn append(parent: &mut Value, key: &str, more: impl IntoIterator<Item = Value>) {
    let all = Vec::from_iter(items(&parent[key]).cloned().chain(more));
    if !all.is_empty() {
        *entry(parent, key) = all.into();
    }
}
