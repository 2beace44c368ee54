//! Helm: its marks, and its release storage, which is read without Helm.
//!
//! Each revision of a release is one Secret or ConfigMap. Its labels tell which revision counts, so only that
//! record is fetched: each holds a whole chart, with the values of its Secrets in the clear.

mod history;
mod name;
mod record;
mod redact;
mod release;
mod upgrade;

pub use history::{History, Revision, histories, rewrites_deployed};
pub use name::ReleaseName;
pub use record::{Record, RecordError};
pub(crate) use redact::redacted;
pub use release::{Release, ReleaseReport};
pub use upgrade::OnUpgrade;
pub(crate) use upgrade::{Edit, Upgrade};

use serde_json::Value;

use super::{Claim, Deployer, Facts, MANAGED_BY};
use crate::metadata::Metadata;
use crate::{GroupKind, ObjectRef};

const NAME_ANNOTATION: &str = "meta.helm.sh/release-name";
const NAMESPACE_ANNOTATION: &str = "meta.helm.sh/release-namespace";

const RECORD_PREFIX: &str = "sh.helm.release.v1.";

/// Selects release records.
pub const RECORD_LABELS: &str = "owner=helm";

pub(super) struct Helm;

impl Deployer for Helm {
    fn facts(&self) -> &'static Facts {
        &Facts {
            kind: Some(("helm.sh", "Release")),
            annotations: &[NAME_ANNOTATION, NAMESPACE_ANNOTATION],
            naming_keys: &[NAME_ANNOTATION],
            hook_annotation: Some("helm.sh/hook"),
            redeploy: "upgrade",
            runs_helm: true,
            ..Facts::NONE
        }
    }

    fn is_field_manager(&self, name: &str) -> bool {
        name == "helm"
    }

    fn claim(&self, _: &ObjectRef, metadata: &Metadata<'_>) -> Option<Claim> {
        let annotation = |key| metadata.annotation(key).filter(|value| !value.is_empty());
        Some(Claim::exact(release_ref(&annotation(NAMESPACE_ANNOTATION)?, &annotation(NAME_ANNOTATION)?)))
    }

    fn spares(&self, metadata: &Metadata<'_>) -> bool {
        metadata.annotation("helm.sh/resource-policy").is_some_and(|policy| policy == "keep")
    }

    /// Helm overwrites a chart's own value.
    fn sets_managed_by(&self, _: &Value, live: &Value) -> bool {
        live == "Helm"
    }
}

/// The marks that Helm adds to each object of a release, as the map in `metadata`, the key and the value. An upgrade
/// refuses an object that has lost one, so for a release they are part of what is declared.
pub(crate) fn required_marks(release: &ObjectRef) -> [(&'static str, &'static str, &str); 3] {
    [
        ("labels", MANAGED_BY, "Helm"),
        ("annotations", NAME_ANNOTATION, &release.name),
        ("annotations", NAMESPACE_ANNOTATION, &release.namespace),
    ]
}

pub(crate) fn has_record_label(object: &Value) -> bool {
    object["metadata"]["labels"]["owner"] == "helm"
}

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
