//! Decides which of the objects that a set no longer declares may be deleted.
//!
//! An object is pruned only if deleting it deletes nothing else that matters. All candidates are judged
//! together, since a PersistentVolumeClaim with two owners survives the deletion of either one, but not of
//! both.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::other_deployers::OtherDeployer;
use super::{Action, PruneCandidate, Step, StepState};
use crate::deployers::apply_set::ApplySet;
use crate::deployers::helm::RESOURCE_POLICY;
use crate::deployers::is_no_current_list;
use crate::ownership::{Object, View};
use crate::questions::Inquiry;
use crate::questions::cascade::{Cascade, CascadedDeletion, cascade};
use crate::{Gap, Namespaces, ObjectRef};

/// Kinds whose deletion destroys more than the object itself. Each needs its own `--allow-prune`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProtectedKind {
    Namespaces,
    /// CustomResourceDefinitions.
    Definitions,
    /// PersistentVolumeClaims and PersistentVolumes.
    Volumes,
}

impl ProtectedKind {
    pub(crate) fn of(group: &str, kind: &str) -> Option<Self> {
        match (group, kind) {
            ("", "Namespace") => Some(Self::Namespaces),
            ("apiextensions.k8s.io", _) => Some(Self::Definitions),
            ("", "PersistentVolume" | "PersistentVolumeClaim") => Some(Self::Volumes),
            _ => None,
        }
    }

    fn flag(self) -> &'static str {
        match self {
            Self::Namespaces => "--allow-prune namespaces",
            Self::Definitions => "--allow-prune crds",
            Self::Volumes => "--allow-prune volumes",
        }
    }
}

/// Everything that decides about pruning, besides the state of the cluster.
pub struct PruneRules<'r> {
    pub set: &'r ApplySet,
    /// Whether `--prune` was given.
    pub is_asked: bool,
    /// The kinds that `--allow-prune` names.
    pub consent: &'r [ProtectedKind],
    /// The objects that must survive: the declared ones, which may not exist yet, and the set's parent.
    pub needed: HashSet<&'r ObjectRef>,
    /// Maps the uid of each owner that a declared object names to that declared object. The apply may be
    /// about to write these owner references, so the cluster cannot show them yet.
    pub declared_owners: HashMap<String, &'r ObjectRef>,
    /// The plan that the user agreed to. It is set for the second check, just before deleting, which may do
    /// no more than the plan showed.
    pub reviewed: Option<Reviewed<'r>>,
}

/// The pruning that a plan showed to the user.
pub struct Reviewed<'r> {
    /// The uids of the objects that the plan would prune, or take out of the set.
    pub uids: HashSet<&'r str>,
    /// The plan's step for each of those objects.
    pub steps: BTreeMap<&'r ObjectRef, &'r Step>,
}

#[derive(Default)]
pub struct PruneDecision {
    /// One step for each candidate, sorted by object.
    pub steps: Vec<Step>,
    /// The failed reads that kept an object from being pruned.
    pub gaps: Vec<Gap>,
    pub warnings: Vec<String>,
}

impl Step {
    pub fn kept(object: &ObjectRef, reason: impl Into<String>) -> Self {
        Self::new(object.clone(), Action::Keep).ending(StepState::Done, reason)
    }

    /// The step for an object that is kept because it has changed since the plan was shown.
    pub fn kept_as_changed(object: &ObjectRef) -> Self {
        Self::kept(object, "it has left the set, or was deleted, since the plan was made")
    }
}

impl PruneRules<'_> {
    pub fn decide(&self, inquiry: &mut Inquiry<'_>, candidates: &[PruneCandidate]) -> PruneDecision {
        let mut steps: BTreeMap<&ObjectRef, Step> = candidates
            .iter()
            .map(|candidate| (candidate.id(), self.initial_step(inquiry, candidate)))
            .collect();
        let pruned = |steps: &BTreeMap<&ObjectRef, Step>| {
            Vec::from_iter(
                steps.values().filter(|step| step.action == Action::Prune).map(|step| step.object.clone()),
            )
        };
        candidates.iter().for_each(|candidate| inquiry.view.supply(candidate.object.clone()));
        inquiry.view.prefetch(pruned(&steps));

        let mut decision = PruneDecision::default();
        // A candidate that is kept must not be deleted along with another one. So keeping one can force
        // others to be kept, and the check repeats until nothing changes.
        loop {
            let to_prune = Vec::from_iter(
                pruned(&steps).iter().filter_map(|id| inquiry.view.read(id).object().cloned()),
            );
            let cascade = cascade(inquiry, &to_prune);
            let objections = self.objections(inquiry, &to_prune, &cascade, &steps, &mut decision.gaps);
            if objections.is_empty() {
                decision.warnings.extend(self.unlisted_claims(&cascade).next().map(|gap| {
                    format!("{}, so a claim that is owned by a pruned object would go unnoticed", gap.detail)
                }));
                for CascadedDeletion { object, root } in cascade.deletions {
                    steps
                        .get_mut(root.id())
                        .into_iter()
                        .for_each(|step| step.also_deletes.push(object.id().clone()));
                }
                return PruneDecision { steps: steps.into_values().collect(), ..decision };
            }
            for (object, reason) in objections {
                steps.get_mut(&object).into_iter().for_each(|step| *step = Step::kept(&object, &reason));
            }
        }
    }

    /// The step for one candidate, before checking what its deletion would cascade to.
    fn initial_step(&self, inquiry: &mut Inquiry<'_>, candidate: &PruneCandidate) -> Step {
        let id = candidate.id();
        let step = match OtherDeployer::of_member(&mut inquiry.view, &candidate.object, &candidate.membership)
        {
            Some(OtherDeployer::Unverified(name)) => Step::kept(
                id,
                format!(
                    "it has the labels or annotations of {name}, which may deploy it; that could not be checked"
                ),
            ),
            Some(other) if self.is_asked => {
                Step::new(id.clone(), Action::LetGo).ending(StepState::Planned, other.keep_reason())
            }
            Some(other) => {
                Step::kept(id, format!("{}; --prune takes it out of the set", other.keep_reason()))
            }
            None if !self.is_asked => Step::kept(id, "pruning it needs --prune"),
            None if candidate.object.spared_by.includes(&self.set.id_ref()) => {
                Step::kept(id, format!("its `{RESOURCE_POLICY}` is `keep`"))
            }
            None => match (
                self.needed_within(inquiry, id).or(self.declared_owners.get(candidate.object.uid()).copied()),
                self.lacks_consent(id),
            ) {
                (Some(needed), _) => Step::kept(id, format!("{needed} would go with it")),
                (None, Some(protected)) => Step::kept(id, format!("pruning it needs {}", protected.flag())),
                (None, None) => Step::new(id.clone(), Action::Prune),
            },
        };
        let is_agreed = self.reviewed.as_ref().is_none_or(|reviewed| {
            reviewed.uids.contains(candidate.object.uid())
                && reviewed
                    .steps
                    .get(id)
                    .is_some_and(|it| it.action == Action::Prune || step.action == Action::LetGo)
        });
        if is_agreed || !step.action.writes() { step } else { Step::kept_as_changed(id) }
    }

    /// A needed object that is in this Namespace, or of the kind that this CustomResourceDefinition defines.
    fn needed_within(&self, inquiry: &Inquiry<'_>, container: &ObjectRef) -> Option<&ObjectRef> {
        let needed = self.needed.iter().copied();
        match ProtectedKind::of(&container.group, &container.kind)? {
            ProtectedKind::Namespaces => needed.filter(|it| it.namespace == container.name).min(),
            ProtectedKind::Definitions => {
                let kind = inquiry.view.kinds().defined_by(&container.name)?;
                needed.filter(|it| it.is(&kind.group, &kind.kind)).min()
            }
            ProtectedKind::Volumes => None,
        }
    }

    /// The object's protected kind, if it has one that `--allow-prune` does not name.
    fn lacks_consent(&self, object: &ObjectRef) -> Option<ProtectedKind> {
        ProtectedKind::of(&object.group, &object.kind).filter(|protected| !self.consent.contains(protected))
    }

    /// The failed lists of PersistentVolumeClaims. They do not matter if the user allows pruning volumes.
    fn unlisted_claims<'c>(&self, cascade: &'c Cascade) -> impl Iterator<Item = &'c Gap> {
        let matters = !self.consent.contains(&ProtectedKind::Volumes);
        cascade.gaps.iter().filter(move |gap| matters && gap.kind == "PersistentVolumeClaim")
    }

    /// The objects among `to_prune` that must stay because of what would be deleted with them, each with the
    /// first reason that was found.
    fn objections(
        &self,
        inquiry: &mut Inquiry<'_>,
        to_prune: &[Arc<Object>],
        cascade: &Cascade,
        steps: &BTreeMap<&ObjectRef, Step>,
        gaps: &mut Vec<Gap>,
    ) -> BTreeMap<ObjectRef, String> {
        let mut objections = BTreeMap::new();
        let deleted_managers: HashSet<String> =
            (to_prune.iter().chain(cascade.deletions.iter().map(|deletion| &deletion.object)))
                .filter(|object| object.inventory.is_some())
                .map(|object| object.id().to_string())
                .collect();
        let shown: Option<HashSet<&ObjectRef>> = self.reviewed.as_ref().map(|reviewed| {
            reviewed.steps.values().flat_map(|step| step.also_deletes.iter().chain([&step.object])).collect()
        });
        for CascadedDeletion { object, root } in &cascade.deletions {
            let id = object.id();
            if objections.contains_key(root.id()) {
                continue;
            }
            // Objects with a controller, such as Pods, come and go, so no plan could name them all.
            let is_new = shown.as_ref().is_some_and(|shown| !shown.contains(id))
                && (object.controller().is_none() || ProtectedKind::of(&id.group, &id.kind).is_some());
            let reason = match self.lacks_consent(id) {
                _ if self.needed.contains(id)
                    || steps.contains_key(id)
                    || object.spared_by.includes(&self.set.id_ref()) =>
                {
                    String::new()
                }
                Some(protected) => format!(", which needs {}", protected.flag()),
                None => {
                    match self
                        .other_deployer(&mut inquiry.view, object)
                        .filter(|name| !deleted_managers.contains(name))
                    {
                        Some(name) => format!(", and {name} deploys that"),
                        None if is_new => ", which the plan did not show".to_owned(),
                        None => continue,
                    }
                }
            };
            objections.insert(root.id().clone(), format!("{id} would go with it{reason}"));
        }

        let needs_volumes = format!("which needs {}", ProtectedKind::Volumes.flag());
        for CascadedDeletion { object, root } in
            cascade.with_unread_members.iter().filter(|_| !self.consent.contains(&ProtectedKind::Volumes))
        {
            let reason = format!(
                "{} deletes what it deployed, which could not be seen and may hold claims, {needs_volumes}",
                object.id()
            );
            objections.entry(root.id().clone()).or_insert(reason);
        }
        let is_needed_kind = |gap: &Gap| {
            self.needed.iter().copied().chain(steps.keys().copied()).any(|it| it.is(&gap.group, &gap.kind))
        };
        // A manager with no current list was dealt with above, and is no failed read.
        let failed = cascade.gaps.iter().filter(|gap| gap.reason.is_transient() && !is_no_current_list(gap));
        let failed = Vec::from_iter(
            failed.filter(|gap| ProtectedKind::of(&gap.group, &gap.kind).is_some() || is_needed_kind(gap)),
        );
        for id in to_prune.iter().map(|object| object.id()) {
            let covers = |gap: &Gap| gap.namespaces().overlaps(Namespaces::around(id));
            if let Some(gap) = failed.iter().find(|gap| covers(gap)) {
                objections
                    .entry(id.clone())
                    .or_insert(format!("what would go with it is not known: {}", gap.detail));
                gaps.push(Gap::clone(gap));
            } else if self.unlisted_claims(cascade).any(covers) && usually_holds_claims(inquiry, id) {
                objections
                    .entry(id.clone())
                    .or_insert(format!("claims that could not be listed may go with it, {needs_volumes}"));
            }
        }
        objections
    }

    fn other_deployer(&self, view: &mut View<'_>, object: &Object) -> Option<String> {
        if object.set.as_deref().is_some_and(|id| id != self.set.id) {
            return Some("another set".to_owned());
        }
        match OtherDeployer::of_dependent(view, object)? {
            // Controllers copy the labels and annotations of an owner to its dependents.
            OtherDeployer::Unverified(_) if object.controller().is_some() => None,
            other => Some(other.name().to_owned()),
        }
    }
}

/// Whether objects of this kind are likely to own PersistentVolumeClaims. A user who may not list claims can
/// still prune the other kinds, such as ConfigMaps.
fn usually_holds_claims(inquiry: &Inquiry<'_>, object: &ObjectRef) -> bool {
    inquiry.discovery.preferred(&object.group_kind()).present().is_some_and(|it| !it.is_built_in())
        || matches!(object.kind.as_str(), "CustomResourceDefinition" | "Namespace" | "StatefulSet")
}
