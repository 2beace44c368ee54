//! A member of a set that is no longer declared.

use serde_json::value::RawValue;

use crate::deployers::apply_set::{ApplySet, Membership};
use crate::drift::{ObjectDiff, Verdict};
use crate::ownership::Object;
use crate::{GroupKind, ObjectRef};

/// An object that the set once applied and no longer declares. [`super::PruneRules`] decides whether it is
/// deleted.
#[derive(Clone, Debug)]
pub struct PruneCandidate {
    pub(super) object: Object,
    pub membership: Membership,
}

impl PruneCandidate {
    /// Takes an undeclared object that has the set's label. Controllers and people copy labels, so the object
    /// is a candidate only if the set really applied it, no controller owns it, and it is not being deleted
    /// already.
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

    /// Whether everything that decides about pruning is the same as in an `earlier` read. Other fields may
    /// have changed.
    pub fn is_still(&self, earlier: &Self) -> bool {
        self.object == earlier.object && self.membership.other_writer == earlier.membership.other_writer
    }

    /// The candidate as `diff` reports it, with the verdict `extra`.
    pub fn as_extra(&self, set: &ApplySet) -> ObjectDiff {
        ObjectDiff::new(self.id().clone(), Verdict::Extra, (&set.id_ref()).into())
    }
}
