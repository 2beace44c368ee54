//! What the next `helm upgrade` does about an edit, if the chart still declares the same.
//!
//! Helm sends the declared values, in one of three ways, and leaves alone most of what the edit added. The server then
//! validates the mix of the two, and may refuse it.

mod strategic_merge;

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;

use super::required_marks;
use crate::ObjectRef;
use crate::path::{self, Step};
use crate::schema::{Identity, Type};
use crate::updates::level::Level;
use crate::updates::merge::Merge;
use crate::updates::{Edit, clashes, immutable};

/// What the next `helm upgrade` does about a hand edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnUpgrade {
    Revert,
    Keep,
    /// The upgrade fails: another field manager owns the value, or the server refuses the result.
    Conflict,
}

/// The facts about a hand edit that decide what an upgrade does with it.
pub(crate) struct HandEdit<'e> {
    pub edit: Edit<'e>,
    /// Whether the edit added something that the chart does not declare.
    pub is_addition: bool,
    /// Another field manager owns the value, so a server-side apply conflicts with it.
    pub is_contested: bool,
}

/// How Helm would upgrade one object.
pub(crate) struct Upgrade<'s> {
    method: Method,
    root: Type<'s>,
    /// The keys of a Secret that the chart writes as `stringData`.
    plain_keys: HashSet<String>,
}

enum Method {
    /// Patches what differs between the live object and the new manifest.
    ThreeWay,
    /// Patches only what differs between the old manifest and the new one. Helm adds its marks to the new one alone, so
    /// each patch has those that the chart does not declare.
    TwoWay {
        marks: Vec<[&'static str; 3]>,
    },
    ServerSide,
}

impl<'s> Upgrade<'s> {
    /// `declared` is the manifest as the chart has it, before it is normalized.
    pub(crate) fn client_side(release: &ObjectRef, root: Type<'s>, declared: &Value) -> Self {
        let method = if Merge::client_side(root) == Merge::Strategic {
            Method::ThreeWay
        } else {
            let marks = required_marks(release).into_iter();
            let added = marks.filter(|(map, key, value)| declared["metadata"][map][key] != *value);
            Method::TwoWay { marks: added.map(|(map, key, _)| ["metadata", map, key]).collect() }
        };
        Self { method, root, plain_keys: HashSet::new() }
    }

    /// `declared` is as for [`Self::client_side`].
    pub(crate) fn server_side(object: &ObjectRef, root: Type<'s>, declared: &Value) -> Self {
        let plain = declared["stringData"].as_object().filter(|_| object.is("", "Secret"));
        let plain_keys = plain.into_iter().flat_map(|plain| plain.keys().cloned()).collect();
        Self { method: Method::ServerSide, root, plain_keys }
    }

    /// Whether Helm's new value at this path conflicts with another field manager that owns the path. An edit of a
    /// Secret owns the key under `data`, so it never conflicts with `stringData`.
    pub(crate) fn can_conflict(&self, path: &[Step<'_>]) -> bool {
        matches!(self.method, Method::ServerSide)
            && !matches!(path, [Step::Field("data"), Step::Field(key)] if self.plain_keys.contains(*key))
    }

    /// `forces` says whether the program that runs Helm forces conflicts in a server-side apply, as Flux
    /// does.
    pub(crate) fn predict(
        &self,
        HandEdit { edit, is_addition, is_contested }: &HandEdit<'_>,
        forces: bool,
    ) -> OnUpgrade {
        let levels = Level::along(edit, self.root);
        let (reverts, leaves_both) = match &self.method {
            Method::TwoWay { marks } => (marks.iter().any(|mark| path::is(edit.path, mark)), false),
            Method::ThreeWay => match strategic_merge::replaces_counterpart(&levels) {
                Some(replaces) => (replaces, false),
                None => (strategic_merge::reverts(&levels), true),
            },
            Method::ServerSide => (!is_addition || levels.last().is_some_and(overwrites_addition), true),
        };
        let fails = (reverts && *is_contested && !forces && self.can_conflict(edit.path))
            || (reverts && immutable::refusal(edit, self.root, &Value::Null).is_some())
            || (matches!(self.method, Method::ThreeWay) && levels.iter().any(clashes::merges_ports))
            || (leaves_both && levels.iter().any(|level| clashes::clashes(level, edit)));
        match (fails, reverts || (leaves_both && clashes::is_dropped(&levels))) {
            (true, _) => OnUpgrade::Conflict,
            (false, true) => OnUpgrade::Revert,
            (false, false) => OnUpgrade::Keep,
        }
    }
}

/// Whether a server-side apply sends a value in the place of an addition. It does if the chart has a null or an empty
/// value, such as `tolerations: []`, for a field that is owned as a whole, or if an added item repeats a declared key.
fn overwrites_addition(level: &Level<'_>) -> bool {
    let ty = level.child_type();
    let is_whole =
        ty.scalar().is_some() || ty.is_atomic() || (ty.is_list() && *ty.identity() == Identity::Position);
    (is_whole || level.ty.is_list()) && level.declared_child().is_some()
}
