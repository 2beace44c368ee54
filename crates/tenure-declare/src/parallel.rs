//! Parallel work whose outcome does not depend on which core was faster.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// Joins the results in the order of `items`, or gives the first error in that order.
pub(crate) fn try_flat_map<I: Sync, T: Send, E: Send>(
    items: &[I],
    work: impl Fn(&I) -> Result<Vec<T>, E> + Sync,
) -> Result<Vec<T>, E> {
    let first_failure = AtomicUsize::new(usize::MAX);
    let attempt = |(index, item)| {
        if index > first_failure.load(Ordering::Relaxed) {
            return Ok(Vec::new());
        }
        work(item).inspect_err(|_| {
            first_failure.fetch_min(index, Ordering::Relaxed);
        })
    };
    let parts: Vec<Result<Vec<T>, E>> = items.par_iter().enumerate().map(attempt).collect();
    let mut joined = Vec::with_capacity(parts.iter().flatten().map(Vec::len).sum());
    for part in parts {
        joined.extend(part?);
    }
    Ok(joined)
}
