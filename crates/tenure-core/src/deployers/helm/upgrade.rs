//! What the next `helm upgrade` does about an edit, if the chart still declares the same.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;

use crate::ObjectRef;
use crate::path::Step;

/// What the next `helm upgrade` does about a hand edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnUpgrade {
    Revert,
    Keep,
    /// The upgrade fails.
    Conflict,
}

/// The facts about a hand edit that decide what an upgrade does with it.
pub(crate) struct Edit<'e> {
    pub path: &'e [Step<'e>],
    /// Whether the edit added something that the chart does not declare.
    pub is_addition: bool,
    /// Another field manager owns the value, so a server-side apply conflicts with it.
    pub is_contested: bool,
}

/// How Helm would upgrade one object.
pub(crate) struct Upgrade {
    method: Method,
    /// The keys of a Secret that the chart writes as `stringData`. An edit owns the key under `data`, so it
    /// never conflicts with these.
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
    /// `declared` is the manifest as the chart has it, before it is normalized.
    pub(crate) fn new(object: &ObjectRef, is_built_in: bool, server_side: bool, declared: &Value) -> Self {
        // Helm has no Go type for these kinds, and so cannot make a strategic merge patch.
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

    /// `forces` says whether the program that runs Helm forces conflicts in a server-side apply, as Flux
    /// does.
    pub(crate) fn predict(&self, edit: &Edit<'_>, forces: bool) -> OnUpgrade {
        let is_plain =
            matches!(edit.path, [Step::Field("data"), Step::Field(key)] if self.plain_keys.contains(*key));
        match self.method {
            Method::TwoWay => OnUpgrade::Keep,
            _ if edit.is_addition => OnUpgrade::Keep,
            Method::ServerSide if edit.is_contested && !is_plain && !forces => OnUpgrade::Conflict,
            Method::ServerSide | Method::ThreeWay => OnUpgrade::Revert,
        }
    }
}
