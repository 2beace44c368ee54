//! Threads for reads that block. Rayon has only one thread for each core, so its pool is kept for comparing objects.

use std::panic::resume_unwind;
use std::{iter, thread};

use parking_lot::Mutex;

/// The most threads of one [`at_once`] call, and the most requests in flight.
pub(crate) const AT_ONCE: usize = 16;

/// Runs blocking jobs on a bounded number of threads, and returns their results in order.
pub fn at_once<T: Sync, R: Send>(jobs: &[T], run: impl Fn(&T) -> R + Sync) -> Vec<R> {
    consume_at_once(jobs.iter().collect(), run)
}

/// Like [`at_once`], but passes each job by value.
pub fn consume_at_once<T: Send, R: Send>(jobs: Vec<T>, run: impl Fn(T) -> R + Sync) -> Vec<R> {
    let threads = jobs.len().min(AT_ONCE);
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let work = || {
        let jobs = iter::from_fn(|| queue.lock().next());
        jobs.map(|(index, job)| (index, run(job))).collect::<Vec<_>>()
    };
    let mut done = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut done = work();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Runs `there` on a thread of its own while `here` runs on this one.
pub(crate) fn overlap<A: Send, B>(there: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let there = scope.spawn(there);
        let here = here();
        (there.join().unwrap_or_else(|panic| resume_unwind(panic)), here)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn jobs_run_together_on_bounded_threads_and_results_keep_their_order() {
        let jobs: Vec<usize> = (0..AT_ONCE * 3).collect();
        let all_waiting = Barrier::new(AT_ONCE);
        let results = at_once(&jobs, |job| {
            all_waiting.wait();
            (*job, thread::current().id())
        });
        let (order, threads): (Vec<_>, HashSet<_>) = results.into_iter().unzip();
        assert_eq!(order, jobs);
        assert_eq!(threads.len(), AT_ONCE);
    }
}
