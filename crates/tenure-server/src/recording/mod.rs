//! `serve --store`: records history, and posts the findings that open and close.
//!
//! It runs on the follower's thread, and writes one transaction for each round of changes. If one fails, all that was
//! held in memory is dropped, and recording starts again from the store, as after a restart.

mod changes;
mod delivery;
mod messages;
mod standings;

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use tenure_cluster::{Cache, Form};
use tenure_core::drift::DriftReport;
use tenure_core::history::{Announcement, Announcer, Route, Sight};
use tenure_core::{Gap, Lookup, Namespaces, Reason};
use tenure_engine::{Baseline, read_as};
pub use tenure_store::Limits;
use tenure_store::{Batch, Cause, Store};

use self::changes::Followed;
use self::delivery::Receiver;
use self::standings::Standings;
use crate::follower::ClusterState;
use crate::{Cluster, Error, Service};

const RETRY: Duration = Duration::from_secs(5);
const PRUNE_EVERY: Duration = Duration::from_secs(10);

pub struct Recording {
    pub file: PathBuf,
    pub limits: Limits,
    pub routes: Vec<Route>,
    /// How long a finding must have been open, or closed, before it is posted.
    pub patience: Duration,
}

/// What the request handlers know of the recording.
pub(crate) struct Recorded {
    pub file: PathBuf,
    /// Set while nothing is recorded.
    pub failure: Mutex<Option<Gap>>,
}

pub(crate) struct Recorder {
    service: Arc<Service>,
    cache: Cache,
    store: Arc<Mutex<Store>>,
    receivers: Arc<[Receiver]>,
    recording: Recording,
    run: Option<Run>,
    resume_at: Instant,
    prune_at: Instant,
    news: News,
}

/// What the follower has done since the last round. Each includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum News {
    #[default]
    None,
    /// What is declared may have changed.
    Redeclared,
    /// What can be read may have changed, or which kinds there are.
    StartedOver,
}

/// What is held in memory between two failures.
struct Run {
    followed: Followed,
    standings: Standings,
    announcer: Announcer,
}

impl Recorder {
    pub fn start(service: &Arc<Service>, recording: Recording) -> Result<Self, Error> {
        let Cluster::Watched(cache) = &service.cluster else { return Err(Error::StoreNeedsCluster) };
        let receivers = recording.routes.iter().map(Receiver::new).collect::<Result<Arc<[_]>, _>>()?;
        let store = Arc::new(Mutex::new(Store::open(&recording.file, &service.reader().about().context)?));
        delivery::start(&store, &receivers)?;
        service.recorded.get_or_init(|| Recorded { file: recording.file.clone(), failure: Mutex::default() });
        let (service, cache, now) = (service.clone(), cache.clone(), Instant::now());
        Ok(Self {
            service,
            cache,
            store,
            receivers,
            recording,
            run: None,
            resume_at: now,
            prune_at: now,
            news: News::StartedOver,
        })
    }

    pub fn note(&mut self, news: News) {
        self.news = self.news.max(news);
    }

    pub fn record(&mut self, state: &ClusterState<'_>) {
        if Instant::now() < self.resume_at {
            drop(self.cache.versions());
            return;
        }
        let store = self.store.clone();
        let failure = store.lock().write(|batch| self.round(batch, state)).err();
        let Some(recorded) = self.service.recorded.get() else { return };
        let gap = failure
            .as_ref()
            .map(|_| Gap::general(Reason::ReadFailed, "recording has stopped; the server's log says why"));
        match (std::mem::replace(&mut *recorded.failure.lock(), gap), &failure) {
            (None, Some(error)) => {
                tracing::error!(%error, "recording has stopped, and is tried again every few seconds")
            }
            (Some(_), None) => tracing::info!("recording has resumed"),
            _ => {}
        }
        if failure.is_some() {
            (self.run, self.news, self.resume_at) = (None, News::StartedOver, Instant::now() + RETRY);
        }
    }

    fn round(&mut self, batch: &Batch<'_>, state: &ClusterState<'_>) -> Result<(), Cause> {
        let (now, freshness) = (Timestamp::now(), self.cache.freshness());
        let run = match &mut self.run {
            Some(run) => run,
            None => {
                let patience = self.recording.patience.try_into().unwrap_or(jiff::SignedDuration::MAX);
                let (known, announcer) = (batch.known()?, Announcer::new(batch.announced()?, patience));
                let followed = Followed::new(&known, batch.covered_until()?, now);
                self.run.insert(Run { followed, standings: Standings::new(known), announcer })
            }
        };
        let round = changes::Round { batch, state, classes: &self.service.policy.classes, now };
        let news = std::mem::take(&mut self.news);
        if news == News::StartedOver {
            batch.add_kinds(state.reader.discovery())?;
        }
        run.followed.record(&round, self.cache.versions(), freshness, news)?;
        if let Some(latest) = self.service.latest() {
            run.standings.record(batch, &latest, now)?;
            if freshness.current && state.outdated.is_none() && !self.receivers.is_empty() {
                let announcements = announce(&mut run.announcer, state, &latest.report, now);
                let sender = messages::Sender {
                    context: &latest.report.cluster.context,
                    source_flags: self.service.source_flags.get().map_or(&[], Vec::as_slice),
                    now,
                };
                sender.enqueue(batch, &announcements, &self.receivers)?;
            }
        }
        if Instant::now() >= self.prune_at && !batch.prune(self.recording.limits, now)? {
            self.prune_at = Instant::now() + PRUNE_EVERY;
        }
        Ok(())
    }
}

fn announce(
    announcer: &mut Announcer,
    ClusterState { reader, baseline, drift, .. }: &ClusterState<'_>,
    report: &DriftReport,
    now: Timestamp,
) -> Vec<Announcement> {
    let with_values = LazyCell::new(|| {
        HashSet::<_>::from_iter(
            drift.declared().iter().filter(|it| it.declaration.shows_removals()).map(|it| &it.object),
        )
    });
    let sight = Sight {
        within: match ***baseline {
            Baseline::Records { all_namespaces: false } => Namespaces::Only(&reader.about().namespace),
            _ => Namespaces::All,
        },
        is_gone: &|object| matches!(read_as(*reader, object, Form::Metadata), Lookup::Absent),
        has_values: &|object| with_values.contains(object),
    };
    announcer.take(report, &sight, now)
}
