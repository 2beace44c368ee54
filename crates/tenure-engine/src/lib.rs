//! One function for each question: gather the observations, ask the core, return its report.
//!
//! This crate is internal to Tenure and may change in any release.

mod diff;
mod observations;
mod ownership;
mod releases;
mod status;
mod subjects;
mod target;

pub use diff::{DiffOptions, diff};
pub use ownership::{impact, orphans, tree, why};
pub use status::{status, status_of_declared, wait};
pub use subjects::Selection;
pub use target::{OpenError, Opening, Target};

/// Told how many of how many steps are done. It is called from many threads.
pub type Progress<'p> = &'p (dyn Fn(usize, usize) + Sync);
