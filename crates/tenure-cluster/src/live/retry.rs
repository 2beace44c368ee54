//! When a failed request is sent again.

use std::time::Duration;

use http::StatusCode;

use super::failure::{Failure, Refusal};

/// One wait for each retry after a server error or a cut connection.
const FAULT_WAITS: [Duration; 3] =
    [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(600)];
/// As many as client-go makes.
const THROTTLED_RETRIES: usize = 10;
/// For a 429 without `Retry-After`, such as a gateway's.
const THROTTLED_WAIT: Duration = Duration::from_secs(1);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3);

/// What to do when the server answers 429 to a request that opens a watch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfThrottled {
    Retry,
    Fail,
}

/// The retries that one request has used.
#[derive(Default)]
pub(super) struct Retries {
    faults: usize,
    throttled: usize,
}

impl Retries {
    /// How long to wait before the next try, or `None` to give up. No try starts after `time_left`.
    pub fn wait_after(&mut self, failure: &Failure, time_left: Duration) -> Option<Duration> {
        let wait = match failure {
            _ if !failure.is_passing() => return None,
            Failure::Refused(Refusal { code, retry_after, .. })
                if retry_after.is_some() || *code == StatusCode::TOO_MANY_REQUESTS =>
            {
                self.throttled += 1;
                let wait = retry_after.unwrap_or(THROTTLED_WAIT).min(MAX_RETRY_AFTER);
                (self.throttled <= THROTTLED_RETRIES).then_some(wait)
            }
            _ => {
                self.faults += 1;
                FAULT_WAITS.get(self.faults - 1).copied()
            }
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
