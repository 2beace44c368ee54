//! Reads YAML and JSON as kubectl does. Any other reading of `yes` or `0644` would show up as drift.
//!
//! [`decode`] turns bytes into text, [`split`] cuts the text into documents without building them, and
//! [`Document::parse`] builds one. So a caller can parse on all cores and drop each tree after use.
//! [`Document::outline`] also finds where each value is written, which costs a second pass over the text. With that,
//! [`rewrite`] changes values and keeps all other bytes.
//!
//! This crate is internal to Tenure and may change in any release.

mod document;
mod emit;
mod error;
mod events;
mod json;
pub mod limits;
mod outline;
mod path;
mod position;
mod scalar;
mod simple;
mod split;
mod tree;

use std::borrow::Cow;

pub use document::{Document, Item, Parsed};
pub use emit::{is_plain, to_yaml};
pub use error::{Cause, Error};
pub use outline::{Outline, Unwritable, rewrite};
pub use path::{OwnedPath, Step, follow};
pub use position::{NoSpan, Position, RepeatedKey, Span, Spans};
pub use split::split;

/// Reads UTF-8, or UTF-16 with a byte order mark. Invalid bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
