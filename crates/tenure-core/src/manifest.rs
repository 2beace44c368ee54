//! A declared object, and where it was declared.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::ApiVersion;

/// A line of an input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    /// The path as the user gave it, or a description such as `<stdin>`.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// One declared object.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub api: ApiVersion,
    pub kind: String,
    /// As written, so possibly empty.
    pub namespace: String,
    /// The name, or the `generateName` prefix if there is no name.
    pub name: String,
    pub at: Location,
    /// A Helm or Argo CD hook, which a healthy install may lack.
    pub hook: bool,
    /// Why no live object can be compared with this one.
    pub obstacle: Option<Obstacle>,
    /// The whole object. It is kept as text because a parsed tree is many times larger.
    pub json: Box<RawValue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// SOPS has not decrypted the document.
    Encrypted,
    /// The server chooses the name.
    GeneratedName,
}
