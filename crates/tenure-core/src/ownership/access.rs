//! What one caller may read.

use crate::GroupKind;

/// Whether a caller may read a kind in a namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// The caller may get or list there.
    Allowed,
    /// The caller may not.
    Denied,
    /// The check itself failed.
    Undecided,
}

/// One caller's rights.
pub trait Access {
    /// `namespace` is empty for a cluster-scoped kind, and for a namespaced kind in all namespaces at once.
    fn decide(&self, kind: &GroupKind, namespace: &str) -> Decision;

    /// The namespaces in which the caller may read anything, or `None` for all of them. Every other
    /// namespace is denied without asking [`Access::decide`].
    fn namespaces(&self) -> Option<&[String]> {
        None
    }

    /// Whether there is anything at all that the caller may not read.
    fn is_restricted(&self) -> bool {
        true
    }
}

/// Leaves every decision to the source, as is right when it reads with the caller's own credentials.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unrestricted;

impl Access for Unrestricted {
    fn decide(&self, _: &GroupKind, _: &str) -> Decision {
        Decision::Allowed
    }

    fn is_restricted(&self) -> bool {
        false
    }
}
