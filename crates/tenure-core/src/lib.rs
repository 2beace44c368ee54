//! Tenure's rules. This crate does no I/O and reads no clock: it is handed observations and returns reports.
//!
//! Its public API is the [`ownership`] view, with the types listed here. The modules that these pages leave out
//! are internal to Tenure, and may change in any release.

#[doc(hidden)]
pub mod apply;
#[doc(hidden)]
pub mod checkout;
#[doc(hidden)]
pub mod declaration;
#[doc(hidden)]
pub mod deployers;
mod digest;
#[doc(hidden)]
pub mod discovery;
#[doc(hidden)]
pub mod drift;
#[doc(hidden)]
pub mod field_query;
#[warn(missing_docs)]
mod gap;
#[doc(hidden)]
pub mod guard;
#[doc(hidden)]
pub mod health;
#[doc(hidden)]
pub mod history;
mod identity;
#[doc(hidden)]
pub mod managed_fields;
#[doc(hidden)]
pub mod manifest;
#[doc(hidden)]
pub mod metadata;
mod namespaces;
#[doc(hidden)]
pub mod naming;
pub mod ownership;
#[doc(hidden)]
pub mod patch;
#[doc(hidden)]
pub mod path;
#[doc(hidden)]
pub mod pattern;
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod questions;
#[doc(hidden)]
pub mod references;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod rules;
#[doc(hidden)]
pub mod scan;
#[doc(hidden)]
pub mod schema;
#[doc(hidden)]
pub mod secrets;
#[doc(hidden)]
pub mod selector;
#[doc(hidden)]
pub mod sides;
#[doc(hidden)]
pub mod updates;

#[doc(hidden)]
pub use digest::digest;
#[doc(hidden)]
pub use gap::distinct_gaps;
pub use gap::{Gap, Lookup, Reason};
#[doc(hidden)]
pub use identity::{ApiVersion, is_path_segment};
pub use identity::{GroupKind, ObjectRef};
#[doc(hidden)]
pub use namespaces::Namespaces;
