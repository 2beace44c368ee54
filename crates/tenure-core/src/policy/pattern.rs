//! Text in which `*` stands for any text and `?` for one character. Brackets are plain, as paths are full of them.

use serde::Deserialize;
use wildmatch::WildMatch;

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub struct Pattern(WildMatch);

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self(WildMatch::new(&text))
    }
}

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text)
    }

    /// Whether it matches the path, or a field that the path lies under.
    pub fn covers(&self, path: &str) -> bool {
        let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
        let mut starts_step = |c: char| {
            let starts = depth == 0 && matches!(c, '.' | '[');
            match c {
                '"' if !is_escaped => is_quoted = !is_quoted,
                '[' if !is_quoted => depth += 1,
                ']' if !is_quoted => depth -= 1,
                _ => {}
            }
            is_escaped = c == '\\' && !is_escaped;
            starts
        };
        self.matches(path) || path.char_indices().any(|(end, c)| starts_step(c) && self.matches(&path[..end]))
    }
}
