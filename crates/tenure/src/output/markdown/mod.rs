//! Reports as comments for a pull request. Text from a cluster is always formatted as code, so it cannot link, mention
//! anybody, or break out of its table.

pub mod drift;
pub mod plan;

use super::text::style::plain;

/// GitHub refuses a comment of more than 65,536 characters.
const LONGEST_COMMENT: usize = 60_000;

/// Formats text as code: in backticks where that is safe in a table, and otherwise as [`html_code`].
fn code(text: &str) -> String {
    match plain(text) {
        text if text.trim().is_empty() => String::new(),
        text if text.contains(['`', '|', '<', '>', '\\', '&']) => html_code(&text),
        text => format!("`{text}`"),
    }
}

/// Formats text in `<code>`, with all punctuation as HTML entities.
fn html_code(text: &str) -> String {
    let escape =
        |c: char| if c.is_ascii_punctuation() { format!("&#{};", u32::from(c)) } else { c.to_string() };
    format!("<code>{}</code>", plain(text).chars().map(escape).collect::<String>())
}
