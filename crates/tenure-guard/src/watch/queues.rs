//! Runs the lanes of one term: a task for each that has work, and none for the rest.

use std::collections::HashMap;
use std::sync::Arc;

use kube::Client;
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::finalizer;
use super::lane::{Job, Lane, Meaning, Next, meaning};
use super::seen::{Change, Seen};
use crate::binding::Reaction;
use crate::isolate::{Fault, on_own_thread};
use crate::leader::Mandate;
use crate::metrics::Gauge;
use crate::module::{Program, Rule};
use crate::{Cleanup, QueueBy};

/// Each running callback has a thread.
const CALLS_AT_ONCE: usize = 16;

/// Dropping this cancels every call.
pub(super) struct Queues {
    shared: Arc<Shared>,
    tasks: TaskTracker,
    end: CancellationToken,
    _end_on_drop: DropGuard,
}

struct Shared {
    program: Arc<Program>,
    client: Client,
    mandate: Mandate,
    lanes: Mutex<HashMap<String, (Lane, Arc<Notify>)>>,
    slots: Semaphore,
    depth: Gauge,
}

impl Queues {
    pub fn new(program: Arc<Program>, client: Client, mandate: Mandate) -> Self {
        let depth =
            program.context.metrics().gauge("queued_calls", "Calls of watchers that run or wait", &[]);
        let shared = Shared {
            program,
            client,
            mandate,
            lanes: Mutex::default(),
            slots: Semaphore::new(CALLS_AT_ONCE),
            depth,
        };
        let end = CancellationToken::new();
        Self {
            shared: Arc::new(shared),
            tasks: TaskTracker::new(),
            _end_on_drop: end.clone().drop_guard(),
            end,
        }
    }

    pub fn offer(&self, rule: &Arc<Rule<Reaction>>, change: &Change) {
        let meaning = meaning(rule, change);
        let key = key(rule, &change.object);
        let mut lanes = self.shared.lanes.lock();
        if matches!(meaning, Meaning::Call(_)) && !lanes.contains_key(&key) {
            lanes.insert(key.clone(), Default::default());
            let work = self.shared.clone().work(key.clone());
            self.tasks.spawn(self.end.clone().run_until_cancelled_owned(work));
        }
        if let Some((lane, wake)) = lanes.get_mut(&key).filter(|_| meaning != Meaning::Nothing) {
            self.shared.measured(lane, |lane| lane.offer(rule, change, meaning));
            wake.notify_one();
        }
    }

    pub async fn drained(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}

impl Drop for Queues {
    fn drop(&mut self) {
        self.shared.lanes.lock().clear();
        self.shared.depth.set(0.0);
    }
}

fn key(rule: &Arc<Rule<Reaction>>, Seen { head, .. }: &Seen) -> String {
    let kind = format_args!("{}.{}", rule.selector.kind.plural, rule.selector.kind.group);
    match (&rule.action, rule.selector.queue_by) {
        // A watch waits for no other binding.
        (Reaction::Watch(_), _) => format!("{:p}/{}/{}", Arc::as_ptr(rule), head.namespace, head.name),
        (_, QueueBy::Object) => format!("{kind}/{}/{}", head.namespace, head.name),
        (_, QueueBy::Namespace) => format!("{kind}/{}", head.namespace),
        (_, QueueBy::Kind) => kind.to_string(),
        (_, QueueBy::Global) => String::new(),
    }
}

/// What a lane's task did with its slot.
enum Turn {
    Called { is_done: bool },
    Waits(Instant, Arc<Notify>),
    Freed,
}

impl Shared {
    async fn work(self: Arc<Self>, key: String) {
        loop {
            let slot = self.slots.acquire().await;
            let turn = self.mandate.act(self.take_turn(&key)).await;
            drop(slot);
            match turn.unwrap_or(Turn::Called { is_done: false }) {
                Turn::Called { is_done } => self.finish(&key, is_done),
                Turn::Waits(due, wake) => drop(timeout_at(due, wake.notified()).await),
                Turn::Freed => return,
            }
        }
    }

    /// The call is picked only once it may run, so that it has the newest state.
    async fn take_turn(&self, key: &str) -> Turn {
        let job = {
            let mut lanes = self.lanes.lock();
            match lanes.get_mut(key).map(|(lane, wake)| (lane.next(), wake)) {
                Some((Next::Run(job), _)) => job,
                Some((Next::WaitUntil(due), wake)) => return Turn::Waits(due, wake.clone()),
                Some((Next::Empty, _)) | None => {
                    lanes.remove(key);
                    return Turn::Freed;
                }
            }
        };
        Turn::Called { is_done: self.call(&job).instrument(job.rule.span()).await }
    }

    async fn call(&self, job: &Job) -> bool {
        let (own, context, client) = (job.clone(), self.program.context.clone(), self.client.clone());
        let call = async move || match &own.rule.action {
            Reaction::Watch(react) | Reaction::Reconcile(react) => {
                react.call(&own.object, own.phase, &context).await.map(|()| Cleanup::Done)
            }
            Reaction::Finalize(name, tidy) => {
                finalizer::tend(&own.rule, name, &**tidy, &own.object, &client, &context).await
            }
        };
        let outcome = on_own_thread(self.program.settings.task_timeout, call).await;
        let failed = |fault: &Fault| {
            let _about = tracing::error_span!(
                "object",
                namespace = job.object.head.namespace,
                name = job.object.head.name
            )
            .entered();
            self.program.context.metrics().count_fault(&job.rule.label, fault);
        };
        outcome.inspect_err(failed).is_ok_and(|answer| answer == Cleanup::Done)
    }

    fn finish(&self, key: &str, is_done: bool) {
        let mut lanes = self.lanes.lock();
        let Some((lane, _)) = lanes.get_mut(key) else { return };
        if is_done {
            self.measured(lane, Lane::succeed);
        } else if let Some(job) = self.measured(lane, Lane::retry) {
            let (binding, name) = (&job.rule.label, &job.object.head.name);
            tracing::error!(binding, name, "giving up on a change that holds up later ones");
            let help = "Changes given up because their callback kept failing";
            self.program
                .context
                .metrics()
                .counter("changes_dropped", help, &[("binding", binding)])
                .increment();
        }
    }

    fn measured<T>(&self, lane: &mut Lane, change: impl FnOnce(&mut Lane) -> T) -> T {
        let before = lane.len();
        let outcome = change(lane);
        self.depth.add(lane.len() as f64 - before as f64);
        outcome
    }
}
