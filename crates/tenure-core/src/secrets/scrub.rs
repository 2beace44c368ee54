//! Takes Secret values out of a message that somebody else wrote, such as an admission policy's denial.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{
    LAST_APPLIED, MAX_TEXT_DEPTH, holds_secret, is_embedded_secret, parse_last_applied, take_data, text,
};

/// A message may quote only a part of a value, so every run of this many bytes that they share is blanked.
const SHARED_RUN: usize = 6;
/// Shorter values occur inside other words by chance, so they are blanked only where they stand alone.
const SHORTEST_IN_WORD: usize = 4;

/// The values that a message must not show.
#[derive(Default)]
pub(crate) struct SecretValues {
    spellings: Vec<String>,
    /// Text that might be secret, such as a chart's values. It is blanked only where it appears in full.
    whole: Vec<String>,
    /// Whether some text holds a Secret whose values could not be read from it.
    is_incomplete: bool,
}

impl SecretValues {
    /// Adds the object's data if it is a Secret, and that of every Secret inside it.
    pub fn add_object(&mut self, kind: &str, object: Value) {
        match kind {
            "Secret" => self.add_secret(object),
            _ => self.add_embedded(object, MAX_TEXT_DEPTH),
        }
    }

    /// Adds one of a chart's values. Most are names of images and hosts, whose parts a message should keep.
    pub fn add_text(&mut self, value: String) {
        self.whole.extend([BASE64_STANDARD.encode(&value), value]);
    }

    pub fn is_empty(&self) -> bool {
        self.spellings.is_empty() && self.whole.is_empty() && !self.is_incomplete
    }

    /// Whether the text has a whole line of any value. Values too short to tell from other words do not count.
    pub fn are_in(&self, text: &str) -> bool {
        let mut lines = self.spellings.iter().flat_map(|value| value.lines()).map(str::trim);
        lines.any(|line| line.len() >= SHORTEST_IN_WORD && text.contains(line))
    }

    fn add_secret(&mut self, mut secret: Value) {
        let applied = parse_last_applied(&secret["metadata"]["annotations"][LAST_APPLIED], 1);
        self.spellings.extend(applied.into_iter().flat_map(|mut applied| take_data(&mut applied)));
        self.spellings.extend(take_data(&mut secret));
    }

    fn add_embedded(&mut self, mut value: Value, depth: usize) {
        match value {
            _ if is_embedded_secret(&value) => match value.get_mut("items").map(Value::take) {
                Some(Value::Array(items)) => items.into_iter().for_each(|item| self.add_secret(item)),
                _ => self.add_secret(value),
            },
            Value::Object(entries) => {
                entries.into_iter().for_each(|(_, value)| self.add_embedded(value, depth))
            }
            Value::Array(items) => items.into_iter().for_each(|item| self.add_embedded(item, depth)),
            Value::String(text) if holds_secret(&text) => {
                let before = self.spellings.len();
                for document in text::documents(&text).filter(|_| depth > 0).unwrap_or_default() {
                    self.add_embedded(document, depth - 1);
                }
                self.is_incomplete |= self.spellings.len() == before;
                // The message may quote the text itself, comments and all.
                self.spellings.push(text);
            }
            _ => {}
        }
    }

    /// The message with `…` in place of each value, in any letter case. `None` if not all values are known.
    pub fn scrub(&self, message: &str) -> Option<String> {
        if self.is_incomplete {
            return None;
        }
        let lower = message.to_ascii_lowercase();
        let mut runs = HashMap::<&[u8], Vec<usize>>::new();
        lower
            .as_bytes()
            .windows(SHARED_RUN)
            .enumerate()
            .for_each(|(start, run)| runs.entry(run).or_default().push(start));

        let mut hidden = vec![false; message.len()];
        for value in self.spellings.iter().flat_map(|value| escapes(value)) {
            for start in value.as_bytes().windows(SHARED_RUN).filter_map(|run| runs.remove(run)).flatten() {
                hidden[start..start + SHARED_RUN].fill(true);
            }
        }
        let values = self.spellings.iter().chain(&self.whole).flat_map(|value| escapes(value));
        for value in values.filter(|value| !value.is_empty()) {
            for (start, _) in lower.match_indices(&value) {
                let end = start + value.len();
                let is_in_word = lower[..start].ends_with(char::is_alphanumeric)
                    || lower[end..].starts_with(char::is_alphanumeric);
                if value.len() >= SHORTEST_IN_WORD || !is_in_word {
                    hidden[start..end].fill(true);
                }
            }
        }
        let mut scrubbed = String::new();
        for (at, c) in message.char_indices() {
            match hidden[at..at + c.len_utf8()].contains(&true) {
                true if scrubbed.ends_with('…') => {}
                true => scrubbed.push('…'),
                false => scrubbed.push(c),
            }
        }
        Some(scrubbed)
    }
}

/// The value as it is, and as a quoted string would spell it, in lower case.
fn escapes(value: &str) -> [String; 3] {
    let json = Value::from(value).to_string();
    [value.trim(), &value.escape_debug().to_string(), json.trim_matches('"')].map(str::to_ascii_lowercase)
}
