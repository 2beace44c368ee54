//! The field managers of one object, and which of them is the applier, which brings the declaration into the cluster.

use serde_json::Value;

use super::classes::{Class, Classes, sounds_like_a_controller};
use crate::deployers::kubectl::LAST_APPLIED;
use crate::deployers::{self, Facts, kubectl};
use crate::drift::compare::{Difference, Mismatch};
use crate::drift::{Actor, Writer};
use crate::managed_fields::Entry;
use crate::path::{self, Step};

const LAST_APPLIED_PATH: [Step<'_>; 3] =
    [Step::Field("metadata"), Step::Field("annotations"), Step::Field(LAST_APPLIED)];

pub(crate) struct FieldManager {
    pub entry: Entry,
    pub class: Class,
    /// Whether the declaration gets into the cluster under this field manager.
    pub is_applier: bool,
    /// Whether it owns the last-applied annotation.
    pub wrote_annotation: bool,
}

/// Classes each entry of `managedFields` by its name. Call one of the `mark_appliers` functions next.
pub(crate) fn classify(entries: Vec<Entry>, classes: &Classes) -> Vec<FieldManager> {
    let classed = |entry: Entry| {
        let wrote_annotation = entry.owns(&LAST_APPLIED_PATH);
        let class = classes.of_write(&entry.manager, entry.is_apply() || wrote_annotation);
        FieldManager { class, is_applier: false, wrote_annotation, entry }
    };
    entries.into_iter().map(classed).collect()
}

/// Who a field manager is, by its name alone.
pub(crate) fn actor_of(manager: &str, classes: &Classes) -> Actor {
    let entry = Entry::named(manager);
    FieldManager { class: classes.of(manager), entry, ..FieldManager::person() }.actor()
}

/// Marks the appliers of an object whose declared values are known.
pub(crate) fn mark_appliers(
    managers: &mut [FieldManager],
    declared: &Value,
    is_custom: bool,
    differences: &[Difference<'_>],
) {
    let appliers = appliers(managers, declared, is_custom, differences);
    for (manager, is_applier) in managers.iter_mut().zip(appliers) {
        manager.is_applier = is_applier;
    }
}

/// Marks the appliers of an object whose declared values are unknown. They are the known deployers or, if there is
/// none, the server-side apply that owns the most values.
///
/// Operators apply server-side too, often just a finalizer or an annotation. So a field manager that owns only metadata
/// is passed over if somebody else seems to have made the object.
pub(crate) fn mark_appliers_without_record(managers: &mut [FieldManager]) {
    let has_creator = managers.iter().any(FieldManager::may_be_creator);
    let is_bystander = |manager: &FieldManager| has_creator && manager.may_only_annotate();
    let is_deployer = |manager: &FieldManager| manager.class == Class::Deployer;
    if managers.iter().any(is_deployer) {
        managers.iter_mut().for_each(|manager| manager.is_applier = is_deployer(manager));
        return;
    }
    let applies = |manager: &&FieldManager| {
        manager.entry.is_apply()
            && manager.entry.subresource.is_empty()
            && (manager.entry.manager == kubectl::PLAIN
                || manager.class == Class::Unknown
                    && manager.actor() == Actor::Unknown
                    && !is_bystander(manager))
    };
    // If kubectl owns as much as another tool, a person has applied a copy of that tool's manifest.
    let rank = |manager: &&FieldManager| (manager.entry.size(), manager.class != Class::Person);
    let largest = managers.iter().filter(applies).max_by_key(rank).map(|it| it.entry.manager.clone());
    for FieldManager { entry, is_applier, .. } in managers {
        *is_applier = match &largest {
            Some(largest) => entry.is_apply() && entry.manager == *largest,
            // `kubectl replace` removes the last-applied annotation, but the client-side apply still owns its fields.
            None => entry.manager == kubectl::CLIENT_SIDE_APPLY,
        };
    }
}

/// For each field manager, whether it applies the declaration. Its *share* is how many of the declared values it owns.
///
/// A manifest may declare only a part of an object that Helm made. So even Helm is no applier unless it has a share.
fn appliers(
    managers: &[FieldManager],
    declared: &Value,
    is_custom: bool,
    differences: &[Difference<'_>],
) -> Vec<bool> {
    let shares: Vec<usize> = managers.iter().map(|manager| manager.entry.share_of(declared)).collect();
    let with_share = || managers.iter().zip(shares.iter().copied());

    let deployers: Vec<bool> =
        with_share().map(|(manager, share)| manager.class == Class::Deployer && share > 0).collect();
    if deployers.contains(&true) {
        return deployers;
    }
    let kubectl: Vec<bool> = managers.iter().map(FieldManager::is_kubectl_apply).collect();
    if with_share().any(|(manager, share)| manager.is_kubectl_apply() && share > 0) {
        return kubectl;
    }
    // A manifest with no values at all, such as that of a bare ServiceAccount, gives nobody a share.
    let lacks_a_value =
        differences.iter().any(|difference| matches!(difference.mismatch, Mismatch::Removed { .. }));
    if shares.iter().all(|share| *share == 0) && !lacks_a_value && !kubectl.contains(&true) {
        return managers.iter().map(|manager| manager.class == Class::Deployer).collect();
    }
    // A field manager whose whole share consists of changed values is an editor, however large the share.
    let overwritten = |manager: &FieldManager| {
        let changed = differences.iter().filter(|difference| {
            matches!(difference.mismatch, Mismatch::Changed { .. } | Mismatch::Extra { .. })
        });
        changed.filter(|difference| manager.entry.owns(difference.owned_path())).count()
    };
    let leads = |(manager, share): (&FieldManager, usize)| {
        let rivals = with_share().filter(|(rival, _)| rival.entry.manager != manager.entry.manager);
        let rivals: Vec<_> = rivals.filter(|(rival, _)| rival.entry.subresource != "status").collect();
        // Whoever creates a custom resource by an update owns `spec` itself. An operator that sends the object back owns
        // only the values that it spells another way, which may be all that were declared.
        let made_spec = (is_custom && declared["spec"].is_object() && !manager.entry.is_apply())
            .then(|| manager.entry.added(&[Step::Field("spec")]));
        let came_later =
            made_spec == Some(false) || (manager.actor() == Actor::Controller && kubectl.contains(&true));
        let made_it = manager.entry.manager == kubectl::CREATE
            || made_spec == Some(true)
            || manager.wrote_annotation
            || (manager.entry.is_apply() && rivals.is_empty());
        manager.could_deploy()
            && (made_it || !came_later)
            && share > if made_it { 0 } else { overwritten(manager) }
            && rivals.iter().all(|(_, theirs)| *theirs < share)
    };
    match with_share().find(|candidate| leads(*candidate)) {
        Some((leader, _)) => {
            managers.iter().map(|manager| manager.entry.manager == leader.entry.manager).collect()
        }
        None => kubectl,
    }
}

impl FieldManager {
    /// Stands for a person in the drift guard, which goes by the authenticated user and not by a field manager's name.
    pub(crate) fn person() -> Self {
        Self { entry: Entry::default(), class: Class::Person, is_applier: false, wrote_annotation: false }
    }

    fn is_kubectl_apply(&self) -> bool {
        kubectl::is_apply(&self.entry.manager, self.entry.is_apply(), self.wrote_annotation)
    }

    /// Whether this field manager may have made the object: it owns more than metadata, or it is a kubectl command that
    /// makes objects. `kubectl edit` and the like never count, or an edit of every value would hide the real applier.
    fn may_be_creator(&self) -> bool {
        let name = &self.entry.manager;
        self.entry.subresource.is_empty()
            && match kubectl::is_kubectl(name) {
                true => kubectl::only_creates(name) || self.is_kubectl_apply(),
                false => self.entry.owns_content(),
            }
    }

    /// Whether this field manager owns only metadata, and may be a tool that labels other people's objects, as an
    /// operator or Terraform's `kubernetes_labels` does. Helm, Flux and Argo CD deploy whole objects.
    fn may_only_annotate(&self) -> bool {
        self.class == Class::Unknown && !self.entry.owns_content()
    }

    fn could_deploy(&self) -> bool {
        self.entry.subresource.is_empty()
            && (self.class == Class::Unknown || self.entry.manager == kubectl::CREATE)
    }

    /// The deployer that goes by this field manager's name.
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

    /// Whether nothing tells if this field manager is a person or a controller.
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
