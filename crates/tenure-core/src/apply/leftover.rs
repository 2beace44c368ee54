//! A member of a set that is no longer declared.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::{Set, Standing};
use crate::drift::{Declarer, ObjectReport, Verdict};
use crate::ownership::Object;
use crate::{GroupKind, ObjectRef};

#[derive(Clone, Debug)]
pub struct Leftover {
    pub(super) object: Object,
    pub standing: Standing,
}

impl Leftover {
    /// For an undeclared object with the set's label. Controllers and people copy labels, so that is not enough.
    pub fn of(kind: &GroupKind, metadata: &RawValue, set: &Set) -> Option<Self> {
        let standing = Standing::of(metadata, set);
        let is_leftover = standing.is_member() && !standing.is_controlled && !standing.is_terminating;
        Some(Self { object: Object::from_json(kind, metadata.get()).ok().filter(|_| is_leftover)?, standing })
    }

    pub fn id(&self) -> &ObjectRef {
        self.object.id()
    }

    /// Whether all that decides about pruning is as it was, though the object may have been written since.
    pub fn is_still(&self, earlier: &Self) -> bool {
        self.object == earlier.object && self.standing.other_writer == earlier.standing.other_writer
    }

    pub fn report(self, set: &Set) -> ObjectReport {
        ObjectReport::new(self.id().clone(), Verdict::Extra, Declarer::Object(Arc::new(set.id_ref())))
    }
}
