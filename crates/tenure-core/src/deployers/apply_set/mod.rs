//! The sets that `tenure apply` deploys. Each is a standard Kubernetes ApplySet: its members carry a label, and a
//! Secret, its *parent*, records their kinds and namespaces.

mod membership;
mod parent;
mod subset;

use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

pub use self::membership::Membership;
pub use self::parent::{ApplySetScope, Parent, ParentError};
pub use self::subset::{PartialSet, Subset};
use super::{Deployer, Dropped, Facts, helm};
use crate::metadata::Metadata;
use crate::{Gap, ObjectRef, Reason};

pub(crate) const PART_OF: &str = "applyset.kubernetes.io/part-of";
const MANAGER_PREFIX: &str = "tenure:";
const LONGEST_MANAGER: usize = 128;

const KIND: (&str, &str) = ("applyset.kubernetes.io", "ApplySet");

/// The value that Tenure gives the `managed-by` label where a manifest gives none.
pub(crate) const TOOL: &str = "tenure";

/// The field manager that holds a workload's replica count while it passes to an autoscaler.
pub const HANDOVER_MANAGER: &str = "tenure-handover";

pub(super) struct ApplySets;

impl Deployer for ApplySets {
    fn facts(&self) -> &'static Facts {
        &Facts {
            kind: Some(KIND),
            labels: &[PART_OF],
            non_secret_annotations: &parent::NON_SECRET_ANNOTATIONS,
            redeploy: "apply",
            ..Facts::NONE
        }
    }

    fn is_field_manager(&self, name: &str) -> bool {
        name.starts_with(MANAGER_PREFIX)
    }

    fn spares(&self, metadata: &Metadata<'_>) -> bool {
        helm::Helm.spares(metadata)
    }

    fn on_drop(&self, set: &Value, member: &Metadata<'_>) -> Dropped {
        match helm::Helm.on_drop(set, member) {
            Dropped::Deleted(_) => Dropped::Deleted(Some("with --prune")),
            kept => kept,
        }
    }

    fn sets_managed_by(&self, declared: &Value, live: &Value) -> bool {
        live == TOOL && declared.is_null()
    }
}

/// The name of a set. It is valid as the name of a Secret and, with its prefix, as a field manager.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct SetName(String);

impl TryFrom<String> for SetName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_label = |label: &str| {
            let is_inner = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
            !label.is_empty() && label.chars().all(is_inner) && label.trim_matches('-') == label
        };
        if name.split('.').all(is_label) && MANAGER_PREFIX.len() + name.len() <= LONGEST_MANAGER {
            Ok(Self(name))
        } else {
            Err("a set is named with up to 121 lower-case letters and digits, with `-` or `.` between them")
        }
    }
}

impl FromStr for SetName {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        name.to_owned().try_into()
    }
}

/// One set, as `--set` or an environment names it.
#[derive(Clone, Debug)]
pub struct ApplySet {
    /// The Secret that records the kinds and namespaces of the members.
    pub parent: ObjectRef,
    /// The value of each member's `part-of` label.
    pub id: String,
    /// The field manager under which the set applies its members.
    pub manager: String,
}

impl ApplySet {
    pub fn new(SetName(name): &SetName, namespace: &str) -> Self {
        // The ApplySet specification hashes the parent's name, namespace, kind and group. A Secret's group is
        // empty.
        let hash = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(format!("{name}.{namespace}.Secret.")));
        Self {
            parent: ObjectRef::new("", "Secret", namespace, name),
            id: format!("applyset-{hash}-v1"),
            manager: format!("{MANAGER_PREFIX}{name}"),
        }
    }

    /// The identity of the set that is among an object's field managers. Its namespace is taken to be the object's.
    pub(crate) fn written_by<'m>(
        mut managers: impl Iterator<Item = &'m str>,
        object: &ObjectRef,
    ) -> Option<ObjectRef> {
        Some(ObjectRef::new(
            KIND.0,
            KIND.1,
            &object.namespace,
            managers.find_map(|it| it.strip_prefix(MANAGER_PREFIX))?,
        ))
    }

    /// The label selector for the members. It also selects any object that has copied their label.
    pub fn selector(&self) -> String {
        format!("{PART_OF}={}", self.id)
    }

    /// The gap for a declared object that exists without the set's label. Calling it missing would invite the
    /// user to create it again.
    pub(crate) fn foreign(&self, object: &ObjectRef) -> Gap {
        Gap::new(
            &object.group_kind(),
            &object.namespace,
            Reason::Filtered,
            format!("it exists, but is not in the set {}", self.parent.name),
        )
    }

    /// The identity by which reports name the set. No such object exists in the API.
    pub fn id_ref(&self) -> ObjectRef {
        ObjectRef::new(KIND.0, KIND.1, &self.parent.namespace, &self.parent.name)
    }
}
