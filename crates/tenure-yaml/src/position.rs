//! Places in a file: a line and column, a span of text, and the place of a repeated key.

use std::ops::Range;

/// A line and a column, both counted from 1. Columns count characters, not bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    /// Where `text` ends, if it starts at this position.
    pub(crate) fn after(self, text: &str) -> Self {
        match text.rsplit_once('\n') {
            Some((_, last)) => {
                Self { line: self.line + text.matches('\n').count(), column: last.chars().count() + 1 }
            }
            None => Self { line: self.line, column: self.column + text.chars().count() },
        }
    }
}

/// A stretch of a file's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// Offsets into the whole text that was split, not into one document.
    pub bytes: Range<usize>,
    pub start: Position,
    /// The position just after the last character.
    pub end: Position,
}

/// Where a value and its key are written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spans {
    /// The key with its quotes, and without the colon. `None` for a list item and for a whole document.
    pub key: Option<Span>,
    /// The value with its quotes or brackets, and with its tag and anchor if it has them.
    ///
    /// The span ends before any comment or line break that follows the value. A block mapping starts at its first
    /// key, a block list at its first `-`, and a block scalar at its `|` or `>`, so these three include the comments
    /// between their own lines. Where nothing is written, as in `key:`, the span is empty.
    pub value: Span,
    /// Whether an anchor (`&name`) is on the value, inside it or on one of its ancestors. Rewriting the value then
    /// also changes, or breaks, every alias of that anchor.
    pub is_anchored: bool,
}

/// Why a path has no span.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoSpan {
    #[error("the value is not written in the file")]
    Absent,
    #[error("the value comes from the alias on line {}", .0.line)]
    Alias(Position),
    #[error("the value comes from the `<<` on line {}", .0.line)]
    Merge(Position),
}

/// A key that one mapping has twice. The later value replaces the earlier value, which the author rarely means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepeatedKey {
    pub key: String,
    /// The position of the later key.
    pub at: Position,
    pub earlier_line: usize,
    /// Whether the mapping is the document itself, or one of its `items`.
    pub is_top_level: bool,
}
