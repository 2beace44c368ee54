//! Who deploys an object, when several could. `why`, `orphans`, `scan` and `apply` all choose by this order.

use super::{Claim, helm, runs_helm};
use crate::ObjectRef;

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
