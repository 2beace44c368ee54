//! The state that the follower's thread shares with the request handlers.

use std::sync::{Arc, OnceLock};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tenure_cluster::{Cache, ClusterReader, Freshness, Snapshot};
use tenure_core::drift::Policy;
use tokio::sync::watch;

use crate::latest_report::LatestReport;
use crate::recording::Recorded;

/// Answers are no longer current once changes have waited this long to be judged.
const TOLERATED_LAG: SignedDuration = SignedDuration::from_secs(5);

pub enum Cluster {
    Watched(Cache),
    Recorded(Arc<Snapshot>),
}

pub struct Service {
    pub(crate) cluster: Cluster,
    pub(crate) policy: Policy,
    /// The flags by which a command takes the server's sources, if it has any.
    pub source_flags: OnceLock<Vec<String>>,
    pub(crate) recorded: OnceLock<Recorded>,
    /// `None` until the first sync has ended.
    pub(crate) reports: watch::Sender<Option<Arc<LatestReport>>>,
    /// When the follower began to judge the changes that it is busy with. `None` while it is idle.
    pub(crate) judging_since: Mutex<Option<Timestamp>>,
}

impl Service {
    pub fn new(cluster: Cluster, policy: Policy) -> Arc<Self> {
        Arc::new(Self {
            cluster,
            policy,
            source_flags: OnceLock::new(),
            recorded: OnceLock::new(),
            reports: watch::Sender::new(None),
            judging_since: Mutex::default(),
        })
    }

    /// A reader of the cluster, with the server's own rights.
    pub(crate) fn reader(&self) -> Arc<dyn ClusterReader + Send> {
        match &self.cluster {
            Cluster::Watched(cache) => Arc::new(cache.passing_view()),
            Cluster::Recorded(snapshot) => snapshot.clone(),
        }
    }

    pub(crate) fn is_namespaced(&self) -> bool {
        matches!(&self.cluster, Cluster::Watched(cache) if cache.is_namespaced())
    }

    pub(crate) fn latest(&self) -> Option<Arc<LatestReport>> {
        self.reports.borrow().clone()
    }

    pub(crate) fn freshness(&self) -> Freshness {
        let cache = match &self.cluster {
            Cluster::Watched(cache) => cache.freshness(),
            Cluster::Recorded(snapshot) => {
                return Freshness {
                    current: false,
                    confirmed_at: snapshot.about().taken.unwrap_or_default(),
                    reason: None,
                };
            }
        };
        let judged = self.judging_since.lock().unwrap_or_else(Timestamp::now);
        Freshness {
            current: cache.current
                && self.latest().is_some()
                && Timestamp::now().duration_since(judged) < TOLERATED_LAG,
            confirmed_at: cache.confirmed_at.min(judged),
            reason: cache.reason,
        }
    }
}
