//! Finds Secret values wherever they can hide, and removes them from objects that are stored or shown.

mod scrub;
mod substituted;
#[cfg(test)]
mod tests;
mod text;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use base64::prelude::BASE64_STANDARD;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

pub(crate) use self::scrub::SecretValues;
pub use self::substituted::{SecretNames, Substituted};
pub(crate) use self::text::{holds_secret, mentions_secret};
use crate::GroupKind;
use crate::deployers::kubectl::LAST_APPLIED;
use crate::deployers::{self, helm};

/// Stands in a snapshot for a value that was left out. It is not base64, so no Secret's `data` can hold it.
pub const WITHHELD: &str = "<withheld by tenure>";

/// The longest annotation of a Secret that is kept. Deployers keep whole copies of a Secret in its
/// annotations, some of them compressed, so no search would find the values there. An annotation up to this
/// long is too short to be such a copy.
const SHORT_ANNOTATION: usize = 100;

/// How many levels of text inside text are searched, such as a manifest in an annotation of a manifest. Each
/// level can double the escapes, so deeper text is withheld whole.
const MAX_TEXT_DEPTH: usize = 3;

/// Whether an annotation is known to hold only names, such as a release's or a service account's. It is kept even if
/// a Secret's value occurs in it, since a short value, such as a user name, often does so by chance.
fn holds_only_names(key: &str) -> bool {
    key == "kubernetes.io/service-account.name"
        || deployers::keys(|facts| facts.non_secret_annotations).any(|known| known == key)
}

/// Whether the object's data are Secret values: a Secret, or a ConfigMap in which Helm keeps a release.
pub(crate) fn is_confidential(kind: &GroupKind, object: &Value) -> bool {
    kind.is("", "Secret") || (kind.is("", "ConfigMap") && helm::has_record_label(object))
}

/// Whether a value inside another object is a whole Secret or a list of them, as opposed to a reference to one.
pub(crate) fn is_embedded_secret(value: &Value) -> bool {
    let has_data = |key| value[key].is_object() || value[key].is_string();
    (value["kind"] == "Secret" && (has_data("data") || has_data("stringData")))
        || (value["kind"] == "SecretList" && value["items"].is_array())
}

/// Whether any part of the value was left out.
pub(crate) fn is_withheld(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(WITHHELD),
        Value::Array(items) => items.iter().any(is_withheld),
        Value::Object(entries) => entries.values().any(is_withheld),
        _ => false,
    }
}

/// The object without any Secret value, or `None` if it holds none.
pub fn withhold(kind: &GroupKind, object: &RawValue) -> Result<Option<Box<RawValue>>, serde_json::Error> {
    let text = object.get();
    if !(kind.is("", "Secret")
        || mentions_secret(text)
        || (kind.is("", "ConfigMap") && helm::may_have_record_label(text)))
    {
        return Ok(None);
    }
    let stored = object;
    let mut object: Value = serde_json::from_str(text)?;
    let confidential = is_confidential(kind, &object);
    if confidential {
        withhold_secret(&mut object, Annotations::ThatMayRepeat, MAX_TEXT_DEPTH);
        let is_record = helm::has_record_label(&object);
        if let Some(release) = object.pointer_mut("/data/release").filter(|_| is_record)
            && let Some(redacted) = helm::redacted(&kind.kind, stored)
        {
            *release = redacted.into();
        }
    }
    (confidential || withhold_embedded(&mut object)).then(|| to_raw_value(&object)).transpose()
}

/// Blanks every Secret inside the value, and tells whether there was any. A string that holds a Secret is
/// blanked whole, since a comment or a YAML anchor could repeat the values. Only the last-applied annotation
/// keeps its structure, because `scan` reads it.
pub(crate) fn withhold_embedded(value: &mut Value) -> bool {
    withhold_within(value, MAX_TEXT_DEPTH)
}

/// `depth` is how many more levels of text inside text may be parsed.
fn withhold_within(value: &mut Value, depth: usize) -> bool {
    if is_embedded_secret(value) {
        match value.get_mut("items").and_then(Value::as_array_mut) {
            Some(items) => items.iter_mut().for_each(|item| withhold_secret(item, Annotations::All, depth)),
            None => withhold_secret(value, Annotations::All, depth),
        }
        return true;
    }
    match value {
        Value::Object(entries) => entries.iter_mut().fold(false, |found, (key, value)| {
            found
                | if key == LAST_APPLIED {
                    withhold_in_last_applied(value, depth)
                } else {
                    withhold_within(value, depth)
                }
        }),
        Value::Array(items) => {
            items.iter_mut().fold(false, |found, item| found | withhold_within(item, depth))
        }
        Value::String(text) if text::holds_within(text, depth) => {
            *text = WITHHELD.to_owned();
            true
        }
        _ => false,
    }
}

/// As [`withhold_within`], for the last-applied annotation of an object that is not a Secret.
fn withhold_in_last_applied(annotation: &mut Value, depth: usize) -> bool {
    let Some(mut copy) = parse_last_applied(annotation, depth) else {
        return withhold_within(annotation, depth);
    };
    let found = withhold_within(&mut copy, depth - 1);
    if found {
        *annotation = copy.to_string().into();
    }
    found
}

fn parse_last_applied(annotation: &Value, depth: usize) -> Option<Value> {
    serde_json::from_str(annotation.as_str().filter(|_| depth > 0)?).ok().filter(Value::is_object)
}

/// Which of a Secret's annotations are blanked, besides its data.
#[derive(Clone, Copy, PartialEq)]
enum Annotations {
    /// The annotations that are long, or that contain one of the Secret's values.
    ThatMayRepeat,
    /// All of them. This is for a Secret inside another object. A report shows that object whole, next to
    /// another version whose values an annotation could repeat.
    All,
}

/// Blanks a Secret's data, and the annotations that `blanked` selects.
fn withhold_secret(secret: &mut Value, blanked: Annotations, depth: usize) {
    let mut values = take_data(secret);
    let Some(Value::Object(annotations)) = secret.pointer_mut("/metadata/annotations") else { return };
    if let Some(annotation) = annotations.get_mut(LAST_APPLIED) {
        let mut copy = parse_last_applied(annotation, depth);
        if let Some(copy) = &mut copy {
            // An annotation can repeat a value that has been replaced since.
            values.extend(take_data(&mut copy.clone()));
            withhold_secret(copy, blanked, depth - 1);
        }
        *annotation = copy.map_or(WITHHELD.to_owned(), |copy| copy.to_string()).into();
    }
    for (key, annotation) in annotations {
        let text = annotation.as_str().unwrap_or_default();
        let may_repeat = || text.len() > SHORT_ANNOTATION || values.iter().any(|value| text.contains(value));
        if key != LAST_APPLIED && !holds_only_names(key) && (blanked == Annotations::All || may_repeat()) {
            *annotation = WITHHELD.into();
        }
    }
}

/// Blanks the data, and returns each value in every spelling that a copy could use: as written, decoded and
/// encoded.
fn take_data(object: &mut Value) -> Vec<String> {
    let mut spellings = Vec::new();
    for field in ["data", "stringData", "binaryData"] {
        match object.get_mut(field) {
            Some(Value::Object(data)) => {
                for value in data.values_mut() {
                    let text = match std::mem::replace(value, WITHHELD.into()) {
                        Value::Null => continue,
                        Value::String(text) => text,
                        other => other.to_string(),
                    };
                    let decoded = decode_base64(&text).unwrap_or_default();
                    let decoded = String::from_utf8_lossy(&decoded).trim().to_owned();
                    spellings.extend([decoded, BASE64_STANDARD.encode(&text), text]);
                }
            }
            Some(Value::Null) | None => {}
            Some(malformed) => *malformed = WITHHELD.into(),
        }
    }
    spellings.retain(|spelling| !spelling.is_empty());
    spellings
}

/// Moves `stringData` into `data`, as the server does. A key in `stringData` wins, and only `data` is stored.
pub(crate) fn fold_string_data(secret: &mut Value) {
    let Some(secret) = secret.as_object_mut() else { return };
    let Some(Value::Object(plain)) = secret.remove("stringData") else { return };
    let mut data = match secret.remove("data") {
        Some(Value::Object(data)) => data,
        _ => Map::new(),
    };
    for (key, value) in plain {
        let encoded = match value {
            Value::String(text) if text != WITHHELD => BASE64_STANDARD.encode(text).into(),
            other => other,
        };
        data.insert(key, encoded);
    }
    secret.insert("data".to_owned(), data.into());
}

/// Decodes base64 as Go does, which ignores line breaks and trailing bits.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const GO: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));
    GO.decode(text.replace(['\r', '\n'], "")).ok()
}
