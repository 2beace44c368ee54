//! A circuit breaker. It stops sending requests to whatever has stopped answering, so that a dead server costs one
//! deadline and not one for each request.
//!
//! One kind can fail alone, behind a conversion webhook or an aggregated API. So kinds are given up one by one, and the
//! whole server only when several API groups are unreachable together.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use tenure_core::Reason;

use super::failure::Failure;

/// A topic is given up after this many requests in a row have used up their retries, or after one missed deadline.
const STRIKES: usize = 3;
const SILENT_GROUPS: usize = 3;
/// How long a topic, or the server, stays given up.
const COOLDOWN: Duration = Duration::from_secs(30);

/// The unit that the breaker gives up on: one collection or document of an API group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Topic {
    pub group: String,
    pub collection: String,
}

#[derive(Default)]
pub(super) struct Breaker {
    failing: HashMap<Topic, Failing>,
    /// The groups that were unreachable since the server last answered.
    silent: HashSet<String>,
    server: Option<Failing>,
}

struct Failing {
    strikes: usize,
    last: Failure,
    at: Instant,
}

impl Breaker {
    /// Returns the last failure if the topic or the server is given up, so that no request is sent.
    pub fn admit(&self, topic: &Topic) -> Result<(), Failure> {
        let mut failing = self.failing.get(topic).into_iter().chain(&self.server);
        match failing.find(|failing| failing.strikes >= STRIKES && failing.at.elapsed() < COOLDOWN) {
            Some(failing) => Err(failing.last.clone()),
            None => Ok(()),
        }
    }

    /// Notes how a request ended, after its retries.
    pub fn note(&mut self, topic: &Topic, failure: Option<&Failure>) {
        let Some(failure) = failure.filter(|f| f.is_transient() || f.reason() == Reason::Unreachable) else {
            // A success does not end a cooldown early. If it did, a topic that stalls on every other request would cost
            // a deadline each time.
            if self.failing.get(topic).is_some_and(|f| f.strikes < STRIKES || f.at.elapsed() >= COOLDOWN) {
                self.failing.remove(topic);
            }
            self.silent.clear();
            return;
        };
        let failing = |strikes| Failing { strikes, last: failure.clone(), at: Instant::now() };
        let earlier = self.failing.get(topic).map_or(0, |failing| failing.strikes);
        let strikes = if failure.is_transient() { earlier + 1 } else { STRIKES };
        self.failing.insert(topic.clone(), failing(strikes));
        if failure.reason() == Reason::Unreachable {
            self.silent.insert(topic.group.clone());
            if self.silent.len() >= SILENT_GROUPS {
                self.server = Some(failing(STRIKES));
            }
        }
    }
}
