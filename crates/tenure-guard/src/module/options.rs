//! The run-time options of a module: its address, certificate, role and cluster.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use crate::context::Cluster;

/// Which half of a module a process runs.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub enum Role {
    /// Both halves.
    #[default]
    All,
    /// Mutations and validations. Any number of replicas may serve them.
    Admission,
    /// Watches, reconcilers, finalizers and schedules. The replicas elect one to run them.
    Watcher,
}

/// What [`Module::start`](crate::Module::start) needs to know.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) certificate: PathBuf,
    pub(crate) key: PathBuf,
    pub(crate) address: SocketAddr,
    pub(crate) role: Role,
    pub(crate) path_token: Option<String>,
    pub(crate) namespace: Option<String>,
    pub(crate) cluster: Cluster,
}

impl Options {
    /// From the PEM files of the server's certificate chain and key, which are read again when they change.
    pub fn new(certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self {
            certificate: certificate.into(),
            key: key.into(),
            address: (Ipv4Addr::LOCALHOST, 3000).into(),
            role: Role::All,
            path_token: None,
            namespace: None,
            cluster: Cluster::Ambient,
        }
    }

    /// The default is `127.0.0.1:3000`.
    pub fn listen(self, address: SocketAddr) -> Self {
        Self { address, ..self }
    }

    /// The default is [`Role::All`].
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Serves reviews only at `/mutate/TOKEN` and `/validate/TOKEN`.
    pub fn path_token(self, token: impl Into<String>) -> Self {
        Self { path_token: Some(token.into()), ..self }
    }

    /// Where the Stores and the Lease are kept. The default is the client's namespace: in a Pod, its own.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }

    /// Uses this file's current context.
    pub fn kubeconfig(self, file: impl Into<PathBuf>) -> Self {
        Self { cluster: Cluster::File(file.into()), ..self }
    }

    /// Uses this client.
    pub fn client(self, client: kube::Client) -> Self {
        Self { cluster: Cluster::Client(client), ..self }
    }
}
