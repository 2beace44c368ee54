//! Watches, and the queues through which their changes reach callbacks.

mod cache;
mod finalizer;
mod object;
mod plan;
mod queues;
mod watcher;
mod work_queue;

use std::sync::Arc;
use std::time::Duration;

use cache::Cache;
use futures::future::{join, join_all};
use kube::Client;
pub(crate) use object::{Change, WatchedObject};
use parking_lot::Mutex;
pub(crate) use plan::{Watch, plan};
use queues::Queues;
use tokio_util::sync::CancellationToken;
pub(crate) use watcher::RetryingWatcher;
pub(crate) use work_queue::{Effect, effect};

use crate::binding::Reaction;
use crate::leader::Leadership;
use crate::module::Program;

/// How long callbacks may still take once the module is told to stop.
pub(crate) const DRAIN_LIMIT: Duration = Duration::from_secs(10);

/// What happened to a watched object. No variant will be added, so a `match` needs no wildcard.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Phase {
    /// It is new to this leader: just created, there at the start, or matching the filters for the first time.
    Added,
    /// It changed.
    Modified,
    /// It is gone. The object is its last known state.
    Deleted,
}

/// A cleanup's answer.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Cleanup {
    /// Take the finalizer off.
    Done,
    /// Keep it, and ask again after a pause.
    NotYet,
}

/// Which calls of reconcilers and cleanups share a queue, and so never overlap.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum QueueBy {
    /// One queue for each object.
    Object,
    /// One queue for each kind in each namespace.
    Namespace,
    /// One queue for each kind.
    Kind,
    /// One queue for all bindings that choose `Global`.
    Global,
}

/// Runs the watches and their callbacks while this replica is the leader. Returns only after `stop`.
pub(crate) async fn run(
    program: &Arc<Program>,
    client: &Client,
    leadership: &Leadership,
    stop: &CancellationToken,
) {
    let queues = Queues::new(program.clone(), client.clone(), leadership.clone());
    let watches = plan(program);
    stop.run_until_cancelled(join_all(watches.iter().map(|watch| follow(watch, program, client, &queues))))
        .await;
    stop.cancelled().await;
    tokio::time::timeout(DRAIN_LIMIT, queues.drained()).await.ok();
}

async fn follow(watch: &Watch, program: &Program, client: &Client, queues: &Queues) {
    let mut watcher = RetryingWatcher::new(watch.api(client), watch.config(), &watch.kind, program);
    let cache = Mutex::new(Cache::new(&watch.kind, program.context.metrics()));
    let changes = async {
        loop {
            let event = watcher.next().await;
            for change in cache.lock().update(event) {
                watch.rules.iter().for_each(|rule| queues.offer(rule, &change));
            }
        }
    };
    let cache = &cache;
    let reconcilers = watch.rules.iter().filter(|rule| matches!(rule.action, Reaction::Reconcile(_)));
    let resyncs = reconcilers.map(|rule| async move {
        while let Some(period) = rule.selector.resync_every {
            tokio::time::sleep(period).await;
            cache.lock().resync().for_each(|change| queues.offer(rule, &change));
        }
    });
    join(changes, join_all(resyncs)).await;
}
