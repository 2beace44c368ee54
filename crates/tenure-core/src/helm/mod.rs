//! Helm's release storage, read without Helm.
//!
//! Each revision of a release is one Secret or ConfigMap. Its labels tell which revision counts, so only that
//! record is fetched: each holds a whole chart, with the values of its Secrets in the clear.

mod history;
mod name;
mod record;
mod redact;
mod release;

pub use history::{History, Revision, histories, rewrites_deployed};
pub use name::ReleaseName;
pub use record::{Record, RecordError};
pub(crate) use redact::redacted;
pub use release::{Release, ReleaseReport, plan};

use crate::{GroupKind, ObjectRef};

pub(crate) const NAME_ANNOTATION: &str = "meta.helm.sh/release-name";
pub(crate) const NAMESPACE_ANNOTATION: &str = "meta.helm.sh/release-namespace";

const RECORD_PREFIX: &str = "sh.helm.release.v1.";

/// Selects release records.
pub const RECORD_LABELS: &str = "owner=helm";

/// How reports refer to a release, which is no object of the API.
pub fn release_ref(namespace: &str, name: &str) -> ObjectRef {
    ObjectRef::new("helm.sh", "Release", namespace, name)
}

pub fn is_release(object: &ObjectRef) -> bool {
    object.is("helm.sh", "Release")
}

/// Whether the object is named as a release's record is.
pub fn is_record(object: &ObjectRef) -> bool {
    object.name.starts_with(RECORD_PREFIX) && storage_kinds().contains(&object.group_kind())
}

/// The default first.
pub fn storage_kinds() -> [GroupKind; 2] {
    [GroupKind::new("", "Secret"), GroupKind::new("", "ConfigMap")]
}
