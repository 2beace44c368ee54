//! Collects the objects of one composite, and gives each its metadata and the user's `defaults`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::error::suggestion;
use super::{Error, Metadata};

/// Fields to merge over a composite's objects, by member name, such as `deployment`.
///
/// Mappings are merged, lists are appended, a null removes the field, and other values replace it.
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
                if field.is_null() {
                    base.remove(key);
                } else {
                    merge(base.entry(key).or_insert(Value::Null), field);
                }
            }
        }
        (Value::Array(base), Value::Array(over)) => base.extend_from_slice(over),
        (base, over) => *base = over.clone(),
    }
}

/// `base` with `over` merged over it.
pub(super) fn merged(mut base: Value, over: Value) -> Value {
    merge(&mut base, &over);
    base
}
