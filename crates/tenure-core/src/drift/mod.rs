//! The one comparison: is a live object what its declaration says, and if not, who wrote the difference?
//!
//! [`plan`] says what must be read, and [`Subject::judge`] turns each read into a verdict. Within that,
//! `prepare` removes what is never compared, `walk` finds what differs by the schema alone, and `blame`
//! decides from the recorded writers which of those differences are drift.

mod attribution;
mod blame;
mod compare;
mod defaults;
mod edits;
mod judge;
mod lists;
mod live;
mod managers;
mod masking;
mod neighbours;
mod origin;
mod owners;
mod path;
mod plan;
mod prepare;
mod proposal;
mod quantity;
mod report;
mod scalars;
mod summary;
#[cfg(test)]
mod tests;
mod trace;
mod upgrade;
mod walk;
mod writers;

pub use attribution::{EditRecord, EditedField, attribute, digest};
pub use judge::Evidence;
pub use managers::Classes;
pub(crate) use managers::DEPLOYERS;
pub(crate) use plan::place;
pub use plan::{Basis, Declaration, DeclaredTwice, Subject, first_of_each, plan};
pub use prepare::declares_marks;
pub(crate) use prepare::{MANAGED_BY, fit_to_apply, fold_string_data};
pub use proposal::{Author, Proposal, scaled};
pub use quantity::Quantity;
#[cfg(test)]
pub(crate) use report::Incarnation;
pub use report::{Actor, Change, Declarer, Field, ObjectReport, OnUpgrade, Origin, Verdict, Writer};
pub use summary::{DriftReport, Findings, FleetReport, Summary};
pub use trace::Trace;
