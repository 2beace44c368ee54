//! Who deploys an object, when several could. `why`, `orphans`, `scan` and `apply` all choose by this order.

use super::{Claim, helm, runs_helm};
use crate::ObjectRef;

/// How good the evidence for one deployment is, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    /// A Flux or Argo CD object lists it. They keep their lists current, whereas a Helm release that they have
    /// replaced stays on record.
    Listed,
    /// It names a HelmRelease, whose list is the Helm release below.
    ClaimedThroughHelm,
    ListedByHelm,
    /// Only its own marks name the deployment. Controllers copy marks, and nobody removes them.
    Claimed,
    ClaimedByHelm,
}

/// The key by which candidates sort, best first. Between two of one rank, the one that the object names wins.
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
    /// Whether a Helm release need not be read, since it could not win.
    pub(crate) fn outranks_helm(self) -> bool {
        self < Self::ListedByHelm
    }
}
