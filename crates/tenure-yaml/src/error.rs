//! Why a document was refused. No error holds any of the input, which can be a Secret.

use crate::limits;

/// A cause, and the line of the file that it was found on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Error {
    /// Counted from 1.
    pub line: usize,
    pub cause: Cause,
}

/// What is wrong with a document.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    #[error("invalid YAML: {0}")]
    Yaml(&'static str),
    /// The parser often notices a mistake, such as an open quote, long after it was made.
    #[error("invalid YAML: {problem}, {context} that starts on line {since}")]
    YamlSince { problem: &'static str, context: &'static str, since: usize },
    #[error("invalid JSON: {0}")]
    Json(String),
    #[error("only a comment may follow `---` on its line")]
    Separator,
    #[error(
        "kubectl would silently drop the rest of this document; look for a missing `---`, an indented first \
         line, or lines that end in a bare CR"
    )]
    TrailingContent,
    #[error("a key must be text, a boolean or a number that fits 64 bits with a sign")]
    Key,
    #[error("`<<` needs a mapping, or a list of mappings written in place")]
    Merge,
    #[error("an alias has no complete anchor before it in its document; quote text that starts with `*`")]
    UnknownAnchor,
    #[error("a value does not fit its `!!` tag")]
    Tag,
    #[error("JSON cannot hold an infinite number or NaN; quote the value if it is text")]
    NotFinite,
    #[error("the document is larger than {} MiB", limits::DOCUMENT_BYTES >> 20)]
    TooLarge,
    #[error("the input has more than {} documents", limits::DOCUMENTS)]
    TooManyDocuments,
    #[error("an object or a list has more than {} values", limits::VALUES)]
    TooManyValues,
    #[error("the document is nested more than {} levels deep", limits::DEPTH)]
    TooDeep,
    #[error("aliases expand to more than {limit} {unit}")]
    TooManyAliases { limit: usize, unit: &'static str },
}

impl Cause {
    pub(crate) fn at(self, line: usize) -> Error {
        Error { line, cause: self }
    }
}
