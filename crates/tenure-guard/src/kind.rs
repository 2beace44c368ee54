//! The kinds that bindings name.

use std::any::TypeId;
use std::fmt;

use kube::Resource;
use kube::core::{ApiResource, ClusterResourceScope};

const ANY: &str = "*";

/// A kind of object, for [`Capability::on_kind`](crate::Capability::on_kind).
#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Kind {
    pub(crate) group: String,
    pub(crate) version: String,
    pub(crate) kind: String,
    pub(crate) plural: String,
    pub(crate) cluster_scoped: bool,
}

impl Kind {
    /// A namespaced kind, as in `Kind::new("apps/v1", "Deployment", "deployments")`. For admission alone, the group,
    /// the version and the plural may each be `*`.
    pub fn new(api_version: &str, kind: &str, plural: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            plural: plural.into(),
            cluster_scoped: false,
        }
    }

    /// Every kind, for admission alone.
    pub fn any() -> Self {
        Self::new("*/*", ANY, ANY)
    }

    /// The kind of a Rust type.
    pub fn of<K: Resource<DynamicType = (), Scope: 'static>>() -> Self {
        let cluster_scoped = TypeId::of::<K::Scope>() == TypeId::of::<ClusterResourceScope>();
        Self { cluster_scoped, ..Self::new(&K::api_version(&()), &K::kind(&()), &K::plural(&())) }
    }

    /// Marks the kind as cluster-scoped.
    #[must_use]
    pub fn cluster_scoped(self) -> Self {
        Self { cluster_scoped: true, ..self }
    }

    pub(crate) fn covers(&self, group: &str, version: &str, plural: &str) -> bool {
        let fits = |own: &str, asked: &str| own == ANY || own == asked;
        fits(&self.plural, plural) && fits(&self.group, group) && fits(&self.version, version)
    }

    pub(crate) fn has_wildcard(&self) -> bool {
        [&self.group, &self.version, &self.plural].iter().any(|part| *part == ANY)
    }

    pub(crate) fn is_core(&self, plural: &str) -> bool {
        self.group.is_empty() && self.plural == plural
    }

    pub(crate) fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    pub(crate) fn resource(&self) -> ApiResource {
        ApiResource {
            group: self.group.clone(),
            version: self.version.clone(),
            api_version: self.api_version(),
            kind: self.kind.clone(),
            plural: self.plural.clone(),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)
    }
}
