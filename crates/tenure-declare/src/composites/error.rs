//! Why a composite gives no objects.

use std::fmt;

use tenure_core::naming::nearest;
use tenure_yaml::{OwnedPath, Step};

/// An input that is wrong or missing. The message names the input and never quotes its value.
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{}` {problem}", Dotted(path))]
pub struct Error {
    path: OwnedPath,
    problem: String,
}

impl Error {
    pub(super) fn new(path: &[Step<'_>], problem: impl Into<String>) -> Self {
        Self { path: OwnedPath::new(path), problem: problem.into() }
    }

    pub(super) fn at(keys: &[&str], problem: impl Into<String>) -> Self {
        Self::new(&keys.iter().copied().map(Step::Key).collect::<Vec<_>>(), problem)
    }

    /// The path of the input in the composite's document.
    pub(super) fn path(&self) -> impl Iterator<Item = Step<'_>> {
        self.path.steps()
    }
}

/// A hint that names the known word nearest to `written`, or lists them all if none is near.
pub(super) fn suggestion(written: &str, known: &[&str]) -> String {
    match nearest(written, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use one of {}", known.join(", ")),
    }
}

struct Dotted<'a>(&'a OwnedPath);

impl fmt::Display for Dotted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.steps().enumerate().try_for_each(|(depth, step)| match step {
            Step::Key(key) => write!(out, "{}{}", if depth == 0 { "" } else { "." }, key.escape_debug()),
            Step::Index(index) => write!(out, "[{index}]"),
        })
    }
}
