//! A label or annotation by which a manifest asks its deployer to leave the object alone.

use std::fmt;

use serde_json::Value;

use crate::metadata::Metadata;

/// With any mark, the deployer does not undo edits of the object.
pub(crate) struct Mark {
    pub key: &'static str,
    pub value: &'static str,
    /// Whether the deployer still creates the object. If not, the object may rightly be absent.
    pub is_created: bool,
}

impl Mark {
    /// Flux reads the value in any case.
    pub fn is(&self, value: Option<&str>) -> bool {
        value.is_some_and(|value| value.eq_ignore_ascii_case(self.value))
    }

    /// Whether a parsed object has the mark.
    pub fn is_in(&self, object: &Value) -> bool {
        ["labels", "annotations"].iter().any(|map| self.is(object["metadata"][map][self.key].as_str()))
    }

    pub fn is_on(&self, metadata: &Metadata<'_>) -> bool {
        self.is(metadata.label(self.key).as_deref()) || self.is(metadata.annotation(self.key).as_deref())
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.key, self.value)
    }
}
