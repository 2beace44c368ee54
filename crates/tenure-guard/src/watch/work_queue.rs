//! A queue of callback calls that run one at a time. It decides which changes add a call, which are merged into a
//! waiting call, and which call runs next.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use tokio::time::Instant;

use super::object::{Change, WatchedObject};
use crate::binding::Reaction;
use crate::module::Rule;
use crate::{Phase, backoff};

/// How often a call may fail, which takes about ten minutes, before it is dropped to let later changes of its object
/// through. A call with no later change behind it is retried for ever.
const MOST_BLOCKING_FAILURES: u32 = 50;
/// Beyond this many waiting calls, modifications are merged for `watch` callbacks too, as they always are for
/// reconcilers.
const MOST_UNMERGED: usize = 1000;

#[derive(Clone)]
pub(super) struct Job {
    pub rule: Arc<Rule<Reaction>>,
    pub object: Arc<WatchedObject>,
    pub phase: Phase,
    failures: u32,

    due: Instant,
}

/// What a change to an object does to one binding's calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    Call(Phase),
    /// Add no call, but give a waiting call the newer state of the object.
    Refresh,
    /// Drop any waiting call for the object, since the binding no longer applies to it.
    Withdraw,
    Nothing,
}

pub(crate) fn effect(rule: &Rule<Reaction>, Change { phase, object, old }: &Change) -> Effect {
    let (selector, head) = (&rule.selector, &object.head);
    let newly_matches = old.as_ref().is_some_and(|old| selector.failing_filter(&**old).is_some());
    let phase = match phase {
        // The object may have begun terminating while the module was restarting. It then arrives as `Added`, and a
        // binding for terminating objects must still be called.
        Phase::Added if selector.wants_terminating() && selector.events.update => Phase::Modified,
        Phase::Modified if newly_matches && !head.is_terminating() => Phase::Added,
        other => *other,
    };
    let is_wanted = || selector.events.has_phase(phase);
    match &rule.action {
        Reaction::Watch(_) if is_wanted() && rule.selects(&**object) => Effect::Call(phase),
        Reaction::Watch(_) => Effect::Nothing,
        Reaction::Reconcile(_) if !rule.selects(&**object) => Effect::Withdraw,
        Reaction::Reconcile(_) => match phase {
            Phase::Deleted if !is_wanted() => Effect::Withdraw,
            Phase::Deleted => Effect::Call(phase),
            _ if head.is_terminating() && !selector.wants_terminating() => Effect::Withdraw,
            _ if is_wanted() => Effect::Call(phase),
            _ => Effect::Refresh,
        },
        Reaction::Finalize(name, _) => {
            let has_work = phase != Phase::Deleted && super::finalizer::work(rule, name, object).is_some();
            if has_work { Effect::Call(phase) } else { Effect::Withdraw }
        }
    }
}

#[derive(Default)]
pub(super) struct WorkQueue {
    jobs: VecDeque<Job>,
    /// The call under way, and what has happened to its object since it began.
    running: Option<(Job, Option<Effect>)>,
}

pub(super) enum Next {
    Run(Job),
    WaitUntil(Instant),
    Empty,
}

impl Job {
    fn is_for(&self, rule: &Arc<Rule<Reaction>>, object: &WatchedObject) -> bool {
        Arc::ptr_eq(&self.rule, rule)
            && self.object.head.uid == object.head.uid
            && self.phase != Phase::Deleted
    }

    /// Calls with the same key, which is the binding and the object, keep their order. Other calls may overtake a
    /// call that waits for its retry.
    fn order_key(&self) -> (*const Rule<Reaction>, &str, &str) {
        (Arc::as_ptr(&self.rule), &self.object.head.namespace, &self.object.head.name)
    }
}

impl WorkQueue {
    pub fn len(&self) -> usize {
        self.jobs.len() + usize::from(self.running.is_some())
    }

    pub fn offer(&mut self, rule: &Arc<Rule<Reaction>>, change: &Change, effect: Effect) {
        let object = &change.object;
        let merges = match rule.action {
            Reaction::Watch(_) => self.jobs.len() >= MOST_UNMERGED && change.phase == Phase::Modified,
            _ => change.phase != Phase::Added,
        };
        if merges {
            if let Some((job, since)) = self.running.as_mut().filter(|(job, _)| job.is_for(rule, object)) {
                job.object = object.clone();
                *since = Some(effect).filter(|effect| *effect != Effect::Refresh).or(*since);
            }
            if let Some(index) = self.jobs.iter().rposition(|job| job.is_for(rule, object)) {
                if matches!(effect, Effect::Withdraw | Effect::Call(Phase::Deleted)) {
                    self.jobs.remove(index);
                } else {
                    // The new state may be the very fix for a call that failed, so it does not wait out the backoff.
                    (self.jobs[index].object, self.jobs[index].due) = (object.clone(), Instant::now());
                    return;
                }
            }
        }
        if let Effect::Call(phase) = effect {
            let now = Instant::now();
            self.push(Job { rule: rule.clone(), object: object.clone(), phase, failures: 0, due: now });
        }
    }

    /// A finalizer's call goes first, so that [`WorkQueue::next`] sees it before the reconcilers that must wait for
    /// it.
    fn push(&mut self, job: Job) {
        match job.rule.action {
            Reaction::Finalize(..) => self.jobs.push_front(job),
            _ => self.jobs.push_back(job),
        }
    }

    pub fn next(&mut self) -> Next {
        let now = Instant::now();
        let (mut order_keys, mut awaiting_finalizer) = (HashSet::new(), HashSet::new());
        let mut first_of_each_key = self.jobs.iter().enumerate().filter(|(_, job)| {
            let head = &job.object.head;
            // A reconciler must not create anything before the object has the finalizer that would clean it up.
            let is_held =
                matches!(job.rule.action, Reaction::Reconcile(_)) && awaiting_finalizer.contains(&head.uid);
            if matches!(job.rule.action, Reaction::Finalize(..)) && !head.is_terminating() {
                awaiting_finalizer.insert(&head.uid);
            }
            order_keys.insert(job.order_key()) && !is_held
        });
        let mut earliest = None;
        let ready = first_of_each_key.find(|(_, job)| {
            earliest = Some(earliest.map_or(job.due, |earliest: Instant| earliest.min(job.due)));
            job.due <= now
        });
        match ready.map(|(index, _)| index).and_then(|index| self.jobs.remove(index)) {
            Some(job) => {
                self.running = Some((job.clone(), None));
                Next::Run(job)
            }
            None => earliest.map_or(Next::Empty, Next::WaitUntil),
        }
    }

    pub fn succeed(&mut self) {
        self.running = None;
    }

    /// Queues the running call again after a failure. If the call is given up instead, returns it.
    pub fn retry(&mut self) -> Option<Job> {
        let (mut job, since) = self.running.take()?;
        job.failures += 1;
        job.due = Instant::now() + backoff::after(job.failures);
        let behind = self.jobs.iter().position(|later| later.order_key() == job.order_key());
        match (since, behind, &job.rule.action) {
            (Some(Effect::Withdraw | Effect::Call(Phase::Deleted)), ..) => {}
            (Some(_), Some(index), Reaction::Reconcile(_) | Reaction::Finalize(..)) => {
                // The newer call replaces the failed call. It inherits the backoff, and the phase `Added` if the
                // object is still new to the callback.
                let later = &mut self.jobs[index];
                later.phase = if job.phase == Phase::Added { job.phase } else { later.phase };
                (later.failures, later.due) = (job.failures, job.due);
            }
            (_, Some(_), _) if job.failures >= MOST_BLOCKING_FAILURES => return Some(job),
            (_, Some(index), Reaction::Watch(_) | Reaction::Reconcile(_)) => self.jobs.insert(index, job),
            _ => self.push(job),
        }
        None
    }
}

#[cfg(test)]
mod tests;
