//! Paths into a document, by mapping key and list index.

use serde_json::Value;

/// One step of a path into a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl Step<'_> {
    /// The value that is this one step below `parent`.
    pub fn get(self, parent: &Value) -> Option<&Value> {
        match self {
            Self::Key(key) => parent.get(key),
            Self::Index(index) => parent.get(index),
        }
    }
}

/// The value at `path`, or null if there is none.
pub fn follow<'v>(root: &'v Value, path: &[Step<'_>]) -> &'v Value {
    path.iter().try_fold(root, |value, step| step.get(value)).unwrap_or(&Value::Null)
}

/// A path that owns its keys, so that it can outlive the value that they were borrowed from.
#[derive(Clone, Debug)]
pub struct OwnedPath(Vec<OwnedStep>);

#[derive(Clone, Debug)]
enum OwnedStep {
    Key(String),
    Index(usize),
}

impl OwnedPath {
    pub fn new(path: &[Step<'_>]) -> Self {
        let own = |step: &Step<'_>| match *step {
            Step::Key(key) => OwnedStep::Key(key.to_owned()),
            Step::Index(index) => OwnedStep::Index(index),
        };
        Self(path.iter().map(own).collect())
    }

    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.0.iter().map(|step| match step {
            OwnedStep::Key(key) => Step::Key(key),
            OwnedStep::Index(index) => Step::Index(*index),
        })
    }
}
