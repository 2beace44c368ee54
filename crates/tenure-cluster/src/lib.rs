//! Observes a Kubernetes cluster, live or from a snapshot.
//!
//! [`Source`] is what both can be asked. [`gather`] and [`list_all`] are written once over it, so a live
//! cluster and its recording give the same answers from the same code.
//!
//! This crate is internal to Tenure and may change in any release.

#[cfg(test)]
mod fake;
mod gather;
mod live;
mod pages;
mod snapshot;
mod source;
mod threads;

pub use gather::{Want, gather};
pub use live::{ConnectError, Connection, Live};
pub use pages::list_all;
pub use snapshot::{Recorded, Recording, Snapshot, SnapshotError, record};
pub use source::{About, Form, Item, List, Page, PageError, Source, Write};
pub use threads::at_once;
