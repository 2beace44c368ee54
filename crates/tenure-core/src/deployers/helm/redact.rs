//! Keeps a record's Secret values, and the chart's values, out of reports and snapshots.

use serde_json::Value;
use serde_json::value::RawValue;

use super::record::{Record, objects};
use crate::secrets::{self, SecretValues};
use crate::{GroupKind, ObjectRef};

/// Shorter chart values are not scrubbed, since they occur in any sentence by chance.
const SHORTEST_VALUE: usize = 4;

impl Record {
    /// Helm's description of how the revision went, scrubbed. After a failure it can quote the chart's
    /// values, or a whole live Secret.
    pub(super) fn description(&self) -> String {
        let description = &self.info.description;
        let text =
            description.split_once('{').map_or_else(|| description.clone(), |(start, _)| format!("{start}…"));
        let mut values = SecretValues::default();
        if let Some(config) = self.config.as_ref().and_then(|config| serde_json::from_str(config.get()).ok())
        {
            collect_text(&config, &mut values);
        }
        let manifests = self.hooks().iter().map(|hook| &hook.manifest).chain([&self.manifest]);
        for object in manifests.flat_map(|manifest| objects(manifest).unwrap_or_default()) {
            if object.kind == "Secret" || secrets::mentions_secret(object.json.get()) {
                values.add_object(&object.kind, serde_json::from_str(object.json.get()).unwrap_or_default());
            }
        }
        values.scrub(&text).map_or("…".to_owned(), |text| without_quoted_values(&text))
    }
}

/// Blanks what follows `value: "` in a validation error. A template may have derived that value from a secret
/// one, so searching for the known values is not enough.
fn without_quoted_values(text: &str) -> String {
    const START: &str = "value: \"";
    let mut parts = text.split(START);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let mut is_escaped = false;
        let end = part.find(|c| {
            let ends = c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            ends
        });
        text + START + "…" + end.map_or("", |end| &part[end..])
    })
}

fn collect_text(value: &Value, found: &mut SecretValues) {
    let mut add = |text: String| (text.len() >= SHORTEST_VALUE).then(|| found.add_text(text));
    match value {
        Value::String(text) => _ = add(text.clone()),
        Value::Number(number) => _ = add(number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| collect_text(item, found)),
        Value::Object(entries) => entries.values().for_each(|value| collect_text(value, found)),
        _ => {}
    }
}

/// If the object is a release record, it loses the chart's files and the user's values, which can be a hundred times the
/// size of its manifest. Any other object is returned as it is.
pub fn without_chart(id: &ObjectRef, stored: Box<RawValue>) -> Box<RawValue> {
    let slimmed = || {
        let mut record = Record::decode(&id.kind, &stored).ok()?;
        record.info.description = record.description();
        let mut object: Value = serde_json::from_str(stored.get()).ok()?;
        *object.pointer_mut("/data/release")? = record.encode(&id.kind)?.into();
        serde_json::value::to_raw_value(&object).ok()
    };
    super::is_record(id).then(slimmed).flatten().unwrap_or(stored)
}

/// A new `data.release` with the same manifest and hooks, but without Secret values, the chart's files or the
/// user's values. `None` if `stored` is not a readable release record.
pub(crate) fn redacted(storage: &str, stored: &RawValue) -> Option<String> {
    let mut record = Record::decode(storage, stored).ok()?;
    record.info.description = record.description();
    for manifest in
        record.hooks.iter_mut().flatten().map(|hook| &mut hook.manifest).chain([&mut record.manifest])
    {
        *manifest = without_secrets(manifest)?;
    }
    record.encode(storage)
}

/// The manifest without Secret values. Serializing each object again also drops the comments, where a
/// template may have left a value.
fn without_secrets(manifest: &str) -> Option<String> {
    let mut text = String::new();
    for object in objects(manifest).ok()? {
        let json = secrets::withhold(&GroupKind::new(object.api.group, object.kind), &object.json)
            .ok()?
            .unwrap_or(object.json);
        text += "---\n";
        text += &tenure_yaml::to_yaml(&serde_json::from_str(json.get()).ok()?);
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_refused_value_is_blanked_and_the_reason_is_kept() {
        let text = r#"Pod "web" is invalid: Invalid value: "a\"b": too odd, Unsupported value: "cut"#;
        assert_eq!(
            super::without_quoted_values(text),
            r#"Pod "web" is invalid: Invalid value: "…": too odd, Unsupported value: "…"#
        );
    }
}
