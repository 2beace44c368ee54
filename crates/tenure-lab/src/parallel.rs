//! Staging many things at once.

use std::sync::Mutex;

/// More than a small machine has cores, since the work is mostly waiting for the server.
const WORKERS: usize = 6;

/// Maps `items` on a few threads, keeping their order.
pub fn in_parallel<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    in_parallel_on(WORKERS, items, work)
}

/// As [`in_parallel`], on this many threads.
pub fn in_parallel_on<'a, T: Sync, R: Send>(
    workers: usize,
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                while let Some((item, result)) = next() {
                    *result = Some(work(item));
                }
            });
        }
    });
    results.into_iter().flatten().collect()
}
