//! Changes a parsed object at a [`Step`] path, and words a change as a JSON Patch.

use serde_json::{Map, Value, json};

use crate::path::{self, Step};

/// Sets the value at a path, or removes it. The structs and lists on the way are made where they lack. A new list item
/// goes last.
pub fn set(object: &mut Value, path: &[Step<'_>], value: Option<&Value>) {
    let Some((step, rest)) = path.split_first() else { return *object = value.cloned().unwrap_or_default() };
    let is_removal = value.is_none() && rest.is_empty();
    if object.is_null() && value.is_some() {
        *object = if matches!(step, Step::Field(_)) { Map::new().into() } else { json!([]) };
    }
    let inner = match (object, step) {
        (Value::Object(fields), Step::Field(name)) if is_removal => return drop(fields.remove(*name)),
        (Value::Object(fields), Step::Field(name)) if value.is_none() => fields.get_mut(*name),
        (Value::Object(fields), Step::Field(name)) => Some(fields.entry(*name).or_insert(Value::Null)),
        (Value::Array(items), _) => {
            let found = match step {
                Step::Item(keys) => path::find_item(items.iter(), keys),
                Step::Member(member) => Some(*member),
                Step::Field(_) => return,
            };
            match found.and_then(|found| items.iter().position(|item| item == found)) {
                Some(index) if is_removal => return drop(items.remove(index)),
                Some(index) => items.get_mut(index),
                None => return items.extend(value.filter(|_| rest.is_empty()).cloned()),
            }
        }
        _ => None,
    };
    inner.into_iter().for_each(|inner| set(inner, rest, value));
}

/// Makes `object` what `source` is at a path. If the path leads through a list, the whole list is copied, and if
/// `source` lacks a struct on the way, that struct goes. Labels and annotations go only one by one.
pub(crate) fn copy(object: &mut Value, source: &Value, path: &[Step<'_>]) {
    let fields = path.iter().take_while(|step| matches!(step, Step::Field(_))).count();
    let is_in_metadata = |length: usize| path[..length].contains(&Step::Field("metadata"));
    let lacking =
        (1..fields).find(|length| !is_in_metadata(fields) && path::find(source, &path[..*length]).is_none());
    let path = &path[..lacking.unwrap_or(fields)];
    set(object, path, path::find(source, path));
}

/// A JSON Patch that makes `before` into `after`, top-level field by field. As it sends `metadata` whole, with the uid
/// and the resource version, it fails if the object has changed since.
pub fn between(before: &Value, after: &Value) -> String {
    let fields = |object: &Value| Vec::from_iter(object.as_object().into_iter().flat_map(Map::keys).cloned());
    let removed = fields(before).into_iter().filter(|key| after.get(key).is_none());
    let written = fields(after).into_iter().filter(|key| key == "metadata" || before[key] != after[key]);
    let pointer = |key: &str| format!("/{}", key.replace('~', "~0").replace('/', "~1"));
    let removed = removed.map(|key| json!({"op": "remove", "path": pointer(&key)}));
    Value::from_iter(
        removed.chain(written.map(|key| json!({"op": "add", "path": pointer(&key), "value": after[&key]}))),
    )
    .to_string()
}
