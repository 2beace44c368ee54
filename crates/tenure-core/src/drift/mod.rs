//! The one comparison: is a live object what its declaration says, and if not, who wrote the difference?
//!
//! It has four stages, each a folder that stands only on those before it:
//!
//! 1. `compare` finds what differs, by the schema alone.
//! 2. `attribute` says who wrote each difference, and drops what controllers and the server added.
//! 3. `classify` labels what is left by the user's policy: drift, ignored, accepted or filtered.
//! 4. `report` turns the labelled differences into the document that is printed.
//!
//! For a plan, `update` follows the second stage, and predicts what deploying would write. `mend` follows the third,
//! for `revert` and `keep`.
//!
//! `judge` runs the first two on each object as it is read, and gives an [`ObjectDiff`]. The last two run on all the
//! [`Findings`] of a run. Managed fields are parsed only once something differs, or if a person has written to an
//! object of Helm's, so an object in sync stays cheap.

pub(crate) mod attribute;
mod classify;
pub(crate) mod compare;
mod judge;
pub mod mend;
pub(crate) mod object_comparison;
mod object_diff;
mod report;
#[cfg(test)]
mod tests;
pub(crate) mod update;

pub(crate) use attribute::amount;
pub use attribute::{Classes, DeployedObject, EditRecord, EditedField, Held, add_users};
pub(crate) use classify::label_ignored;
pub use classify::{Acceptance, Accepted, Changes, Policy, Rule, Terms};
pub use compare::Quantity;
pub use compare::normalize::declares_marks;
pub(crate) use compare::normalize::without_server_metadata;
pub use judge::JudgeInputs;
pub(crate) use object_diff::ObjectVersion;
pub use object_diff::{
    Actor, Change, Field, Findings, Label, ObjectDiff, Origin, Unmanaged, Verdict, Writer,
};
pub(crate) use report::reason_and_detail;
pub use report::{DriftReport, FleetReport, ObjectReport, Summary};
pub use update::{Deployments, SetUse};
