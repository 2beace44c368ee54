//! What the caller says about the cluster to reach, and why it could not be reached.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use tenure_core::Reason;

/// kubectl's connection flags.
#[derive(Clone, Debug, Default)]
pub struct Connection {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// The environment that chose the context, if `--context` did not.
    pub bound_by: Option<String>,
    /// The programs that may be run to sign in. `None` allows any, as kubectl does.
    pub allowed_plugins: Option<Vec<String>>,
    pub namespace: Option<String>,
    pub as_user: Option<String>,
    pub as_groups: Vec<String>,
    pub as_uid: Option<String>,
    /// The deadline of one request, body included. `None` is the default, and zero is no limit.
    pub request_timeout: Option<Duration>,
    /// Where compiled schemas are kept between runs. With `None` they are not kept.
    pub cache_dir: Option<PathBuf>,
    /// Standard input carries something else, such as manifests, so a credential plugin may not prompt on it.
    pub stdin_is_taken: bool,
}

/// Why there is no cluster to ask. Each message is one line, and quotes no credential.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("cannot read the kubeconfig {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    /// The parser's own message is left out, as it quotes the file.
    #[error("{}{}: not a valid kubeconfig", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    Malformed { path: PathBuf, line: Option<u64> },
    #[error("no cluster is configured: there is no context in {searched}")]
    NoCluster { searched: String },
    #[error("no context is current in {searched}; choose one with --context: {}", known.join(", "))]
    NoCurrentContext { searched: String, known: Vec<String> },
    #[error("there is no context {context} ({chosen}); known contexts: {}", known.join(", "))]
    UnknownContext { context: String, chosen: String, known: Vec<String> },
    #[error("cannot use context {context} ({chosen}): {cause}")]
    Unusable { context: String, chosen: String, cause: String },
    /// `server` is `None` if the credential plugin or the identity provider failed, and the cluster was not asked.
    #[error("{}: {cause}", match server {
        Some(server) => format!("cannot connect to context {context} ({chosen}) at {server}"),
        None => format!("cannot sign in to context {context} ({chosen})"),
    })]
    Failed { context: String, chosen: String, server: Option<String>, reason: Reason, cause: String },
}

impl ConnectError {
    /// The context whose cluster could not be observed.
    pub fn context(&self) -> Option<&str> {
        match self {
            Self::Failed { context, .. } => Some(context),
            _ => None,
        }
    }

    /// Why the cluster could not be observed, or `None` if the fault is in the configuration.
    pub fn reason(&self) -> Option<Reason> {
        match self {
            Self::Failed { reason, .. } => Some(*reason),
            _ => None,
        }
    }
}
