//! Runs the leader's work queues. A queue and its task exist only while the queue has calls.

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
use super::object::{Change, WatchedObject};
use super::work_queue::{Effect, Job, Next, WorkQueue, effect};
use crate::binding::Reaction;
use crate::isolate::{Fault, on_own_thread};
use crate::leader::Leadership;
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
    leadership: Leadership,
    queues: Mutex<HashMap<String, (WorkQueue, Arc<Notify>)>>,
    slots: Semaphore,
    depth: Gauge,
}

impl Queues {
    pub fn new(program: Arc<Program>, client: Client, leadership: Leadership) -> Self {
        let depth =
            program.context.metrics().gauge("queued_calls", "Calls of watchers that run or wait", &[]);
        let shared = Shared {
            program,
            client,
            leadership,
            queues: Mutex::default(),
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
        let effect = effect(rule, change);
        let key = key(rule, &change.object);
        let mut queues = self.shared.queues.lock();
        if matches!(effect, Effect::Call(_)) && !queues.contains_key(&key) {
            queues.insert(key.clone(), Default::default());
            let work = self.shared.clone().work(key.clone());
            self.tasks.spawn(self.end.clone().run_until_cancelled_owned(work));
        }
        if let Some((queue, wake)) = queues.get_mut(&key).filter(|_| effect != Effect::Nothing) {
            self.shared.tracking_depth(queue, |queue| queue.offer(rule, change, effect));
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
        self.shared.queues.lock().clear();
        self.shared.depth.set(0.0);
    }
}

fn key(rule: &Arc<Rule<Reaction>>, WatchedObject { head, .. }: &WatchedObject) -> String {
    let kind = format_args!("{}.{}", rule.selector.kind.plural, rule.selector.kind.group);
    match (&rule.action, rule.selector.queue_by) {
        // A `watch` callback has its own queue for each object, so it never waits for another binding.
        (Reaction::Watch(_), _) => format!("{:p}/{}/{}", Arc::as_ptr(rule), head.namespace, head.name),
        (_, QueueBy::Object) => format!("{kind}/{}/{}", head.namespace, head.name),
        (_, QueueBy::Namespace) => format!("{kind}/{}", head.namespace),
        (_, QueueBy::Kind) => kind.to_string(),
        (_, QueueBy::Global) => String::new(),
    }
}

/// The outcome of one step of a queue's task.
enum Step {
    Called { is_done: bool },
    Waits(Instant, Arc<Notify>),
    Freed,
}

impl Shared {
    async fn work(self: Arc<Self>, key: String) {
        loop {
            let slot = self.slots.acquire().await;
            let step = self.leadership.act(self.step(&key)).await;
            drop(slot);
            match step.unwrap_or(Step::Called { is_done: false }) {
                Step::Called { is_done } => self.finish(&key, is_done),
                Step::Waits(due, wake) => drop(timeout_at(due, wake.notified()).await),
                Step::Freed => return,
            }
        }
    }

    /// Runs the queue's next call. The call is chosen only after a slot and the leadership are held, so that it has
    /// the newest state of its object.
    async fn step(&self, key: &str) -> Step {
        let job = {
            let mut queues = self.queues.lock();
            match queues.get_mut(key).map(|(queue, wake)| (queue.next(), wake)) {
                Some((Next::Run(job), _)) => job,
                Some((Next::WaitUntil(due), wake)) => return Step::Waits(due, wake.clone()),
                Some((Next::Empty, _)) | None => {
                    queues.remove(key);
                    return Step::Freed;
                }
            }
        };
        Step::Called { is_done: self.call(&job).instrument(job.rule.span()).await }
    }

    async fn call(&self, job: &Job) -> bool {
        let (own, context, client) = (job.clone(), self.program.context.clone(), self.client.clone());
        let call = async move || match &own.rule.action {
            Reaction::Watch(react) | Reaction::Reconcile(react) => {
                react.call(&own.object, own.phase, &context).await.map(|()| Cleanup::Done)
            }
            Reaction::Finalize(name, cleanup) => {
                finalizer::reconcile(&own.rule, name, &**cleanup, &own.object, &client, &context).await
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
        let mut queues = self.queues.lock();
        let Some((queue, _)) = queues.get_mut(key) else { return };
        if is_done {
            self.tracking_depth(queue, WorkQueue::succeed);
        } else if let Some(job) = self.tracking_depth(queue, WorkQueue::retry) {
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

    fn tracking_depth<T>(&self, queue: &mut WorkQueue, change: impl FnOnce(&mut WorkQueue) -> T) -> T {
        let before = queue.len();
        let outcome = change(queue);
        self.depth.add(queue.len() as f64 - before as f64);
        outcome
    }
}
