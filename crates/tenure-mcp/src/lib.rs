//! The read-only questions as MCP tools, with answers that fit a model's context.
//!
//! This crate is internal to Tenure and may change in any release.

mod answer;
mod arguments;
mod questions;
mod shorten;
mod stdio;
mod tools;

pub use questions::{Questions, SourceKind, Sources};
pub use stdio::{ServeError, serve};
