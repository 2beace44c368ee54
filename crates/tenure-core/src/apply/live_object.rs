//! What an apply needs to know of a live object, besides its differences.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::deployers::apply_set::{ApplySet, Membership};

/// A JSON patch that moves the fields of an earlier client-side `kubectl apply` to the set's field manager.
/// Without it, a field that the manifest has dropped would never be removed. `None` if there is nothing to
/// take over.
pub fn takeover(live: &RawValue, set: &ApplySet) -> Option<String> {
    let predecessor = Membership::of(live, set).predecessors.into_iter().next()?;
    let mut metadata = serde_json::from_str::<Value>(live.get()).ok()?.get_mut("metadata")?.take();
    let is_predecessor = |entry: &&mut Value| {
        entry["manager"] == predecessor && entry["operation"] == "Update" && entry["subresource"].is_null()
    };
    let entry = metadata.get_mut("managedFields")?.as_array_mut()?.iter_mut().find(is_predecessor)?;
    (entry["manager"], entry["operation"]) = (set.manager.as_str().into(), "Apply".into());
    // Sending the resource version makes the patch fail if the object has changed since it was read.
    let replace =
        |key: &str| json!({"op": "replace", "path": format!("/metadata/{key}"), "value": metadata[key]});
    Some(json!([replace("managedFields"), replace("resourceVersion")]).to_string())
}

/// Whether the `result` of a dry run equals the live object, so that applying would change nothing.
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
