//! A member of a set that is no longer declared.

use serde_json::value::RawValue;

use crate::deployers::apply_set::{ApplySet, Membership};
use crate::drift::{ObjectDiff, Verdict};
use crate::ownership::Object;
use crate::{GroupKind, ObjectRef};

#[derive(Clone, Debug)]
pub struct PruneCandidate {
    pub(super) object: Object,
    pub membership: Membership,
}

impl PruneCandidate {
    /// For an undeclared object with the set's label. Controllers and people copy labels, so that is not enough.
    pub fn of(kind: &GroupKind, metadata: &RawValue, set: &ApplySet) -> Option<Self> {
        let membership = Membership::of(metadata, set);
        let is_candidate = membership.is_member() && !membership.is_controlled && !membership.is_terminating;
        Some(Self {
            object: Object::from_json(kind, metadata.get()).ok().filter(|_| is_candidate)?,
            membership,
        })
    }

    pub fn id(&self) -> &ObjectRef {
        self.object.id()
    }

    /// Whether all that decides about pruning is as it was, though the object may have been written since.
    pub fn is_still(&self, earlier: &Self) -> bool {
        self.object == earlier.object && self.membership.other_writer == earlier.membership.other_writer
    }

    /// How `diff` reports it.
    pub fn as_extra(&self, set: &ApplySet) -> ObjectDiff {
        ObjectDiff::new(self.id().clone(), Verdict::Extra, (&set.id_ref()).into())
    }
}
