//! Wraps kube's watcher so that it never gives up: it backs off after an error, and lists again periodically.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use kube::Api;
use kube::api::DynamicObject;
use kube::runtime::watcher::{Config, Error, Event, watcher};
use tokio::time::{Instant, sleep, timeout_at};

use crate::error::{describe_call, status_code};
use crate::metrics::Counter;
use crate::module::Program;
use crate::{Kind, backoff};

/// The failure count is also reset after this long without a failure, since a watch that reconnects to a quiet kind
/// yields no event to show that it succeeded.
const FORGET_FAILURES: Duration = Duration::from_secs(60);
/// How long one page of a list may take. kube has no timeout for that, and the API server's own is a minute.
const PAGE_LIMIT: Duration = Duration::from_secs(65);

pub(crate) struct RetryingWatcher {
    api: Api<DynamicObject>,
    config: Config,
    kind: String,
    events: BoxStream<'static, Result<Event<DynamicObject>, Error>>,
    relist_every: Duration,
    /// `None` while listing.
    relist_at: Option<Instant>,
    failures: u32,
    last_failure: Instant,
    failure_count: Counter,
}

impl RetryingWatcher {
    pub fn new(api: Api<DynamicObject>, config: Config, kind: &Kind, program: &Program) -> Self {
        // The server ends a watch at this timeout, and kube drops one that stays silent for longer.
        let config = config.timeout(program.settings.watch_silence.as_secs() as u32);
        let help = "Lists and watches that failed";
        Self {
            events: watcher(api.clone(), config.clone()).boxed(),
            api,
            config,
            kind: kind.kind.clone(),
            relist_every: program.settings.relist_every,
            relist_at: None,
            failures: 0,
            last_failure: Instant::now(),
            failure_count: program.context.metrics().counter("watch_failures", help, &[("kind", &kind.kind)]),
        }
    }

    pub async fn next(&mut self) -> Event<DynamicObject> {
        loop {
            let limit = self.relist_at.unwrap_or_else(|| Instant::now() + PAGE_LIMIT);
            let next = if limit > Instant::now() {
                timeout_at(limit, self.events.next()).await.ok().flatten()
            } else {
                None
            };
            match next {
                Some(Ok(event)) => return self.note(event),
                Some(Err(error)) => self.recover(&error).await,
                None if self.relist_at.is_some() => self.start_over(),
                None => {
                    self.pause("the list got no answer").await;
                    self.start_over();
                }
            }
        }
    }

    fn note(&mut self, event: Event<DynamicObject>) -> Event<DynamicObject> {
        match event {
            Event::Init => self.relist_at = None,
            Event::InitDone => {
                tracing::info!(kind = self.kind, "listed; watching");
                self.relist_at = Some(Instant::now() + self.relist_every);
            }
            Event::Apply(_) | Event::Delete(_) => self.failures = 0,
            Event::InitApply(_) => {}
        }
        event
    }

    async fn recover(&mut self, error: &Error) {
        let (code, reason) = match error {
            Error::InitialListFailed(error) | Error::WatchStartFailed(error) | Error::WatchFailed(error) => {
                (status_code(error), describe_call(error))
            }
            Error::WatchError(status) => (Some(status.code), status.message.clone()),
            other => (None, other.to_string()),
        };
        let hint = if code == Some(404) { ": is its CustomResourceDefinition installed?" } else { "" };
        self.pause(&format!("{reason}{hint}")).await;
        // The resource version is too old (410) or, after a restore of etcd, too new (504). kube lists again by
        // itself only for a 410 inside the stream.
        if matches!(code, Some(410 | 504)) {
            self.start_over();
        }
    }

    async fn pause(&mut self, reason: &str) {
        self.failures = if self.last_failure.elapsed() > FORGET_FAILURES { 1 } else { self.failures + 1 };
        self.last_failure = Instant::now();
        self.failure_count.increment();
        let pause = backoff::after(self.failures);
        tracing::warn!(
            kind = self.kind,
            reason,
            seconds = pause.as_secs_f32(),
            "the watch failed; trying again"
        );
        sleep(pause).await;
    }

    fn start_over(&mut self) {
        self.events = watcher(self.api.clone(), self.config.clone()).boxed();
        self.relist_at = None;
    }
}
