//! The JSON Schema of the documents, derived from the types.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::API_VERSION;
use super::kinds::{KINDS, Kind};
use crate::composites::Metadata;

/// A JSON Schema (draft 7) for editors. It accepts any document whose `apiVersion` is not a composite's.
pub fn json_schema() -> Value {
    let when = |key: &str, value: &str| json!({"required": [key], "properties": {key: {"const": value}}});
    let case = |kind: &Kind| json!({"if": when("kind", kind.name), "then": kind.schema});
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Tenure composites",
        "if": when("apiVersion", API_VERSION),
        "then": {
            "required": ["kind"],
            "properties": {"kind": {"enum": KINDS.iter().map(|kind| kind.name).collect::<Value>()}},
            "allOf": KINDS.iter().map(case).collect::<Value>(),
        },
    })
}

/// The schema of one kind of composite. It has no `$ref`, so that `validate` need not follow any.
pub(super) fn document_schema<Spec: JsonSchema>(kind: &str) -> Value {
    let mut generator =
        SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    json!({
        "type": "object",
        "required": ["apiVersion", "kind", "metadata", "spec"],
        "additionalProperties": false,
        "properties": {
            "apiVersion": {"const": API_VERSION},
            "kind": {"const": kind},
            "metadata": generator.subschema_for::<Metadata>(),
            "spec": generator.subschema_for::<Spec>(),
        },
    })
}
