//! Recognises the changes that come from decoding a custom resource into a Go struct and encoding it again.
//!
//! An operator that adds a finalizer with an Update sends the whole object back that way. `omitempty` then drops
//! `suspend: false`, and `metav1.Duration` turns `1h` into `1h0m0s`. The operator means no change by either.

use jiff::SignedDuration;
use serde_json::Value;

use crate::schema::is_zero;

/// Whether the two values differ only in empty values and in the spelling of durations. `None` is an absent value.
pub(super) fn is_reencoded(old: Option<&Value>, new: Option<&Value>) -> bool {
    match (old, new) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            old.keys().chain(new.keys()).all(|key| is_reencoded(old.get(key), new.get(key)))
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_reencoded(Some(old), Some(new)))
        }
        (Some(old), Some(new)) if !old.is_null() && !new.is_null() => {
            old == new || duration(old).is_some_and(|old| Some(old) == duration(new))
        }
        _ => old.is_none_or(is_empty) && new.is_none_or(is_empty),
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.values().all(is_empty),
        scalar => is_zero(scalar),
    }
}

fn duration(value: &Value) -> Option<SignedDuration> {
    match value.as_str()? {
        "0" => Some(SignedDuration::ZERO),
        text => text.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_empty_values_and_the_spelling_of_durations_may_differ() {
        for (old, new, expected) in [
            (json!({"a": false, "b": 0, "c": "", "d": [], "e": {"f": false}}), json!({"g": {}}), true),
            (
                json!(["1h", "90s", "1.5h", "0", "0.5s"]),
                json!(["1h0m0s", "1m30s", "1h30m0s", "0s", "500ms"]),
                true,
            ),
            (json!([{"name": "a", "optional": false}]), json!([{"name": "a"}]), true),
            (json!({"a": true}), json!({}), false),
            (json!({"a": false}), json!({"a": true}), false),
            (json!([0]), json!([]), false),
            (json!("1h"), json!("1h0m1s"), false),
            (json!("1.10"), json!("1.1"), false),
        ] {
            assert_eq!(is_reencoded(Some(&old), Some(&new)), expected, "{old} to {new}");
        }
    }
}
