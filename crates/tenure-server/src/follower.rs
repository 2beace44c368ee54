//! Turns changes in the cluster and in the sources into new boards.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tenure_cluster::Source;
use tenure_core::{Gap, GroupKind, Reason};
use tenure_engine::{Drift, Healths, Standard};
use tokio::sync::oneshot;

use crate::Error;
use crate::board::Board;
use crate::service::{Cluster, Service, lock};

const SOURCES_EVERY: Duration = Duration::from_secs(1);
/// Changes come in bursts, and a gap in one kind seldom comes alone.
const SETTLE: Duration = Duration::from_millis(20);
const SETTLE_AFTER_GAP: Duration = Duration::from_millis(300);

/// `None` if the sources have not changed. Else what they now declare, or why they cannot be read.
pub type Reload = Box<dyn FnMut() -> Option<Result<Standard, String>> + Send>;

pub struct Declarations {
    pub standard: Standard,
    pub reload: Reload,
}

struct Follower {
    service: Arc<Service>,
    reload: Reload,
    last_reload: std::time::Instant,
    /// Why the sources that are compared with are not the latest.
    outdated: Option<Gap>,
}

/// The answer comes only if the follower cannot go on.
pub(crate) fn start(
    service: &Arc<Service>,
    Declarations { standard, reload }: Declarations,
) -> Result<impl Future<Output = Error> + use<>, Error> {
    let (report, ending) = oneshot::channel();
    let follower =
        Follower { service: service.clone(), reload, last_reload: std::time::Instant::now(), outdated: None };
    std::thread::Builder::new()
        .name("follower".into())
        .spawn(move || report.send(follower.run(Arc::new(standard))))?;
    Ok(async { ending.await.unwrap_or(Error::Stopped) })
}

impl Follower {
    fn run(mut self, mut standard: Arc<Standard>) -> Error {
        loop {
            lock(&self.service.judging_since).get_or_insert_with(Timestamp::now);
            match (self.follow(&standard), self.service.latest()) {
                (Ok(next), _) => standard = next,
                (Err(error), None) => return error.into(),
                // What worked before fails now, so the fault is in the cluster and may pass.
                (Err(error), Some(last)) if Arc::ptr_eq(&last.standard, &standard) => {
                    let gap = Gap::new(
                        &GroupKind::default(),
                        "",
                        Reason::ReadFailed,
                        format!("this answer is outdated: {error}"),
                    );
                    self.service.board.send_replace(Some(Arc::new(last.with_gap(gap))));
                    std::thread::sleep(SOURCES_EVERY * 5);
                    standard = self.reloaded(&standard).unwrap_or(standard);
                }
                (Err(error), Some(last)) => {
                    self.complain(error.to_string());
                    standard = last.standard.clone();
                }
            }
        }
    }

    /// Judges everything, and then what changes. Returns what to begin again with, when that is due.
    fn follow(&mut self, standard: &Arc<Standard>) -> Result<Arc<Standard>, tenure_engine::Error> {
        let service = self.service.clone();
        let source = match &service.cluster {
            Cluster::Watched(cache) => Arc::new(cache.view()),
            Cluster::Recorded(_) => service.source(),
        };
        let source: &dyn Source = &*source;
        let mut drift = Drift::new(source, standard, &service.policy.classes)?;
        let mut healths = Healths::new(source, drift.judged());
        let outdated = self.outdated.clone();
        let publish = |drift: &Drift<'_>, healths: &Healths| {
            let mut findings = drift.findings();
            findings.gaps.extend(outdated.clone());
            service.board.send_replace(Some(Arc::new(Board::new(
                source,
                standard,
                &service.policy,
                findings,
                healths,
            ))));
        };
        publish(&drift, &healths);
        loop {
            *lock(&service.judging_since) = None;
            if let Some(next) = self.reloaded(standard) {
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
            *lock(&service.judging_since) = Some(Timestamp::now());
            std::thread::sleep(if changes.everything { SETTLE_AFTER_GAP } else { SETTLE });
            let more = cache.changes(Duration::ZERO);
            if changes.everything || more.everything {
                return Ok(standard.clone());
            }
            changes.objects.extend(more.objects);

            // Drift is out before health is asked, which can take longer.
            let judged = drift.update(&changes.objects)?;
            if judged.is_some() {
                publish(&drift, &healths);
            }
            if healths.update(source, drift.judged(), changes.objects.iter().chain(judged.iter().flatten())) {
                publish(&drift, &healths);
            }
        }
    }

    fn reloaded(&mut self, current: &Arc<Standard>) -> Option<Arc<Standard>> {
        if self.last_reload.elapsed() < SOURCES_EVERY {
            return None;
        }
        let reloaded = (self.reload)();
        self.last_reload = std::time::Instant::now();
        Some(match reloaded? {
            Ok(standard) => {
                tracing::info!("read the sources again");
                self.outdated = None;
                Arc::new(standard)
            }
            Err(reason) => {
                self.complain(reason);
                current.clone()
            }
        })
    }

    fn complain(&mut self, reason: String) {
        tracing::warn!(reason, "cannot use the sources");
        let detail = format!("the sources cannot be used, so earlier ones stand in: {reason}");
        self.outdated = Some(Gap::new(&GroupKind::default(), "", Reason::ReadFailed, detail));
    }
}
