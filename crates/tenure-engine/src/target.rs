//! Which cluster a question is about.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};

use tenure_cluster::{ClusterReader, ClusterWriter, ConnectError, Connection, Live, Snapshot, SnapshotError};
use tenure_core::Gap;
use tenure_core::drift::DriftReport;
use tenure_core::report::Observed;

use crate::Progress;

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

impl OpenError {
    /// For one cluster of several that cannot be reached: its context, and the gap that stands for all of it.
    pub(crate) fn as_gap(&self) -> Option<(String, Gap)> {
        let Self::Live(error) = self else { return None };
        Some((error.context()?.to_owned(), Gap::general(error.reason()?, error.to_string())))
    }

    /// Whether no cluster is configured or reachable, as opposed to the user naming a context or file wrongly.
    pub fn is_no_cluster(&self) -> bool {
        matches!(
            self,
            Self::Live(
                ConnectError::NoCluster { .. }
                    | ConnectError::NoCurrentContext { .. }
                    | ConnectError::Failed { .. }
            )
        )
    }
}

/// A target that has been opened. It dereferences to its reader.
pub enum OpenCluster {
    Live(Arc<Live>),
    Snapshot(Box<Snapshot>),
}

impl OpenCluster {
    /// `None` for a snapshot.
    pub fn writer(&self) -> Option<Arc<dyn ClusterWriter>> {
        match self {
            Self::Live(live) => Some(live.clone()),
            Self::Snapshot(_) => None,
        }
    }
}

impl Deref for OpenCluster {
    type Target = dyn ClusterReader;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Live(live) => &**live,
            Self::Snapshot(snapshot) => &**snapshot,
        }
    }
}

type Opened = Result<OpenCluster, OpenError>;

impl Target {
    pub fn open(&self) -> Opened {
        Ok(match self {
            Self::Live(connection) => OpenCluster::Live(Arc::new(Live::connect(connection)?)),
            Self::Snapshot { path, namespace } => {
                OpenCluster::Snapshot(Box::new(Snapshot::open(path, namespace.as_deref())?))
            }
        })
    }

    /// The namespace that `-n` sets.
    pub fn namespace(&mut self) -> &mut Option<String> {
        match self {
            Self::Live(connection) => &mut connection.namespace,
            Self::Snapshot { namespace, .. } => namespace,
        }
    }

    /// The context and namespace that the kubeconfig leads to, without connecting.
    pub fn place(&self) -> Option<(String, String)> {
        let Self::Live(connection) = self else { return None };
        Live::place(connection).ok()
    }

    /// Opens the target on another thread. The caller can read manifests meanwhile, and fail on bad ones without
    /// waiting for the cluster.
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

/// Asks several clusters at once. A cluster that cannot be reached becomes a gap, but if none can be reached that is an
/// error.
pub fn across<E: From<OpenError> + Send>(
    openings: Vec<Opening>,
    progress: Progress<'_>,
    ask: impl Fn(&OpenCluster) -> Result<DriftReport, E> + Sync,
) -> Result<Vec<DriftReport>, E> {
    let (total, done) = (openings.len(), AtomicUsize::new(0));
    progress(0, total);
    let answer = |opening: Opening| {
        let answer = opening.wait().map(|cluster| ask(&cluster));
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
        answer
    };
    let answers: Vec<_> = thread::scope(|scope| {
        let running: Vec<_> = openings.into_iter().map(|opening| scope.spawn(|| answer(opening))).collect();
        running
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    let any_reached = answers.iter().any(Result::is_ok);
    let as_gap = |error: &OpenError| {
        error.as_gap().filter(|_| any_reached).map(|(context, gap)| DriftReport::of_nothing(context, gap))
    };
    answers
        .into_iter()
        .map(|answer| answer.unwrap_or_else(|error| as_gap(&error).ok_or(error.into())))
        .collect()
}

pub fn observed(reader: &dyn ClusterReader) -> Observed {
    let about = reader.about();
    Observed { context: about.context.clone(), snapshot_time: about.taken }
}
