//! Turns the follower's results into the `LatestReport` that `serve` answers from.

use std::collections::HashSet;
use std::sync::Arc;

use tenure_core::drift::EditRecord;
use tenure_core::{Gap, ObjectRef};
use tenure_engine::Healths;

use crate::Service;
use crate::follower::{ClusterState, DriftHandler};
use crate::latest_report::LatestReport;
use crate::recording::{News, Recorder};

pub(crate) struct Publisher {
    service: Arc<Service>,
    healths: Healths,
    recorder: Option<Recorder>,
}

impl Publisher {
    pub fn new(service: &Arc<Service>, recorder: Option<Recorder>) -> Self {
        Self { service: service.clone(), healths: Healths::default(), recorder }
    }

    fn publish(&mut self, ClusterState { reader, baseline, drift, outdated }: &ClusterState<'_>) {
        let mut latest =
            LatestReport::new(*reader, baseline, &self.service.policy, drift.findings(), &self.healths);
        if let Some(gap) = outdated {
            latest = latest.outdated_by(Gap::clone(gap));
        }
        self.service.reports.send_replace(Some(Arc::new(latest)));
        self.recorder.iter_mut().for_each(|recorder| recorder.note(News::Redeclared));
    }
}

impl DriftHandler for Publisher {
    fn begin(&mut self, state: &ClusterState<'_>) {
        self.healths = Healths::new(state.reader, &self.service.policy.rules, state.drift.verdicts());
        self.publish(state);
        self.recorder.iter_mut().for_each(|recorder| recorder.note(News::StartedOver));
    }

    /// Publishes drift first and health afterwards, since checking health can take longer.
    fn update(
        &mut self,
        state: &ClusterState<'_>,
        changed: &HashSet<ObjectRef>,
        judged: Option<&HashSet<ObjectRef>>,
    ) {
        if judged.is_some() || changed.iter().any(|object| object.group_kind() == EditRecord::kind()) {
            self.publish(state);
        }
        if self.healths.update(
            state.reader,
            state.drift.verdicts(),
            changed.iter().chain(judged.into_iter().flatten()),
        ) {
            self.service
                .reports
                .send_replace(self.service.latest().map(|last| Arc::new(last.with_healths(&self.healths))));
        }
    }

    fn tick(&mut self, state: &ClusterState<'_>) {
        self.recorder.iter_mut().for_each(|recorder| recorder.record(state));
    }

    fn stall(&mut self, gap: Gap) {
        self.service.reports.send_replace(self.service.latest().map(|last| Arc::new(last.outdated_by(gap))));
    }
}
