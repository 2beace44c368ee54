//! Where Secret values can be, and how to keep an object without them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use crate::GroupKind;

/// Stands in a snapshot for a value that was left out. It is not base64, so no Secret's `data` can hold it.
pub const WITHHELD: &str = "<withheld by tenure>";

pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Deployers keep whole copies of a Secret in its annotations, some of them compressed, so no search finds
/// the values in them. An annotation up to this long is too short to be one.
const SHORT_ANNOTATION: usize = 100;

/// Whether the object's data are Secret values: a Secret, or a ConfigMap in which Helm keeps a release.
pub(crate) fn is_confidential(kind: &GroupKind, object: &Value) -> bool {
    kind.is("", "Secret") || (kind.is("", "ConfigMap") && object["metadata"]["labels"]["owner"] == "helm")
}

/// The object without any Secret value, or `None` if it holds none.
pub fn withhold(kind: &GroupKind, object: &RawValue) -> Result<Option<Box<RawValue>>, serde_json::Error> {
    let suspect = kind.is("", "Secret")
        || (kind.is("", "ConfigMap") && object.get().contains("\"helm\""))
        || object.get().contains(r#"\"Secret\""#);
    if !suspect {
        return Ok(None);
    }
    let mut object: Value = serde_json::from_str(object.get())?;
    let changed = withhold_values(kind, &mut object);
    changed.then(|| to_raw_value(&object)).transpose()
}

/// Replaces each Secret value in the object, and tells whether there could be any.
pub(crate) fn withhold_values(kind: &GroupKind, object: &mut Value) -> bool {
    let confidential = is_confidential(kind, object);
    let values = if confidential { take_data(object) } else { Vec::new() };
    let Some(annotations) = object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) else {
        return confidential;
    };
    if confidential {
        withhold_annotations(annotations, &values);
    }
    let copied = annotations.get_mut(LAST_APPLIED).is_some_and(|copy| withhold_copy(copy, confidential));
    confidential || copied
}

/// Blanks the data, and returns each value in the spellings that a copy could use.
fn take_data(object: &mut Value) -> Vec<String> {
    let mut spellings = Vec::new();
    for field in ["data", "stringData", "binaryData"] {
        match object.get_mut(field) {
            Some(Value::Object(data)) => {
                for value in data.values_mut() {
                    if let Value::String(text) = std::mem::replace(value, WITHHELD.into()) {
                        let decoded = BASE64_STANDARD.decode(&text).unwrap_or_default();
                        spellings.extend([String::from_utf8_lossy(&decoded).trim().to_owned(), text]);
                    }
                }
            }
            Some(Value::Null) | None => {}
            Some(malformed) => *malformed = WITHHELD.into(),
        }
    }
    spellings.retain(|spelling| !spelling.is_empty());
    spellings
}

fn withhold_annotations(annotations: &mut Map<String, Value>, values: &[String]) {
    // Ownership rests on these, and a short value such as a user name often occurs in them by chance.
    let names_an_owner = |key: &str| {
        ["meta.helm.sh/", "helm.sh/", "argocd.argoproj.io/", "kubernetes.io/service-account.", "applyset."]
            .iter()
            .any(|prefix| key.starts_with(prefix))
    };
    for (_, annotation) in
        annotations.iter_mut().filter(|(key, _)| *key != LAST_APPLIED && !names_an_owner(key))
    {
        let text = annotation.as_str().unwrap_or_default();
        if text.len() > SHORT_ANNOTATION || values.iter().any(|value| text.contains(value)) {
            *annotation = WITHHELD.into();
        }
    }
}

/// The last-applied annotation keeps its shape, which tells what was sent. A controller may have copied it
/// from a Secret to an object of another kind.
fn withhold_copy(annotation: &mut Value, confidential: bool) -> bool {
    let copy = annotation.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    match copy.filter(Value::is_object) {
        Some(mut copy) if confidential || copy["kind"] == "Secret" => {
            withhold_values(&GroupKind::new("", "Secret"), &mut copy);
            *annotation = copy.to_string().into();
            true
        }
        None if confidential => {
            *annotation = WITHHELD.into();
            true
        }
        _ => false,
    }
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
    fn only_a_config_map_that_helm_stores_a_release_in_is_confidential() {
        let record = json!({"metadata": {"labels": {"owner": "helm"}}, "data": {"release": "H4sI"}});
        assert_eq!(withheld("ConfigMap", record).unwrap()["data"]["release"], WITHHELD);
        assert_eq!(withheld("ConfigMap", json!({"data": {"tool": "helm"}})), None);
    }
}
