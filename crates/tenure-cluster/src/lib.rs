//! Reads a Kubernetes cluster: live, from a snapshot, or from a cache that watches keep current.
//!
//! All three are a [`ClusterReader`]. The two ways of reading are written once over that trait, so they give the same
//! answers everywhere: [`gather`] fetches named objects, and [`search`] lists whole kinds.
//!
//! This crate is internal to Tenure and may change in any release.

mod caller_view;
pub mod fake;
mod gather;
mod large_records;
mod live;
mod namespaces;
mod packed;
mod pages;
mod reach;
mod reader;
mod search;
mod snapshot;
mod threads;
mod watch;
mod writer;

pub use caller_view::{CallerView, Rights};
pub use gather::{Want, gather};
pub use large_records::records_at_once;
pub use live::{Action, ConnectError, Connection, Hints, Live, ReviewError, User, wait_for_token_refresh};
use namespaces::list_namespaces;
pub use namespaces::no_such_namespace;
pub use pages::list_all;
pub use reach::is_probe;
pub use reader::{About, ClusterReader, Form, Item, List, Page, PageError};
pub use search::{ListSize, is_refusal, search, search_each};
pub use snapshot::{Recorded, Recording, Snapshot, SnapshotError, record};
pub use threads::{at_once, consume_at_once};
pub use watch::{Cache, CacheView, Changes, Content, Freshness, Version, Versions};
pub use writer::{ClusterWriter, Write};
