//! Threads for reads that block. Rayon has only one thread for each core, so its pool is kept for comparing objects.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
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
    consume_within(&|| AT_ONCE, jobs, run)
}

/// `most_threads` is asked again before each job.
pub(crate) fn consume_within<T: Send, R: Send>(
    most_threads: &(dyn Fn() -> usize + Sync),
    jobs: Vec<T>,
    run: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let (queue, helping) = (Mutex::new(jobs.into_iter().enumerate()), AtomicUsize::new(0));
    let most_helpers = || most_threads().clamp(1, AT_ONCE) - 1;
    let help = || {
        let leave = |count| (count > most_helpers()).then(|| count - 1);
        let stays = || helping.fetch_update(Ordering::Relaxed, Ordering::Relaxed, leave).is_err();
        let jobs = iter::from_fn(|| stays().then(|| queue.lock().next())?);
        jobs.map(|(index, job)| (index, run(job))).collect::<Vec<_>>()
    };
    let mut done = thread::scope(|scope| {
        let (mut done, mut helpers) = (Vec::new(), Vec::new());
        for (index, job) in iter::from_fn(|| queue.lock().next()) {
            let wanted =
                most_helpers().saturating_sub(helping.load(Ordering::Relaxed)).min(queue.lock().len());
            helping.fetch_add(wanted, Ordering::Relaxed);
            helpers.extend((0..wanted).map(|_| scope.spawn(help)));
            done.push((index, run(job)));
        }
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
    fn threads_leave_and_come_as_the_limit_moves() {
        let (limit, four_waiting) = (AtomicUsize::new(1), Barrier::new(4));
        let threads = consume_within(&|| limit.load(Ordering::SeqCst), (0..12).collect(), |job| {
            match job {
                3 => limit.store(4, Ordering::SeqCst),
                4..8 => {
                    four_waiting.wait();
                    limit.store(1, Ordering::SeqCst);
                }
                _ => {}
            }
            thread::current().id()
        });
        let distinct = threads.chunks(4).map(|ids| HashSet::<_>::from_iter(ids).len());
        assert_eq!(Vec::from_iter(distinct), [1, 4, 1]);
    }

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
