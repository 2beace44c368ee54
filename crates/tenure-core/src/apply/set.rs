//! A named set of objects, kept as a standard ApplySet whose parent is a Secret.

use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::{Gap, ObjectRef, Reason};

pub(crate) const PART_OF: &str = "applyset.kubernetes.io/part-of";
pub(crate) const MANAGER_PREFIX: &str = "tenure:";
const LONGEST_MANAGER: usize = 128;

/// Fit to name a Secret and, with the prefix, a field manager.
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

#[derive(Clone, Debug)]
pub struct Set {
    pub parent: ObjectRef,
    /// The value of each member's `part-of` label.
    pub id: String,
    pub manager: String,
}

impl Set {
    pub fn new(SetName(name): &SetName, namespace: &str) -> Self {
        // Name, namespace, kind and group, of which the last is empty.
        let hash = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(format!("{name}.{namespace}.Secret.")));
        Self {
            parent: ObjectRef::new("", "Secret", namespace, name),
            id: format!("applyset-{hash}-v1"),
            manager: format!("{MANAGER_PREFIX}{name}"),
        }
    }

    /// Selects the members, and whatever has copied their label.
    pub fn selector(&self) -> String {
        format!("{PART_OF}={}", self.id)
    }

    /// For an object that exists without the set's label. To call it missing would invite making it again.
    pub(crate) fn foreign(&self, object: &ObjectRef) -> Gap {
        Gap::new(
            &object.group_kind(),
            &object.namespace,
            Reason::Filtered,
            format!("it exists, but is not in the set {}", self.parent.name),
        )
    }

    /// How reports refer to it.
    pub fn id_ref(&self) -> ObjectRef {
        ObjectRef::new("applyset.kubernetes.io", "ApplySet", &self.parent.namespace, &self.parent.name)
    }
}
