//! Drift that somebody has looked at and let stand. It is bound to its values, so a further change shows again.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Pattern, Piece};
use crate::drift::{ObjectReport, Verdict};
use crate::{ObjectRef, secrets};

#[derive(Clone, Debug, Default)]
pub struct Accepted(BTreeMap<ObjectRef, Vec<Acceptance>>);

/// One entry of the file that users keep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Acceptance {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    group: String,
    kind: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    namespace: String,
    name: String,
    /// Empty for an object that is missing.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    path: String,
    /// As JSON, which can spell what TOML cannot.
    declared: Option<String>,
    live: Option<String>,
    /// In place of a Secret's values. A hash could be guessed.
    uid: Option<String>,
    resource_version: Option<String>,
    reason: String,
    time: Timestamp,
}

impl Acceptance {
    fn new(object: &ObjectReport, piece: Piece<'_>, reason: &str, time: Timestamp) -> Self {
        let ObjectRef { group, kind, namespace, name } = object.object.clone();
        let values = piece.map(|field| [field.declared.as_ref(), field.live.as_ref()]).unwrap_or_default();
        let is_secret =
            piece.is_some_and(|field| field.masked) || values.into_iter().flatten().any(secrets::is_withheld);
        let [declared, live] = values.map(|value| value.filter(|_| !is_secret).map(Value::to_string));
        let incarnation = object.incarnation.as_ref().filter(|_| is_secret);
        Self {
            group,
            kind,
            namespace,
            name,
            path: piece.map(|field| field.path.clone()).unwrap_or_default(),
            declared,
            live,
            uid: incarnation.map(|it| it.uid.clone()),
            resource_version: incarnation.map(|it| it.resource_version.clone()),
            reason: reason.to_owned(),
            time,
        }
    }

    fn id(&self) -> ObjectRef {
        ObjectRef::new(&self.group, &self.kind, &self.namespace, &self.name)
    }

    fn covers(&self, object: &ObjectReport, piece: Piece<'_>) -> bool {
        piece.map_or("", |field| &field.path) == self.path
            && Self::new(object, piece, &self.reason, self.time) == *self
    }

    pub(super) fn describe(&self) -> String {
        format!("the accepted drift of {} {}", self.id(), self.path).trim_end().to_owned()
    }
}

impl Accepted {
    pub(super) fn covers(&self, object: &ObjectReport, piece: Piece<'_>) -> bool {
        self.of(&object.object).any(|acceptance| acceptance.covers(object, piece))
    }

    /// The entries for this object that no longer describe it. Of one that was not seen whole, nothing is known.
    pub(super) fn outdated<'a>(&'a self, object: &'a ObjectReport) -> impl Iterator<Item = &'a Acceptance> {
        let holds = |acceptance: &Acceptance| object.pieces().any(|piece| acceptance.covers(object, piece));
        self.of(&object.object).filter(move |acceptance| object.gap.is_none() && !holds(acceptance))
    }

    /// Accepts the drift of one object, or that under `path`, and drops the entries that no longer describe it. Gives how many
    /// were added and dropped. The report must be one that accepted drift was not taken off.
    pub fn accept(
        &mut self,
        object: &ObjectReport,
        path: Option<&Pattern>,
        reason: &str,
        time: Timestamp,
    ) -> (usize, usize) {
        let outdated: Vec<Acceptance> = self.outdated(object).cloned().collect();
        let is_chosen =
            |piece: Piece<'_>| path.is_none_or(|path| piece.is_some_and(|field| path.covers(&field.path)));
        let new = object.pieces().filter(|piece| is_chosen(*piece) && !self.covers(object, *piece));
        let new: Vec<Acceptance> = new.map(|piece| Acceptance::new(object, piece, reason, time)).collect();
        let counts = (new.len(), outdated.len());
        let entries = self.0.entry(object.object.clone()).or_default();
        entries.retain(|entry| !outdated.contains(entry));
        entries.extend(new);
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        counts
    }

    /// Sorted by object and path.
    pub fn entries(&self) -> impl Iterator<Item = &Acceptance> {
        self.0.values().flatten()
    }

    fn of(&self, object: &ObjectRef) -> impl Iterator<Item = &Acceptance> + use<'_> {
        self.0.get(object).into_iter().flatten()
    }
}

impl FromIterator<Acceptance> for Accepted {
    fn from_iter<I: IntoIterator<Item = Acceptance>>(entries: I) -> Self {
        let mut accepted = Self::default();
        for entry in entries {
            accepted.0.entry(entry.id()).or_default().push(entry);
        }
        accepted
    }
}

impl ObjectReport {
    fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        self.fields
            .iter()
            .map(Some)
            .chain(matches!(self.verdict, Verdict::Missing | Verdict::Extra).then_some(None))
    }
}
