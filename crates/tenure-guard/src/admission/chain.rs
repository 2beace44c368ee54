//! Runs the callbacks of one review in order, each under its own deadline.
//!
//! Switching threads costs as much as a cheap callback, so one thread runs all the callbacks. If a callback blocks
//! that thread past its deadline, the next callback starts on a new thread.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::time::{Instant, timeout_at};
use tracing::Instrument;

use super::Draft;
use crate::binding::{Call, Outcome};
use crate::isolate::{Fault, caught};
use crate::module::AdmissionRule;
use crate::{Context, Request, Verdict};

pub(super) struct Chain {
    pub rules: Vec<Arc<AdmissionRule>>,
    pub request: Arc<Request>,
    pub context: Context,
    pub callback_timeout: Duration,
    pub deadline: Instant,
    pub stops_at_fault: bool,
}

/// One result for each callback that ran, and the object with the edits of the callbacks that succeeded.
#[derive(Clone, Default)]
pub(super) struct Results {
    pub verdicts: Vec<Result<Verdict, Fault>>,
    pub draft: Draft,
}

struct Progress {
    results: Results,
    /// When the running callback must have ended.
    due: Instant,
}

struct Run {
    chain: Chain,
    progress: Mutex<Progress>,
}

impl Chain {
    pub async fn run(self) -> (Vec<Arc<AdmissionRule>>, Results) {
        let progress = Mutex::new(Progress { results: Results::default(), due: self.next_due() });
        let run = Arc::new(Run { chain: self, progress });
        while let Some(index) = run.next() {
            let worker = run.clone();
            let mut thread =
                tokio::task::spawn_blocking(move || Handle::current().block_on(worker.work(index)));
            loop {
                let (running, due) = run.running();
                if let Ok(ended) = timeout_at(due, &mut thread).await {
                    if ended.is_err() {
                        run.record(run.running().0, Err(Fault::Panicked("outside its future".into())));
                    }
                    break;
                }
                if run.record(running, Err(Fault::TimedOut)) {
                    break;
                }
            }
        }
        (run.chain.rules.clone(), run.progress.lock().results.clone())
    }

    fn next_due(&self) -> Instant {
        self.deadline.min(Instant::now() + self.callback_timeout)
    }
}

impl Run {
    async fn work(&self, first: usize) {
        let Chain { rules, request, context, .. } = &self.chain;
        let mut parsed = None;
        for (index, rule) in rules.iter().enumerate().skip(first) {
            let (_, due) = self.running();
            if self.next() != Some(index) {
                return;
            }
            let draft = self.progress.lock().results.draft.clone();
            let call = rule.action.call(Call { request, context, draft, parsed: &mut parsed });
            let Ok(outcome) = timeout_at(due, caught(call).instrument(rule.span())).await else { return };
            if !self.record(index, outcome) {
                return;
            }
        }
    }

    /// The index of the callback to start now. Callbacks for which no time is left are first recorded as timed out.
    fn next(&self) -> Option<usize> {
        loop {
            let (index, due) = {
                let Progress { results, due } = &*self.progress.lock();
                let is_stopped =
                    self.chain.stops_at_fault && results.verdicts.last().is_some_and(Result::is_err);
                (results.verdicts.len() < self.chain.rules.len() && !is_stopped)
                    .then_some((results.verdicts.len(), *due))?
            };
            if Instant::now() < due {
                return Some(index);
            }
            self.record(index, Err(Fault::TimedOut));
        }
    }

    fn running(&self) -> (usize, Instant) {
        let progress = self.progress.lock();
        (progress.results.verdicts.len(), progress.due)
    }

    /// Records the outcome of the callback at `index`. Returns false if that callback already has a result, such as a
    /// timeout.
    fn record(&self, index: usize, outcome: Result<Outcome, Fault>) -> bool {
        let Progress { results, due } = &mut *self.progress.lock();
        if results.verdicts.len() != index || index >= self.chain.rules.len() {
            return false;
        }
        let verdict = outcome.map(|Outcome { verdict, draft }| {
            results.draft = draft;
            verdict
        });
        results.verdicts.push(verdict);
        *due = self.chain.next_due();
        true
    }
}
