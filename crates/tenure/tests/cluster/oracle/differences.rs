//! Where two stored objects differ. Both come from the server, so no value needs interpreting.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use tenure_lab::schema::Schema;

use tenure_lab::fixtures::LAST_APPLIED;

/// An object without the server's and kubectl's bookkeeping.
pub fn substance(object: &Value) -> Value {
    let mut object = object.clone();
    object.as_object_mut().unwrap().remove("status");
    if let Some(Value::Array(taints)) = object.pointer_mut("/spec/taints") {
        taints.retain(|taint| !taint["key"].as_str().unwrap_or_default().starts_with("node.kubernetes.io/"));
    }
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|name, _| !["managedFields", "resourceVersion", "generation"].contains(&&**name));
    if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
        annotations
            .retain(|name, _| ![LAST_APPLIED, "deprecated.daemonset.template.generation"].contains(&&**name));
        if annotations.is_empty() {
            metadata.remove("annotations");
        }
    }
    object
}

/// The paths that differ, written as Tenure writes them. They end at anything atomic.
pub fn differences(schema: Schema, before: &Value, after: &Value) -> Vec<String> {
    let paths = walk(schema, &substance(before), &substance(after));
    paths.iter().map(|path| path.trim_start_matches('.').to_owned()).collect()
}

fn walk(schema: Schema, before: &Value, after: &Value) -> Vec<String> {
    if before == after {
        return Vec::new();
    }
    let (Some(before), Some(after)) = (parts(schema, before), parts(schema, after)) else {
        return vec![String::new()];
    };
    let mut paths = Vec::new();
    for step in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        match (before.get(step), after.get(step)) {
            (Some(&(schema, before)), Some((_, after))) => {
                paths.extend(walk(schema, before, after).iter().map(|rest| format!("{step}{rest}")));
            }
            _ => paths.push(step.clone()),
        }
    }
    paths
}

/// The parts of a value that have paths of their own, by the step that leads to each.
fn parts<'a>(schema: Schema<'a>, value: &'a Value) -> Option<BTreeMap<String, (Schema<'a>, &'a Value)>> {
    match value {
        Value::Object(fields) if schema.keyword("x-kubernetes-map-type") != "atomic" => fields
            .iter()
            .map(|(name, value)| Some((field_step(name), (schema.field(name).or(schema.entry())?, value))))
            .collect(),
        Value::Array(items) => {
            let keys = schema.keyword("x-kubernetes-list-map-keys").as_array()?;
            items.iter().map(|item| Some((item_step(keys, item)?, (schema.item()?, item)))).collect()
        }
        _ => None,
    }
}

fn field_step(name: &str) -> String {
    let is_plain =
        name.chars().all(|character| character.is_ascii_alphanumeric() || "_-".contains(character));
    if is_plain { format!(".{name}") } else { format!("[{name:?}]") }
}

/// An item that lacks a key has no path of its own.
fn item_step(keys: &[Value], item: &Value) -> Option<String> {
    let keys: BTreeSet<_> = keys.iter().map(|key| key.as_str().unwrap()).collect();
    let pair = |key| match item.get(key)? {
        Value::String(text) => (!text.is_empty()).then(|| format!("{key}={text}")),
        number => Some(format!("{key}={number}")),
    };
    Some(format!("[{}]", keys.into_iter().map(pair).collect::<Option<Vec<_>>>()?.join(",")))
}
