//! Writes YAML that kubectl reads back as the same value. A YAML 1.2 writer would leave `on` unquoted.

use serde_json::Value;

use crate::scalar::Scalar;

/// A longer key cannot stand on one line with its value.
const SIMPLE_KEY_LIMIT: usize = 1000;

/// One document in block style, ending with a line break.
pub fn to_yaml(value: &Value) -> String {
    Layout { mapping: 2, list: 0, is_name_first: false }.write(value)
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// How far a mapping is indented below its key. `list` is the same for a list.
    pub mapping: usize,
    pub list: usize,
    /// Whether `name` comes before the other keys, as people write it.
    pub is_name_first: bool,
}

impl Layout {
    pub fn write(self, value: &Value) -> String {
        let mut text = String::new();
        write(&mut text, value, 0, self);
        text
    }
}

/// Whether the text can be written without quotes and still be read as the same string. `on` and `1.0` cannot.
pub fn is_plain(text: &str) -> bool {
    let safe = |c: char| c.is_alphanumeric() || " ./_-+=:@$()*~^%;<>,".contains(c);
    let starts_safely = text.starts_with(|c: char| c.is_alphanumeric() || "/_$(".contains(c))
        || text.strip_prefix("--").is_some_and(|flag| flag.starts_with(char::is_alphanumeric));
    // Other YAML parsers read `2024-01-02` as a date and `12:30` as a base-60 number.
    let numeric =
        text.starts_with(|c: char| c.is_ascii_digit()) && (text.contains(':') || text.get(4..5) == Some("-"));
    starts_safely
        && !numeric
        && text.chars().all(safe)
        && !text.contains(": ")
        && !text.ends_with([' ', ':'])
        && matches!(Scalar::resolve(text.to_owned(), None, true), Ok(Scalar::Text(_)))
}

/// Writes the value, starting on the current line. Further lines are indented by `indent`.
fn write(out: &mut String, value: &Value, indent: usize, layout: Layout) {
    let start_line = |out: &mut String, indent| {
        if out.ends_with('\n') {
            out.extend(std::iter::repeat_n(' ', indent));
        }
    };
    match value {
        Value::Object(entries) if !entries.is_empty() => {
            let (first, rest): (Vec<_>, Vec<_>) =
                entries.iter().partition(|(key, _)| layout.is_name_first && *key == "name");
            for (key, value) in first.into_iter().chain(rest) {
                start_line(out, indent);
                let key = scalar(key);
                if key.len() > SIMPLE_KEY_LIMIT {
                    out.push_str(&format!("? {key}\n"));
                    start_line(out, indent);
                } else {
                    out.push_str(&key);
                }
                let (separator, indent) = match value {
                    Value::Object(entries) if !entries.is_empty() => (":\n", indent + layout.mapping),
                    Value::Array(items) if !items.is_empty() => (":\n", indent + layout.list),
                    _ => (": ", indent + 2),
                };
                out.push_str(separator);
                write(out, value, indent, layout);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for item in items {
                start_line(out, indent);
                out.push_str("- ");
                write(out, item, indent + 2, layout);
            }
        }
        Value::String(text) if indent > 0 && fits_a_literal_block(text) => {
            out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
            for line in text.lines() {
                start_line(out, if line.is_empty() { 0 } else { indent });
                out.push_str(line);
                out.push('\n');
            }
        }
        Value::String(text) => out.push_str(&(scalar(text) + "\n")),
        other => out.push_str(&format!("{other}\n")),
    }
}

fn fits_a_literal_block(text: &str) -> bool {
    text.trim_end().contains('\n')
        && !text.starts_with(char::is_whitespace)
        && text.strip_suffix('\n').unwrap_or(text) == text.trim_end()
        && text.chars().all(|c| matches!(c, '\n' | '\t') || !needs_escape(c))
}

pub(crate) fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn scalar(text: &str) -> String {
    if is_plain(text) {
        return text.to_owned();
    }
    quoted(text)
}

pub(crate) fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '\n' | '\t' | '\r' => c.escape_default().to_string(),
        _ if needs_escape(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
