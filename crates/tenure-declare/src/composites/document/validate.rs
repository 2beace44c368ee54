//! Finds the first mistake in a document, by the schema that editors use too.
//!
//! serde would refuse the same documents, but it quotes values and loses the path inside a shared part.

use serde_json::{Map, Value};
use tenure_yaml::Step;

use crate::composites::error::suggestion;
use crate::composites::{Error, Quantity};

pub(super) fn check(value: &Value, schema: &Value, path: &[Step<'_>]) -> Result<(), Error> {
    if let Some(problem) = problem(value, schema) {
        return Err(Error::new(path, problem));
    }
    match value {
        Value::Object(fields) => check_fields(fields, schema, path),
        Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            check(item, &schema["items"], &[path, &[Step::Index(index)]].concat())
        }),
        _ => Ok(()),
    }
}

/// Unknown keys come first, because a misspelt input is also a missing one.
fn check_fields(fields: &Map<String, Value>, schema: &Value, path: &[Step<'_>]) -> Result<(), Error> {
    for (key, field) in fields {
        let path = [path, &[Step::Key(key)]].concat();
        let field_schema = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
        if *field_schema == false {
            let known = schema["properties"].as_object().into_iter().flat_map(Map::keys);
            let known: Vec<_> = known.map(String::as_str).collect();
            return Err(Error::new(&path, format!("is not an input; {}", suggestion(key, &known))));
        }
        check(field, field_schema, &path)?;
    }
    match words(&schema["required"]).into_iter().find(|key| !fields.contains_key(*key)) {
        Some(key) => Err(Error::new(&[path, &[Step::Key(key)]].concat(), "is required")),
        None => Ok(()),
    }
}

/// What is wrong with the value itself, without looking at its fields or items.
fn problem(value: &Value, schema: &Value) -> Option<String> {
    let (types, found) = (words(&schema["type"]), type_of(value));
    if !(types.is_empty() || types.contains(&found) || found == "integer" && types.contains(&"number")) {
        let expected: Vec<_> =
            types.iter().filter(|name| **name != "null").map(|name| describe(name)).collect();
        let scalar = value.is_number() || value.is_boolean();
        let hint = if scalar && expected == ["text"] { "; put it in quotes" } else { "" };
        return Some(format!("must be {}, not {}{hint}", expected.join(" or "), describe(found)));
    }
    if let Some(number) = value.as_f64() {
        // Kubernetes stores counts as signed 32-bit numbers.
        let count_limit = (schema["format"] == "uint32").then_some(f64::from(i32::MAX));
        if let Some(least) = schema["minimum"].as_f64().filter(|least| number < *least) {
            return Some(format!("must be at least {least}"));
        }
        let most = schema["maximum"].as_f64().or(count_limit).filter(|most| number > *most)?;
        return Some(format!("must be at most {most}"));
    }
    let (text, choices) = (value.as_str()?, words(&schema["enum"]));
    if schema["format"] == "quantity" && Quantity::from(text).amount().is_none() {
        return Some("must be a quantity, such as 500m or 1Gi".to_owned());
    }
    (!choices.is_empty() && !choices.contains(&text))
        .then(|| format!("is not a known choice; {}", suggestion(text, &choices)))
}

/// A keyword's value, which may be one word or a list of them.
fn words(keyword: &Value) -> Vec<&str> {
    let all = keyword.as_array().map_or(std::slice::from_ref(keyword), Vec::as_slice);
    all.iter().filter_map(Value::as_str).collect()
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn describe(schema_type: &str) -> &'static str {
    match schema_type {
        "boolean" => "a boolean",
        "number" => "a number",
        "integer" => "a whole number",
        "string" => "text",
        "array" => "a list",
        "object" => "a mapping",
        _ => "empty",
    }
}
