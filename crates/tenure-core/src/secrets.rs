//! Where Secret values can be, and how to keep an object without them.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::{GroupKind, helm};

/// Stands in a snapshot for a value that was left out. It is not base64, so no Secret's `data` can hold it.
pub const WITHHELD: &str = "<withheld by tenure>";

pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Deployers keep whole copies of a Secret in its annotations, some of them compressed, so no search finds
/// the values in them. An annotation up to this long is too short to be one.
const SHORT_ANNOTATION: usize = 100;

/// How deep JSON text inside JSON text is searched. Each level doubles the escapes, so a deeper one is withheld whole.
const COPIES_IN_COPIES: usize = 3;

/// Annotations that only name an owner. A short value, such as a user name, often occurs in them by chance.
const MARKS: [&str; 9] = [
    "applyset.kubernetes.io/additional-namespaces",
    "applyset.kubernetes.io/contains-group-kinds",
    "applyset.kubernetes.io/tooling",
    "argocd.argoproj.io/hook",
    "argocd.argoproj.io/tracking-id",
    "helm.sh/hook",
    "kubernetes.io/service-account.name",
    "meta.helm.sh/release-name",
    "meta.helm.sh/release-namespace",
];

/// Whether the object's data are Secret values: a Secret, or a ConfigMap in which Helm keeps a release.
pub(crate) fn is_confidential(kind: &GroupKind, object: &Value) -> bool {
    kind.is("", "Secret") || (kind.is("", "ConfigMap") && object["metadata"]["labels"]["owner"] == "helm")
}

/// Whether a value inside another object is a whole Secret.
pub(crate) fn is_embedded_secret(value: &Value) -> bool {
    value["kind"] == "Secret" && (value["data"].is_object() || value["stringData"].is_object())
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
        || text.contains("\"Secret")
        || (kind.is("", "ConfigMap") && text.contains("\"helm\"")))
    {
        return Ok(None);
    }
    let stored = object;
    let mut object: Value = serde_json::from_str(text)?;
    let confidential = is_confidential(kind, &object);
    if confidential {
        withhold_own(&mut object, COPIES_IN_COPIES);
        let is_record = object["metadata"]["labels"]["owner"] == "helm";
        if let Some(release) = object.pointer_mut("/data/release").filter(|_| is_record)
            && let Some(redacted) = helm::redacted(&kind.kind, stored)
        {
            *release = redacted.into();
        }
    }
    (confidential || withhold_embedded(&mut object)).then(|| to_raw_value(&object)).transpose()
}

/// Blanks every Secret inside the value, also in JSON text such as the last-applied annotation, which keeps
/// its shape. Tells whether there was any.
pub(crate) fn withhold_embedded(value: &mut Value) -> bool {
    withhold_within(value, COPIES_IN_COPIES)
}

/// `copies` is how many more levels of JSON text may be opened.
fn withhold_within(value: &mut Value, copies: usize) -> bool {
    if is_embedded_secret(value) {
        withhold_own(value, copies);
        return true;
    }
    let holds = |found: bool, value: &mut Value| withhold_within(value, copies) || found;
    match value {
        Value::Object(entries) => entries.values_mut().fold(false, holds),
        Value::Array(items) => items.iter_mut().fold(false, holds),
        Value::String(text) if text.starts_with('{') && text.contains("\"Secret") => {
            let Some(copies) = copies.checked_sub(1) else {
                *text = WITHHELD.to_owned();
                return true;
            };
            let mut copy = serde_json::from_str(text).unwrap_or_default();
            let found = withhold_within(&mut copy, copies);
            if found {
                *text = copy.to_string();
            }
            found
        }
        _ => false,
    }
}

/// Blanks a Secret's data, and the annotations that could repeat it.
fn withhold_own(secret: &mut Value, copies: usize) {
    let values = take_data(secret);
    let Some(Value::Object(annotations)) = secret.pointer_mut("/metadata/annotations") else { return };
    for (key, annotation) in annotations {
        let text = annotation.as_str().unwrap_or_default();
        if key == LAST_APPLIED {
            let mut copy =
                serde_json::from_str(text).ok().filter(|copy: &Value| copy.is_object() && copies > 0);
            copy.iter_mut().for_each(|copy| withhold_own(copy, copies - 1));
            *annotation = copy.map_or(WITHHELD.to_owned(), |copy| copy.to_string()).into();
        } else if !MARKS.contains(&key.as_str())
            && (text.len() > SHORT_ANNOTATION || values.iter().any(|value| text.contains(value)))
        {
            *annotation = WITHHELD.into();
        }
    }
}

/// Blanks the data, and returns each value in the spellings that a copy could use.
pub fn take_data(object: &mut Value) -> Vec<String> {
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
                    spellings.extend([String::from_utf8_lossy(&decoded).trim().to_owned(), text]);
                }
            }
            Some(Value::Null) | None => {}
            Some(malformed) => *malformed = WITHHELD.into(),
        }
    }
    spellings.retain(|spelling| !spelling.is_empty());
    spellings
}

/// A message that may quote the values, with `mask` in place of each: plain, escaped or as base64.
pub fn scrub(message: String, values: &[String], mask: &str) -> String {
    let spellings = |value: &String| {
        let escaped = [
            value.escape_debug().to_string(),
            Value::from(value.as_str()).to_string().trim_matches('"').into(),
        ];
        escaped.into_iter().chain([value.trim().to_owned(), BASE64_STANDARD.encode(value)])
    };
    let mut hidden = Vec::from_iter(values.iter().flat_map(spellings).filter(|text| !text.is_empty()));
    // Longest first, as one value may hold another.
    hidden.sort_by_key(|text| std::cmp::Reverse(text.len()));
    hidden.iter().fold(message, |message, text| message.replace(text, mask))
}

/// As Go does it, which passes over line ends and spare bits.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const GO: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));
    GO.decode(text.replace(['\r', '\n'], "")).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn withheld(kind: &str, object: Value) -> Option<Value> {
        let kept = withhold(&GroupKind::new("", kind), &to_raw_value(&object).unwrap()).unwrap();
        kept.map(|kept| serde_json::from_str(kept.get()).unwrap())
    }

    #[test]
    fn a_secret_keeps_its_keys_and_loses_every_copy_of_its_values() {
        let applied = json!({"kind": "Secret", "stringData": {"pin": "hunter2"}}).to_string();
        let annotations = json!({
            LAST_APPLIED: applied, "note": "it is hunter2", "packed": "H4sI".repeat(40), "team": "core",
        });
        let secret = json!({"metadata": {"annotations": annotations}, "data": {"pin": "aHVudGVyMg=="}});
        let applied = json!({"kind": "Secret", "stringData": {"pin": WITHHELD}}).to_string();
        let annotations =
            json!({LAST_APPLIED: applied, "note": WITHHELD, "packed": WITHHELD, "team": "core"});
        assert_eq!(
            withheld("Secret", secret),
            Some(json!({"metadata": {"annotations": annotations}, "data": {"pin": WITHHELD}}))
        );
    }

    #[test]
    fn a_secrets_annotation_is_cleaned_on_any_kind_that_it_was_copied_to() {
        let applied = json!({"kind": "Secret", "data": {"pin": "aHVudGVyMg=="}}).to_string();
        let kept =
            withheld("Service", json!({"metadata": {"annotations": {LAST_APPLIED: applied}}})).unwrap();
        assert!(!kept.to_string().contains("aHVudGVyMg"), "{kept}");
    }

    #[test]
    fn a_secret_inside_another_object_is_blanked_and_a_reference_to_one_is_not() {
        let holder = |pin| json!({"spec": {"manifests": [{"kind": "Secret", "stringData": {"pin": pin}}]}});
        assert_eq!(withheld("Work", holder("hunter2")), Some(holder(WITHHELD)));
        assert_eq!(withheld("Work", json!({"spec": {"from": {"kind": "Secret", "name": "db"}}})), None);
    }

    #[test]
    fn copies_inside_copies_do_not_grow_without_end() {
        let nested = (0..40).fold(String::from("hunter2"), |inner, _| {
            let escaped = inner.replace('\\', r"\u005c").replace('"', r"\u0022");
            format!(r#"{{"kind":"Secret","data":{{}},"metadata":{{"annotations":{{"{LAST_APPLIED}":"{escaped}"}}}}}}"#)
        });
        let kept = withheld("Service", json!({"note": nested})).unwrap().to_string();
        assert!(kept.len() < 2000 && !kept.contains("hunter2"), "{kept}");
    }

    #[test]
    fn only_a_config_map_that_helm_stores_a_release_in_is_confidential() {
        let record = json!({"metadata": {"labels": {"owner": "helm"}}, "data": {"release": "H4sI"}});
        assert_eq!(withheld("ConfigMap", record).unwrap()["data"]["release"], WITHHELD);
        assert_eq!(withheld("ConfigMap", json!({"data": {"tool": "helm"}})), None);
    }
}
