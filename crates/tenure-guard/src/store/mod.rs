//! A key-value store of strings that all replicas share. Each capability's Store is one custom resource.

mod state;
mod syncer;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::{self, BoxStream, StreamExt};
use state::{Change, State};
pub(crate) use syncer::{Syncer, kind};
use tokio::sync::{oneshot, watch};

const WAIT_LIMIT: Duration = Duration::from_secs(15);

/// A capability's key-value store, from [`Capability::store`](crate::Capability::store). Cheap to clone.
///
/// Reads come from memory and see this replica's own writes at once. Writes are sent in order, and retried for as
/// long as the API server is unreachable. Of two writes to one key, the one that arrives last wins. Values are never
/// logged, but whoever may read the custom resource sees them. All entries together must fit in 1 MiB of JSON.
#[derive(Clone)]
pub struct Store(watch::Sender<State>);

/// Why a write is not known to be stored.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The write does not fit, or the API server refused it. It has been undone in this replica's memory.
    #[error("the Store refused a write: {0}")]
    Refused(String),
    /// The write has waited for 15 seconds. It stays queued, and is stored if the API server returns while the module
    /// runs.
    #[error("a write to the Store is still unconfirmed after {} s", WAIT_LIMIT.as_secs())]
    Unconfirmed,
    /// 10,000 writes are waiting, so this write was not queued.
    #[error("too many writes to the Store are waiting")]
    Full,
    /// The module stopped first.
    #[error("the module stopped before a write to the Store was confirmed")]
    Stopped,
}

/// A write that is on its way. Await it to know that the API server has stored it. If you do not, it is sent all the
/// same, and a failure is logged.
pub struct Write(oneshot::Receiver<Result<(), StoreError>>);

impl IntoFuture for Write {
    type Output = Result<(), StoreError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let answer =
                tokio::time::timeout(WAIT_LIMIT, self.0).await.map_err(|_| StoreError::Unconfirmed)?;
            answer.unwrap_or(Err(StoreError::Stopped))
        })
    }
}

impl Store {
    pub(crate) fn new() -> Self {
        Self(watch::Sender::default())
    }

    /// The value of a key. Any text is a key, and an empty value is a value.
    pub fn get(&self, key: &str) -> Option<String> {
        self.0.borrow().view.get(key).cloned()
    }

    /// Every key with its value.
    pub fn entries(&self) -> Arc<BTreeMap<String, String>> {
        self.0.borrow().view.clone()
    }

    /// Adds or replaces a value.
    pub fn set(&self, key: impl Into<String>, value: impl Into<String>) -> Write {
        self.write(Change::Put(key.into(), Some(value.into())))
    }

    /// Removes a key, if it is there.
    pub fn remove(&self, key: impl Into<String>) -> Write {
        self.write(Change::Put(key.into(), None))
    }

    /// Removes every key.
    pub fn clear(&self) -> Write {
        self.write(Change::Clear)
    }

    /// Waits until the Store has loaded. Callbacks need not call this, since none runs before then.
    pub async fn ready(&self) {
        self.0.subscribe().wait_for(|state| state.is_loaded).await.ok();
    }

    /// A stream of the Store's whole contents: first when it has loaded, then after each change by any replica. A
    /// slow reader skips to the latest contents. Drop the stream to unsubscribe.
    pub fn subscribe(&self) -> BoxStream<'static, Arc<BTreeMap<String, String>>> {
        let next = async |(mut states, last): (watch::Receiver<State>, Option<_>)| {
            let is_news = |state: &State| state.is_loaded && Some(&state.stored) != last.as_ref();
            let stored = states.wait_for(is_news).await.ok()?.stored.clone();
            Some((stored.clone(), (states, Some(stored))))
        };
        stream::unfold((self.0.subscribe(), None), next).boxed()
    }

    fn write(&self, change: Change) -> Write {
        let (answer, write) = oneshot::channel();
        self.0.send_modify(|state| state.push(change, answer));
        Write(write)
    }

    /// For the test kit: from now on each write is stored at once, in memory.
    pub(crate) fn keep_in_memory(&self) {
        self.0.send_modify(State::keep_in_memory);
    }

    pub(crate) async fn flushed(&self) {
        self.0.subscribe().wait_for(|state| state.waiting() == 0).await.ok();
    }

    pub(crate) fn close(&self, name: &str) {
        self.0.send_modify(|state| {
            if state.waiting() > 0 {
                tracing::error!(
                    store = name,
                    writes = state.waiting(),
                    "stopping with writes that were never confirmed"
                );
            }
            state.close();
        });
    }
}
