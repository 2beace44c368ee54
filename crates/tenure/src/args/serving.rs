//! The flags of the commands that keep running.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use clap::Args;
use tenure_cluster::{Cache, Live, Snapshot};
use tenure_declare::Input;
use tenure_engine::{Declared, DiffOptions, Standard, Target};
use tenure_server::{Cluster, Declarations, Service};

use super::sources::Unread;
use super::{Global, InSet, Manifests};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:8479";
/// How often to run commands, kustomize and Helm again, whose output can change with no sign in the files.
const RENDER_EVERY: Duration = Duration::from_secs(60);

/// What to keep comparing the cluster with: these sources, or else its own records.
#[derive(Args, Debug)]
pub struct Following {
    #[command(flatten)]
    manifests: Manifests,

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
        ensure!(
            !self.manifests.takes_stdin(),
            "standard input cannot be read again; give a file or a folder"
        );
        let Ok(unread) = self.manifests.unread(global) else {
            ensure!(!global.has_selector(), "a label selector needs sources to select from");
            ensure!(!self.set.is_on_command_line(), "--set needs sources to make up the set");
            let standard = Standard::Records { all_namespaces: is_cluster_wide(global) };
            return Ok(Declarations { standard, reload: Box::new(|| None) });
        };
        let is_partial = self.manifests.is_partial(global, &self.set);
        let options = DiffOptions { set: self.set.name(global), is_partial, ..DiffOptions::default() };
        let mut reader = Reader {
            fingerprint: tenure_declare::fingerprint(&unread.inputs),
            unread,
            options,
            read_at: Instant::now(),
            last: None,
        };
        Ok(Declarations { standard: reader.read()?, reload: Box::new(move || reader.reload()) })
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

pub fn start_logging() {
    tenure_guard::log_as_json(tracing::level_filters::LevelFilter::INFO);
}

pub fn announce(url: &str) {
    _ = writeln!(std::io::stderr(), "Serving at {url}");
}

struct Reader {
    unread: Unread,
    options: DiffOptions,
    fingerprint: u64,
    read_at: Instant,
    /// A hash of what was read, or of why it could not be.
    last: Option<Result<u64, String>>,
}

impl Reader {
    fn read(&mut self) -> anyhow::Result<Standard> {
        self.read_at = Instant::now();
        let declared: Declared = self.unread.load()?;
        self.last = Some(Ok(hash(&declared)));
        Ok(Standard::Sources(declared, self.options.clone()))
    }

    fn reload(&mut self) -> Option<Result<Standard, String>> {
        let is_rendered = self.unread.has_charts()
            || !self.unread.inputs.inputs.iter().all(|input| matches!(input, Input::Path(_)));
        let before =
            std::mem::replace(&mut self.fingerprint, tenure_declare::fingerprint(&self.unread.inputs));
        let is_due = before != self.fingerprint
            || (is_rendered || matches!(self.last, Some(Err(_)))) && self.read_at.elapsed() > RENDER_EVERY;
        let last = self.last.clone().filter(|_| is_due)?;
        let read = self.read().map_err(|error| error.to_string());
        if let Err(reason) = &read {
            self.last = Some(Err(reason.clone()));
        }
        // Charts are rendered later, so only then is it known whether they changed.
        (self.last != Some(last) || self.unread.has_charts()).then_some(read)
    }
}

fn hash(declared: &Declared) -> u64 {
    let mut hasher = DefaultHasher::new();
    if let Declared::Manifests(manifests, _) = declared {
        manifests.iter().for_each(|manifest| {
            (&manifest.at.file, manifest.at.line, manifest.json.get()).hash(&mut hasher)
        });
    }
    hasher.finish()
}
