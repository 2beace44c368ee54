//! Keeps Tenure's answers current, and serves them as a web page, an API and metrics. The drift guard is here too.
//!
//! One thread, the `follower`, turns changes in the cluster or the sources into a new `LatestReport`. A caller who
//! may list everything is answered from that report. For any other caller, the same comparison runs again through a
//! `CallerView`, which refuses whatever that caller may not list.
//!
//! This crate is internal to Tenure and may change in any release.

mod access;
mod declarations;
mod follower;
pub mod guard;
mod http;
pub mod install;
mod latest_report;
mod metrics;
mod page;
mod publisher;
mod recording;
mod rows;
mod service;

pub use declarations::Declarations;
pub use http::{Listen, Server};
pub use recording::{Limits, Recording};
pub use service::{Cluster, Service};

/// Logs JSON to standard error from now on.
pub fn start_logging() {
    tenure_guard::internal::log_as_json(tracing::level_filters::LevelFilter::INFO);
}

/// Why a server cannot start or go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not a loopback address, so it needs --tls-cert and --tls-key")]
    NeedsTls(std::net::SocketAddr),
    #[error(
        "a snapshot cannot check a caller's token, so it is served only on loopback and without --authenticate"
    )]
    NeedsCluster,
    #[error("standard input or a pipe cannot be read again; give a file or a folder")]
    Stream,
    #[error("the guard needs a live cluster, not a snapshot")]
    GuardNeedsCluster,
    #[error("a snapshot does not change, so --store has nothing to record")]
    StoreNeedsCluster,
    #[error(transparent)]
    Store(#[from] tenure_store::StoreError),
    #[error("cannot notify `{route}`: {problem}")]
    Notify { route: String, problem: String },
    #[error(transparent)]
    Guard(#[from] tenure_guard::Error),
    #[error(transparent)]
    Declared(#[from] tenure_engine::Error),
    #[error("cannot run the server: {0}")]
    Run(#[from] std::io::Error),
    #[error("the thread that keeps the answers current has stopped")]
    Stopped,
}
