//! What a live object's metadata says about its place in a set.

use serde_json::value::RawValue;

use super::{ApplySet, ApplySets, PART_OF, TOOL};
use crate::deployers::kubectl::LAST_APPLIED;
use crate::deployers::{self, Deployer, MANAGED_BY, kubectl};
use crate::managed_fields;
use crate::metadata::Metadata;

#[derive(Clone, Debug, Default)]
pub struct Membership {
    pub uid: String,
    pub resource_version: String,
    /// Whether the object has this set's `part-of` label.
    pub is_labelled: bool,
    pub is_in_another_set: bool,
    /// Whether the set's field manager has applied the object. An object that only copied the label has no
    /// such entry in its managed fields.
    pub is_applied: bool,
    pub is_controlled: bool,
    pub is_terminating: bool,
    /// Whether the object's `managed-by` label names another tool.
    pub is_marked_by_another: bool,
    /// The latest field manager that is Helm's, Flux's or Argo CD's, or that put their labels or annotations
    /// on the object.
    pub other_writer: Option<OtherWriter>,
    /// The field managers of a client-side `kubectl apply`, whose fields pass to the set when it first
    /// applies the object.
    pub predecessors: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OtherWriter {
    pub manager: String,
    /// Whether this field manager wrote at or after the set's last apply. Times are in whole seconds, so a
    /// tie counts.
    pub wrote_last: bool,
}

type Entry<'j> = managed_fields::Entry<Option<&'j RawValue>>;

fn is_another_deployers(entry: &Entry<'_>) -> bool {
    let is_deployer = deployers::by_field_manager(&entry.manager).is_some();
    entry.subresource.is_empty()
        && !ApplySets.is_field_manager(&entry.manager)
        && (is_deployer || deployers::keys(|facts| facts.naming_keys).any(|key| entry.mentions(key)))
}

fn is_client_side_apply(entry: &Entry<'_>) -> bool {
    !entry.is_apply()
        && entry.subresource.is_empty()
        && kubectl::is_kubectl(&entry.manager)
        && entry.mentions(LAST_APPLIED)
}

impl Membership {
    pub fn of(live: &RawValue, set: &ApplySet) -> Self {
        let metadata = Metadata::of(live.get()).unwrap_or_default();
        let (label, entries): (_, Vec<Entry<'_>>) =
            (metadata.label(PART_OF), metadata.managed_fields().unwrap_or_default());
        let own = entries.iter().find(|entry| entry.manager == set.manager && entry.is_apply());
        let other = entries.iter().filter(|entry| is_another_deployers(entry)).max_by_key(|entry| entry.time);
        // Once the set has the object, a client-side apply is a hand edit like any other.
        let predecessors = entries.iter().filter(|entry| own.is_none() && is_client_side_apply(entry));
        Self {
            uid: metadata.uid().to_owned(),
            resource_version: metadata.resource_version().to_owned(),
            is_labelled: label.as_deref() == Some(&set.id),
            is_in_another_set: label.is_some_and(|label| label != set.id),
            is_applied: own.is_some(),
            is_controlled: metadata.has_controller(),
            is_terminating: metadata.is_terminating(),
            is_marked_by_another: metadata.label(MANAGED_BY).is_some_and(|tool| tool != TOOL),
            other_writer: other.map(|entry| OtherWriter {
                manager: entry.manager.clone(),
                wrote_last: own.is_none_or(|own| entry.time >= own.time),
            }),
            predecessors: predecessors.map(|entry| entry.manager.clone()).collect(),
        }
    }

    pub fn is_member(&self) -> bool {
        self.is_labelled && self.is_applied
    }
}
