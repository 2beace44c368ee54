//! The outcome of a read, and what could not be read. A failure is an explicit value, so that it can never be
//! mistaken for an object that does not exist.

use serde::{Deserialize, Serialize};

use crate::{GroupKind, Namespaces, ObjectRef};

/// The outcome of reading one object.
#[derive(Clone, Debug, PartialEq)]
pub enum Lookup<T> {
    /// The object exists.
    Present(T),
    /// The source looked, and there is none.
    Absent,
    /// The source could not tell.
    Unavailable(Gap),
}

impl<T> Lookup<T> {
    /// The object, for a caller to whom absent and unavailable are the same.
    pub fn present(self) -> Option<T> {
        match self {
            Self::Present(object) => Some(object),
            Self::Absent | Self::Unavailable(_) => None,
        }
    }

    /// The same outcome, borrowing a present object.
    pub fn as_ref(&self) -> Lookup<&T> {
        match self {
            Self::Present(object) => Lookup::Present(object),
            Self::Absent => Lookup::Absent,
            Self::Unavailable(gap) => Lookup::Unavailable(gap.clone()),
        }
    }

    /// Converts a present object.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Lookup<U> {
        match self {
            Self::Present(object) => Lookup::Present(convert(object)),
            Self::Absent => Lookup::Absent,
            Self::Unavailable(gap) => Lookup::Unavailable(gap),
        }
    }
}

/// Something that could not be observed. Gaps sort by group, kind, namespace and reason.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gap {
    /// The API group, empty for the core group.
    pub group: String,
    /// The kind. Empty stands for any kind.
    pub kind: String,
    /// The namespace. Empty stands for the whole cluster.
    pub namespace: String,
    /// Why it could not be observed.
    pub reason: Reason,
    /// The same in words, on one line.
    pub detail: String,
}

impl Gap {
    /// A gap in what is known of `kind` in `namespace`.
    pub fn new(kind: &GroupKind, namespace: &str, reason: Reason, detail: impl Into<String>) -> Self {
        let GroupKind { group, kind } = kind.clone();
        Self { group, kind, namespace: namespace.to_owned(), reason, detail: detail.into() }
    }

    /// A gap in what is known of `kind` in every namespace.
    pub(crate) fn cluster_wide(kind: &GroupKind, reason: Reason, detail: impl Into<String>) -> Self {
        Self::new(kind, Namespaces::All.to_api(), reason, detail)
    }

    /// A gap that concerns every kind in every namespace.
    #[doc(hidden)]
    pub fn general(reason: Reason, detail: impl Into<String>) -> Self {
        Self::cluster_wide(&GroupKind::default(), reason, detail)
    }

    /// The gap for an object that does not parse. The parser's own message is left out, as it could quote a
    /// Secret's value.
    #[doc(hidden)]
    pub fn malformed(object: &ObjectRef) -> Self {
        let detail = format!("{object} is malformed or nested too deeply");
        Self::new(&object.group_kind(), &object.namespace, Reason::ReadFailed, detail)
    }
}

/// Sorts gaps, and keeps one for each kind, namespace and reason. Gaps that are each about one named object, such as a
/// manager without a list, are all kept.
pub fn distinct_gaps(gaps: impl IntoIterator<Item = Gap>) -> Vec<Gap> {
    let mut gaps: Vec<Gap> = gaps.into_iter().collect();
    gaps.sort();
    gaps.dedup_by(|a, b| {
        (&a.group, &a.kind, &a.namespace, a.reason) == (&b.group, &b.kind, &b.namespace, b.reason)
            && (a.detail == b.detail
                || !matches!(a.reason, Reason::NotSynced | Reason::Ambiguous | Reason::NotRendered))
    });
    gaps
}

/// Why something could not be observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// The check of the caller's rights failed.
    AccessUndecided,
    /// More than one object could be meant.
    Ambiguous,
    /// The caller may not read it.
    Denied,
    /// The declaration is still encrypted.
    Encrypted,
    /// The caller asked to leave it out.
    Filtered,
    /// Discovery cannot tell whether, or how, the kind is served.
    KindUnknown,
    /// The source does not hold it.
    NotCollected,
    /// The source has not caught up.
    NotSynced,
    /// The server answered with an error, or with something unreadable.
    ReadFailed,
    /// The server did not accept the credentials.
    Unauthenticated,
    /// The server did not answer.
    Unreachable,
    /// What a Kustomization, HelmRelease or Application declares could not be rendered.
    NotRendered,
}

impl Reason {
    /// Whether asking again later could help.
    pub(crate) fn is_transient(self) -> bool {
        matches!(self, Self::AccessUndecided | Self::NotSynced | Self::ReadFailed | Self::Unreachable)
    }
}
