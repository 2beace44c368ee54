//! Every way to edit one leaf of an object.

use serde_json::{Value, json};
use tenure_lab::schema::Schema;

/// Which object it is, what the server keeps for itself, and what Tenure never compares.
const OFF_LIMITS: [&str; 13] = [
    "/apiVersion",
    "/kind",
    "/status",
    "/metadata/name",
    "/metadata/generateName",
    "/metadata/namespace",
    "/metadata/uid",
    "/metadata/selfLink",
    "/metadata/generation",
    "/metadata/resourceVersion",
    "/metadata/creationTimestamp",
    "/metadata/deletionTimestamp",
    "/metadata/deletionGracePeriodSeconds",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Change,
    Zero,
    Remove,
    Add,
}

#[derive(Debug)]
pub struct Edit {
    pub action: Action,
    pub pointer: String,
    /// Tried in turn, until the server accepts one. A removal has one, which is not used.
    pub values: Vec<Value>,
}

impl Edit {
    pub fn all(schema: Schema, object: &Value) -> Vec<Self> {
        let mut edits = Vec::new();
        collect(Some(schema), object, "", &mut edits);
        edits
    }

    pub fn as_json_patch(&self, value: &Value) -> Value {
        let op = match self.action {
            Action::Change | Action::Zero => "replace",
            Action::Remove => "remove",
            Action::Add => "add",
        };
        json!([{"op": op, "path": self.pointer, "value": value}])
    }

    pub fn made_on(&self, object: &Value, value: &Value) -> Value {
        let mut edited = object.clone();
        json_patch::patch(
            &mut edited,
            &serde_json::from_value::<json_patch::Patch>(self.as_json_patch(value)).unwrap(),
        )
        .unwrap();
        edited
    }
}

/// `schema` is `None` inside free-form JSON.
fn collect(schema: Option<Schema>, value: &Value, pointer: &str, edits: &mut Vec<Edit>) {
    let child = |name: &str| format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
    let mut offer = |action, pointer: String, values| {
        if !OFF_LIMITS.contains(&&*pointer) {
            edits.push(Edit { action, pointer, values });
        }
    };
    match value {
        _ if OFF_LIMITS.contains(&pointer) => {}
        Value::Null => {}
        Value::Object(fields) => {
            let absent =
                schema.into_iter().flat_map(Schema::fields).filter(|(name, _)| !fields.contains_key(*name));
            for (name, field) in absent.chain(schema.and_then(Schema::entry).map(|entry| ("added", entry))) {
                if let Some(zero) = field.zero() {
                    offer(Action::Add, child(name), others(Some(field), &zero));
                }
            }
            for (name, value) in fields {
                collect(
                    schema.and_then(|schema| schema.field(name).or(schema.entry())),
                    value,
                    &child(name),
                    edits,
                );
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                collect(schema.and_then(Schema::item), item, &child(&index.to_string()), edits);
            }
        }
        _ => {
            offer(Action::Change, pointer.into(), others(schema, value));
            offer(Action::Remove, pointer.into(), vec![Value::Null]);
            if let Some(zero) = schema.and_then(Schema::zero).filter(|zero| zero != value) {
                offer(Action::Zero, pointer.into(), vec![zero]);
            }
        }
    }
}

/// Values other than this one, with a fair chance of being valid.
fn others(schema: Option<Schema>, value: &Value) -> Vec<Value> {
    let choices: Vec<_> =
        schema.into_iter().flat_map(Schema::choices).filter(|choice| *choice != value).collect();
    match value {
        _ if !choices.is_empty() => choices.into_iter().cloned().collect(),
        _ if schema.is_some_and(|schema| schema.keyword("format") == "byte") => vec![json!("b3RoZXI=")],
        Value::Bool(on) => vec![json!(!on)],
        Value::Number(number) => match number.as_i64() {
            Some(whole) => vec![json!(whole + 1), json!(whole - 1)],
            None => vec![json!(number.as_f64().unwrap() * 1.5)],
        },
        Value::String(text) => {
            next_digit(text).into_iter().chain([format!("{text}x")]).map(Value::from).collect()
        }
        _ => Vec::new(),
    }
}

/// Changing a digit keeps an address, a percentage, a quantity or a time well formed.
fn next_digit(text: &str) -> Option<String> {
    let at = text.rfind(|character: char| character.is_ascii_digit())?;
    let digit: u8 = text[at..=at].parse().unwrap();
    Some(format!("{}{}{}", &text[..at], (digit + 1) % 10, &text[at + 1..]))
}
