//! How a live object stands towards a set, and taking it over from a client-side apply.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{MANAGER_PREFIX, PART_OF, Set};
use crate::drift::{DEPLOYERS, MANAGED_BY};
use crate::ownership::claims::NAMING_KEYS;
use crate::secrets::LAST_APPLIED;

#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub uid: String,
    pub resource_version: String,
    pub is_labelled: bool,
    pub is_in_another_set: bool,
    /// Whether the set's own manager has applied it. A copy has only the label.
    pub is_applied: bool,
    pub is_controlled: bool,
    pub is_terminating: bool,
    /// Another tool's name is in its `managed-by` label.
    pub is_marked_by_another: bool,
    /// The field manager of Helm, Flux or Argo CD that last wrote it, or whoever put their marks on it.
    pub other_writer: Option<OtherWriter>,
    /// The managers whose fields pass to the set when it first applies the object.
    pub predecessors: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OtherWriter {
    pub manager: String,
    /// Whether it wrote no earlier than the set's last apply. Times are in whole seconds.
    pub wrote_last: bool,
}

#[derive(Default, Deserialize)]
struct Head<'j> {
    #[serde(borrow)]
    metadata: Metadata<'j>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'j> {
    uid: String,
    resource_version: String,
    labels: Value,
    owner_references: Vec<Value>,
    deletion_timestamp: Option<String>,
    #[serde(borrow)]
    managed_fields: Vec<Entry<'j>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'j> {
    manager: String,
    operation: String,
    subresource: String,
    time: Option<Timestamp>,
    #[serde(borrow, rename = "fieldsV1")]
    fields: Option<&'j RawValue>,
}

impl Entry<'_> {
    fn is_another_deployers(&self) -> bool {
        let wrote =
            |key: &&str| self.fields.is_some_and(|fields| fields.get().contains(&format!("\"f:{key}\"")));
        self.subresource.is_empty()
            && !self.manager.starts_with(MANAGER_PREFIX)
            && (DEPLOYERS.contains(&self.manager.as_str()) || NAMING_KEYS.iter().any(wrote))
    }

    fn is_client_side_apply(&self) -> bool {
        let wrote_annotation = self.fields.is_some_and(|fields| fields.get().contains(LAST_APPLIED));
        self.operation == "Update"
            && self.subresource.is_empty()
            && self.manager.starts_with("kubectl")
            && wrote_annotation
    }
}

impl Standing {
    pub fn of(live: &RawValue, set: &Set) -> Self {
        let metadata = serde_json::from_str::<Head<'_>>(live.get()).unwrap_or_default().metadata;
        let (label, entries) = (metadata.labels[PART_OF].as_str(), &metadata.managed_fields);
        let own = entries.iter().find(|entry| entry.manager == set.manager && entry.operation == "Apply");
        let is_applied = own.is_some();
        let other =
            entries.iter().filter(|entry| entry.is_another_deployers()).max_by_key(|entry| entry.time);
        // Once the set has the object, a client-side apply is a hand edit like any other.
        let predecessors = entries.iter().filter(|entry| !is_applied && entry.is_client_side_apply());
        Self {
            uid: metadata.uid.clone(),
            resource_version: metadata.resource_version.clone(),
            is_labelled: label == Some(&set.id),
            is_in_another_set: label.is_some_and(|label| label != set.id),
            is_applied,
            is_controlled: metadata.owner_references.iter().any(|reference| reference["controller"] == true),
            is_terminating: metadata.deletion_timestamp.is_some(),
            is_marked_by_another: metadata.labels[MANAGED_BY].as_str().is_some_and(|tool| tool != "tenure"),
            other_writer: other.map(|entry| OtherWriter {
                manager: entry.manager.clone(),
                wrote_last: own.is_none_or(|own| entry.time >= own.time),
            }),
            predecessors: predecessors.map(|entry| entry.manager.clone()).collect(),
        }
    }

    pub fn is_member(&self) -> bool {
        self.is_labelled && self.is_applied
    }
}

/// A JSON patch that gives the set what a client-side apply owns. Otherwise a field that the manifest has
/// dropped would stay for good. `None` if there is nothing to take over.
pub fn takeover(live: &RawValue, set: &Set) -> Option<String> {
    let predecessor = Standing::of(live, set).predecessors.into_iter().next()?;
    let mut metadata = serde_json::from_str::<Value>(live.get()).ok()?.get_mut("metadata")?.take();
    let is_predecessor = |entry: &&mut Value| {
        entry["manager"] == predecessor && entry["operation"] == "Update" && entry["subresource"].is_null()
    };
    let entry = metadata.get_mut("managedFields")?.as_array_mut()?.iter_mut().find(is_predecessor)?;
    (entry["manager"], entry["operation"]) = (set.manager.as_str().into(), "Apply".into());
    // With the version, the patch fails if the object has changed since it was read.
    let replace =
        |key: &str| json!({"op": "replace", "path": format!("/metadata/{key}"), "value": metadata[key]});
    Some(json!([replace("managedFields"), replace("resourceVersion")]).to_string())
}

/// Whether a dry run's result is the live object over again.
pub fn same_content(live: &RawValue, result: &RawValue) -> bool {
    let content = |object: &RawValue| {
        let mut object: Value = serde_json::from_str(object.get()).ok()?;
        object.as_object_mut()?.retain(|key, _| !["apiVersion", "kind", "status"].contains(&key.as_str()));
        object
            .get_mut("metadata")?
            .as_object_mut()?
            .retain(|key, _| !["managedFields", "resourceVersion"].contains(&key.as_str()));
        Some(object)
    };
    content(live).is_some_and(|live| Some(live) == content(result))
}

/// Whether a CustomResourceDefinition's kind is served yet.
pub fn is_established(definition: &RawValue) -> bool {
    let definition: Value = serde_json::from_str(definition.get()).unwrap_or_default();
    let mut conditions = definition["status"]["conditions"].as_array().into_iter().flatten();
    conditions.any(|condition| condition["type"] == "Established" && condition["status"] == "True")
}
