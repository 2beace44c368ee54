//! An object's own word on who deployed it, in a label or an annotation. Controllers copy these marks and nobody
//! removes them, so a claim is weaker evidence than the deployer's own list.

use super::helm;
use crate::ObjectRef;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    /// An Argo CD Application's namespace is empty when it is in Argo CD's own.
    pub manager: ObjectRef,
    /// The name may have been cut to fit a label.
    pub(super) maybe_cut: bool,
}

impl Claim {
    pub(super) fn exact(manager: ObjectRef) -> Self {
        Self { manager, maybe_cut: false }
    }

    pub(crate) fn names(&self, manager: &ObjectRef) -> bool {
        let claimed = &self.manager;
        manager.is(&claimed.group, &claimed.kind)
            && (claimed.namespace.is_empty() || claimed.namespace == manager.namespace)
            && (claimed.name == manager.name || (self.maybe_cut && manager.name.starts_with(&claimed.name)))
    }

    /// Whether the manager can be read directly, where otherwise it must be searched for.
    pub(crate) fn is_exact(&self) -> bool {
        !self.manager.namespace.is_empty() && !self.maybe_cut
    }

    pub(crate) fn is_plain_helm(&self) -> bool {
        helm::is_release(&self.manager)
    }
}
