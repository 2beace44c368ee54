//! Sends one watch request, and decodes its events.

use std::time::{Duration, Instant};

use http::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use tenure_core::metadata::Metadata;
use tenure_core::{Gap, Reason};

use super::failure::{Failure, Refusal};
use super::identity::identify;
use super::objects::{METADATA, collection_path, escape, gap};
use super::transport::JSON;
use super::{IfThrottled, Live};
use crate::{Form, Item, List};

/// The server is asked to end each watch after this long. A watch that is silent for longer has therefore died.
const LIFETIME: Duration = Duration::from_secs(50);
const GRACE: Duration = Duration::from_secs(10);
pub(crate) const SHORT_WATCH: Duration = Duration::from_secs(1);

pub(crate) enum Event {
    Opened,
    Put(Item),
    Gone(Item),
    Bookmark(String),
}

pub(crate) enum WatchError {
    /// The server cannot resume from that `resourceVersion`, so a new list is needed.
    Expired,
    Unavailable(Gap),
}

#[derive(Deserialize)]
struct Line {
    r#type: String,
    object: Box<RawValue>,
}

/// The `resourceVersion` of an object, a bookmark or a list.
pub(crate) fn version_of(json: &str) -> String {
    Metadata::of(json).unwrap_or_default().resource_version().to_owned()
}

/// Whether this is the gap of a refused watch, and not of a refused list or get.
pub(crate) fn is_denied_watch(gap: &Gap) -> bool {
    gap.reason == Reason::Denied && gap.detail.starts_with("you may not watch ")
}

impl Live {
    /// Watches a list from `version` until the server ends the watch or `each` returns false.
    pub(crate) async fn watch(
        &self,
        list: &List<'_>,
        version: &str,
        if_throttled: IfThrottled,
        mut each: impl FnMut(Event) -> bool,
    ) -> Result<(), WatchError> {
        let path = format!(
            "{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
            collection_path(list.resource, list.within),
            LIFETIME.as_secs(),
            escape(version)
        );
        let accept = if list.form == Form::Metadata { METADATA } else { JSON };
        let mut opened = None;
        let followed = self.transport.lines([&path, accept], if_throttled, LIFETIME + GRACE, |line| {
            opened.get_or_insert_with(Instant::now);
            Ok(each(line.map_or(Ok(Event::Opened), read_event)?))
        });
        let followed = followed.await;
        // A proxy may cut a long watch. That is a gap only if the next watch cannot be opened.
        if matches!(followed, Err(Failure::Broken(_))) && opened.is_some_and(|at| at.elapsed() > SHORT_WATCH)
        {
            return Ok(());
        }
        followed.map_err(|failure| match failure {
            // After a restore of etcd the version is too new for the server, which answers with 504.
            _ if failure.is(StatusCode::GONE) || failure.is(StatusCode::GATEWAY_TIMEOUT) => {
                WatchError::Expired
            }
            _ => {
                let mut gap = gap(list.resource, list.within, &failure);
                gap.detail = gap.detail.replacen(" read ", " watch ", 1);
                WatchError::Unavailable(gap)
            }
        })
    }
}

fn read_event(line: &[u8]) -> Result<Event, Failure> {
    #[derive(Deserialize)]
    struct Status {
        code: u16,
    }
    let Line { r#type, object } = serde_json::from_slice(line).map_err(|_| Failure::Unreadable)?;
    match r#type.as_str() {
        "ADDED" | "MODIFIED" => identify(object).map(Event::Put).map_err(|_| Failure::Unreadable),
        "DELETED" => identify(object).map(Event::Gone).map_err(|_| Failure::Unreadable),
        "BOOKMARK" => Ok(Event::Bookmark(version_of(object.get()))),
        _ => {
            let code = serde_json::from_str(object.get())
                .ok()
                .and_then(|Status { code }| StatusCode::from_u16(code).ok());
            Err(code.map_or(Failure::Unreadable, |code| {
                Failure::Refused(Refusal { code, retry_after: None, status: Box::default() })
            }))
        }
    }
}
