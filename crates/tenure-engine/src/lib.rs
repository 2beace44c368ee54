//! One function for each question that Tenure answers. Each reads from the cluster what the question needs, hands that
//! to the rules in `tenure-core`, and returns the report.
//!
//! This crate is internal to Tenure and may change in any release.

pub mod apply;
mod apply_sets;
mod baseline;
mod blame;
mod build;
mod check;
mod comparison;
mod current;
pub mod edits;
mod error;
mod find;
mod history;
mod ignore_rules;
mod judging;
pub mod mend;
mod naming;
mod observations;
mod ownership;
mod plan;
mod put_back;
mod reads;
mod releases;
mod sides;
mod status;
mod target;
#[cfg(test)]
mod tests;

pub use baseline::{Base, Baseline, Charts, Declared, DiffOptions, ManifestSources, RepoSources, Repos};
pub use blame::blame;
pub use build::build;
pub use check::check;
pub use comparison::{compare, drift_report};
pub use current::{Drift, Healths};
pub use error::Error;
pub use find::find;
pub use history::{HistoryQuery, history, stored_history};
pub use naming::Selection;
pub use ownership::{impact, orphans, tree, why};
pub use plan::plan;
pub use reads::read_as;
pub use sides::{Side, SideOptions, compare_sides};
pub use status::{status, status_of_declared, wait};
pub use target::{OpenCluster, OpenError, Opening, Target, across, observed};

/// Called with the number of steps done and their total, from many threads.
pub type Progress<'p> = &'p (dyn Fn(usize, usize) + Sync);
