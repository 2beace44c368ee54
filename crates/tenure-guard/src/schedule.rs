//! Callbacks that the leader runs at a fixed period, across restarts.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::join_all;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::binding::Task;
use crate::isolate::{Fault, on_own_thread};
use crate::leader::Leadership;
use crate::module::Program;
use crate::{Capability, Context, Failure, Store, backoff, watch};

/// Timers stand still while a machine is suspended, so the wall clock is read at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

/// A schedule that has no callback yet. The first run comes one period after the start.
#[must_use = "a schedule does nothing until `run` is called"]
pub struct Schedule<'c> {
    capability: &'c mut Capability,
    spec: ScheduleSpec,
}

#[derive(Clone)]
pub(crate) struct ScheduleSpec {
    pub name: String,
    pub period: Duration,
    start: Option<Timestamp>,
    runs: Option<u64>,
}

impl<'c> Schedule<'c> {
    pub(crate) fn new(capability: &'c mut Capability, name: String, period: Duration) -> Self {
        Self { capability, spec: ScheduleSpec { name, period, start: None, runs: None } }
    }

    /// Counts the periods from this moment, instead of from when a leader first saw the schedule.
    pub fn counting_from(mut self, start: SystemTime) -> Self {
        self.spec.start = Some(start.try_into().unwrap_or(Timestamp::MAX));
        self
    }

    /// Ends for good after so many runs have succeeded.
    pub fn times(mut self, runs: u64) -> Self {
        self.spec.runs = Some(runs);
        self
    }

    /// Sets the callback. A run that fails is retried with backoff. If runs were missed while there was no leader, a
    /// single run makes up for all of them.
    pub fn run(self, callback: impl AsyncFn(&Context) -> Result<(), Failure> + Send + Sync + 'static) {
        self.capability.schedules.push((self.spec, Arc::new(callback)));
    }
}

/// A schedule's progress, kept in a Store under the schedule's name. It is kept after the last run too, or a limited
/// schedule would start over.
#[derive(Deserialize, Serialize)]
struct Record {
    /// When the current period began.
    since: Timestamp,
    runs: u64,
}

pub(crate) struct Scheduled {
    pub label: String,
    pub spec: ScheduleSpec,
    pub task: Arc<dyn Task>,
    pub records: Store,
}

pub(crate) async fn run(program: &Program, leadership: &Leadership, stop: &CancellationToken) {
    let all = join_all(program.schedules.iter().map(|schedule| schedule.follow(program, leadership, stop)));
    let overdue = async {
        stop.cancelled().await;
        sleep(watch::DRAIN_LIMIT).await;
    };
    tokio::select! {
        _ = all => {}
        () = overdue => {}
    }
}

impl Scheduled {
    async fn follow(&self, program: &Program, leadership: &Leadership, stop: &CancellationToken) {
        let ScheduleSpec { period, runs, .. } = self.spec;
        let mut failures = 0;
        let mut record = self.record();
        while !stop.is_cancelled() {
            // A replica that has just stopped may have recorded a run since this one was elected.
            record = self.stored().filter(|stored| stored.since > record.since).unwrap_or(record);
            if runs.is_some_and(|runs| record.runs >= runs) {
                return;
            }
            let due = record.since.checked_add(period).unwrap_or(Timestamp::MAX);
            let mut pause = Duration::try_from(Timestamp::now().duration_until(due)).unwrap_or_default();
            if pause.is_zero() {
                match leadership.act(self.call(program)).await {
                    Some(Ok(())) => {
                        failures = 0;
                        let late =
                            Duration::try_from(Timestamp::now().duration_since(due)).unwrap_or_default();
                        let skipped = period.mul_f64(late.div_duration_f64(period).floor());
                        record =
                            Record { since: due.checked_add(skipped).unwrap_or(due), runs: record.runs + 1 };
                        // The write is awaited so that the Lease is not released before the run is recorded. The
                        // Store logs a failure.
                        self.save(&record).await.ok();
                    }
                    Some(Err(fault)) => {
                        program.context.metrics().count_fault(&self.label, &fault);
                        failures += 1;
                        pause = backoff::after(failures);
                    }
                    None => {}
                }
            }
            stop.run_until_cancelled(sleep(pause.min(LONGEST_SLEEP))).await;
        }
    }

    pub async fn call(&self, program: &Program) -> Result<(), Fault> {
        let (task, context) = (self.task.clone(), program.context.clone());
        let call = on_own_thread(program.settings.task_timeout, async move || task.run(&context).await);
        call.instrument(tracing::error_span!("callback", binding = self.label)).await
    }

    /// The stored record, or a new one. A new record is saved at once, so that frequent restarts cannot postpone the
    /// first run for ever.
    fn record(&self) -> Record {
        let start = self.spec.start;
        let record = self.stored().unwrap_or_else(|| {
            let record = Record { since: start.unwrap_or_else(Timestamp::now), runs: 0 };
            self.save(&record);
            record
        });
        Record { since: record.since.max(start.unwrap_or(Timestamp::MIN)), ..record }
    }

    fn stored(&self) -> Option<Record> {
        serde_json::from_str(&self.records.get(&self.spec.name)?).ok()
    }

    fn save(&self, record: &Record) -> crate::store::Write {
        self.records.set(&self.spec.name, serde_json::json!(record).to_string())
    }
}
