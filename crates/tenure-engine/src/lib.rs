//! One function for each question: gather the observations, ask the core, return its report.
//!
//! This crate is internal to Tenure and may change in any release.

mod diff;
mod target;

pub use diff::{DiffOptions, diff};
pub use target::{OpenError, Opening, Target};

/// Told how many of how many steps are done. It is called from many threads.
pub type Progress<'p> = &'p (dyn Fn(usize, usize) + Sync);
