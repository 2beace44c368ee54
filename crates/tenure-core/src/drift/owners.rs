//! The managers of one object, each with the part that it plays for this declaration.

use serde_json::Value;

use super::managers::{self, Class, Classes};
use super::path::Step;
use super::report::{Actor, Writer};
use super::walk::{Difference, Finding};
use super::writers::Entry;
use crate::secrets::LAST_APPLIED;

const ANNOTATION: [Step<'_>; 3] =
    [Step::Field("metadata"), Step::Field("annotations"), Step::Field(LAST_APPLIED)];

pub(super) struct Owner {
    pub entry: Entry,
    pub class: Class,
    /// Whether this manager is how the declaration gets into the cluster.
    pub is_applier: bool,
    pub wrote_annotation: bool,
}

/// None of them is the applier yet.
pub(super) fn classify(entries: Vec<Entry>, classes: &Classes) -> Vec<Owner> {
    let owner = |entry: Entry| Owner {
        class: classes.of(&entry.manager),
        is_applier: false,
        wrote_annotation: entry.owns(&ANNOTATION),
        entry,
    };
    entries.into_iter().map(owner).collect()
}

pub(super) fn mark_appliers(owners: &mut [Owner], declared: &Value, differences: &[Difference<'_>]) {
    let appliers = appliers(owners, declared, differences);
    for (owner, is_applier) in owners.iter_mut().zip(appliers) {
        owner.is_applier = is_applier;
    }
}

/// Marks the applier of an object whose declared values are on no record: a known deployer, else the
/// server-side apply that sent the most. Controllers apply server-side too.
pub(super) fn mark_appliers_without_record(owners: &mut [Owner]) {
    let applies = |owner: &&Owner| {
        let may_deploy = owner.entry.manager == "kubectl"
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
            || (has_none && owner.entry.manager == "kubectl-client-side-apply")
            || (owner.entry.is_apply() && largest.as_ref() == Some(&owner.entry.manager));
    }
}

/// For each owner, whether it applies the declaration. A manifest may declare only part of an object, so even
/// Helm is a mere controller to one of whose values it owns none.
fn appliers(owners: &[Owner], declared: &Value, differences: &[Difference<'_>]) -> Vec<bool> {
    let shares: Vec<usize> = owners.iter().map(|owner| owner.entry.share_of(declared)).collect();
    let with_share = || owners.iter().zip(shares.iter().copied());

    let deployers: Vec<bool> =
        with_share().map(|(owner, share)| owner.class == Class::Deployer && share > 0).collect();
    if deployers.contains(&true) {
        return deployers;
    }
    let kubectl: Vec<bool> = owners.iter().map(Owner::is_kubectl_apply).collect();
    if with_share().any(|(owner, share)| owner.is_kubectl_apply() && share > 0) {
        return kubectl;
    }
    // A manifest with no values at all, such as that of a bare ServiceAccount, gives nobody a share.
    let is_unmet = differences.iter().any(|difference| matches!(difference.finding, Finding::Removed { .. }));
    if shares.iter().all(|share| *share == 0) && !is_unmet && !kubectl.contains(&true) {
        return owners.iter().map(|owner| owner.class == Class::Deployer).collect();
    }
    // Whoever only overwrote declared values is an editor, however many they were.
    let overwritten = |owner: &Owner| {
        let changed =
            differences.iter().filter(|difference| matches!(difference.finding, Finding::Changed { .. }));
        changed.filter(|difference| owner.entry.owns(difference.owned_path())).count()
    };
    let leads = |(owner, share): (&Owner, usize)| {
        let rivals = with_share().filter(|(rival, _)| rival.entry.manager != owner.entry.manager);
        let rivals: Vec<_> = rivals.filter(|(rival, _)| rival.entry.subresource != "status").collect();
        let made_it = owner.entry.manager == "kubectl-create"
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

impl Owner {
    /// Somebody whose manager's name does not count.
    pub(super) fn person() -> Self {
        Self { entry: Entry::default(), class: Class::Person, is_applier: false, wrote_annotation: false }
    }

    fn is_kubectl_apply(&self) -> bool {
        match self.entry.manager.as_str() {
            "kubectl-client-side-apply" | "kubectl-last-applied" => true,
            // Before 1.18, a client-side apply had no name of its own.
            "kubectl" => self.entry.is_apply() || self.wrote_annotation,
            _ => false,
        }
    }

    fn could_deploy(&self) -> bool {
        self.entry.subresource.is_empty()
            && (self.class == Class::Unknown || self.entry.manager == "kubectl-create")
    }

    pub(super) fn is_helm(&self) -> bool {
        matches!(self.entry.manager.as_str(), "helm" | "helm-controller")
    }

    pub(super) fn is_argo_cd(&self) -> bool {
        self.class == Class::Deployer && self.entry.manager.starts_with("argocd")
    }

    pub(super) fn is_unclassed(&self) -> bool {
        self.class == Class::Unknown && self.actor() == Actor::Unknown && self.entry.subresource != "status"
    }

    pub(super) fn actor(&self) -> Actor {
        match self.class {
            _ if self.is_applier => Actor::Deployer,
            Class::Person => Actor::Person,
            Class::Deployer => Actor::Deployer,
            Class::Controller => Actor::Controller,
            Class::Unknown if managers::sounds_like_a_controller(&self.entry.manager) => Actor::Controller,
            Class::Unknown | Class::Collective => Actor::Unknown,
        }
    }

    pub(super) fn writer(&self) -> Writer {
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
