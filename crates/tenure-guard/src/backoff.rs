//! The SDK's one retry schedule, for callbacks, watches and Store writes.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

use crate::util::random;

const DELAYS: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(200))
    .with_max_delay(Duration::from_secs(15))
    .without_max_times();
/// The delay has reached its maximum after this many failures.
const FAILURES_TO_LONGEST: u32 = 8;

/// How long to wait after this many failures in a row. The delay doubles with each failure.
///
/// Up to a quarter is taken off at random, so that replicas do not retry in step. backon's own jitter would instead
/// add up to 100%, and exceed the documented maximum.
pub(crate) fn after(failures: u32) -> Duration {
    let delay =
        DELAYS.build().take(failures.clamp(1, FAILURES_TO_LONGEST) as usize).last().unwrap_or_default();
    delay.mul_f64(1.0 - f64::from(random() as u8) / 1024.0)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn delays_double_up_to_fifteen_seconds_and_vary() {
        for (failures, longest) in [(1, 200), (2, 400), (7, 12_800), (8, 15_000), (u32::MAX, 15_000)] {
            let delays: HashSet<_> = (0..100).map(|_| after(failures).as_millis()).collect();
            assert!(delays.len() > 1, "no jitter after {failures} failures");
            assert!(delays.iter().all(|delay| (longest * 3 / 4..=longest).contains(delay)), "{delays:?}");
        }
    }
}
