//! The thread that follows changes in the cluster and in the sources, and tells a `DriftHandler` what is declared and
//! what has drifted.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tenure_cluster::ClusterReader;
use tenure_core::{Gap, ObjectRef, Reason};
use tenure_engine::{Baseline, Drift};
use tokio::sync::oneshot;

use crate::Error;
use crate::declarations::{Declarations, Reload};
use crate::service::{Cluster, Service};

const SOURCES_EVERY: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_secs(5);
/// How long to wait for more changes before judging. Changes come in bursts, and when one kind becomes unreadable,
/// others usually follow.
const SETTLE: Duration = Duration::from_millis(20);
const SETTLE_AFTER_GAP: Duration = Duration::from_millis(300);

/// The cluster, the baseline and the drift between them, at one point in time.
pub(crate) struct ClusterState<'m> {
    pub reader: &'m dyn ClusterReader,
    pub baseline: &'m Arc<Baseline>,
    pub drift: &'m Drift<'m>,
    /// Set when the latest sources cannot be used, so that `baseline` comes from earlier ones. The gap says why.
    pub outdated: Option<&'m Gap>,
}

/// Receives the follower's results, on the follower's thread. `serve` publishes them, and the guard decides by them.
pub(crate) trait DriftHandler: Send + 'static {
    /// Called after every object has been judged from scratch: at the start, and when the sources, the kinds or the
    /// gaps change.
    fn begin(&mut self, state: &ClusterState<'_>);

    /// Called after the objects in `changed` were written or deleted. `judged` is what [`Drift::update`] returned for
    /// them.
    fn update(
        &mut self,
        state: &ClusterState<'_>,
        changed: &HashSet<ObjectRef>,
        judged: Option<&HashSet<ObjectRef>>,
    );

    /// Called after each `begin` and `update`, and about once a second.
    fn tick(&mut self, _: &ClusterState<'_>) {}

    /// Called when the comparison fails, and will be retried. The gap says why.
    fn stall(&mut self, _: Gap) {}
}

struct Follower<S> {
    service: Arc<Service>,
    handler: S,
    reload: Reload,
    last_reload: Instant,
    last_usable: Option<Arc<Baseline>>,
    outdated: Option<Gap>,
}

/// Starts the follower's thread. The returned future ends only if the follower cannot go on, and gives the reason.
pub(crate) fn start<S: DriftHandler>(
    service: &Arc<Service>,
    Declarations { baseline, reload }: Declarations,
    handler: S,
) -> Result<impl Future<Output = Error> + use<S>, Error> {
    let (report, ending) = oneshot::channel();
    let follower = Follower {
        service: service.clone(),
        handler,
        reload,
        last_reload: Instant::now(),
        last_usable: None,
        outdated: None,
    };
    std::thread::Builder::new()
        .name("follower".into())
        .spawn(move || report.send(follower.run(Arc::new(baseline))))?;
    Ok(async { ending.await.unwrap_or(Error::Stopped) })
}

impl<S: DriftHandler> Follower<S> {
    fn run(mut self, mut baseline: Arc<Baseline>) -> Error {
        loop {
            self.service.judging_since.lock().get_or_insert_with(Timestamp::now);
            match (self.follow(&baseline), self.last_usable.clone()) {
                (Ok(next), _) => baseline = next,
                (Err(error), None) => return error.into(),
                // This baseline worked before, so the fault is in the cluster and may pass.
                (Err(error), Some(usable)) if Arc::ptr_eq(&usable, &baseline) => {
                    self.handler.stall(failed(format!("this answer is outdated: {error}")));
                    std::thread::sleep(RETRY);
                    baseline = self.reloaded(&baseline).unwrap_or(baseline);
                }
                (Err(error), Some(usable)) => {
                    self.mark_outdated(error.to_string());
                    baseline = usable;
                }
            }
        }
    }

    /// Judges every object, and then each object that changes. Returns when everything must be judged again, with the
    /// baseline to use for that.
    fn follow(&mut self, baseline: &Arc<Baseline>) -> Result<Arc<Baseline>, tenure_engine::Error> {
        let service = self.service.clone();
        let reader = match &service.cluster {
            Cluster::Watched(cache) => Arc::new(cache.view()),
            Cluster::Recorded(_) => service.reader(),
        };
        let (reader, outdated) = (&*reader, self.outdated.clone());
        let outdated = outdated.as_ref();
        let mut drift = Drift::new(reader, baseline, &service.policy)?;
        self.last_usable = Some(baseline.clone());
        self.handler.begin(&ClusterState { reader, baseline, drift: &drift, outdated });
        loop {
            *service.judging_since.lock() = None;
            self.handler.tick(&ClusterState { reader, baseline, drift: &drift, outdated });
            if let Some(next) = self.reloaded(baseline) {
                return Ok(next);
            }
            let Cluster::Watched(cache) = &service.cluster else {
                std::thread::sleep(SOURCES_EVERY);
                continue;
            };
            let mut changes = cache.changes(SOURCES_EVERY);
            if changes.objects.is_empty() && !changes.everything {
                continue;
            }
            *service.judging_since.lock() = Some(Timestamp::now());
            std::thread::sleep(if changes.everything { SETTLE_AFTER_GAP } else { SETTLE });
            let more = cache.changes(Duration::ZERO);
            if changes.everything || more.everything {
                return Ok(baseline.clone());
            }
            changes.objects.extend(more.objects);
            let judged = drift.update(&changes.objects)?;
            self.handler.update(
                &ClusterState { reader, baseline, drift: &drift, outdated },
                &changes.objects,
                judged.as_ref(),
            );
        }
    }

    fn reloaded(&mut self, current: &Arc<Baseline>) -> Option<Arc<Baseline>> {
        if self.last_reload.elapsed() < SOURCES_EVERY {
            return None;
        }
        let reloaded = (self.reload)();
        self.last_reload = Instant::now();
        Some(match reloaded? {
            Ok(baseline) => {
                tracing::info!("read the sources again");
                self.outdated = None;
                Arc::new(baseline)
            }
            Err(reason) => {
                self.mark_outdated(reason);
                current.clone()
            }
        })
    }

    fn mark_outdated(&mut self, reason: String) {
        tracing::warn!(reason, "cannot use the sources");
        self.outdated =
            Some(failed(format!("the sources cannot be used, so earlier ones stand in: {reason}")));
    }
}

fn failed(detail: String) -> Gap {
    Gap::general(Reason::ReadFailed, detail)
}
