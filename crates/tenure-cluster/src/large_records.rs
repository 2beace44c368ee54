//! Limits how many Helm records are read at once. A large one takes ten times its size while it is decoded, and the
//! allocator keeps that for each thread. Its size is known only once it has arrived, so the last ones stand for the next.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::threads::consume_within;

const BYTES_AT_ONCE: usize = 3 << 20;

/// All readers share it, as they share memory.
static EXPECTED_BYTES: AtomicUsize = AtomicUsize::new(1 << 20);

pub(crate) fn note_size(bytes: usize) {
    EXPECTED_BYTES.store(bytes.max(EXPECTED_BYTES.load(Ordering::Relaxed) / 2), Ordering::Relaxed);
}

/// [`at_once`](crate::at_once), for jobs that read Helm records.
pub fn records_at_once<T: Sync, R: Send>(jobs: &[T], run: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let most_threads = || BYTES_AT_ONCE / EXPECTED_BYTES.load(Ordering::Relaxed).max(1);
    consume_within(&most_threads, jobs.iter().collect(), run)
}
