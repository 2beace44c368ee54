//! What the server asks of a value besides its type: required fields, enums, unique list keys, and no stray null.
//!
//! A fault that only a server-side apply refuses is a warning.

use std::collections::HashSet;

use serde_json::Value;
use tenure_core::naming::nearest;
use tenure_core::schema::{Identity, Type};
use tenure_core::updates::required_fields;
use tenure_yaml::Step;

use super::Severity;
use super::object::{Flag, Object};

pub(super) const MISSING_FIELD: &str = "missing-field";
pub(super) const UNKNOWN_VALUE: &str = "unknown-value";
pub(super) const REPEATED_ITEM: &str = "repeated-item";
pub(super) const MISPLACED_NULL: &str = "misplaced-null";

/// The built-in list items whose keys validation wants unique. In other built-in lists, it only warns.
const UNIQUE_ITEMS: [&str; 7] = [
    "Container",
    "MutatingWebhook",
    "ServicePort",
    "TopologySpreadConstraint",
    "ValidatingWebhook",
    "Volume",
    "VolumeMount",
];

/// Checks one value, but nothing inside its fields or items.
pub(super) fn check<'m>(
    object: &Object<'m>,
    path: &[Step<'_>],
    value: &Value,
    r#type: Type<'_>,
) -> Vec<Flag<'m>> {
    let mut flags = Vec::new();
    let mut flag = |rule, step: Option<Step<'_>>, is_error: bool, message: String, hint: &str| {
        let path = Vec::from_iter(path.iter().copied().chain(step));
        let hint =
            if is_error { hint.to_owned() } else { format!("a server-side apply refuses it, so {hint}") };
        flags.push(object.error(rule, &path, message, hint).with_severity(if is_error {
            Severity::Error
        } else {
            Severity::Warning
        }));
    };
    match value {
        Value::Object(fields) => {
            let is_lacking = |name: &&str| {
                fields.get(*name).is_none_or(|it| {
                    it.is_null() && (r#type.is_go() || r#type.field(name).is_some_and(Type::refuses_null))
                })
            };
            // An unnamed container has a rule of its own, and a listed object lacks its kind.
            let is_left_out = |name: &&str| {
                (r#type.short_name(), *name) == ("Container", "name")
                    || path.is_empty() && ["apiVersion", "kind"].contains(name)
            };
            for name in
                required_fields(r#type).into_iter().filter(|name| is_lacking(name) && !is_left_out(name))
            {
                flag(
                    MISSING_FIELD,
                    None,
                    true,
                    format!("the field `{name}` is required"),
                    "add it, or check its indentation",
                );
            }
            for (key, _) in fields
                .iter()
                .filter(|(key, it)| it.is_null() && r#type.field(key).is_some_and(Type::refuses_null))
            {
                flag(
                    MISPLACED_NULL,
                    Some(Step::Key(key)),
                    false,
                    "the field has no value".to_owned(),
                    "give it one, or remove it",
                );
            }
        }
        Value::Array(items) => {
            let (item, mut seen) = (r#type.item(), HashSet::new());
            for (index, value) in items.iter().enumerate() {
                let step = Some(Step::Index(index));
                if value.is_null() {
                    // Go reads a null as the item's zero, which few structs may be.
                    let is_error = item.refuses_null() || item.is_go() && !required_fields(item).is_empty();
                    if is_error || *r#type.identity() != Identity::Position {
                        flag(
                            MISPLACED_NULL,
                            step,
                            is_error,
                            "the list item is empty".to_owned(),
                            "remove its `-`",
                        );
                    }
                } else if identity(value, r#type).is_some_and(|identity| !seen.insert(identity)) {
                    let by = if let Identity::Keys(keys) = r#type.identity() {
                        format!("`{}`", keys.join("` and `"))
                    } else {
                        "value".to_owned()
                    };
                    let is_error = !r#type.is_go() || UNIQUE_ITEMS.contains(&item.short_name());
                    flag(
                        REPEATED_ITEM,
                        step,
                        is_error,
                        format!("an earlier item has the same {by}"),
                        "remove one of them",
                    );
                }
            }
        }
        Value::Null => {}
        // To Go, empty text asks for the default.
        _ if r#type.is_go() && value == "" => {}
        _ if !r#type.choices().is_empty() && !r#type.choices().contains(value) => {
            let choices = Vec::from_iter(
                r#type.choices().iter().map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)),
            );
            let written = value.as_str().unwrap_or_default();
            let recased = choices.iter().map(String::as_str).find(|it| it.eq_ignore_ascii_case(written));
            let hint = match recased.or_else(|| nearest(written, choices.iter().map(String::as_str))) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("write one of `{}`", choices.join("`, `")),
            };
            flag(
                UNKNOWN_VALUE,
                None,
                true,
                "the value is none of those that the field allows".to_owned(),
                &hint,
            );
        }
        _ => {}
    }
    flags
}

/// What must be unique in a list. `None` if nothing must, or if the item lacks a key.
fn identity<'v>(item: &'v Value, list: Type<'v>) -> Option<Vec<&'v Value>> {
    let key = |name: &String| {
        item.get(name).filter(|it| !it.is_null() && *it != "").or_else(|| list.item().field(name)?.default())
    };
    match list.identity() {
        Identity::Position => None,
        Identity::Value => Some(vec![item]),
        Identity::Keys(names) => names.iter().map(key).collect(),
    }
}
