//! Tenure's rules. This crate does no I/O and reads no clock: it is handed observations and returns reports.
//!
//! It is internal to Tenure and may change in any release.

pub mod discovery;
pub mod drift;
mod gap;
mod identity;
pub mod manifest;
pub mod report;
pub mod schema;
pub mod secrets;
pub mod selector;

pub use gap::{Gap, Lookup, Reason, distinct_gaps};
pub use identity::{ApiVersion, GroupKind, ObjectRef};
