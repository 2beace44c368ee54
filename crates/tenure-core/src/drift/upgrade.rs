//! What the next `helm upgrade` does about an edit, if the chart still declares the same.

use std::collections::HashSet;

use serde_json::Value;

use super::owners::Owner;
use super::path::Step;
use super::report::OnUpgrade;
use super::walk::{Difference, Finding};
use crate::ObjectRef;

pub(super) struct Upgrade {
    method: Method,
    /// The keys of a Secret that the chart writes as `stringData`. No edit can own those.
    plain_keys: HashSet<String>,
}

enum Method {
    /// Patches what differs between the live object and the new manifest.
    ThreeWay,
    /// Patches only what differs between the old manifest and the new one.
    TwoWay,
    ServerSide,
}

impl Upgrade {
    /// `declared` is the manifest as the chart has it.
    pub(super) fn new(object: &ObjectRef, is_built_in: bool, server_side: bool, declared: &Value) -> Self {
        // Helm has no Go type, and so no merge strategy, for these.
        let is_untyped = !is_built_in
            || matches!(object.group.as_str(), "apiextensions.k8s.io" | "apiregistration.k8s.io");
        let method = match (server_side, is_untyped) {
            (true, _) => Method::ServerSide,
            (false, true) => Method::TwoWay,
            (false, false) => Method::ThreeWay,
        };
        let plain = declared["stringData"].as_object().filter(|_| object.is("", "Secret"));
        Self { method, plain_keys: plain.into_iter().flat_map(|plain| plain.keys().cloned()).collect() }
    }

    /// `rivals` own the live value, and `forces` tells whether the program that runs Helm overrides them.
    pub(super) fn predict(&self, difference: &Difference<'_>, rivals: &[&Owner], forces: bool) -> OnUpgrade {
        let is_plain = matches!(difference.path.as_slice(), [Step::Field("data"), Step::Field(key)] if self.plain_keys.contains(*key));
        let is_contested = !rivals.is_empty()
            && (difference.tracked.is_some()
                || !matches!(difference.finding, Finding::Removed { .. } | Finding::Reordered { .. }));
        match (&self.method, &difference.finding) {
            (Method::TwoWay, _) | (_, Finding::Added { .. }) => OnUpgrade::Keep,
            (Method::ServerSide, _) if is_contested && !is_plain && !forces => OnUpgrade::Conflict,
            _ => OnUpgrade::Revert,
        }
    }
}
