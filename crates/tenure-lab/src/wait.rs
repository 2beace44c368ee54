//! Waiting for a condition, never for a length of time.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Long enough for a loaded machine: only a failing test ever waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(180);

/// Asks until there is an answer, and panics if none comes.
#[track_caller]
pub fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    poll(what, || Ok(ask())).unwrap()
}

pub(crate) fn poll<T>(what: &str, mut ask: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(answer) = ask()? {
            return Ok(answer);
        }
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(start.elapsed().clamp(Duration::from_millis(1), Duration::from_millis(100)));
    }
}
