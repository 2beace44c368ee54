//! A wildcard pattern, in which `*` matches any text and `?` one character. Brackets have no special meaning,
//! since paths are full of them.

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::path::FieldPath;

#[derive(Clone, Debug, PartialEq, Deserialize)]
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

    /// Whether it matches `Kind` or `Kind.group`.
    pub fn matches_kind(&self, group: &str, kind: &str) -> bool {
        self.matches(kind) || self.matches(&format!("{kind}.{group}"))
    }

    /// Whether it matches the path, or a field that the path lies under.
    pub fn covers(&self, path: &FieldPath) -> bool {
        path.any_prefix(|text| self.matches(text))
    }
}
