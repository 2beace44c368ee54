//! Checks that a value is a Kubernetes object, and reads its kind, namespace and name.

use serde_json::{Map, Value};

use super::{ENCRYPTED, Location, Manifest, Obstacle, Problem};
use crate::{ApiVersion, deployers, is_path_segment};

pub(super) fn read(object: &Value, at: Location, in_encrypted_document: bool) -> Result<Manifest, Problem> {
    if !object.is_object() {
        return Err(Problem::NotAnObject(describe(object)));
    }
    let encrypted = in_encrypted_document || object["sops"].is_object();
    // By default SOPS encrypts every value, even those that name the object.
    let legible = |text| if encrypted && is_ciphertext(text) { ENCRYPTED } else { text };

    let kind = legible(required(&object["kind"], "kind")?);
    let api = legible(required(&object["apiVersion"], "apiVersion")?);
    let api = ApiVersion::parse(api).ok_or(Problem::ApiVersion)?;
    if api.group == "kustomize.config.k8s.io" {
        return Err(Problem::KustomizeConfig);
    }

    let metadata = &object["metadata"];
    mapping(metadata, "metadata")?;
    let segment = |key: &str, field| match legible(text(&metadata[key], field)?) {
        text if text.is_empty() || is_path_segment(text) => Ok(text),
        _ => Err(Problem::NotAPathSegment(field)),
    };
    let namespace = segment("namespace", "metadata.namespace")?;
    let (name, obstacle) = match segment("name", "metadata.name")? {
        "" => (segment("generateName", "metadata.generateName")?, Some(Obstacle::GeneratedName)),
        name => (name, None),
    };
    if name.is_empty() {
        return Err(Problem::Missing("metadata.name"));
    }
    only_text_values(&metadata["labels"], "metadata.labels")?;
    only_text_values(&metadata["annotations"], "metadata.annotations")?;

    Ok(Manifest {
        api,
        kind: kind.to_owned(),
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        at,
        template: None,
        hook: deployers::is_hook(|key| metadata["annotations"].get(key).is_some()),
        obstacle: if encrypted { Some(Obstacle::Encrypted) } else { obstacle },
        repeated_keys: Vec::new(),
        json: serde_json::value::to_raw_value(object).map_err(|_| Problem::NotAnObject("invalid JSON"))?,
    })
}

pub(super) fn is_ciphertext(text: &str) -> bool {
    text.starts_with("ENC[")
}

pub(super) fn required<'a>(value: &'a Value, field: &'static str) -> Result<&'a str, Problem> {
    Some(text(value, field)?).filter(|text| !text.is_empty()).ok_or(Problem::Missing(field))
}

/// Absent and null read as empty, as they do in Go.
fn text<'a>(value: &'a Value, field: &str) -> Result<&'a str, Problem> {
    match value {
        Value::Null => Ok(""),
        Value::String(text) => Ok(text),
        _ => Err(Problem::NotText { field: field.to_owned(), found: describe(value) }),
    }
}

fn mapping<'a>(value: &'a Value, field: &'static str) -> Result<Option<&'a Map<String, Value>>, Problem> {
    match value {
        Value::Null | Value::Object(_) => Ok(value.as_object()),
        _ => Err(Problem::WrongType { field, expected: "a mapping", found: describe(value) }),
    }
}

/// kubectl refuses `version: 1.2` among labels or annotations, so no such file was ever applied.
fn only_text_values(entries: &Value, field: &'static str) -> Result<(), Problem> {
    for (key, value) in mapping(entries, field)?.into_iter().flatten() {
        if !value.is_string() {
            text(value, &format!("{field}.{}", key.escape_debug()))?;
        }
    }
    Ok(())
}

/// The type of a value as messages name it.
pub fn describe(value: &Value) -> &'static str {
    match value {
        Value::Null => "nothing",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "a mapping",
    }
}
