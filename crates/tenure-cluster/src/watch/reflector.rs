//! Keeps one watched list current: a list, then one watch after another.

use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tenure_core::{Gap, Reason};

use super::RETRY_IF_DENIED;
use super::watched_list::{Objects, WatchedList};
use crate::live::{Event, IfThrottled, SHORT_WATCH, WatchError, is_denied_watch};
use crate::pages::Pager;
use crate::{ClusterReader, Live, PageError};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

pub(super) fn start(watched: Arc<WatchedList>, live: &Arc<Live>) {
    live.runtime().spawn(Reflector { watched, live: live.clone(), version: None }.run());
}

fn pauses(reason: Option<Reason>) -> ExponentialBackoff {
    let longest = if reason == Some(Reason::Denied) { RETRY_IF_DENIED } else { LONGEST_PAUSE };
    ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_delay(longest).without_max_times().build()
}

struct Reflector {
    watched: Arc<WatchedList>,
    live: Arc<Live>,
    /// The `resourceVersion` from which the next watch starts. `None` if a list is needed first.
    version: Option<String>,
}

impl Reflector {
    async fn run(mut self) {
        let (mut last_reason, mut pauses_left) = (None, pauses(None));
        loop {
            let start = Instant::now();
            let followed = self.follow(last_reason.is_some()).await;
            let was_short = start.elapsed() < SHORT_WATCH;
            // After a failure, only a new list proves that the objects are current. A watch does not: the server
            // accepts the request first, and only then reports that the version is too old.
            self.version.take_if(|_| followed.is_err());
            let reason = match followed {
                Ok(()) => {
                    self.watched.note_watch_ended();
                    None
                }
                Err(WatchError::Expired) => {
                    self.watched.note_watch_expired();
                    None
                }
                Err(WatchError::Unavailable(gap)) => {
                    let reason = gap.reason;
                    self.watched.set_gap(Some(self.first_refusal(gap).await));
                    Some(reason)
                }
            };
            if reason != last_reason || reason.is_none() {
                pauses_left = pauses(reason);
            }
            last_reason = reason;
            if self.watched.is_retired() {
                return;
            }
            // A watch that is ended at once, again and again, must not be opened in a tight loop.
            if was_short || reason.is_some() {
                tokio::time::sleep(pauses_left.next().unwrap_or(LONGEST_PAUSE)).await;
            }
        }
    }

    async fn follow(&mut self, has_failed: bool) -> Result<(), WatchError> {
        let (watched, list) = (&self.watched, self.watched.list());
        if self.version.is_none() {
            // Probe with a watch first. It is cheaper than a list for learning that the server is back or that the
            // right has been granted. A refused list is cheaper still, as it needs no connection of its own.
            if has_failed && watched.denial().is_none_or(|denial| denial.verb != "list") {
                self.live.watch(&list, "0", IfThrottled::Retry, |_| false).await?;
            }
            let listed = watched.clone();
            let version = self.live.blocking(move |live| relist(live, &listed)).await;
            self.version = Some(version.ok_or(WatchError::Expired)??);
        }
        let version = self.version.get_or_insert_default();
        // Waiting out a 429 is safe only while a gap, or the wait for the first list, keeps readers from the objects.
        let if_throttled = if watched.has_gap() { IfThrottled::Retry } else { IfThrottled::Fail };
        let start = version.clone();
        let on_event = |event| {
            match event {
                Event::Opened => {}
                Event::Bookmark(at) => *version = at,
                Event::Put(item) => *version = watched.put(item, false),
                Event::Gone(item) => *version = watched.put(item, true),
            }
            watched.set_gap(None);
            !watched.is_retired()
        };
        self.live.watch(&list, &start, if_throttled, on_event).await
    }

    /// A refused watch is reported as such only if the list is allowed, so that the gap names the right to ask for.
    async fn first_refusal(&self, gap: Gap) -> Gap {
        if !is_denied_watch(&gap) {
            return gap;
        }
        let watched = self.watched.clone();
        match self.live.blocking(move |live| live.page(&watched.list().with_limit(1), None)).await {
            Some(Err(PageError::Unavailable(refusal))) if refusal.reason == Reason::Denied => refusal,
            _ => gap,
        }
    }
}

/// Returns the list's `resourceVersion`.
fn relist(live: &Live, watched: &WatchedList) -> Result<String, WatchError> {
    let mut pager = Pager::new(live, watched.list());
    let (mut objects, mut version, mut begun) = (Objects::new(), String::new(), None);
    loop {
        let page = pager.next_page().map_err(WatchError::Unavailable)?;
        // If the list has restarted, drop its earlier pages: no watch would report the objects deleted since.
        if begun.replace(pager.restarts) != Some(pager.restarts) {
            (objects, version) = (Objects::new(), page.version);
        }
        objects.extend(page.items.into_iter().map(|item| watched.to_entry(item)));
        if page.resume.is_none() {
            watched.replace(objects);
            return Ok(version);
        }
    }
}
