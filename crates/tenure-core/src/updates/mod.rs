//! What the API server makes of an update: how it merges a manifest into an object, and when it refuses the result.
//!
//! `merge` has the ways of applying. `immutable` and `clashes` have the rules of validation that no schema states.
//! `rollout` has what a workload then does.

pub(crate) mod clashes;
pub(crate) mod immutable;
pub(crate) mod level;
pub(crate) mod merge;
pub(crate) mod rollout;

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::path::Step;
use crate::schema::Type;

/// One difference between a manifest and a live object.
pub(crate) struct Edit<'e> {
    pub path: &'e [Step<'e>],
    /// The whole declared object. `live` is the whole live one.
    pub declared: &'e Value,
    pub live: &'e Value,
    /// Reads a quantity, such as `500m`.
    pub amount: fn(&Value) -> Option<f64>,
}

/// `refusals.json`, which `cargo xtask tables` generates from a real server. Both parts are by Go type.
#[derive(Default, Deserialize)]
struct Refusals {
    /// By the dotted names of struct fields, from the object's root. The longest entry that fits counts.
    immutable: HashMap<String, HashMap<String, immutable::When>>,
    required: HashMap<String, Vec<String>>,
}

static REFUSALS: LazyLock<Refusals> =
    LazyLock::new(|| serde_json::from_str(include_str!("refusals.json")).unwrap_or_default());

/// The fields that the server refuses a struct without. The schemas of built-in kinds call many fields required that
/// are not, so for those only what a server was seen to refuse counts.
pub fn required_fields(holder: Type<'_>) -> Vec<&str> {
    if !holder.is_go() {
        return holder.required_fields().collect();
    }
    let seen = REFUSALS.required.get(holder.name()).into_iter().flatten().map(String::as_str);
    seen.chain((holder.name() == "io.k8s.api.core.v1.Container").then_some("image")).collect()
}
