//! Collects the objects of one composite, and gives each its metadata and the user's `defaults`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::error::suggestion;
use super::{Error, Metadata};

/// Fields to merge over a composite's objects, by member name, such as `deployment`.
///
/// Mappings are merged, a null removes the field, and other values replace it. Lists are appended to, except that a
/// container, port, variable, volume or mount that is already there is changed, and `command` and `args` are replaced.
pub type Defaults = BTreeMap<String, Map<String, Value>>;

pub(super) struct Members<'a> {
    pub(super) metadata: &'a Metadata,
    objects: Vec<(&'static str, Value)>,
}

impl<'a> Members<'a> {
    pub(super) fn of(metadata: &'a Metadata) -> Self {
        Self { metadata, objects: Vec::new() }
    }

    /// Adds an object. Its nulls and empty lists are dropped, so an unset input can be written in as it is.
    pub(super) fn add(&mut self, member: &'static str, component: &str, mut own: Value) {
        let cluster_wide = own["kind"] == "ClusterRole" || own["kind"] == "ClusterRoleBinding";
        let mut object = json!({"metadata": {
            "name": self.metadata.name,
            "namespace": self.metadata.namespace.as_ref().filter(|_| !cluster_wide),
            "labels": self.metadata.object_labels(component),
            "annotations": unless_empty(&self.metadata.annotations),
        }});
        drop_unset(&mut object);
        drop_unset(&mut own);
        merge(&mut object, &own);
        self.objects.push((member, object));
    }

    pub(super) fn finish(
        mut self,
        inputs: &(impl JsonSchema + Serialize),
        defaults: &Defaults,
    ) -> Result<Vec<Value>, Error> {
        super::document::check_inputs(inputs)?;
        if self.metadata.name.is_empty() {
            return Err(Error::at(&["metadata", "name"], "is required"));
        }
        let known: Vec<_> = self.objects.iter().map(|(member, _)| *member).collect();
        for (name, fields) in defaults {
            let Some((_, object)) = self.objects.iter_mut().find(|(member, _)| member == name) else {
                let problem =
                    format!("is not an object that these inputs give; {}", suggestion(name, &known));
                return Err(Error::at(&["spec", "defaults", name], problem));
            };
            merge(object, &Value::Object(fields.clone()));
        }
        Ok(self.objects.into_iter().map(|(_, object)| object).collect())
    }
}

/// Makes an empty map `None`, so that `add` drops it. `add` itself keeps empty mappings, which can mean something, as
/// in `emptyDir: {}`.
pub(super) fn unless_empty<V>(entries: &BTreeMap<String, V>) -> Option<&BTreeMap<String, V>> {
    Some(entries).filter(|entries| !entries.is_empty())
}

fn drop_unset(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|_, field| {
            drop_unset(field);
            !field.is_null() && !field.as_array().is_some_and(Vec::is_empty)
        }),
        Value::Array(items) => items.retain_mut(|item| {
            drop_unset(item);
            !item.is_null()
        }),
        _ => {}
    }
}

pub(super) fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, field) in over {
                match (base.get_mut(key), field) {
                    (_, Value::Null) => _ = base.remove(key),
                    (Some(Value::Array(items)), Value::Array(more))
                        if !matches!(key.as_str(), "command" | "args") =>
                    {
                        merge_items(key, items, more)
                    }
                    _ => merge(base.entry(key).or_insert(Value::Null), field),
                }
            }
        }
        (base, over) => *base = over.clone(),
    }
}

/// `list` is the name of the field that holds the items.
fn merge_items(list: &str, items: &mut Vec<Value>, more: &[Value]) {
    let own = items.len();
    for new in more {
        match items[..own].iter_mut().find(|old| is_same_item(list, old, new)) {
            // These have one source each, which a merge would make two.
            Some(old) if matches!(list, "env" | "volumes") => old.clone_from(new),
            Some(old) => merge(old, new),
            None => items.push(new.clone()),
        }
    }
}

fn is_same_item(list: &str, old: &Value, new: &Value) -> bool {
    let shares = |key: &str| !old[key].is_null() && old[key] == new[key];
    let [old_protocol, new_protocol] = [old, new].map(|port| port["protocol"].as_str().unwrap_or("TCP"));
    match list {
        "containers" | "initContainers" | "env" | "volumes" => shares("name"),
        "volumeMounts" => shares("mountPath"),
        "workerGroupSpecs" => shares("groupName"),
        "ports" => {
            shares("name") || (shares("port") || shares("containerPort")) && old_protocol == new_protocol
        }
        _ => false,
    }
}

/// `base` with `over` merged over it.
pub(super) fn merged(mut base: Value, over: Value) -> Value {
    merge(&mut base, &over);
    base
}
