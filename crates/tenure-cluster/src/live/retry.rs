//! When a failed request is sent again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use http::StatusCode;

use super::failure::{Failure, Refusal};

/// The waits after a server error or a cut connection: 50, 200 and 600 ms.
const FAULT_WAITS: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_factor(4.0)
    .with_max_delay(Duration::from_millis(600))
    .with_max_times(3);
/// The retries after a 429, or a 5xx with `Retry-After`. client-go makes as many.
const THROTTLED_RETRIES: usize = 10;
/// The wait after a 429 without `Retry-After`, such as a gateway's.
const THROTTLED_WAIT: Duration = Duration::from_secs(1);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3);

/// What to do when the server answers 429 to a request that opens a watch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfThrottled {
    Retry,
    Fail,
}

/// Counts the retries of one request. Throttling and other faults each have an allowance of their own.
pub(super) struct Retries {
    fault_waits: ExponentialBackoff,
    throttled: usize,
}

impl Default for Retries {
    fn default() -> Self {
        Self { fault_waits: FAULT_WAITS.build(), throttled: 0 }
    }
}

impl Retries {
    /// How long to wait before the next try, or `None` to give up. No try starts after `time_left`.
    pub fn wait_after(&mut self, failure: &Failure, time_left: Duration) -> Option<Duration> {
        let wait = match failure {
            _ if !failure.is_transient() => return None,
            Failure::Refused(Refusal { code, retry_after, .. })
                if retry_after.is_some() || *code == StatusCode::TOO_MANY_REQUESTS =>
            {
                self.throttled += 1;
                let wait = retry_after.unwrap_or(THROTTLED_WAIT).min(MAX_RETRY_AFTER);
                (self.throttled <= THROTTLED_RETRIES).then_some(wait)
            }
            _ => self.fault_waits.next(),
        };
        wait.filter(|wait| *wait < time_left)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each wait in milliseconds, if every try gets this reply at once.
    fn waits(code: u16, retry_after: Option<u64>, deadline_seconds: u64) -> Vec<u128> {
        let failure = Failure::Refused(Refusal {
            code: StatusCode::from_u16(code).unwrap(),
            retry_after: retry_after.map(Duration::from_secs),
            status: Box::default(),
        });
        let (mut retries, mut left) = (Retries::default(), Duration::from_secs(deadline_seconds));
        let next = || retries.wait_after(&failure, left).inspect(|wait| left -= *wait);
        std::iter::from_fn(next).map(|wait| wait.as_millis()).collect()
    }

    #[test]
    fn a_server_that_asks_for_patience_gets_ten_retries_within_the_deadline() {
        assert_eq!(waits(429, Some(2), 30), [2000; 10]);
        assert_eq!(waits(503, Some(1), 30), [1000; 10]);
        assert_eq!(waits(429, None, 30), [1000; 10]);
        assert_eq!(waits(429, Some(86_400), 10), [3000; 3]);
        assert_eq!(waits(503, None, 30), [50, 200, 600]);
        assert_eq!(waits(403, Some(1), 30), [0; 0]);
    }
}
