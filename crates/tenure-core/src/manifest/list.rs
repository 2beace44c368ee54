//! Unwraps lists. As for kubectl, a list is whatever has `items`, regardless of its kind.

use serde_json::Value;
use tenure_yaml::Step;

use super::Problem;
use super::object::{describe, required};

type Path = Vec<Step<'static>>;

/// The objects of a document, each with its path in the document.
pub(super) fn flatten(document: Value) -> Result<Vec<(Path, Value)>, Problem> {
    if let Some(items) = document.get("items") {
        required(&document["kind"], "kind")?;
        match items {
            Value::Array(_) => {}
            Value::Null => return Ok(Vec::new()),
            _ => {
                return Err(Problem::WrongType {
                    field: "items",
                    expected: "a list",
                    found: describe(items),
                });
            }
        }
    }
    let mut objects = Vec::new();
    collect(document, Vec::new(), &mut objects);
    Ok(objects)
}

fn collect(mut value: Value, path: Path, objects: &mut Vec<(Path, Value)>) {
    let Some(Value::Array(items)) = value.get_mut("items") else { return objects.push((path, value)) };
    for (index, mut item) in std::mem::take(items).into_iter().enumerate() {
        inherit_type(&mut item, &value);
        collect(item, [path.as_slice(), &[Step::Key("items"), Step::Index(index)]].concat(), objects);
    }
}

/// The server leaves the type off the items of a `PodList`. An item with half a type inherits nothing.
fn inherit_type(item: &mut Value, list: &Value) {
    let blank = |field: &str| item[field].is_null() || item[field] == "";
    if item.is_object() && blank("kind") && blank("apiVersion") {
        item["kind"] = list["kind"].as_str().map(|kind| kind.strip_suffix("List").unwrap_or(kind)).into();
        item["apiVersion"] = list["apiVersion"].clone();
    }
}
