//! One function for each question: gather the observations, ask the core, return its report.
//!
//! This crate is internal to Tenure and may change in any release.

pub mod apply;
mod build;
mod charts;
mod check;
mod current;
mod declared;
mod diff;
pub mod edits;
mod error;
mod judging;
mod listing;
mod observations;
mod ownership;
mod releases;
mod scan;
mod sets;
mod status;
mod subjects;
mod target;
mod unread;

pub use build::build;
pub use check::check;
pub use current::{Drift, Healths, Standard};
pub use declared::{Charts, Declared};
pub use diff::{DiffOptions, diff};
pub use error::Error;
pub use ownership::{impact, orphans, tree, why};
pub use scan::scan;
pub use status::{status, status_of_declared, wait};
pub use subjects::Selection;
pub use target::{OpenError, Opening, Target, across, observed};
pub use unread::Unread;

/// Told how many of how many steps are done. It is called from many threads.
pub type Progress<'p> = &'p (dyn Fn(usize, usize) + Sync);
