//! The identities of kinds and objects. They have no API version, since one object can be read in several.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// The core group is the empty string. Comparing two of those hands `memcmp` a dangling pointer, which takes glibc
/// fifty times as long as a real one on processors with AVX-512.
fn by_group(one: &str, other: &str) -> Ordering {
    if one.is_empty() || other.is_empty() { one.len().cmp(&other.len()) } else { one.cmp(other) }
}

/// What `derive` would give, but with [`by_group`].
macro_rules! compared_by {
    ($type:ty: group, $($field:ident),+) => {
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                $(self.$field == other.$field &&)+ by_group(&self.group, &other.group).is_eq()
            }
        }

        impl Eq for $type {}

        impl PartialOrd for $type {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl Ord for $type {
            fn cmp(&self, other: &Self) -> Ordering {
                by_group(&self.group, &other.group)$(.then_with(|| self.$field.cmp(&other.$field)))+
            }
        }

        impl Hash for $type {
            fn hash<H: Hasher>(&self, hasher: &mut H) {
                (&self.group, $(&self.$field),+).hash(hasher);
            }
        }
    };
}

compared_by!(GroupKind: group, kind);
compared_by!(ApiVersion: group, version);
compared_by!(ObjectRef: group, kind, namespace, name);

/// A kind of object, in any version. It will never gain a field.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GroupKind {
    /// The API group, empty for the core group.
    pub group: String,
    /// The kind, such as `Deployment`.
    pub kind: String,
}

impl GroupKind {
    /// The kind `kind` of the API group `group`.
    pub fn new(group: impl Into<String>, kind: impl Into<String>) -> Self {
        Self { group: group.into(), kind: kind.into() }
    }

    /// Whether this is the given kind of the given group.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && by_group(&self.group, group).is_eq()
    }

    /// Whether this is an Event, which two groups serve.
    #[doc(hidden)]
    pub fn is_event(&self) -> bool {
        self.is("", "Event") || self.is("events.k8s.io", "Event")
    }
}

/// A group and version, as written in `apiVersion`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApiVersion {
    pub group: String,
    pub version: String,
}

impl ApiVersion {
    pub fn new(group: impl Into<String>, version: impl Into<String>) -> Self {
        Self { group: group.into(), version: version.into() }
    }

    /// Reads `v1` or `apps/v1`.
    pub fn parse(text: &str) -> Option<Self> {
        let (group, version) = text.split_once('/').unwrap_or(("", text));
        (!version.is_empty() && !version.contains('/')).then(|| Self::new(group, version))
    }
}

impl fmt::Display for ApiVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.group.as_str() {
            "" => out.write_str(&self.version),
            group => write!(out, "{group}/{}", self.version),
        }
    }
}

/// Where an object lives. References sort by group, kind, namespace and name. It will never gain a field.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ObjectRef {
    /// The API group, empty for the core group.
    pub group: String,
    /// The kind, such as `Deployment`.
    pub kind: String,
    /// The namespace, empty for a cluster-scoped object.
    pub namespace: String,
    /// The object's name.
    pub name: String,
}

impl ObjectRef {
    /// The object of that group and kind, in that namespace, with that name.
    pub fn new(
        group: impl Into<String>,
        kind: impl Into<String>,
        namespace: impl Into<String>,
        name: impl Into<String>,
    ) -> Self {
        Self { group: group.into(), kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    /// The object's kind.
    pub fn group_kind(&self) -> GroupKind {
        GroupKind::new(&self.group, &self.kind)
    }

    /// Whether the object is of the given kind of the given group.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && by_group(&self.group, group).is_eq()
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.in_namespace() {
            None => write!(out, "{} {}", self.kind, self.name),
            Some(namespace) => write!(out, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

/// Whether the name can be one segment of a URL path, as the name of an object or a namespace must. The
/// server decodes a path before routing it, so any other name would address something else, however it is
/// escaped.
pub fn is_path_segment(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '%'])
}
