//! One queue of calls, of which one runs at a time: what joins it, what is merged, and what runs next.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use tokio::time::Instant;

use super::seen::{Change, Seen};
use crate::binding::Reaction;
use crate::module::Rule;
use crate::{Phase, backoff};

/// How often a failing call may hold up later changes of its object: some ten minutes of trying. With none behind it,
/// it is tried for ever.
const MOST_HOLDUPS: u32 = 50;
/// Past this many waiting calls, even a watch's modifications are merged.
const MOST_UNMERGED: usize = 1000;

#[derive(Clone)]
pub(super) struct Job {
    pub rule: Arc<Rule<Reaction>>,
    pub object: Arc<Seen>,
    pub phase: Phase,
    failures: u32,

    due: Instant,
}

/// What a change means to one binding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Meaning {
    Call(Phase),
    /// No call of its own, but one that waits should get the newer state.
    Refresh,
    /// A call that waits has lost its point.
    Withdraw,
    Nothing,
}

pub(crate) fn meaning(rule: &Rule<Reaction>, Change { phase, object, old }: &Change) -> Meaning {
    let (selector, head) = (&rule.selector, &object.head);
    let is_newcomer = old.as_ref().is_some_and(|old| selector.objection(&**old).is_some());
    let phase = match phase {
        // The delete may have fallen in a restart, and a binding that waits for it must still hear of it.
        Phase::Added if selector.wants_terminating() && selector.events.update => Phase::Modified,
        Phase::Modified if is_newcomer && !head.is_terminating() => Phase::Added,
        other => *other,
    };
    let is_wanted = || selector.events.has_phase(phase);
    match &rule.action {
        Reaction::Watch(_) if is_wanted() && rule.selects(&**object) => Meaning::Call(phase),
        Reaction::Watch(_) => Meaning::Nothing,
        Reaction::Reconcile(_) if !rule.selects(&**object) => Meaning::Withdraw,
        Reaction::Reconcile(_) => match phase {
            Phase::Deleted if !is_wanted() => Meaning::Withdraw,
            Phase::Deleted => Meaning::Call(phase),
            _ if head.is_terminating() && !selector.wants_terminating() => Meaning::Withdraw,
            _ if is_wanted() => Meaning::Call(phase),
            _ => Meaning::Refresh,
        },
        Reaction::Finalize(name, _) => {
            let has_work = phase != Phase::Deleted && super::finalizer::work(rule, name, object).is_some();
            if has_work { Meaning::Call(phase) } else { Meaning::Withdraw }
        }
    }
}

#[derive(Default)]
pub(super) struct Lane {
    jobs: VecDeque<Job>,
    /// The call under way, and what has happened to its object since it began.
    running: Option<(Job, Option<Meaning>)>,
}

pub(super) enum Next {
    Run(Job),
    WaitUntil(Instant),
    Empty,
}

impl Job {
    fn is_for(&self, rule: &Arc<Rule<Reaction>>, object: &Seen) -> bool {
        Arc::ptr_eq(&self.rule, rule)
            && self.object.head.uid == object.head.uid
            && self.phase != Phase::Deleted
    }

    /// Calls with the same turn keep their order. Others may overtake one that waits for its retry.
    fn turn(&self) -> (*const Rule<Reaction>, &str, &str) {
        (Arc::as_ptr(&self.rule), &self.object.head.namespace, &self.object.head.name)
    }
}

impl Lane {
    pub fn len(&self) -> usize {
        self.jobs.len() + usize::from(self.running.is_some())
    }

    pub fn offer(&mut self, rule: &Arc<Rule<Reaction>>, change: &Change, meaning: Meaning) {
        let object = &change.object;
        let merges = match rule.action {
            Reaction::Watch(_) => self.jobs.len() >= MOST_UNMERGED && change.phase == Phase::Modified,
            _ => change.phase != Phase::Added,
        };
        if merges {
            if let Some((job, since)) = self.running.as_mut().filter(|(job, _)| job.is_for(rule, object)) {
                job.object = object.clone();
                *since = Some(meaning).filter(|meaning| *meaning != Meaning::Refresh).or(*since);
            }
            if let Some(index) = self.jobs.iter().rposition(|job| job.is_for(rule, object)) {
                if matches!(meaning, Meaning::Withdraw | Meaning::Call(Phase::Deleted)) {
                    self.jobs.remove(index);
                } else {
                    // The new state may be the very fix for a call that failed, so it does not wait out the backoff.
                    (self.jobs[index].object, self.jobs[index].due) = (object.clone(), Instant::now());
                    return;
                }
            }
        }
        if let Meaning::Call(phase) = meaning {
            let now = Instant::now();
            self.push(Job { rule: rule.clone(), object: object.clone(), phase, failures: 0, due: now });
        }
    }

    /// A finalizer's call goes first, so that [`Lane::next`] meets it before the reconcilers that wait for it.
    fn push(&mut self, job: Job) {
        match job.rule.action {
            Reaction::Finalize(..) => self.jobs.push_front(job),
            _ => self.jobs.push_back(job),
        }
    }

    pub fn next(&mut self) -> Next {
        let now = Instant::now();
        let (mut turns, mut unprotected) = (HashSet::new(), HashSet::new());
        let mut first_of_turns = self.jobs.iter().enumerate().filter(|(_, job)| {
            let head = &job.object.head;
            // A reconciler must make nothing while the finalizer that would clean it up is not on.
            let is_held =
                matches!(job.rule.action, Reaction::Reconcile(_)) && unprotected.contains(&head.uid);
            if matches!(job.rule.action, Reaction::Finalize(..)) && !head.is_terminating() {
                unprotected.insert(&head.uid);
            }
            turns.insert(job.turn()) && !is_held
        });
        let mut earliest = None;
        let ready = first_of_turns.find(|(_, job)| {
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

    /// Returns the call if it is given up.
    pub fn retry(&mut self) -> Option<Job> {
        let (mut job, since) = self.running.take()?;
        job.failures += 1;
        job.due = Instant::now() + backoff::after(job.failures);
        let behind = self.jobs.iter().position(|later| later.turn() == job.turn());
        match (since, behind, &job.rule.action) {
            (Some(Meaning::Withdraw | Meaning::Call(Phase::Deleted)), ..) => {}
            (Some(_), Some(index), Reaction::Reconcile(_) | Reaction::Finalize(..)) => {
                // The newer call takes this one's place, and still tells of an object that is new.
                let later = &mut self.jobs[index];
                later.phase = if job.phase == Phase::Added { job.phase } else { later.phase };
                (later.failures, later.due) = (job.failures, job.due);
            }
            (_, Some(_), _) if job.failures >= MOST_HOLDUPS => return Some(job),
            (_, Some(index), Reaction::Watch(_) | Reaction::Reconcile(_)) => self.jobs.insert(index, job),
            _ => self.push(job),
        }
        None
    }
}

#[cfg(test)]
mod tests;
