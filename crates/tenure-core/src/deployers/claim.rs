//! A label or annotation by which an object names its deployer, such as `meta.helm.sh/release-name`.
//!
//! Controllers copy these and nobody removes them, so a claim is weaker evidence than the deployer's own
//! inventory.

use super::helm;
use crate::ObjectRef;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    /// The deployment that is named. An Argo CD Application has no namespace here if it is in Argo CD's own.
    pub manager: ObjectRef,
    /// Whether the name may have been truncated to fit a label.
    pub(super) may_be_truncated: bool,
}

impl Claim {
    pub(super) fn exact(manager: ObjectRef) -> Self {
        Self { manager, may_be_truncated: false }
    }

    /// Whether the claim could mean this manager.
    pub(crate) fn names(&self, manager: &ObjectRef) -> bool {
        let claimed = &self.manager;
        manager.is(&claimed.group, &claimed.kind)
            && claimed.in_namespace().is_none_or(|namespace| namespace == manager.namespace)
            && (claimed.name == manager.name
                || (self.may_be_truncated && manager.name.starts_with(&claimed.name)))
    }

    /// Whether the claim names another manager of the same kind. A deployer deletes only what its marks still name.
    pub(crate) fn names_rival_of(&self, manager: &ObjectRef) -> bool {
        manager.is(&self.manager.group, &self.manager.kind) && !self.names(manager)
    }

    /// Whether the claim gives the manager's full identity, so that a get can find it. Otherwise a list is
    /// needed.
    pub(crate) fn is_exact(&self) -> bool {
        self.manager.in_namespace().is_some() && !self.may_be_truncated
    }

    /// Whether the claim names a Helm release, as opposed to a Flux HelmRelease or any other deployment.
    pub(crate) fn is_plain_helm(&self) -> bool {
        helm::is_release(&self.manager)
    }
}
