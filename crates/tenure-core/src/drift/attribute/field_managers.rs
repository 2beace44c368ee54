//! The managers of one object, each with the part that it plays for this declaration.

use serde_json::Value;

use super::classes::{Class, Classes, sounds_like_a_controller};
use crate::deployers::kubectl::LAST_APPLIED;
use crate::deployers::{self, Facts, kubectl};
use crate::drift::compare::{Difference, Mismatch};
use crate::drift::{Actor, Writer};
use crate::managed_fields::Entry;
use crate::path::{self, Step};

const ANNOTATION: [Step<'_>; 3] =
    [Step::Field("metadata"), Step::Field("annotations"), Step::Field(LAST_APPLIED)];

pub(crate) struct FieldManager {
    pub entry: Entry,
    pub class: Class,
    /// Whether this manager is how the declaration gets into the cluster.
    pub is_applier: bool,
    pub wrote_annotation: bool,
}

/// None of them is the applier yet.
pub(crate) fn classify(entries: Vec<Entry>, classes: &Classes) -> Vec<FieldManager> {
    let owner = |entry: Entry| FieldManager {
        class: classes.of(&entry.manager),
        is_applier: false,
        wrote_annotation: entry.owns(&ANNOTATION),
        entry,
    };
    entries.into_iter().map(owner).collect()
}

pub(crate) fn mark_appliers(owners: &mut [FieldManager], declared: &Value, differences: &[Difference<'_>]) {
    let appliers = appliers(owners, declared, differences);
    for (owner, is_applier) in owners.iter_mut().zip(appliers) {
        owner.is_applier = is_applier;
    }
}

/// Marks the applier of an object whose declared values are on no record: a known deployer, else the
/// server-side apply that sent the most. Controllers apply server-side too.
pub(crate) fn mark_appliers_without_record(owners: &mut [FieldManager]) {
    let applies = |owner: &&FieldManager| {
        let may_deploy = owner.entry.manager == kubectl::PLAIN
            || (owner.class == Class::Unknown && owner.actor() == Actor::Unknown);
        may_deploy && owner.entry.is_apply() && owner.entry.subresource.is_empty()
    };
    // Between equals, kubectl is a person applying a copy.
    let largest =
        owners.iter().filter(applies).max_by_key(|owner| (owner.entry.size(), owner.class != Class::Person));
    let largest = largest
        .filter(|_| owners.iter().all(|owner| owner.class != Class::Deployer))
        .map(|owner| owner.entry.manager.clone());
    // A `kubectl replace` takes the annotation away, and leaves the client-side apply its share.
    let has_none = largest.is_none() && owners.iter().all(|owner| owner.class != Class::Deployer);
    for owner in owners {
        owner.is_applier = owner.class == Class::Deployer
            || (has_none && owner.entry.manager == kubectl::CLIENT_SIDE_APPLY)
            || (owner.entry.is_apply() && largest.as_ref() == Some(&owner.entry.manager));
    }
}

/// For each owner, whether it applies the declaration. A manifest may declare only part of an object, so even
/// Helm is a mere controller to one of whose values it owns none.
fn appliers(owners: &[FieldManager], declared: &Value, differences: &[Difference<'_>]) -> Vec<bool> {
    let shares: Vec<usize> = owners.iter().map(|owner| owner.entry.share_of(declared)).collect();
    let with_share = || owners.iter().zip(shares.iter().copied());

    let deployers: Vec<bool> =
        with_share().map(|(owner, share)| owner.class == Class::Deployer && share > 0).collect();
    if deployers.contains(&true) {
        return deployers;
    }
    let kubectl: Vec<bool> = owners.iter().map(FieldManager::is_kubectl_apply).collect();
    if with_share().any(|(owner, share)| owner.is_kubectl_apply() && share > 0) {
        return kubectl;
    }
    // A manifest with no values at all, such as that of a bare ServiceAccount, gives nobody a share.
    let is_unmet =
        differences.iter().any(|difference| matches!(difference.mismatch, Mismatch::Removed { .. }));
    if shares.iter().all(|share| *share == 0) && !is_unmet && !kubectl.contains(&true) {
        return owners.iter().map(|owner| owner.class == Class::Deployer).collect();
    }
    // Whoever only overwrote declared values is an editor, however many they were.
    let overwritten = |owner: &FieldManager| {
        let changed =
            differences.iter().filter(|difference| matches!(difference.mismatch, Mismatch::Changed { .. }));
        changed.filter(|difference| owner.entry.owns(difference.owned_path())).count()
    };
    let leads = |(owner, share): (&FieldManager, usize)| {
        let rivals = with_share().filter(|(rival, _)| rival.entry.manager != owner.entry.manager);
        let rivals: Vec<_> = rivals.filter(|(rival, _)| rival.entry.subresource != "status").collect();
        let made_it = owner.entry.manager == kubectl::CREATE
            || owner.wrote_annotation
            || (owner.entry.is_apply() && rivals.is_empty());
        owner.could_deploy()
            && share > if made_it { 0 } else { overwritten(owner) }
            && rivals.iter().all(|(_, theirs)| *theirs < share)
    };
    match with_share().find(|candidate| leads(*candidate)) {
        Some((leader, _)) => owners.iter().map(|owner| owner.entry.manager == leader.entry.manager).collect(),
        None => kubectl,
    }
}

impl FieldManager {
    /// Somebody whose manager's name does not count.
    pub(crate) fn person() -> Self {
        Self { entry: Entry::default(), class: Class::Person, is_applier: false, wrote_annotation: false }
    }

    fn is_kubectl_apply(&self) -> bool {
        kubectl::is_apply(&self.entry.manager, self.entry.is_apply(), self.wrote_annotation)
    }

    fn could_deploy(&self) -> bool {
        self.entry.subresource.is_empty()
            && (self.class == Class::Unknown || self.entry.manager == kubectl::CREATE)
    }

    /// The deployer that goes by this manager's name.
    pub(crate) fn deployer(&self) -> Option<&'static Facts> {
        Some(deployers::by_field_manager(&self.entry.manager)?.facts())
    }

    pub(crate) fn is_helm(&self) -> bool {
        self.deployer().is_some_and(|facts| facts.runs_helm)
    }

    /// Whether this is a deployer that sets the path to a value of its own, whatever is declared.
    pub(crate) fn always_overwrites(&self, path: &[Step<'_>]) -> bool {
        let label = self
            .deployer()
            .filter(|_| self.class == Class::Deployer)
            .and_then(|facts| facts.overwritten_label);
        label.is_some_and(|label| path::is(path, &["metadata", "labels", label]))
    }

    pub(crate) fn is_unclassed(&self) -> bool {
        self.class == Class::Unknown && self.actor() == Actor::Unknown && self.entry.subresource != "status"
    }

    pub(crate) fn actor(&self) -> Actor {
        match self.class {
            _ if self.is_applier => Actor::Deployer,
            Class::Person => Actor::Person,
            Class::Deployer => Actor::Deployer,
            Class::Controller => Actor::Controller,
            Class::Unknown if sounds_like_a_controller(&self.entry.manager) => Actor::Controller,
            Class::Unknown | Class::Collective => Actor::Unknown,
        }
    }

    pub(crate) fn writer(&self) -> Writer {
        let Entry { manager, subresource, time, .. } = &self.entry;
        Writer {
            manager: manager.clone(),
            actor: self.actor(),
            time: *time,
            subresource: subresource.clone(),
            user: None,
        }
    }
}
