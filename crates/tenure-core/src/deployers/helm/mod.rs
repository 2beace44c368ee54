//! Helm: the annotations that it adds to objects, and its release records, which Tenure reads without running
//! Helm.
//!
//! Each revision of a release is stored in one Secret or ConfigMap, its *release record*. A record holds a
//! whole chart, with the values of its Secrets in the clear. So Tenure first lists only the labels, which
//! tell which revision counts, and then fetches that one record.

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
pub use redact::without_chart;
pub use release::{PastRevision, Recorded, Release, ReleaseReport};
pub use upgrade::OnUpgrade;
pub(crate) use upgrade::{HandEdit, Upgrade};

use serde_json::Value;
use serde_json::value::RawValue;

use super::{Applying, Claim, Deployer, Dropped, Facts, MANAGED_BY, Method, TakesOver};
use crate::metadata::Metadata;
use crate::{GroupKind, ObjectRef};

const HOOK_ANNOTATION: &str = "helm.sh/hook";
pub(super) const NAME_ANNOTATION: &str = "meta.helm.sh/release-name";
const NAMESPACE_ANNOTATION: &str = "meta.helm.sh/release-namespace";

/// With the value `keep`, this annotation asks Helm never to delete the object. Argo CD and `tenure apply` honour it too.
pub(crate) const RESOURCE_POLICY: &str = "helm.sh/resource-policy";

pub(crate) const TOOL: &str = "helm upgrade";
const RECORD_PREFIX: &str = "sh.helm.release.v1.";

/// The label selector for release records.
pub const RECORD_LABELS: &str = "owner=helm";

pub(super) struct Helm;

impl Deployer for Helm {
    fn facts(&self) -> &'static Facts {
        &Facts {
            kind: Some(("helm.sh", "Release")),
            annotations: &[NAME_ANNOTATION, NAMESPACE_ANNOTATION],
            naming_keys: &[NAME_ANNOTATION],
            non_secret_annotations: &[HOOK_ANNOTATION, NAME_ANNOTATION, NAMESPACE_ANNOTATION],
            hook_annotation: Some(HOOK_ANNOTATION),
            redeploy: "upgrade",
            field_manager: "helm",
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
        metadata.annotation(RESOURCE_POLICY).is_some_and(|policy| policy == "keep")
    }

    /// Helm 4 goes on applying a release in the way in which it was last applied.
    fn applying(&self, _: &Value, _: &Value, was_server_side: bool) -> Option<Applying> {
        let method = match was_server_side {
            true => Method::ServerSide {
                manager: "helm".to_owned(),
                forces: false,
                takes_over: TakesOver::Nobody,
            },
            false => Method::HelmPatch { is_three_way: false },
        };
        Some(Applying { may_create_namespace: true, ..Applying::new(TOOL, method) })
    }

    fn on_drop(&self, _: &Value, member: &Metadata<'_>) -> Dropped {
        if self.spares(member) {
            Dropped::Kept("its `helm.sh/resource-policy` is `keep`")
        } else {
            Dropped::Deleted(None)
        }
    }

    /// Helm overwrites a chart's own value.
    fn sets_managed_by(&self, _: &Value, live: &Value) -> bool {
        live == "Helm"
    }
}

/// The label and annotations that Helm adds to each object of a release. Each is given as the map in
/// `metadata`, the key and the value. An upgrade refuses an object that has lost one, so they count as
/// declared.
pub(crate) fn required_marks(release: &ObjectRef) -> [(&'static str, &'static str, &str); 3] {
    [
        ("labels", MANAGED_BY, "Helm"),
        ("annotations", NAME_ANNOTATION, &release.name),
        ("annotations", NAMESPACE_ANNOTATION, &release.namespace),
    ]
}

/// The release that a live object's annotations name.
pub(crate) fn release_of(live: &Value) -> Option<ObjectRef> {
    let annotation = |key| live["metadata"]["annotations"][key].as_str();
    Some(release_ref(annotation(NAMESPACE_ANNOTATION)?, annotation(NAME_ANNOTATION)?))
}

/// The release that still deploys a live object, by its annotations and field managers.
pub fn release_named_by(id: &ObjectRef, object: &RawValue) -> Option<ObjectRef> {
    super::claims(id, &Metadata::of(object.get()).ok()?)
        .into_iter()
        .find(Claim::is_plain_helm)
        .map(|claim| claim.manager)
}

/// A quick test on an object's JSON text, which rules out most objects before [`has_record_label`] needs them parsed.
pub(crate) fn may_have_record_label(json: &str) -> bool {
    json.contains("\"helm\"")
}

pub(crate) fn has_record_label(object: &Value) -> bool {
    object["metadata"]["labels"]["owner"] == "helm"
}

/// The identity by which reports name a release. No such object exists in the API.
pub fn release_ref(namespace: &str, name: &str) -> ObjectRef {
    ObjectRef::new("helm.sh", "Release", namespace, name)
}

pub fn is_release(object: &ObjectRef) -> bool {
    object.is("helm.sh", "Release")
}

/// Whether the object has the kind and the name of a release record.
pub fn is_record(object: &ObjectRef) -> bool {
    object.name.starts_with(RECORD_PREFIX) && storage_kinds().contains(&object.group_kind())
}

/// The kinds in which Helm can store release records, with its default first.
pub fn storage_kinds() -> [GroupKind; 2] {
    [GroupKind::new("", "Secret"), GroupKind::new("", "ConfigMap")]
}
