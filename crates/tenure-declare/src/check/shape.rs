//! Validates an object against its schema. Messages name types and never values, which may be secret.

use serde_json::Value;
use tenure_core::drift::Quantity;
use tenure_core::manifest::describe;
use tenure_core::naming::nearest;
use tenure_core::schema::{Scalar, Type};
use tenure_core::secrets::decode_base64;
use tenure_yaml::Step;

use super::limits;
use super::object::{Flag, Object};

pub(super) const UNKNOWN_FIELD: &str = "unknown-field";
pub(super) const WRONG_TYPE: &str = "wrong-type";

/// In a CRD these keywords hold either a schema or something else, and the server does not look for unknown fields
/// inside them.
const LOOSE_SCHEMA_KEYWORDS: [&str; 4] = ["additionalItems", "additionalProperties", "dependencies", "items"];

pub(super) fn check<'m>(object: &Object<'m>, root: Type<'_>) -> Vec<Flag<'m>> {
    let mut walk = Walk { object, path: Vec::new(), flags: Vec::new() };
    walk.value(&object.value, root);
    walk.flags
}

struct Walk<'o, 'm> {
    object: &'o Object<'m>,
    path: Vec<Step<'o>>,
    flags: Vec<Flag<'m>>,
}

impl<'o> Walk<'o, '_> {
    fn value(&mut self, value: &'o Value, r#type: Type<'_>) {
        if let Some(expected) = expected_instead(value, r#type) {
            return self.wrong_type(value, r#type, expected);
        }
        // The server ignores a declared status.
        if self.path.first() != Some(&Step::Key("status")) {
            self.flags.extend(limits::check(self.object, &self.path, value, r#type));
        }
        for (key, inner) in value.as_object().into_iter().flatten() {
            self.path.push(Step::Key(key));
            match r#type.field(key) {
                Some(_) if is_loose(r#type, key) => {}
                Some(field) => self.value(inner, field),
                None => self.unknown_field(key, r#type),
            }
            self.path.pop();
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            self.path.push(Step::Index(index));
            self.value(item, r#type.item());
            self.path.pop();
        }
    }

    fn unknown_field(&mut self, key: &str, parent: Type<'_>) {
        let recased = parent.field_names().find(|name| name.eq_ignore_ascii_case(key));
        let hint = match recased.or_else(|| nearest(key, parent.field_names())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "check its indentation, or remove it".to_owned(),
        };
        let message = format!("unknown field `{}`", key.escape_debug());
        self.flags.push(self.object.error(UNKNOWN_FIELD, &self.path, message, hint));
    }

    fn wrong_type(&mut self, value: &Value, r#type: Type<'_>, expected: &str) {
        let hint = match (r#type.scalar(), value) {
            (Some(Scalar::Text), Value::Bool(_) | Value::Number(_)) => "put the value in quotes".to_owned(),
            (Some(Scalar::Bytes), _) => {
                "encode the value as base64; a Secret takes plain text in `stringData`".to_owned()
            }
            (Some(Scalar::Quantity), _) => "write it like `500m`, `2` or `1Gi`".to_owned(),
            (Some(Scalar::Integer | Scalar::Number | Scalar::Boolean), Value::String(_)) => {
                format!("write {expected}, without quotes")
            }
            (None, _) if r#type.is_list() => "start each item with `- `".to_owned(),
            _ => format!("write {expected}"),
        };
        let message = format!("expected {expected}, but found {}", describe(value));
        self.flags.push(self.object.error(WRONG_TYPE, &self.path, message, hint));
    }
}

fn is_loose(parent: Type<'_>, key: &str) -> bool {
    parent.name().ends_with(".JSONSchemaProps") && LOOSE_SCHEMA_KEYWORDS.contains(&key)
}

/// The type that the server expects here, in words, if it would refuse `value`.
fn expected_instead(value: &Value, r#type: Type<'_>) -> Option<&'static str> {
    let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let is_built_in = !r#type.name().is_empty();
    let (fits, expected) = match r#type.scalar() {
        // Null stands for absent.
        _ if value.is_null() => return None,
        Some(Scalar::Text | Scalar::Time | Scalar::Duration) => (value.is_string(), "text"),
        Some(Scalar::Bytes) => (value.as_str().and_then(decode_base64).is_some(), "base64"),
        Some(Scalar::Integer) => (is_whole, "a whole number"),
        Some(Scalar::Number) => (value.is_number(), "a number"),
        Some(Scalar::Boolean) => (value.is_boolean(), "a boolean"),
        Some(Scalar::IntOrString) => (is_whole || value.is_string(), "a whole number or text"),
        // A CRD declares a quantity as an integer or text, so there `0.5` needs quotes.
        Some(Scalar::Quantity) if value.is_number() => (is_whole || is_built_in, "a quantity in quotes"),
        Some(Scalar::Quantity) => (value.as_str().and_then(Quantity::parse).is_some(), "a quantity"),
        None if r#type.is_list() => (value.is_array(), "a list"),
        // RawExtension is published as an object, but holds any JSON.
        None if is_built_in && !r#type.is_go() => return None,
        None if r#type.is_struct() || r#type.is_map() => (value.is_object(), "a mapping"),
        None => return None,
    };
    (!fits).then_some(expected)
}

pub(super) fn decode_text(base64: &str) -> Option<String> {
    String::from_utf8(decode_base64(base64)?).ok()
}
