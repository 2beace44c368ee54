//! Deletes what the set no longer declares, and lets its parent forget what is gone.

use std::collections::HashSet;

use tenure_cluster::{Write, at_once};
use tenure_core::apply::{self, Action, Leftover, Step, StepState};
use tenure_core::questions::{Sweep, impact};
use tenure_core::{Gap, GroupKind, ObjectRef};

use super::Plan;
use crate::observations::Observations;
use crate::ownership::inquiry;
use crate::sets;

impl Plan<'_> {
    fn find_leftovers(&self) -> (Vec<Leftover>, Vec<Gap>) {
        let Some(recorded) = self.recorded.as_ref().filter(|_| !self.options.is_partial) else {
            return Default::default();
        };
        let is_declared = |step: &&Step| !matches!(step.action, Action::Keep | Action::Prune);
        let declared: HashSet<&ObjectRef> =
            self.report.objects.iter().filter(is_declared).map(|step| &step.object).collect();
        sets::leftovers(self.source, &self.set, recorded, &declared)
    }

    pub(super) fn add_leftovers(&mut self) {
        let (leftovers, gaps) = self.find_leftovers();
        let needed: Vec<&ObjectRef> = self.declared().chain([&self.set.parent]).collect();
        let resources = &self.source.discovery().resources;
        let defined =
            |name: &str| resources.iter().find(|it| it.definition_name() == name).map(|it| it.group_kind());
        let step = |leftover: &Leftover| {
            let unasked = (!self.options.prune).then(|| "pruning it needs --prune".to_owned());
            match unasked.or_else(|| leftover.reason_to_keep(&self.options.consent, &needed, defined)) {
                Some(reason) => {
                    Step::new(leftover.object.clone(), Action::Keep).ending(StepState::Done, reason)
                }
                None => Step::new(leftover.object.clone(), Action::Prune),
            }
        };
        let mut steps: Vec<Step> = leftovers.iter().map(step).collect();
        self.keep_what_takes_more(&mut steps);
        steps.sort_by_key(|step| std::cmp::Reverse(apply::wave(&step.object)));
        self.report.objects.extend(steps);
        self.report.coverage.add(gaps);
        self.leftovers = leftovers;
    }

    /// A Namespace, a StatefulSet or an operator's object can take volumes with it, or members that are to stay.
    fn keep_what_takes_more(&self, leftovers: &mut [Step]) {
        let discovery = self.source.discovery();
        let can_own_data = |object: &ObjectRef| {
            let is_custom =
                discovery.preferred(&object.group_kind()).present().is_some_and(|it| !it.is_built_in());
            is_custom
                || matches!(object.kind.as_str(), "CustomResourceDefinition" | "Namespace" | "StatefulSet")
        };
        let kept: Vec<ObjectRef> = leftovers
            .iter()
            .filter(|step| step.action == Action::Keep)
            .map(|step| step.object.clone())
            .collect();
        let staying = self.declared().chain(&kept).collect();
        let observations = Observations::new(self.source, Sweep::everything(discovery));
        let inquiry = &mut inquiry(self.source, &observations);
        for step in
            leftovers.iter_mut().filter(|step| step.action == Action::Prune && can_own_data(&step.object))
        {
            if let Some(reason) =
                Leftover::reason_by_impact(&impact(inquiry, &step.object), &self.options.consent, &staying)
            {
                *step = Step::new(step.object.clone(), Action::Keep).ending(StepState::Done, reason);
            }
        }
    }

    /// Only after a complete apply.
    pub(super) fn prune(&mut self, ended: &(dyn Fn(&Step) + Sync)) {
        // Somebody may have taken an object over while the plan was on the screen.
        let current = if self.report.has(StepState::Planned) { self.find_leftovers().0 } else { Vec::new() };
        for due in (0..apply::WAVES).rev() {
            let steps: Vec<_> = self
                .report
                .objects
                .iter()
                .enumerate()
                .filter(|(_, step)| step.state == StepState::Planned && apply::wave(&step.object) == due)
                .collect();
            for (index, step) in at_once(&steps, |(index, step)| (*index, self.delete(step, &current))) {
                ended(&step);
                self.report.objects[index] = step;
            }
        }

        let mut extent = self.set.empty_extent();
        let remains = |step: &&Step| {
            !(step.action == Action::Skip || (step.action == Action::Prune && step.state == StepState::Done))
        };
        extent.include(self.report.objects.iter().filter(remains).map(|step| &step.object));
        // Where nobody could look, members may remain.
        for gap in &self.report.coverage.gaps {
            extent.kinds.insert(GroupKind::new(&gap.group, &gap.kind));
            extent.namespaces.extend(self.recorded.iter().flat_map(|recorded| recorded.namespaces.clone()));
        }
        self.record(extent, ended);
    }

    fn delete(&self, step: &Step, current: &[Leftover]) -> Step {
        let planned = self
            .leftovers
            .binary_search_by(|it| it.object.cmp(&step.object))
            .ok()
            .and_then(|index| self.leftovers.get(index));
        let resource = self.source.discovery().preferred(&step.object.group_kind()).present();
        let changed = || {
            Step::new(step.object.clone(), Action::Keep)
                .ending(StepState::Done, "it has changed hands or gone since the plan")
        };
        let Some((leftover, resource)) =
            planned.filter(|planned| current.binary_search(planned).is_ok()).zip(resource)
        else {
            return changed();
        };
        match self.source.write(resource, &step.object, Write::Delete { uid: &leftover.uid }) {
            Err(rejection) if rejection.code == Some(409) => changed(),
            Err(rejection) if rejection.code != Some(404) => {
                step.clone().ending(StepState::Failed, rejection.summary)
            }
            _ => Step { state: StepState::Done, ..step.clone() },
        }
    }
}
