//! A deployer's own list of what it deployed: Flux's inventory, Argo CD's resources, or a Helm release's manifest.

use std::sync::Arc;

use serde_json::Value;

use super::Claim;
use super::ignore_rules::IgnoreRule;
use crate::{Gap, GroupKind, ObjectRef, Reason};

const NO_CURRENT_LIST: &str = "has no current list of what it deployed";

/// The gap for a manager whose inventory is missing, malformed or out of date.
pub(crate) fn no_current_list(manager: &ObjectRef) -> Gap {
    Gap::new(
        &manager.group_kind(),
        &manager.namespace,
        Reason::NotSynced,
        format!("{manager} {NO_CURRENT_LIST}"),
    )
}

pub(crate) fn is_no_current_list(gap: &Gap) -> bool {
    gap.detail.ends_with(NO_CURRENT_LIST)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inventory {
    /// Sorted by [`key`].
    entries: Vec<ObjectRef>,
    /// The entries that may rightly be absent: hooks, which come and go, and what the manager is told not to apply.
    pub(super) optional: Vec<ObjectRef>,
    /// The entries that have left the source. Argo CD keeps them on its list until it has pruned them.
    pub(super) to_prune: Vec<ObjectRef>,
    /// The namespace of an entry that needs one and names none.
    default_namespace: Option<String>,
    /// Whether the entries are all that the manager deployed.
    pub is_whole: bool,
    /// Whether the manager deploys to a cluster that is not known to be this one.
    pub is_remote: bool,
    /// Whether that cluster could still be this one, under another name or address. See [`Self::whereabouts`].
    pub(super) may_be_here: bool,
    /// For a HelmRelease: the Helm release that it runs, in the namespace where its records are stored.
    pub release: Option<ObjectRef>,
    /// For a HelmRelease: the namespace into which it installs.
    pub target_namespace: Option<String>,
    pub(super) ignore_rules: Vec<Arc<IgnoreRule>>,
    /// The ConfigMap that holds further ignore rules.
    pub(super) settings: Option<ObjectRef>,
}

/// An object of this cluster that has the identity of an entry of some inventory.
pub(crate) struct Namesake<'n> {
    pub id: &'n ObjectRef,
    pub claims: &'n [Claim],
    /// The deployment that is known to have written to it.
    pub written_for: Option<&'n Claim>,
}

/// Which cluster a manager deploys to.
pub(crate) enum Whereabouts {
    Here,
    Elsewhere,
    Unsure(Gap),
}

fn key(object: &ObjectRef) -> (&str, &str, &str) {
    (&object.name, &object.kind, &object.group)
}

impl Inventory {
    pub(crate) fn new(mut entries: Vec<ObjectRef>, default_namespace: Option<&str>) -> Self {
        entries.sort_by(|a, b| key(a).cmp(&key(b)));
        Self {
            entries,
            default_namespace: default_namespace.map(str::to_owned),
            is_whole: true,
            ..Self::default()
        }
    }

    /// Whether the manager declares an object of this identity, in whichever cluster it deploys to.
    pub(crate) fn lists(&self, object: &ObjectRef) -> bool {
        let start = self.entries.partition_point(|entry| key(entry) < key(object));
        let mut same_name = self.entries.iter().skip(start).take_while(|entry| key(entry) == key(object));
        same_name.any(|entry| self.names(entry, object)) && !self.awaits_pruning(object)
    }

    pub(crate) fn may_lack(&self, member: &ObjectRef) -> bool {
        self.optional.iter().any(|entry| self.names(entry, member)) || self.awaits_pruning(member)
    }

    pub(crate) fn awaits_pruning(&self, member: &ObjectRef) -> bool {
        self.to_prune.iter().any(|entry| self.names(entry, member))
    }

    fn names(&self, entry: &ObjectRef, object: &ObjectRef) -> bool {
        key(entry) == key(object)
            && object.in_namespace().is_none_or(|it| Some(it) == self.namespace_of(entry))
    }

    /// Whether only [`Self::whereabouts`] can tell if the manager deploys to this cluster.
    pub(crate) fn has_unknown_destination(&self) -> bool {
        self.is_remote && self.may_be_here
    }

    /// Tells from this cluster's objects whether an unknown destination is this cluster. Argo CD keeps the addresses of
    /// its clusters in Secrets, beside their credentials, which Tenure does not read.
    pub(crate) fn whereabouts(manager: &ObjectRef, namesakes: &[Namesake<'_>]) -> Whereabouts {
        if namesakes.iter().any(|it| it.written_for.is_some_and(|claim| claim.names(manager))) {
            return Whereabouts::Here;
        }
        // Clusters often have the same Namespaces and CRDs, and the same add-ons under deployers of their own.
        let is_unexplained = |it: &&Namesake<'_>| {
            it.id.in_namespace().is_some()
                && it.claims.iter().chain(it.written_for).all(|claim| claim.names(manager))
        };
        namesakes.iter().find(is_unexplained).map_or(Whereabouts::Elsewhere, |namesake| {
            let detail = format!(
                "{manager} deploys to a cluster that may be this one: it lists {}, which exists here",
                namesake.id
            );
            Whereabouts::Unsure(Gap::new(
                &manager.group_kind(),
                &manager.namespace,
                Reason::Ambiguous,
                detail,
            ))
        })
    }

    /// Whether the manager deployed this very object: it lists the object, and deploys to this cluster.
    pub(crate) fn records(&self, object: &ObjectRef) -> bool {
        !self.is_remote && self.lists(object)
    }

    /// The entries, sorted, each in the namespace where it would be. `is_namespaced` gives `None` for an unknown kind.
    pub(crate) fn members(&self, is_namespaced: impl Fn(&GroupKind) -> Option<bool>) -> Vec<ObjectRef> {
        let place = |entry: &ObjectRef| {
            let namespace = match is_namespaced(&entry.group_kind()) {
                Some(false) => None,
                Some(true) => self.namespace_of(entry),
                None => entry.in_namespace(),
            };
            ObjectRef { namespace: namespace.unwrap_or_default().to_owned(), ..entry.clone() }
        };
        let mut members: Vec<ObjectRef> = self.entries.iter().map(place).collect();
        members.retain(|member| !member.group_kind().is_event());
        members.sort();
        members.dedup();
        members
    }

    fn namespace_of<'i>(&'i self, entry: &'i ObjectRef) -> Option<&'i str> {
        entry.in_namespace().or(self.default_namespace.as_deref())
    }
}

/// The items of a JSON list. A missing list is empty, and any other type gives `None`.
pub(super) fn items(list: &Value) -> Option<&[Value]> {
    if list.is_null() { Some(&[]) } else { list.as_array().map(Vec::as_slice) }
}
