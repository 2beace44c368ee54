//! Secrets that are held as text inside another object, such as a manifest in a ConfigMap.

use serde_json::Value;

use super::{MAX_TEXT_DEPTH, decode_base64, is_embedded_secret};

/// The path of a JSON patch that sets a Secret's value. No other kind has this field.
const PATCHES_DATA: &str = "/stringData";

/// What text with a Secret must contain: the patch path, the word `Secret`, or the base64 of that word at
/// each of the three offsets that it can have.
const SPELLINGS: [&str; 5] = [PATCHES_DATA, "Secret", "U2VjcmV0", "NlY3Jld", "TZWNyZX"];

/// A quick test that rules out most text before anything is parsed.
pub(crate) fn mentions_secret(text: &str) -> bool {
    SPELLINGS.iter().any(|word| text.contains(word))
}

/// Whether the text holds a Secret with its data: as YAML or JSON, in a template, a script or a comment, or in base64.
pub(crate) fn holds_secret(text: &str) -> bool {
    holds_within(text, MAX_TEXT_DEPTH)
}

/// As [`holds_secret`]. `depth` is how many more levels of text inside text may be parsed.
pub(super) fn holds_within(text: &str, depth: usize) -> bool {
    if !mentions_secret(text) {
        return false;
    }
    let Some(depth) = depth.checked_sub(1) else { return true };
    let is_encoded = |word: &str| {
        let decoded = mentions_secret(word).then(|| decode_base64(word)).flatten();
        decoded.is_some_and(|decoded| holds_within(&String::from_utf8_lossy(&decoded), depth))
    };
    let words = || text.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')));
    let words = words().chain(words().filter_map(|word| Some(word.split_once('=')?.1)));
    text.contains(PATCHES_DATA)
        || words.chain([text]).any(is_encoded)
        || tenure_yaml::split(text).iter().any(|document| {
            let mut search = Search { depth, references: 0 };
            // A document that is one string is this same text again, so searching it would find nothing new.
            let parsed = document.parse().ok().filter(|it| !it.value.is_string());
            // What the parser could not read, or dropped, counts as a Secret if it looks like one.
            parsed.is_some_and(|it| search.finds_secret(&it.value))
                || (count_secret_kinds(document.text()) > search.references && has_data_key(document.text()))
        })
}

struct Search {
    depth: usize,
    /// How many mappings with `kind: Secret` had no data, and so only refer to a Secret.
    references: usize,
}

impl Search {
    fn finds_secret(&mut self, value: &Value) -> bool {
        match value {
            _ if is_embedded_secret(value) => true,
            Value::Object(entries) => {
                let has_data = entries.contains_key("data") || entries.contains_key("stringData");
                self.references += usize::from(value["kind"] == "Secret" && !has_data);
                entries.values().any(|value| self.finds_secret(value))
            }
            Value::Array(items) => items.iter().any(|item| self.finds_secret(item)),
            Value::String(text) => {
                self.references += if text.contains('\n') || text.starts_with(['{', '[']) {
                    count_secret_kinds(text)
                } else {
                    0
                };
                holds_within(text, self.depth)
            }
            _ => false,
        }
    }
}

fn is_quoting(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | '\\')
}

/// Counts how often the text says `kind: Secret`, with any quoting, and with `=` in place of `:` too.
fn count_secret_kinds(text: &str) -> usize {
    let is_kind = |(start, word): &(usize, &str)| {
        let (before, after) = (&text[..*start], &text[start + word.len()..]);
        let before = before.trim_end_matches(is_quoting);
        let key = before.strip_suffix("!!str").unwrap_or(before).trim_end().strip_suffix([':', '=']);
        key.is_some_and(|key| key.trim_end_matches(is_quoting).ends_with("kind"))
            && !after.strip_prefix("List").unwrap_or(after).starts_with(char::is_alphanumeric)
    };
    text.match_indices("Secret").filter(is_kind).count()
}

/// Whether the text has a `data` or `stringData` key. The end of `metadata` does not count.
fn has_data_key(text: &str) -> bool {
    let is_key = |(start, word): (usize, &str)| {
        !text[..start].ends_with("meta")
            && text[start + word.len()..].trim_start_matches(is_quoting).starts_with([':', '=', ']'])
    };
    text.match_indices("data").chain(text.match_indices("stringData")).any(is_key)
}

/// The documents of text that holds a Secret, or `None` if some of it cannot be read.
pub(super) fn documents(text: &str) -> Option<Vec<Value>> {
    let decoded = decode_base64(text).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let documents = tenure_yaml::split(decoded.as_deref().unwrap_or(text));
    documents.iter().map(|document| Some(document.parse().ok()?.value)).collect()
}
