//! How far a difference goes: whether the declared value is gone, or only written another way or added to.
//!
//! An operator that adds a finalizer often decodes the whole custom resource into a Go struct, and sends it back.
//! `omitempty` then drops `suspend: false`, `1h` becomes `1h0m0s`, and a container gains `resources: {}`. The operator
//! means no change by any of that. Whether a difference is drift also depends on who made it, which is not known here.

use serde_json::Value;

use super::scalars;
use crate::path::{self, Step};
use crate::schema::{Type, is_zero};
use crate::secrets::decode_base64;

/// In rising order. A value with several differences inside it has the greatest extent among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extent {
    /// A custom resource has lost or gained an empty value, or spells a value another way. A built-in kind is stored in
    /// Go's encoding already, so there a dropped `automountServiceAccountToken: false` is a real change.
    Reencoded,
    /// All that was declared is still there, with more beside it.
    Extended,
    Changed,
}

/// Fields that Go holds as maps or raw JSON, though a schema may not say so. A zero in a chart's values overrides the
/// chart's default, and a label may be empty.
const KEEP_THEIR_ZEROS: [&str; 6] =
    ["annotations", "labels", "matchLabels", "nodeSelector", "values", "valuesObject"];

impl Extent {
    /// Of two scalars that differ, in an object that `is_custom` or built in.
    pub(super) fn of_change(
        is_custom: bool,
        path: &[Step<'_>],
        ty: Type<'_>,
        (declared, live): (&Value, &Value),
    ) -> Self {
        if is_custom && !ty.is_go() && scalars::look_the_same(declared, live) {
            Self::Reencoded
        } else if path::ends_with(path, &["caBundle"]) && is_blank_bundle(declared) {
            Self::Extended
        } else {
            Self::Changed
        }
    }

    /// Of a value that stands where a built-in kind declares a zero that the server does not store. An empty string is a
    /// blank to fill in, unless it is the `value` of a variable or the like. `false` and `0` say something.
    pub(super) fn of_filling(field: &str, declared: &Value) -> Self {
        if declared == "" && field != "value" { Self::Extended } else { Self::Changed }
    }

    pub(super) fn of_addition(is_custom: bool, live: &Value) -> Self {
        if is_custom && is_empty(live) { Self::Reencoded } else { Self::Extended }
    }

    /// Of the removal of a field of `parent`, at `path`.
    pub(super) fn of_removal(
        is_custom: bool,
        path: &[Step<'_>],
        (parent, ty): (Type<'_>, Type<'_>),
        declared: &Value,
    ) -> Self {
        let ancestors = path.split_last().map_or(path, |(_, ancestors)| ancestors);
        let keeps_zeros = |step: &Step<'_>| KEEP_THEIR_ZEROS.iter().any(|name| *step == Step::Field(name));
        let is_free_form = parent.field_names().next().is_none();
        let is_in_a_map = parent.is_map() || (is_free_form && ancestors.iter().any(keeps_zeros));
        let is_omitted = is_custom
            && !parent.is_go()
            && !is_in_a_map
            && is_empty(declared)
            && ty.default().is_none_or(is_empty);
        if is_omitted { Self::Reencoded } else { Self::Changed }
    }
}

/// Whether the value is a struct that is known to mean something by being there. An empty selector matches everything,
/// and an absent one nothing.
pub(super) fn speaks_when_empty(field: &str, ty: Type<'_>, value: &Value) -> bool {
    let is_selector = ty.field_names().any(|name| name == "matchLabels")
        || (field.ends_with("Selector") && field != "nodeSelector" && !ty.is_map());
    value.is_object() && (is_selector || field == "emptyDir")
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.values().all(is_empty),
        scalar => is_zero(scalar),
    }
}

/// Manifests hold `""` or `Cg==`, an encoded line break, until an injector has written the certificate.
fn is_blank_bundle(declared: &Value) -> bool {
    declared.as_str().and_then(decode_base64).is_some_and(|bytes| bytes.trim_ascii().is_empty())
}
