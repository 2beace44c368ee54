//! Keeps a Store in sync with its custom resource. A watch brings in changes, and a writer sends all queued writes as
//! one merge patch.

use std::time::Duration;

use futures::future::join;
use kube::api::{DynamicObject, Patch, PatchParams, PostParams};
use kube::runtime::watcher::{Config, Event};
use kube::{Api, Client};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::state::{LARGEST, Version};
use super::{Store, StoreError};
use crate::error::{describe_call, status_code};
use crate::metrics::Counter;
use crate::module::Program;
use crate::watch::RetryingWatcher;
use crate::{Kind, backoff};

const REQUEST_LIMIT: Duration = Duration::from_secs(10);

/// The Store's custom resource. Its `data` maps each key, unescaped, to its value, and its API version is the version
/// of that format.
pub(crate) fn kind() -> Kind {
    Kind::new("guard.tenure.dev/v1", "Store", "stores")
}

pub(crate) struct Syncer {
    watcher: RetryingWatcher,
    writer: Writer,
}

struct Writer {
    api: Api<DynamicObject>,
    name: String,
    store: Store,
    refused: Counter,
}

enum Failed {
    Transient(String),
    Permanent(String),
}

impl Syncer {
    pub fn new(client: &Client, namespace: &str, name: &str, store: &Store, program: &Program) -> Self {
        let api = Api::namespaced_with(client.clone(), namespace, &kind().resource());
        let watcher = RetryingWatcher::new(
            api.clone(),
            Config::default().fields(&format!("metadata.name={name}")),
            &kind(),
            program,
        );
        let refused = program.context.metrics().counter(
            "store_refusals",
            "Store writes that the API server refused",
            &[],
        );
        Self { watcher, writer: Writer { api, name: name.into(), store: store.clone(), refused } }
    }

    pub async fn run(self) {
        join(follow(self.watcher, &self.writer.store), self.writer.run()).await;
    }
}

async fn follow(mut watcher: RetryingWatcher, store: &Store) {
    let mut listed = None;
    loop {
        let event = watcher.next().await;
        store.0.send_modify(|state| match event {
            Event::Init => state.begin_list(),
            Event::InitApply(object) => listed = Some(version(object)),
            Event::InitDone => state.end_list(listed.take()),
            Event::Apply(object) => state.observe(Some(version(object))),
            Event::Delete(_) => state.observe(None),
        });
    }
}

fn version(mut object: DynamicObject) -> Version {
    let data = object.data.get_mut("data").map(Value::take).unwrap_or_default();
    Version {
        uid: object.metadata.uid.unwrap_or_default(),
        generation: object.metadata.generation.unwrap_or_default(),
        // The CRD's schema admits only strings.
        entries: serde_json::from_value(data).unwrap_or_default(),
    }
}

impl Writer {
    async fn run(&self) {
        let mut states = self.store.0.subscribe();
        // A refused batch is halved until the write at fault is alone in it, so that the other writes still succeed.
        let mut most = usize::MAX;
        let mut failures = 0;
        loop {
            let batch = states
                .wait_for(|state| state.is_loaded && state.waiting() > 0)
                .await
                .map(|state| state.batch(most));
            let Ok((data, count)) = batch else { return };
            let outcome = match self.attempt(&data, count).await {
                Ok(object) => Ok(version(object)),
                Err(Failed::Permanent(_)) if count > 1 => {
                    most = count / 2;
                    continue;
                }
                Err(Failed::Permanent(reason)) => {
                    tracing::error!(store = self.name, reason, "a write was refused");
                    self.refused.increment();
                    Err(StoreError::Refused(reason))
                }
                Err(Failed::Transient(reason)) => {
                    tracing::warn!(store = self.name, reason, "cannot write; trying again");
                    failures += 1;
                    sleep(backoff::after(failures)).await;
                    continue;
                }
            };
            (most, failures) = (most.saturating_mul(2), 0);
            self.store.0.send_modify(|state| state.settle(count, outcome));
        }
    }

    async fn attempt(&self, data: &Value, count: usize) -> Result<DynamicObject, Failed> {
        if self.store.0.borrow().would_overflow(count) {
            return Err(Failed::Permanent(format!("it would hold over {LARGEST} bytes")));
        }
        let sent = timeout(REQUEST_LIMIT, self.send(data)).await;
        sent.map_err(|_| Failed::Transient("no answer".into()))?.map_err(classify)
    }

    async fn send(&self, data: &Value) -> kube::Result<DynamicObject> {
        let (params, patch) = (PatchParams::default(), Patch::Merge(json!({"data": data})));
        match self.api.patch(&self.name, &params, &patch).await {
            Err(error) if status_code(&error) == Some(404) => {}
            answer => return answer,
        }
        let empty = DynamicObject::new(&self.name, &kind().resource()).data(json!({}));
        match self.api.create(&PostParams::default(), &empty).await {
            Err(error) if status_code(&error) != Some(409) => Err(error),
            _ => self.api.patch(&self.name, &params, &patch).await,
        }
    }
}

/// Decides whether to retry. An API server that is starting answers 401, 403 and 404 for a moment, so an error is
/// permanent only if the write itself is at fault.
fn classify(error: kube::Error) -> Failed {
    let reason = describe_call(&error);
    // Replicas that write at once can together exceed the Store's limit. etcd's size limit then shows up as an
    // internal error with this message.
    if matches!(status_code(&error), Some(400 | 413 | 422)) || reason.contains("request is too large") {
        Failed::Permanent(reason)
    } else {
        Failed::Transient(reason)
    }
}
