//! The namespaces that a search covers, as a type, so that no code has to know what an empty string means.

use crate::{Gap, ObjectRef};

/// All namespaces or one of them, as `-A` and `-n` choose.
///
/// An [`ObjectRef`] and a [`Gap`] hold a plain string, because they are public and stored. There an empty namespace
/// means "none" and "all" respectively, and only [`ObjectRef::in_namespace`] and [`Gap::namespaces`] read it so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Namespaces<'n> {
    /// Every namespace, and the cluster-scoped objects too.
    All,
    Only(&'n str),
}

impl<'n> Namespaces<'n> {
    /// Reads the form that Kubernetes' API, the public ownership view and stored files use, where empty means all.
    pub fn from_api(namespace: &'n str) -> Self {
        if namespace.is_empty() { Self::All } else { Self::Only(namespace) }
    }

    /// The opposite of [`Self::from_api`].
    pub fn to_api(self) -> &'n str {
        self.only().unwrap_or_default()
    }

    /// Where the dependents of an object can be: in its namespace or, if it is cluster-scoped, anywhere.
    pub fn around(object: &'n ObjectRef) -> Self {
        object.in_namespace().map_or(Self::All, Self::Only)
    }

    pub fn only(self) -> Option<&'n str> {
        match self {
            Self::All => None,
            Self::Only(namespace) => Some(namespace),
        }
    }

    /// Whether a search here would find the object.
    pub fn holds(self, object: &ObjectRef) -> bool {
        self.only().is_none_or(|only| object.in_namespace() == Some(only))
    }

    pub fn overlaps(self, other: Namespaces<'_>) -> bool {
        self.only().zip(other.only()).is_none_or(|(own, other)| own == other)
    }
}

impl<'n> From<Option<&'n str>> for Namespaces<'n> {
    fn from(namespace: Option<&'n str>) -> Self {
        namespace.map_or(Self::All, Self::Only)
    }
}

impl ObjectRef {
    /// Its namespace, or `None` if it is cluster-scoped.
    #[doc(hidden)]
    pub fn in_namespace(&self) -> Option<&str> {
        Some(self.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }
}

impl Gap {
    /// Where something could not be observed.
    #[doc(hidden)]
    pub fn namespaces(&self) -> Namespaces<'_> {
        Namespaces::from_api(&self.namespace)
    }
}
