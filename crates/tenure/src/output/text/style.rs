//! Colours, and the escaping that makes any text safe to print.

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const QUIET: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();
pub const WRITER: Style = AnsiColor::Cyan.on_default();
pub const ONLY_DECLARED: Style = AnsiColor::Red.on_default();
pub const ONLY_LIVE: Style = AnsiColor::Green.on_default();

/// The text with everything that could move the cursor, or reorder or hide characters, spelled out.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let escape = |c: char| if is_unprintable(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(escape).collect::<String>().into()
}

fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", plain(text))
}

/// How many columns painted text takes.
pub fn width(painted: &str) -> usize {
    anstream::adapter::strip_str(painted).map(|part| part.chars().count()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_and_reordering_marks_are_spelled_out() {
        assert_eq!(plain("a\u{1b}[2J\r\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}é");
    }
}
