//! Drift that is expected, whatever its value.

use serde::Deserialize;

use super::{Pattern, Piece};
use crate::ObjectRef;

/// Every key that is given must match.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// `Kind`, or `Kind.group`.
    kind: Option<Pattern>,
    namespace: Option<Pattern>,
    name: Option<Pattern>,
    path: Option<Pattern>,
    manager: Option<Pattern>,
    /// For those who read the file.
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

impl Rule {
    /// Such a rule would hide all drift.
    pub fn is_unbounded(&self) -> bool {
        [&self.kind, &self.namespace, &self.name, &self.path, &self.manager].iter().all(|key| key.is_none())
    }

    pub(super) fn covers(&self, object: &ObjectRef, piece: Piece<'_>) -> bool {
        let is_kind = |kind: &Pattern| {
            kind.matches(&object.kind) || kind.matches(&format!("{}.{}", object.kind, object.group))
        };
        let wrote = |manager: &Pattern| {
            piece.is_some_and(|field| field.by.iter().any(|writer| manager.matches(&writer.manager)))
        };
        self.kind.as_ref().is_none_or(is_kind)
            && self.namespace.as_ref().is_none_or(|namespace| namespace.matches(&object.namespace))
            && self.name.as_ref().is_none_or(|name| name.matches(&object.name))
            && self.path.as_ref().is_none_or(|path| piece.is_some_and(|field| path.covers(&field.path)))
            && self.manager.as_ref().is_none_or(wrote)
    }
}
