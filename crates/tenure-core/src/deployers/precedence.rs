//! Who deploys an object, when several could. `why`, `orphans`, `scan` and `apply` all choose by this order.

use serde_json::value::RawValue;

use super::kubectl::LAST_APPLIED;
use super::{Claim, Facts, by_field_manager, helm, runs_helm};
use crate::ObjectRef;
use crate::managed_fields::Entry;
use crate::metadata::Metadata;

/// How good the evidence for one deployment is, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    /// The inventory of a Flux or Argo CD object lists the object. This beats a Helm release, since Flux and
    /// Argo CD keep their inventories current, whereas the record of a release that they have replaced stays
    /// in the cluster.
    Listed,
    /// The object's labels name a Flux HelmRelease. This beats the Helm release, which the HelmRelease only
    /// runs.
    ClaimedThroughHelm,
    /// The manifest of a Helm release has the object.
    ListedByHelm,
    /// Only the object's own labels or annotations name a Flux or Argo CD object. Controllers copy those, and
    /// nobody removes them.
    Claimed,
    /// Only the object's own annotations name a Helm release.
    ClaimedByHelm,
}

/// The sort key of one candidate for the deployer of an object, best first. `lists_it` says whether the
/// candidate's inventory lists the object. Between two candidates of one rank, the one that the object's
/// `claims` name wins.
pub(crate) fn precedence(deployment: &ObjectRef, lists_it: bool, claims: &[Claim]) -> (Precedence, bool) {
    let rank = match (lists_it, helm::is_release(deployment)) {
        (true, false) => Precedence::Listed,
        (false, false) if runs_helm(deployment) => Precedence::ClaimedThroughHelm,
        (true, true) => Precedence::ListedByHelm,
        (false, false) => Precedence::Claimed,
        (false, true) => Precedence::ClaimedByHelm,
    };
    (rank, !claims.iter().any(|claim| claim.names(deployment)))
}

impl Precedence {
    /// Whether this rank beats any Helm release, so that no release record needs to be read.
    pub(crate) fn outranks_helm(self) -> bool {
        self < Self::ListedByHelm
    }
}

/// Whether a Kustomization or an Application has applied the object since `helm` last wrote to it. Any release that
/// still lists the object is then out of date.
pub(crate) fn has_left_helm(metadata: &Metadata<'_>) -> bool {
    let writes = metadata.writes();
    let by = |is_it: fn(&Facts) -> bool| {
        writes.iter().filter_map(move |write| {
            Some((write, by_field_manager(&write.manager)?.facts())).filter(|(_, facts)| is_it(facts))
        })
    };
    // Argo CD also writes the status of Applications, which is no deployment of them.
    let is_deployment = |(write, facts): &(&Entry<Option<&RawValue>>, &Facts)| {
        write.is_apply() || facts.naming_keys.iter().chain([&LAST_APPLIED]).any(|key| write.mentions(key))
    };
    let last_by_helm = by(|facts| facts.runs_helm).filter_map(|(write, _)| write.time).max();
    let is_under_flux = by(|facts| facts.runs_helm && facts.has_inventory).next().is_some();
    let mut by_others = by(|facts| facts.has_inventory && !facts.runs_helm).filter(is_deployment);
    !is_under_flux && by_others.any(|(write, _)| write.time >= last_by_helm)
}
