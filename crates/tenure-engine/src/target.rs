//! Which cluster a question is about.

use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use tenure_cluster::{ConnectError, Connection, Live, Snapshot, SnapshotError, Source};
use tenure_core::report::Observed;

#[derive(Clone, Debug)]
pub enum Target {
    Live(Connection),
    Snapshot { path: PathBuf, namespace: Option<String> },
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Live(#[from] ConnectError),
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
}

type Opened = Result<Box<dyn Source + Send>, OpenError>;

impl Target {
    pub fn open(&self) -> Opened {
        Ok(match self {
            Self::Live(connection) => Box::new(Live::connect(connection)?),
            Self::Snapshot { path, namespace } => Box::new(Snapshot::open(path, namespace.as_deref())?),
        })
    }

    /// Lets the caller read manifests meanwhile, and give up on bad ones without waiting for the cluster.
    pub fn open_in_background(self) -> Opening {
        Opening(thread::spawn(move || self.open()))
    }
}

pub struct Opening(JoinHandle<Opened>);

impl Opening {
    pub fn wait(self) -> Opened {
        self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

pub(crate) fn observed(source: &dyn Source) -> Observed {
    let about = source.about();
    Observed { context: about.context.clone(), snapshot_time: about.taken }
}
