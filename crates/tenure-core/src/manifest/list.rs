//! Expands a list, such as a `PodList`, into its items. As in kubectl, any document with `items` is a list,
//! whatever its kind.

use serde_json::Value;
use tenure_yaml::Step;

use super::Problem;
use super::object::{describe, required};

pub(super) type Path = Vec<Step<'static>>;

/// The longest `kind` or `apiVersion` that a list may have. No real one is longer. Both are copied into every
/// item, so without a limit a small file could fill all memory.
const LONGEST_TYPE: usize = 320;

/// Checks the `items` of a document that has any.
pub(super) fn check(document: &Value) -> Result<(), Problem> {
    let Some(items) = document.get("items") else { return Ok(()) };
    if required(&document["kind"], "kind")?.len() > LONGEST_TYPE {
        return Err(Problem::WrongType { field: "kind", expected: "a kind", found: "far too long" });
    }
    if document["apiVersion"].as_str().is_some_and(|text| text.len() > LONGEST_TYPE) {
        return Err(Problem::ApiVersion);
    }
    match items {
        Value::Array(_) | Value::Null => Ok(()),
        _ => Err(Problem::WrongType { field: "items", expected: "a list", found: describe(items) }),
    }
}

/// The objects that a value stands for, each with its path in that value.
pub(super) fn flatten(value: Value) -> Vec<(Path, Value)> {
    let mut objects = Vec::new();
    collect(value, Vec::new(), &mut objects);
    objects
}

pub(super) fn path_of_item(list: &[Step<'static>], index: usize) -> Path {
    [list, &[Step::Key("items"), Step::Index(index)]].concat()
}

fn collect(mut value: Value, path: Path, objects: &mut Vec<(Path, Value)>) {
    let Some(Value::Array(items)) = value.get_mut("items") else { return objects.push((path, value)) };
    for (index, item) in std::mem::take(items).into_iter().enumerate() {
        collect(typed_by(&value, item), path_of_item(&path, index), objects);
    }
}

/// Gives an item the `kind` and `apiVersion` of its list, since the server leaves them off the items of a
/// `PodList`. An item that has either field inherits nothing.
pub(super) fn typed_by(list: &Value, mut item: Value) -> Value {
    let blank = |field: &str| item[field].is_null() || item[field] == "";
    if item.get("metadata").is_some() && blank("kind") && blank("apiVersion") {
        let text = |field: &str| list[field].as_str().filter(|text| text.len() <= LONGEST_TYPE);
        item["kind"] = text("kind").map(|kind| kind.strip_suffix("List").unwrap_or(kind)).into();
        item["apiVersion"] = text("apiVersion").into();
    }
    item
}
