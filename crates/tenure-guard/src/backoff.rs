//! How long to wait before another try.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

const FIRST: Duration = Duration::from_millis(200);
const LONGEST: Duration = Duration::from_secs(15);

/// Doubles with each failure in a row. The last quarter is random, so that replicas do not return in step.
pub(crate) fn after(failures: u32) -> Duration {
    let full = FIRST.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1))).min(LONGEST);
    full.mul_f64(1.0 - f64::from(random() as u8) / 1024.0)
}

/// Good for jitter and for names, not for secrets.
pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(())
}
