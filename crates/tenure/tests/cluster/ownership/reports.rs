//! Turns the refs in a report into lines that are easy to compare.

use serde_json::Value;

/// `Kind/name`.
pub fn label(object: &Value) -> String {
    let name = object["name"].as_str().or(object["metadata"]["name"].as_str());
    format!("{}/{}", object["kind"].as_str().unwrap_or("?"), name.unwrap_or("?"))
}

/// The label, and then what is at each JSON pointer that leads to a string or a ref.
pub fn line(object: &Value, pointers: &[&str]) -> String {
    let word = |value: &Value| value.as_str().map_or_else(|| label(value), str::to_owned);
    let words = pointers.iter().filter_map(|pointer| object.pointer(pointer)).map(word);
    [label(object)].into_iter().chain(words).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn lines(objects: &Value, pointers: &[&str]) -> Vec<String> {
    items(objects).iter().map(|object| line(object, pointers)).collect()
}

#[track_caller]
pub fn labels(objects: &Value) -> Vec<String> {
    lines(objects, &[])
}

#[track_caller]
pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("no list: {list}"))
}

/// Whether the report has a gap of that kind and reason.
pub fn has_gap(report: &Value, kind: &str, reason: &str) -> bool {
    items(&report["gaps"]).iter().any(|gap| gap["kind"] == kind && gap["reason"] == reason)
}
