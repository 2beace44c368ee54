//! Strings by key, shared by all replicas through one custom resource for each capability.

mod keeper;
mod state;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::{self, BoxStream, StreamExt};
pub(crate) use keeper::{Keeper, kind};
use state::{Change, State};
use tokio::sync::{oneshot, watch};

const WAIT_LIMIT: Duration = Duration::from_secs(15);

/// A capability's strings by key, from [`Capability::store`](crate::Capability::store). Cheap to clone.
///
/// Reads come from memory and see this replica's own writes at once. Writes are sent in order, and tried again for
/// as long as the API server is away. Of two writes to one key, the one that arrives last wins. Values are never
/// logged, but whoever may read the resource sees them, and all of them must fit in 1 MiB of JSON.
#[derive(Clone)]
pub struct Store(watch::Sender<State>);

/// Why a write is not known to be stored.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// It does not fit, or the API server will not take it, and it has been undone here.
    #[error("the Store refused a write: {0}")]
    Refused(String),
    /// It has waited for 15 seconds. It stays queued, and is stored if the API server returns while the module runs.
    #[error("a write to the Store is still unconfirmed after {} s", WAIT_LIMIT.as_secs())]
    Unconfirmed,
    /// 10,000 writes are waiting, so it was not queued.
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

    /// Waits until the Store has loaded. It has before any callback runs.
    pub async fn ready(&self) {
        self.0.subscribe().wait_for(|state| state.is_loaded).await.ok();
    }

    /// All that is stored: once it has loaded, then after each change by any replica. A slow reader skips to the
    /// latest. Drop the stream to unsubscribe.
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
