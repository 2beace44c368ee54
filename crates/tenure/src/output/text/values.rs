//! Field values on one line where they fit, and as a line diff where they do not.

use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::style::{ONLY_DECLARED, ONLY_LIVE, QUIET, paint};
use super::words::shorten;

const INLINE_WIDTH: usize = 60;
const LINE_WIDTH: usize = 200;
const LINES_SHOWN: usize = 40;
const CONTEXT_LINES: usize = 2;
/// After this time the diff algorithm settles for a coarser result, which is still correct.
const DIFF_DEADLINE: Duration = Duration::from_millis(500);

/// The value on one line, or `None` if it needs lines of its own.
pub fn inline(value: &Value) -> Option<String> {
    let multiline = value.as_str().is_some_and(|text| text.trim_end().contains('\n'));
    Some(flow(value)).filter(|text| !multiline && text.chars().count() <= INLINE_WIDTH)
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(text) if tenure_yaml::is_plain(text) && !text.contains([' ', ',']) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries: Vec<String> =
                entries.iter().map(|(key, value)| format!("{key}: {}", flow(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// The lines that differ, painted: `-` for what only the declaration has, `+` for what only the cluster has.
pub fn line_diff(declared: Option<&Value>, live: Option<&Value>) -> Vec<String> {
    let as_text = |value: Option<&Value>| match value {
        Some(Value::String(text)) => text.clone(),
        Some(value) => tenure_yaml::to_yaml(value),
        None => String::new(),
    };
    let (declared, live) = (as_text(declared), as_text(live));
    let diff = TextDiff::configure().timeout(DIFF_DEADLINE).diff_lines(&declared, &live);
    // A lone difference in the last line break would otherwise show as two equal lines.
    let ends_differ =
        !declared.is_empty() && !live.is_empty() && declared.ends_with('\n') != live.ends_with('\n');

    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        if !lines.is_empty() {
            lines.push(paint(QUIET, "  …"));
        }
        for change in hunk.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let (symbol, style) = match change.tag() {
                ChangeTag::Delete => ('-', ONLY_DECLARED),
                ChangeTag::Insert => ('+', ONLY_LIVE),
                ChangeTag::Equal => (' ', QUIET),
            };
            let line = change.value().strip_suffix('\n').unwrap_or(change.value());
            let remark = if ends_differ && change.missing_newline() { "  (no final line break)" } else { "" };
            lines.push(paint(
                style,
                &format!("{symbol} {}{remark}", shorten(&line.replace('\t', "    "), LINE_WIDTH)),
            ));
        }
    }
    if lines.len() > LINES_SHOWN {
        let left_out = lines.split_off(LINES_SHOWN - 1).len();
        lines.push(paint(QUIET, &format!("  … {left_out} more lines, which -o json has")));
    }
    lines
}
