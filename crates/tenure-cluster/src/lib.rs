//! Observes a Kubernetes cluster, live, from a snapshot or through watches.
//!
//! [`Source`] is what all three can be asked. [`gather`] and [`list_all`] are written once over it, so they
//! give the same answers from the same code.
//!
//! This crate is internal to Tenure and may change in any release.

#[cfg(test)]
mod fake;
mod gather;
mod lens;
mod live;
mod pages;
mod snapshot;
mod source;
mod threads;
mod watch;

pub use gather::{Want, gather};
pub use lens::{Lens, Rights};
pub use live::{Action, ConnectError, Connection, Live, ReviewError, User, wait_for_token_refresh};
pub use pages::{is_refusal, list_all, namespaces};
pub use snapshot::{Recorded, Recording, Snapshot, SnapshotError, record};
pub use source::{About, Form, Item, List, Page, PageError, Source, Write};
pub use threads::{at_once, lock};
pub use watch::{Cache, CacheView, Changes, Freshness};
