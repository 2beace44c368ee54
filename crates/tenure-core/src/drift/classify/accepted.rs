//! Drift that somebody has looked at and let stand. It is bound to its values, so a further change shows again.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Pattern, Piece};
use crate::drift::{Label, ObjectDiff};
use crate::{ObjectRef, secrets};

#[derive(Clone, Debug, Default)]
pub struct Accepted(BTreeMap<ObjectRef, ByPath>);

/// The members of a set share a path.
type ByPath = BTreeMap<String, Vec<Acceptance>>;

/// How many entries were added and dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Changes {
    pub added: usize,
    pub dropped: usize,
}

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
    fn new(object: &ObjectDiff, piece: Piece<'_>, reason: &str, time: Timestamp) -> Self {
        let ObjectRef { group, kind, namespace, name } = object.object.clone();
        let values = piece.map(|field| [field.declared.as_ref(), field.live.as_ref()]).unwrap_or_default();
        let is_secret =
            piece.is_some_and(|field| field.masked) || values.into_iter().flatten().any(secrets::is_withheld);
        let [declared, live] = values.map(|value| value.filter(|_| !is_secret).map(Value::to_string));
        let version = object.version.as_ref().filter(|_| is_secret);
        Self {
            group,
            kind,
            namespace,
            name,
            path: path_of(piece),
            declared,
            live,
            uid: version.map(|it| it.uid.clone()),
            resource_version: version.map(|it| it.resource_version.clone()),
            reason: reason.to_owned(),
            time,
        }
    }

    fn id(&self) -> ObjectRef {
        ObjectRef::new(&self.group, &self.kind, &self.namespace, &self.name)
    }

    fn covers(&self, object: &ObjectDiff, piece: Piece<'_>) -> bool {
        Self::new(object, piece, &self.reason, self.time) == *self
    }

    pub(super) fn describe(&self) -> String {
        format!("the accepted drift of {} {}", self.id(), self.path).trim_end().to_owned()
    }
}

fn path_of(piece: Piece<'_>) -> String {
    piece.map(|field| field.path.to_string()).unwrap_or_default()
}

impl Accepted {
    pub(super) fn covers(&self, object: &ObjectDiff, piece: Piece<'_>) -> bool {
        let entries = self.0.get(&object.object).and_then(|paths| paths.get(&path_of(piece)));
        entries.into_iter().flatten().any(|acceptance| acceptance.covers(object, piece))
    }

    /// The entries for this object that no longer describe it. Of one that was not seen whole, nothing is known.
    pub(super) fn outdated(&self, object: &ObjectDiff) -> Vec<&Acceptance> {
        let Some(paths) = self.0.get(&object.object).filter(|_| object.gap.is_none()) else {
            return Vec::new();
        };
        let holds = still_holds(object);
        paths.values().flatten().filter(|acceptance| !holds(acceptance)).collect()
    }

    /// Accepts the drift of these objects, or that under `path`, and drops the entries that no longer describe them.
    /// What the policy has labelled as ignored is left out.
    pub fn accept<'r>(
        &mut self,
        objects: impl IntoIterator<Item = &'r ObjectDiff>,
        path: Option<&Pattern>,
        reason: &str,
        time: Timestamp,
    ) -> Changes {
        let mut changes = Changes::default();
        let is_chosen =
            |piece: Piece<'_>| path.is_none_or(|path| piece.is_some_and(|field| path.covers(&field.path)));
        for object in objects {
            if let Some(paths) = self.0.get_mut(&object.object).filter(|_| object.gap.is_none()) {
                let holds = still_holds(object);
                for entries in paths.values_mut() {
                    changes.dropped += entries.extract_if(.., |acceptance| !holds(acceptance)).count();
                }
            }
            for piece in object.pieces() {
                let is_ignored = piece.map_or(object.label, |field| field.label) == Label::Ignored;
                if is_chosen(piece) && !is_ignored && !self.covers(object, piece) {
                    self.insert(Acceptance::new(object, piece, reason, time));
                    changes.added += 1;
                }
            }
        }
        changes
    }

    /// Sorted by object and path.
    pub fn entries(&self) -> impl Iterator<Item = &Acceptance> {
        self.0.values().flat_map(BTreeMap::values).flatten()
    }

    fn insert(&mut self, entry: Acceptance) {
        self.0.entry(entry.id()).or_default().entry(entry.path.clone()).or_default().push(entry);
    }
}

/// Tells whether an entry describes some drift that the object has.
fn still_holds(object: &ObjectDiff) -> impl Fn(&Acceptance) -> bool {
    let mut pieces: HashMap<String, Vec<Piece<'_>>> = HashMap::new();
    object.pieces().for_each(|piece| pieces.entry(path_of(piece)).or_default().push(piece));
    move |acceptance| {
        pieces
            .get(acceptance.path.as_str())
            .into_iter()
            .flatten()
            .any(|piece| acceptance.covers(object, *piece))
    }
}

impl FromIterator<Acceptance> for Accepted {
    fn from_iter<I: IntoIterator<Item = Acceptance>>(entries: I) -> Self {
        let mut accepted = Self::default();
        entries.into_iter().for_each(|entry| accepted.insert(entry));
        accepted
    }
}

impl ObjectDiff {
    fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let fields = self.fields.iter().filter(|field| !matches!(field.label, Label::Unclassed { .. }));
        fields.map(Some).chain(self.differs_whole().then_some(None))
    }
}
