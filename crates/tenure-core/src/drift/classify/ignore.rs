//! The ignore rules of `tenure.toml`, for drift that is expected whatever its value.

use serde::Deserialize;

use super::{DriftItem, Pattern};
use crate::ObjectRef;

/// One ignore rule. It covers a difference if every key that it gives matches.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// `Kind`, or `Kind.group`.
    kind: Option<Pattern>,
    namespace: Option<Pattern>,
    name: Option<Pattern>,
    path: Option<Pattern>,
    manager: Option<Pattern>,
    /// A note for people who read the file. Tenure does not use it.
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

impl Rule {
    /// Whether the rule gives no key at all, and so would hide all drift.
    pub fn is_unbounded(&self) -> bool {
        [&self.kind, &self.namespace, &self.name, &self.path, &self.manager].iter().all(|key| key.is_none())
    }

    pub(super) fn covers(&self, object: &ObjectRef, item: DriftItem<'_>) -> bool {
        let wrote = |manager: &Pattern| {
            item.is_some_and(|field| field.by.iter().any(|writer| manager.matches(&writer.manager)))
        };
        self.kind.as_ref().is_none_or(|kind| kind.matches_kind(&object.group, &object.kind))
            && self.namespace.as_ref().is_none_or(|namespace| namespace.matches(&object.namespace))
            && self.name.as_ref().is_none_or(|name| name.matches(&object.name))
            && self.path.as_ref().is_none_or(|path| item.is_some_and(|field| path.covers(&field.path)))
            && self.manager.as_ref().is_none_or(wrote)
    }
}
