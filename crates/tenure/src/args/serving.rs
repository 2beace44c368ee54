//! The flags of the commands that keep running.

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use clap::Args;
use tenure_cluster::{Cache, Live, Snapshot};

use tenure_engine::{Baseline, Target};
use tenure_server::{Cluster, Declarations, Service};

use super::{Global, InSet, Manifests, RepoFlags};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:8479";

/// What to keep comparing the cluster with: these sources, or else its own records.
#[derive(Args, Debug)]
pub struct Following {
    #[command(flatten)]
    manifests: Manifests,

    #[command(flatten)]
    repos: RepoFlags,

    #[command(flatten)]
    set: InSet,
}

/// Where to listen.
#[derive(Args, Debug)]
pub struct Listening {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    pub listen: SocketAddr,

    /// The server's certificate chain, as PEM; read again when it changes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,

    /// Its key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
}

impl Following {
    pub fn declarations(&self, global: &Global) -> anyhow::Result<Declarations> {
        let Some(manifest_sources) = self.manifests.with_repos(global, &self.repos)? else {
            ensure!(!global.has_selector(), "a label selector needs sources to select from");
            ensure!(!self.set.is_on_command_line(), "--set needs sources to make up the set");
            let baseline = Baseline::Records { all_namespaces: is_cluster_wide(global) };
            return Ok(Declarations::fixed(baseline));
        };
        Ok(Declarations::following(
            manifest_sources,
            self.manifests.diff_options(global, &self.set, &self.repos),
        )?)
    }

    /// The flags that name the same sources for another command.
    pub fn source_flags(&self, global: &Global) -> Vec<String> {
        let environment = global.environment_name.iter().flat_map(|name| ["-e".to_owned(), name.clone()]);
        environment.chain(self.manifests.flags()).chain(self.repos.flags()).collect()
    }
}

fn is_cluster_wide(global: &Global) -> bool {
    global.all_namespaces || global.namespace().is_none()
}

pub fn service(global: &Global) -> anyhow::Result<Arc<Service>> {
    let cluster = match global.target(false)? {
        Target::Live(connection) => {
            Cluster::Watched(Cache::new(Live::connect(&connection)?, !is_cluster_wide(global)))
        }
        Target::Snapshot { path, namespace } => {
            Cluster::Recorded(Arc::new(Snapshot::open(&path, namespace.as_deref())?))
        }
    };
    Ok(Service::new(cluster, global.settings.policy.clone()))
}

pub fn announce(url: &str) {
    _ = writeln!(std::io::stderr(), "Serving at {url}");
}
