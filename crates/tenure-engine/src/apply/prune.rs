//! Deletes the members that the set no longer declares, and then updates the parent's kinds and namespaces.

use std::collections::{BTreeMap, HashMap, HashSet};

use tenure_cluster::{Form, Write, at_once};
use tenure_core::apply::{
    self, Action, PruneCandidate, PruneDecision, PruneRules, Reviewed, Step, StepState,
};
use tenure_core::ownership::Object;
use tenure_core::{GroupKind, Lookup, ObjectRef};

use super::{OnStepEnded, Plan};
use crate::ownership::{inquiry, observe};
use crate::{Error, apply_sets};

/// How often a delete or patch is tried. Its precondition fails if a controller writes the object's status just after
/// it was read.
const ATTEMPTS: usize = 4;
const MOST_OMISSIONS: usize = 3;

impl Plan<'_> {
    /// Reads the cluster afresh, and decides about each member that is no longer declared.
    fn decide(&self, reviewed: Option<Reviewed<'_>>) -> (Vec<PruneCandidate>, PruneDecision) {
        let is_declared = |step: &&Step| !matches!(step.action, Action::Keep | Action::LetGo | Action::Prune);
        let mut needed: HashSet<&ObjectRef> =
            self.report.objects.iter().filter(is_declared).map(|step| &step.object).collect();
        let (candidates, gaps) = apply_sets::candidates(self.cluster, &self.set, &self.parent.scope, &needed);
        needed.insert(&self.set.parent);

        let observations = observe(self.cluster);
        if self.options.prune && !candidates.is_empty() {
            observations.sweep(
                &candidates
                    .iter()
                    .filter_map(|it| it.id().in_namespace())
                    .map(tenure_core::Namespaces::Only)
                    .collect(),
            );
            observations.include(needed.iter().copied());
        }
        let declared_owners = self.items.iter().zip(self.declared()).flat_map(|(item, id)| {
            let object = Object::from_json(&id.group_kind(), item.manifest.json.get()).ok();
            Vec::from_iter(object.iter().flat_map(Object::references).map(|owner| (owner.uid.clone(), id)))
        });
        let declared_owners = if candidates.is_empty() { HashMap::new() } else { declared_owners.collect() };
        let rules = PruneRules {
            declared_owners,
            set: &self.set,
            is_asked: self.options.prune,
            consent: &self.options.consent,
            needed,
            reviewed,
        };
        let mut decision = rules.decide(&mut inquiry(self.cluster, &observations), &candidates);
        decision.gaps.extend(gaps);
        (candidates, decision)
    }

    pub(super) fn add_prune_candidates(&mut self) -> Result<(), Error> {
        if self.options.subset.is_partial() || self.parent.version.is_none() {
            return Ok(());
        }
        let (candidates, PruneDecision { mut steps, gaps, warnings }) = self.decide(None);
        let omissions = &self.options.omissions;
        if let Some(step) = steps.iter().find(|step| step.action == Action::Prune && !omissions.is_empty()) {
            let mut causes = Vec::from_iter(omissions.iter().take(MOST_OMISSIONS).map(ToString::to_string));
            causes.extend(
                (omissions.len() > MOST_OMISSIONS)
                    .then(|| format!("{} more like these", omissions.len() - MOST_OMISSIONS)),
            );
            return Err(Error::NotPruned {
                object: Box::new(step.object.clone()),
                causes: causes.join(". Also, "),
            });
        }
        steps.sort_by_key(|step| std::cmp::Reverse(apply::wave(&step.object)));
        self.report.objects.extend(steps);
        self.report.coverage.add(gaps);
        self.report.warnings.extend(warnings);
        self.candidates = candidates;
        Ok(())
    }

    /// Deletes or releases the members that the plan named. Call this only after every write has succeeded.
    pub(super) fn prune(&mut self, ended: OnStepEnded<'_>) {
        let current = if self.report.has(StepState::Planned) { self.decide_again(ended) } else { Vec::new() };
        let current: HashMap<&ObjectRef, &PruneCandidate> = current.iter().map(|it| (it.id(), it)).collect();
        for wave in (0..apply::WAVES).rev() {
            let is_due = |step: &Step| step.state == StepState::Planned && apply::wave(&step.object) == wave;
            if self.report.objects.iter().any(is_due) && !self.parent_is_unchanged(ended) {
                return;
            }
            let due = Vec::from_iter(self.report.objects.iter().enumerate().filter(|(_, step)| is_due(step)));
            let done = at_once(&due, |(index, step)| {
                let step = current
                    .get(&step.object)
                    .and_then(|candidate| self.remove(step, candidate))
                    .unwrap_or_else(|| Step::kept_as_changed(&step.object));
                ended(&step);
                (*index, step)
            });
            done.into_iter().for_each(|(index, step)| self.report.objects[index] = step);
        }

        let mut scope = self.set.empty_scope();
        let is_gone = |step: &Step| match step.action {
            Action::Prune | Action::LetGo => step.state == StepState::Done,
            action => action == Action::Skip,
        };
        scope.include(self.report.objects.iter().filter(|step| !is_gone(step)).map(|step| &step.object));
        // Members may remain where a list failed, so the parent keeps those kinds and all its namespaces.
        for gap in &self.report.coverage.gaps {
            scope.kinds.extend(self.parent.scope.kinds.get(&GroupKind::new(&gap.group, &gap.kind)).cloned());
            scope.namespaces.extend(self.parent.scope.namespaces.clone());
        }
        self.shrink_parent(scope, ended);
    }

    /// Decides about the prune candidates again, because the plan may have waited at its prompt, and the writes may
    /// have given an object a new owner. The new decision can only keep more objects than the plan did.
    fn decide_again(&mut self, ended: OnStepEnded<'_>) -> Vec<PruneCandidate> {
        let is_planned = |step: &Step| step.state == StepState::Planned;
        let steps: BTreeMap<_, _> = self
            .report
            .objects
            .iter()
            .filter(|step| is_planned(step))
            .map(|step| (&step.object, step))
            .collect();
        let planned = self.candidates.iter().filter(|candidate| steps.contains_key(candidate.id()));
        let uids = planned.map(|candidate| candidate.membership.uid.as_str()).collect();
        let (candidates, decision) = self.decide(Some(Reviewed { uids, steps }));

        let mut fresh: HashMap<ObjectRef, Step> =
            decision.steps.into_iter().map(|step| (step.object.clone(), step)).collect();
        for step in self.report.objects.iter_mut().filter(|step| is_planned(step)) {
            *step = fresh.remove(&step.object).unwrap_or_else(|| Step::kept_as_changed(&step.object));
            if !is_planned(step) {
                ended(step);
            }
        }
        self.report.coverage.add(decision.gaps);
        candidates
    }

    /// Deletes the object, or only takes it out of the set. `None` if the object has changed since the decision.
    fn remove(&self, step: &Step, judged: &PruneCandidate) -> Option<Step> {
        let (id, uid) = (judged.id(), &judged.membership.uid);
        let resource = self.cluster.discovery().preferred(&id.group_kind()).present()?;
        let delete = |version| {
            self.cluster.write(resource, id, Write::Delete { uid, resource_version: Some(version) })
        };
        let done = || Some(Step { state: StepState::Done, ..step.clone() });
        let mut result = (step.action == Action::Prune).then(|| delete(&judged.membership.resource_version));
        for _ in 0..ATTEMPTS {
            if result.as_ref().is_some_and(|result| !result.as_ref().is_err_and(|it| it.code == Some(409))) {
                break;
            }
            let live = match self.cluster.get(resource, &id.namespace, &id.name, Form::Metadata) {
                Lookup::Present(live) => live,
                Lookup::Absent => return done(),
                Lookup::Unavailable(gap) => return Some(step.clone().ending(StepState::Failed, gap.detail)),
            };
            let current = PruneCandidate::of(&id.group_kind(), &live, &self.set)?;
            result = Some(match step.action {
                Action::LetGo => self.cluster.write(
                    resource,
                    id,
                    Write::Patch(
                        &apply::let_go(&live, &self.set).filter(|_| current.membership.uid == *uid)?,
                    ),
                ),
                _ if current.is_still(judged) => self.cluster.write(
                    resource,
                    id,
                    Write::Delete { uid, resource_version: Some(&current.membership.resource_version) },
                ),
                _ => return None,
            });
        }
        match result? {
            Err(rejection) if rejection.code != Some(404) => {
                Some(self.failed(step.clone(), &rejection, None))
            }
            _ => done(),
        }
    }
}
