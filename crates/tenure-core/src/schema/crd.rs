//! The OpenAPI document that a server would publish for a CRD, made without a server.

use serde_json::{Value, json};

use super::compile::OBJECT_META;

pub(super) fn document(kind: &str, schema: &Value) -> Value {
    let mut root = if schema.is_object() { schema.clone() } else { json!({}) };
    root["type"] = json!("object");
    root["x-kubernetes-group-version-kind"] = json!([{"kind": kind}]);
    add_type_fields(&mut root, true);
    json!({"components": {"schemas": {"custom": root, OBJECT_META: object_meta()}}})
}

/// A resource, at the root or embedded, has `apiVersion` and `kind` whether or not its CRD lists them.
fn add_type_fields(schema: &mut Value, is_root: bool) {
    let Some(schema) = schema.as_object_mut() else { return };
    if is_root || schema.get("x-kubernetes-embedded-resource") == Some(&Value::Bool(true)) {
        let properties = schema.entry("properties").or_insert_with(|| json!({}));
        if let Some(properties) = properties.as_object_mut() {
            properties.extend(["apiVersion", "kind"].map(|key| (key.to_owned(), json!({"type": "string"}))));
        }
    }
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => {
                fields.values_mut().for_each(|field| add_type_fields(field, false));
            }
            ("items" | "additionalProperties", inner) => add_type_fields(inner, false),
            _ => {}
        }
    }
}

fn object_meta() -> Value {
    let [text, time, integer, boolean] = [
        json!({"type": "string"}),
        json!({"type": "string", "format": "date-time"}),
        json!({"type": "integer"}),
        json!({"type": "boolean"}),
    ];
    let entries = json!({"type": "object", "additionalProperties": text});
    let owner = json!({"type": "object", "properties": {
        "apiVersion": text, "kind": text, "name": text, "uid": text,
        "controller": boolean, "blockOwnerDeletion": boolean,
    }});
    json!({"type": "object", "properties": {
        "name": text, "generateName": text, "namespace": text, "uid": text, "selfLink": text,
        "resourceVersion": text, "generation": integer,
        "creationTimestamp": time, "deletionTimestamp": time, "deletionGracePeriodSeconds": integer,
        "labels": entries, "annotations": entries,
        "finalizers": {"type": "array", "items": text},
        "ownerReferences": {"type": "array", "items": owner},
        "managedFields": {"type": "array", "items": {"type": "object"}},
    }})
}
