//! What can go wrong in a callback, and in a module as a whole.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::{error, io, iter};

/// Any error of a callback. Its text and that of its sources reach the log and, in admission, the client.
pub type Failure = Box<dyn error::Error + Send + Sync>;

/// Why a module cannot start, print its manifests or reach the cluster.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module is configured wrongly. Each entry names a module, capability or binding, and its mistake.
    #[error("{}", .0.join("\n"))]
    Misbound(Vec<String>),
    /// The certificate or its key cannot be used.
    #[error("{}: {reason}", file.display())]
    #[non_exhaustive]
    Certificate {
        /// The file at fault.
        file: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The address cannot be listened on.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// There is no usable kubeconfig or service account.
    #[error("no cluster: {0}")]
    NoCluster(String),
    /// The manifests cannot be made as asked.
    #[error("{0}")]
    Install(String),
}

/// An error's message followed by those of its sources, leaving out any that the message already includes.
pub(crate) fn describe(error: &(dyn error::Error + 'static)) -> String {
    let causes = iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string);
    causes.fold(
        error.to_string(),
        |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") },
    )
}

/// Describes a failed API call by its message and status code. kube's own message repeats the whole `Status`.
pub(crate) fn describe_call(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => format!("{} ({})", status.message, status.code),
        other => describe(other),
    }
}

pub(crate) fn status_code(error: &kube::Error) -> Option<u16> {
    match error {
        kube::Error::Api(status) => Some(status.code),
        _ => None,
    }
}
