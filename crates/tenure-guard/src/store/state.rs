//! What a replica knows of its Store: what is stored, and what it has yet to send.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde_json::{Map, Value};
use tokio::sync::oneshot;

use super::StoreError;

const MOST_WAITING: usize = 10_000;
pub(super) const LARGEST: usize = 1024 * 1024;

type Entries = Arc<BTreeMap<String, String>>;
type Answer = oneshot::Sender<Result<(), StoreError>>;

pub(super) enum Change {
    Put(String, Option<String>),
    Clear,
}

/// One version of the Store's custom resource, as the API server returned it.
#[derive(Default)]
pub(super) struct Version {
    pub uid: String,
    pub generation: i64,
    pub entries: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Backing {
    #[default]
    Cluster,
    Memory,
    Closed,
}

#[derive(Default)]
pub(super) struct State {
    pub is_loaded: bool,
    pub stored: Entries,
    /// `stored`, with the waiting changes on top.
    pub view: Entries,
    uid: String,
    generation: i64,
    queue: VecDeque<(Change, Answer)>,
    backing: Backing,
    /// Whether a write has been confirmed since the current list was requested. If so, the list may be older than
    /// that write.
    is_list_behind: bool,
}

impl Change {
    fn apply(&self, entries: &mut Entries) {
        match self {
            Self::Put(key, Some(value)) => drop(Arc::make_mut(entries).insert(key.clone(), value.clone())),
            Self::Put(key, None) => drop(Arc::make_mut(entries).remove(key)),
            Self::Clear => *entries = Entries::default(),
        }
    }
}

impl State {
    pub fn waiting(&self) -> usize {
        self.queue.len()
    }

    pub fn push(&mut self, change: Change, answer: Answer) {
        let error = match self.backing {
            Backing::Closed => StoreError::Stopped,
            _ if self.queue.len() >= MOST_WAITING => StoreError::Full,
            backing => {
                change.apply(&mut self.view);
                self.queue.push_back((change, answer));
                if backing == Backing::Memory {
                    self.keep_in_memory();
                }
                return;
            }
        };
        tracing::error!(%error, "a write was dropped");
        answer.send(Err(error)).ok();
    }

    /// The `data` of a merge patch for at most `most` of the oldest changes, and how many it covers. One patch cannot
    /// both clear and set.
    pub fn batch(&self, most: usize) -> (Value, usize) {
        let puts = self.queue.iter().take(most).map_while(|(change, _)| match change {
            Change::Put(key, value) => Some((key.clone(), Value::from(value.clone()))),
            Change::Clear => None,
        });
        match puts.collect::<Vec<_>>() {
            puts if puts.is_empty() => (Value::Null, 1),
            puts => {
                let count = puts.len();
                (Map::from_iter(puts).into(), count)
            }
        }
    }

    /// Whether the oldest `count` changes would grow the Store past its limit. This is checked before sending: far
    /// beyond etcd's own limit the API server answers 429, which would be retried for ever.
    pub fn would_overflow(&self, count: usize) -> bool {
        let mut after = self.stored.clone();
        self.queue.iter().take(count).for_each(|(change, _)| change.apply(&mut after));
        size(&after) > LARGEST && size(&after) > size(&self.stored)
    }

    /// Takes the oldest changes off the queue, and tells their writers.
    pub fn settle(&mut self, count: usize, outcome: Result<Version, StoreError>) {
        let settled: Vec<_> = self.queue.drain(..count.min(self.queue.len())).collect();
        self.is_list_behind |= outcome.is_ok();
        let outcome = outcome.map(|version| self.accept(version));
        self.refresh_view();
        for (_, answer) in settled {
            answer.send(outcome.clone()).ok();
        }
    }

    pub fn begin_list(&mut self) {
        self.is_list_behind = false;
    }

    /// Takes in the result of a list. If no write was confirmed meanwhile, the list is trusted even if its generation
    /// is lower, as after a restore of etcd.
    pub fn end_list(&mut self, version: Option<Version>) {
        if !self.is_list_behind {
            self.generation = 0;
        } else if version.is_none() {
            return;
        }
        self.observe(version);
    }

    /// Takes in a version from the watch. `None` means that the custom resource does not exist.
    pub fn observe(&mut self, version: Option<Version>) {
        self.is_loaded = true;
        self.accept(version.unwrap_or_default());
        self.refresh_view();
    }

    /// Keeps the version unless it is older than the current one. The response to a write and the watch's event for
    /// it can arrive in either order.
    fn accept(&mut self, Version { uid, generation, entries }: Version) {
        if uid != self.uid || generation >= self.generation {
            (self.uid, self.generation, self.stored) = (uid, generation, Arc::new(entries));
        }
    }

    fn refresh_view(&mut self) {
        self.view = self.stored.clone();
        self.queue.iter().for_each(|(change, _)| change.apply(&mut self.view));
    }

    pub fn keep_in_memory(&mut self) {
        (self.backing, self.is_loaded, self.stored) = (Backing::Memory, true, self.view.clone());
        self.queue.drain(..).for_each(|(_, answer)| drop(answer.send(Ok(()))));
    }

    pub fn close(&mut self) {
        self.backing = Backing::Closed;
        self.settle(self.queue.len(), Err(StoreError::Stopped));
    }
}

/// An upper bound on the size of the entries as the API server encodes them. Go escapes more characters than JSON
/// requires.
fn size(entries: &Entries) -> usize {
    let weight = |c| if c < ' ' || "\"\\<>&\u{2028}\u{2029}".contains(c) { 6 } else { char::len_utf8(c) };
    entries.iter().map(|(key, value)| key.chars().chain(value.chars()).map(weight).sum::<usize>() + 6).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(generation: i64) -> Version {
        Version { uid: "u".into(), generation, entries: [("at".into(), generation.to_string())].into() }
    }

    #[test]
    fn only_a_list_that_no_write_overtook_may_go_back_in_time() {
        let mut state = State::default();
        state.begin_list();
        state.settle(0, Ok(version(5)));
        state.end_list(None);
        state.observe(Some(version(4)));
        assert_eq!(state.view["at"], "5");
        state.begin_list();
        state.end_list(Some(version(2)));
        assert_eq!(state.view["at"], "2");
    }
}
