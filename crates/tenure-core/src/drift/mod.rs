//! The one comparison: is a live object what its declaration says, and if not, who wrote the difference?
//!
//! [`plan`] says what must be read, and [`Subject::judge`] turns each read into a verdict. Within that,
//! `prepare` removes what is never compared, `walk` finds what differs by the schema alone, and `blame`
//! decides from the recorded writers which of those differences are drift.

mod blame;
mod defaults;
mod judge;
mod lists;
mod live;
mod managers;
mod masking;
mod neighbours;
mod path;
mod plan;
mod prepare;
mod quantity;
mod report;
mod scalars;
#[cfg(test)]
mod tests;
mod walk;
mod writers;

pub use plan::{Declaration, DeclaredTwice, Subject, plan};
pub use report::{
    Actor, Change, Declarer, DriftReport, Field, ObjectReport, Origin, Summary, Verdict, Writer,
};
