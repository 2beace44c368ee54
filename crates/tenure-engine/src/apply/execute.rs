//! Carries out a plan's writes. They go in waves, so that Namespaces and CRDs exist before the objects that need them.

use std::thread;
use std::time::{Duration, Instant};

use tenure_cluster::{Form, Write, at_once};
use tenure_core::apply::{self, Action, ApplyReport, Rejection, Step, StepState};
use tenure_core::deployers::apply_set::HANDOVER_MANAGER;
use tenure_core::manifest::Manifest;
use tenure_core::{Lookup, ObjectRef};

use super::{Item, OnStepEnded, Plan};
use crate::judging::explain;

/// How long to retry a write that lacks something which an earlier wave brings about, such as a new namespace's
/// ServiceAccount.
const PATIENCE: Duration = Duration::from_secs(10);
const DEFINITION_PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(100);

impl Plan<'_> {
    pub fn execute(mut self, ended: OnStepEnded<'_>) -> ApplyReport {
        if self.report.has(StepState::Blocked) {
            return self.report;
        }
        let parents_namespace = ObjectRef::new("", "Namespace", "", &self.set.parent.namespace);
        let has_writes = self.report.has(StepState::Planned);
        // The parent may be in a Namespace that is yet to be made.
        let all_written = (!has_writes || self.parent_is_unchanged(ended))
            && self.write_all(|step| step.object == parents_namespace, ended)
            && self.open_revision(has_writes, ended)
            && (0..apply::WAVES).all(|wave| self.write_all(|step| apply::wave(&step.object) == wave, ended));
        if all_written && !self.options.subset.is_partial() {
            self.prune(ended);
        }
        self.report
    }

    /// Writes the planned steps that `is_due` selects. Returns whether no write has failed.
    fn write_all(&mut self, is_due: impl Fn(&Step) -> bool, ended: OnStepEnded<'_>) -> bool {
        let steps = self.report.objects.iter().zip(&self.items).enumerate();
        let due: Vec<_> =
            steps.filter(|(_, (step, _))| step.state == StepState::Planned && is_due(step)).collect();
        let has_created = self
            .report
            .objects
            .iter()
            .any(|step| step.action == Action::Create && step.state == StepState::Done);
        let deadline = Instant::now() + if has_created { PATIENCE } else { Duration::ZERO };
        let written = at_once(&due, |(index, (step, item))| {
            let step = self.write(Step::clone(step), item, deadline);
            ended(&step);
            (*index, step)
        });
        for (index, step) in written {
            self.report.objects[index] = step;
        }
        !self.report.has(StepState::Failed)
    }

    fn write(&self, step: Step, item: &Item, deadline: Instant) -> Step {
        let object = self.set.outgoing(&item.manifest, &item.membership);
        if let Some(object) = &item.handover {
            // A failure is ignored. A conflict means that the autoscaler owns the replica count already.
            _ = self.cluster.write(
                &item.resource,
                &step.object,
                Write::Apply { object, manager: HANDOVER_MANAGER, force: false, dry_run: false },
            );
        }
        let write = Write::Apply {
            object: &object,
            manager: &self.set.manager,
            force: self.options.force,
            dry_run: false,
        };
        let result = loop {
            match self
                .take_over(item, &step.object)
                .and_then(|()| self.cluster.write(&item.resource, &step.object, write))
            {
                Err(rejection) if rejection.lacks_something() && Instant::now() < deadline => {
                    thread::sleep(PAUSE)
                }
                result => break result,
            }
        };
        match result {
            Ok(_)
                if step.object.kind == "CustomResourceDefinition"
                    && !self.becomes_established(item, &step.object) =>
            {
                step.ending(StepState::Failed, "it was written, but the server does not serve its kind yet")
            }
            Ok(_) => Step { state: StepState::Done, ..step },
            Err(rejection) => self.failed(step, &rejection, Some(&item.manifest)),
        }
    }

    pub(super) fn failed(&self, step: Step, rejection: &Rejection, sent: Option<&Manifest>) -> Step {
        let message = explain(self.cluster, rejection, &step.object, sent);
        Step { conflicts: rejection.conflicts(), is_refused: rejection.is_final(), ..step }
            .ending(StepState::Failed, message)
    }

    fn take_over(&self, item: &Item, object: &ObjectRef) -> Result<(), Rejection> {
        let attempt = || {
            let live =
                self.cluster.get(&item.resource, &object.namespace, &object.name, Form::Metadata).present();
            let patch = live.and_then(|live| apply::takeover(&live, &self.set));
            patch.map_or(Ok(()), |patch| {
                self.cluster.write(&item.resource, object, Write::Patch(&patch)).map(drop)
            })
        };
        // A controller's write of the status can come between the read and the patch.
        if !item.membership.predecessors.is_empty() {
            attempt().or_else(|_| attempt()).or_else(|_| attempt())
        } else {
            Ok(())
        }
    }

    fn becomes_established(&self, item: &Item, definition: &ObjectRef) -> bool {
        let deadline = Instant::now() + DEFINITION_PATIENCE;
        loop {
            match self.cluster.get(&item.resource, "", &definition.name, Form::Whole) {
                Lookup::Present(live) if !apply::is_established(&live) && Instant::now() < deadline => {
                    thread::sleep(PAUSE)
                }
                Lookup::Present(live) => return apply::is_established(&live),
                // Go on without knowing, since writes of the CRD's objects are retried for a while.
                Lookup::Absent | Lookup::Unavailable(_) => return true,
            }
        }
    }

    pub(super) fn declared(&self) -> impl Iterator<Item = &ObjectRef> {
        self.report.objects.iter().take(self.items.len()).map(|step| &step.object)
    }
}
