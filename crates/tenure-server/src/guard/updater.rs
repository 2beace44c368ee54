//! Keeps the guard's state, its `EditRecord`s and the webhook's rules in step with the cluster.
//!
//! Every API call of the guard starts here, on the follower's thread, so that no review waits for one.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tenure_cluster::{Cache, Live};
use tenure_core::{Gap, ObjectRef};
use tokio::sync::oneshot;

use super::recorder::Recorder;
use super::state::{DeclarationsUpdate, GuardState, read_namespaces};
use super::webhook_rules::WebhookRules;
use super::{Guard, break_glass};
use crate::follower::{ClusterState, DriftHandler};

const RETRY: Duration = Duration::from_secs(5);

pub(super) struct Updater {
    guard: Arc<Guard>,
    live: Arc<Live>,
    /// When the API server was last asked for the guard's own user name.
    asked_at: Option<Instant>,
    /// Makes the webhook ready.
    loaded: Option<oneshot::Sender<()>>,
    recorder: Recorder,
    rules: WebhookRules,
}

impl Updater {
    pub fn new(guard: Arc<Guard>, cache: &Cache, loaded: oneshot::Sender<()>) -> Self {
        let (recorder, rules) = Default::default();
        Self { guard, live: cache.live(), asked_at: None, loaded: Some(loaded), recorder, rules }
    }

    fn learn_own_user(&mut self) {
        if self.guard.own_user.get().is_none() && self.asked_at.is_none_or(|at| at.elapsed() > RETRY) {
            self.asked_at = Some(Instant::now());
            let unknown = |error: &_| tracing::warn!(%error, "EditRecords are unprotected until the guard has found its own user name");
            if let Ok(name) = self.live.own_username().inspect_err(unknown) {
                self.guard.own_user.get_or_init(|| name);
            }
        }
    }
}

impl DriftHandler for Updater {
    fn begin(&mut self, cluster: &ClusterState<'_>) {
        self.learn_own_user();
        let mut fresh = GuardState::read(cluster);
        // Reviews wait for the lock, so the old state is dropped only after it is released.
        std::mem::swap(&mut *self.guard.state.write(), &mut fresh);
        for gap in cluster.drift.gaps() {
            tracing::warn!(reason = gap.detail, "not everything is guarded");
        }
        // This read also starts the watch that reviews look up grants in.
        if let Err(gap) = break_glass::read_all(cluster.reader) {
            tracing::warn!(reason = gap.detail, "cannot read BreakGlasses, so the guard only warns");
        }
        self.loaded.take().map(|loaded| loaded.send(()));
        self.recorder.update(&self.guard, cluster, None);
        self.rules.are_due = true;
    }

    fn update(
        &mut self,
        cluster: &ClusterState<'_>,
        changed: &HashSet<ObjectRef>,
        judged: Option<&HashSet<ObjectRef>>,
    ) {
        if changed.iter().any(|object| object.is("", "Namespace")) {
            let namespaces = read_namespaces(cluster.reader);
            self.guard.state.write().namespaces = namespaces;
        }
        if let Some(judged) = judged {
            let update = DeclarationsUpdate::read(cluster, |object| judged.contains(object));
            self.guard.state.write().update(judged, update);
        }
        self.recorder.update(&self.guard, cluster, Some(changed));
        self.rules.are_due |= judged.is_some() || changed.iter().any(WebhookRules::depend_on);
    }

    fn tick(&mut self, cluster: &ClusterState<'_>) {
        self.rules.extend(&self.guard, cluster, &self.live);
        self.recorder.flush(cluster.reader, &self.live);
        self.learn_own_user();
    }

    /// A stale state would enforce what may no longer be declared, so every write passes until the state is read again.
    fn stall(&mut self, gap: Gap) {
        tracing::warn!(reason = gap.detail, "nothing is guarded for now");
        *self.guard.state.write() = GuardState::default();
    }
}
