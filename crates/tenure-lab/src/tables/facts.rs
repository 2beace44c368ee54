//! What the probes showed, by type and field.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::kinds::items;
use crate::schema::Schema;

/// Also valid as base64.
pub(super) const MARK_TEXT: &str = "markmark";
pub(super) const MARK_NUMBER: u32 = 7919;

#[derive(Default)]
pub(super) struct Facts(BTreeMap<(String, String), Field>);

#[derive(Default)]
struct Field {
    keeps_zero: bool,
    /// As JSON text, which sorts.
    defaults: BTreeSet<String>,
}

impl Facts {
    /// Compares what was sent with what the server made of it.
    pub fn learn(&mut self, schema: Schema, sent: &Value, decoded: &Value) {
        if let Some(item) = schema.item() {
            items(sent).zip(items(decoded)).for_each(|(sent, decoded)| self.learn(item, sent, decoded));
        }
        for (name, value) in decoded.as_object().into_iter().flatten() {
            match (schema.field(name), sent.get(name)) {
                (Some(field), Some(sent)) if field.zero().as_ref() == Some(sent) => {
                    self.field(schema, name).keeps_zero |= sent == value;
                }
                (Some(field), None) if is_default(schema, field, value) => {
                    self.field(schema, name).defaults.insert(value.to_string());
                }
                (field, Some(sent)) => {
                    if let Some(inner) = field.or(schema.entry()) {
                        self.learn(inner, sent, value);
                    }
                }
                (_, None) => {}
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (key, theirs) in other.0 {
            let ours = self.0.entry(key).or_default();
            ours.keeps_zero |= theirs.keeps_zero;
            ours.defaults.extend(theirs.defaults);
        }
    }

    /// JSON with one line for each field.
    pub fn to_table(&self) -> String {
        let mut types: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for ((type_name, name), field) in &self.0 {
            if let Some(facts) = field.to_json() {
                types.entry(type_name).or_default().push(format!("    \"{name}\": {facts}"));
            }
        }
        let types =
            types.iter().map(|(name, fields)| format!("  \"{name}\": {{\n{}\n  }}", fields.join(",\n")));
        format!("{{\n{}\n}}\n", types.collect::<Vec<_>>().join(",\n"))
    }

    fn field(&mut self, schema: Schema, name: &str) -> &mut Field {
        self.0.entry((schema.name.into(), name.into())).or_default()
    }
}

impl Field {
    fn to_json(&self) -> Option<String> {
        let is_marked =
            |value: &String| value.contains(MARK_TEXT) || value.contains(&MARK_NUMBER.to_string());
        if self.defaults.iter().any(is_marked) {
            // A copy of a neighbour, as `targetPort` is of `port`: its zero was only the neighbour's.
            return None;
        }
        let mut defaults: Vec<_> = self.defaults.iter().map(String::as_str).collect();
        if defaults.len() > 1 {
            // Beside a real default, a 0 is what conversion leaves in a struct that does not apply,
            // such as the `rollingUpdate` of a `Recreate` strategy.
            defaults.retain(|&value| value != "0");
        }
        let mut facts = Vec::new();
        if !defaults.is_empty() {
            facts.push(format!("\"defaults\": [{}]", defaults.join(", ")));
        }
        if self.keeps_zero {
            facts.push("\"keepsZero\": true".into());
        }
        (!facts.is_empty()).then(|| format!("{{{}}}", facts.join(", ")))
    }
}

/// Whether a filled-in value tells more than the schema does.
fn is_default(owner: Schema, field: Schema, value: &Value) -> bool {
    let stated = field.keyword("default");
    // What one kind puts in its labels or annotations must not pass for a default of all metadata.
    let is_metadata = owner.name.ends_with(".meta.v1.ObjectMeta");
    let is_now = field.keyword("format") == "date-time";
    !(value.is_null() || value == stated || *stated == json!({}) || is_metadata || is_now)
}
