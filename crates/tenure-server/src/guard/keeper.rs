//! Keeps the ledger, the records and the webhook's rules in step with the cluster. Every API call of the guard is made here.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tenure_cluster::{Cache, Live};
use tenure_core::{Gap, ObjectRef};
use tokio::sync::oneshot;

use super::ledger::{Declared, Ledger, Records, guarded_namespaces, schemas};
use super::recorder::Recorder;
use super::rules::Rules;
use super::{Guard, break_glass};
use crate::follower::{ClusterState, DriftHandler};

const RETRY: Duration = Duration::from_secs(5);

pub(super) struct Keeper {
    guard: Arc<Guard>,
    live: Arc<Live>,

    asked_at: Option<Instant>,
    loaded: Option<oneshot::Sender<()>>,
    recorder: Recorder,
    rules: Rules,
}

impl Keeper {
    pub fn new(guard: Arc<Guard>, cache: &Cache, loaded: oneshot::Sender<()>) -> Self {
        let (recorder, rules) = Default::default();
        Self { guard, live: cache.live(), asked_at: None, loaded: Some(loaded), recorder, rules }
    }

    fn identify(&mut self) {
        if self.guard.identity.get().is_none() && self.asked_at.is_none_or(|at| at.elapsed() > RETRY) {
            self.asked_at = Some(Instant::now());
            let unknown = |error: &_| tracing::warn!(%error, "the records are unprotected until the guard knows who it is");
            if let Ok(name) = self.live.own_username().inspect_err(unknown) {
                self.guard.identity.get_or_init(|| name);
            }
        }
    }

    /// Reviews wait while this runs, so whatever takes time is done before.
    fn change(&self, change: impl FnOnce(&mut Ledger)) {
        change(&mut self.guard.ledger.write());
    }
}

impl DriftHandler for Keeper {
    fn begin(&mut self, state: &ClusterState<'_>) {
        self.identify();
        let mut fresh = Ledger::of(state);
        self.change(|ledger| std::mem::swap(ledger, &mut fresh));
        for gap in state.drift.gaps() {
            tracing::warn!(reason = gap.detail, "not everything is guarded");
        }
        // This read also starts the watch that reviews look up grants in.
        if let Err(gap) = break_glass::read_all(state.source) {
            tracing::warn!(reason = gap.detail, "cannot read BreakGlasses, so the guard only warns");
        }
        self.loaded.take().map(|loaded| loaded.send(()));
        self.recorder.update(&self.guard, state, None);
        self.rules.are_due = true;
    }

    fn update(
        &mut self,
        state: &ClusterState<'_>,
        changed: &HashSet<ObjectRef>,
        judged: Option<&HashSet<ObjectRef>>,
    ) {
        if changed.iter().any(|object| object.is("", "Namespace")) {
            let namespaces = guarded_namespaces(state.source);
            self.change(|ledger| ledger.namespaces = namespaces);
        }
        if let Some(judged) = judged {
            let subjects =
                || state.drift.declared().iter().filter(|subject| judged.contains(&subject.object));
            let declared: Vec<_> =
                subjects().filter_map(|subject| Declared::of(state.source, subject)).collect();
            let schemas = schemas(state.source, subjects().map(|subject| subject.declaration.api().clone()));
            let records = Records::of(state);
            self.change(|ledger| {
                judged.iter().for_each(|object| drop(ledger.declared.remove(object)));
                ledger.declared.extend(declared);
                ledger.schemas.extend(schemas);
                ledger.records = records;
            });
        }
        self.recorder.update(&self.guard, state, Some(changed));
        self.rules.are_due |= judged.is_some() || changed.iter().any(Rules::depend_on);
    }

    fn tick(&mut self, state: &ClusterState<'_>) {
        self.rules.extend(&self.guard, state, &self.live);
        self.recorder.flush(state.source, &self.live);
        self.identify();
    }

    /// A frozen ledger would enforce what may no longer be declared, so every write passes until it is filled again.
    fn stall(&mut self, gap: Gap) {
        tracing::warn!(reason = gap.detail, "nothing is guarded for now");
        self.change(|ledger| *ledger = Ledger::default());
    }
}
