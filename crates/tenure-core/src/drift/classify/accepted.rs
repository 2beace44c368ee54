//! Drift that somebody has reviewed and allowed with `tenure accept`. An acceptance holds the declared and
//! the live value, so the drift shows again if either changes.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{DriftItem, Pattern};
use crate::drift::{Label, ObjectDiff};
use crate::{ObjectRef, secrets};

#[derive(Clone, Debug, Default)]
pub struct Accepted {
    by_object: BTreeMap<ObjectRef, ByPath>,
    /// Tells the time, for the entries that end. Without it, none does.
    pub clock: Option<fn() -> Timestamp>,
}

/// Why drift is accepted, when, and for how long.
#[derive(Clone, Copy)]
pub struct Terms<'t> {
    pub reason: &'t str,
    pub time: Timestamp,
    pub until: Option<Timestamp>,
}

/// The acceptances of one object, by path. A path can have several, since the members of a set-like list
/// share one.
type ByPath = BTreeMap<String, Vec<Acceptance>>;

/// How many entries were added and dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Changes {
    pub added: usize,
    pub dropped: usize,
}

/// One entry of the file of accepted drift, which users keep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Acceptance {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    group: String,
    kind: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    namespace: String,
    name: String,
    /// The field's path. Empty if the whole object is missing or extra.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    path: String,
    /// The declared value. It and `live` are JSON text, since TOML cannot express every JSON value.
    declared: Option<String>,
    live: Option<String>,
    /// For a Secret, the uid and the resource version are stored in place of the values. A hash of a value
    /// would let it be guessed.
    uid: Option<String>,
    resource_version: Option<String>,
    reason: String,
    time: Timestamp,
    pub until: Option<Timestamp>,
}

impl Acceptance {
    fn new(object: &ObjectDiff, item: DriftItem<'_>, Terms { reason, time, until }: Terms<'_>) -> Self {
        let ObjectRef { group, kind, namespace, name } = object.object.clone();
        let values = item.map(|field| [field.declared.as_ref(), field.live.as_ref()]).unwrap_or_default();
        let is_secret =
            item.is_some_and(|field| field.masked) || values.into_iter().flatten().any(secrets::is_withheld);
        let [declared, live] = values.map(|value| value.filter(|_| !is_secret).map(Value::to_string));
        let version = object.version.as_ref().filter(|_| is_secret);
        Self {
            group,
            kind,
            namespace,
            name,
            path: path_of(item),
            declared,
            live,
            uid: version.map(|it| it.uid.clone()),
            resource_version: version.map(|it| it.resource_version.clone()),
            reason: reason.to_owned(),
            time,
            until,
        }
    }

    fn id(&self) -> ObjectRef {
        ObjectRef::new(&self.group, &self.kind, &self.namespace, &self.name)
    }

    fn covers(&self, object: &ObjectDiff, item: DriftItem<'_>) -> bool {
        Self::new(object, item, Terms { reason: &self.reason, time: self.time, until: self.until }) == *self
    }

    fn has_ended(&self, clock: Option<fn() -> Timestamp>) -> bool {
        self.until.zip(clock).is_some_and(|(until, now)| until <= now())
    }

    pub(super) fn describe(&self) -> String {
        let until =
            self.until.map(|until| until.strftime(", until %F %R UTC,").to_string()).unwrap_or_default();
        format!("the accepted drift of {} {}", self.id(), self.path).trim_end().to_owned() + &until
    }
}

fn path_of(item: DriftItem<'_>) -> String {
    item.map(|field| field.path.to_string()).unwrap_or_default()
}

impl Accepted {
    pub(super) fn covers(&self, object: &ObjectDiff, item: DriftItem<'_>) -> bool {
        let entries = self.by_object.get(&object.object).and_then(|paths| paths.get(&path_of(item)));
        entries.into_iter().flatten().any(|it| it.covers(object, item) && !it.has_ended(self.clock))
    }

    /// The entries for this object that no longer match any of its drift. An object with a gap has none,
    /// since the drift may be in what could not be read.
    pub(super) fn outdated(&self, object: &ObjectDiff) -> Vec<&Acceptance> {
        let Some(paths) = self.by_object.get(&object.object).filter(|_| object.gap.is_none()) else {
            return Vec::new();
        };
        let holds = still_holds(object, self.clock);
        paths.values().flatten().filter(|acceptance| !holds(acceptance)).collect()
    }

    /// Accepts the drift of these objects, or only the drift under `path`, and drops the entries that no
    /// longer match. Drift that the policy has labelled as ignored or filtered is left out.
    pub fn accept<'r>(
        &mut self,
        objects: impl IntoIterator<Item = &'r ObjectDiff>,
        path: Option<&Pattern>,
        terms: Terms<'_>,
    ) -> Changes {
        let mut changes = Changes::default();
        let is_chosen =
            |item: DriftItem<'_>| path.is_none_or(|path| item.is_some_and(|field| path.covers(&field.path)));
        for object in objects {
            if let Some(paths) = self.by_object.get_mut(&object.object).filter(|_| object.gap.is_none()) {
                let holds = still_holds(object, self.clock);
                for entries in paths.values_mut() {
                    changes.dropped += entries.extract_if(.., |acceptance| !holds(acceptance)).count();
                }
            }
            for item in object.drift_items() {
                let label = item.map_or(object.label, |field| field.label);
                if !is_chosen(item) || matches!(label, Label::Ignored | Label::Filtered) {
                    continue;
                }
                // A new `--until` replaces the old one.
                let entries =
                    self.by_object.get_mut(&object.object).and_then(|paths| paths.get_mut(&path_of(item)));
                let is_replaced = |it: &Acceptance| terms.until.is_some() && it.covers(object, item);
                entries.into_iter().for_each(|entries| entries.retain(|it| !is_replaced(it)));
                if !self.covers(object, item) {
                    self.insert(Acceptance::new(object, item, terms));
                    changes.added += 1;
                }
            }
        }
        changes
    }

    /// Sorted by object and path.
    pub fn entries(&self) -> impl Iterator<Item = &Acceptance> {
        self.by_object.values().flat_map(BTreeMap::values).flatten()
    }

    fn insert(&mut self, entry: Acceptance) {
        self.by_object.entry(entry.id()).or_default().entry(entry.path.clone()).or_default().push(entry);
    }
}

/// Returns a test of whether an entry matches some drift that the object still has.
fn still_holds(object: &ObjectDiff, clock: Option<fn() -> Timestamp>) -> impl Fn(&Acceptance) -> bool {
    let mut drift_items: HashMap<String, Vec<DriftItem<'_>>> = HashMap::new();
    object.drift_items().for_each(|item| drift_items.entry(path_of(item)).or_default().push(item));
    move |acceptance| {
        drift_items
            .get(acceptance.path.as_str())
            .into_iter()
            .flatten()
            .any(|item| acceptance.covers(object, *item) && !acceptance.has_ended(clock))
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
    fn drift_items(&self) -> impl Iterator<Item = DriftItem<'_>> {
        let fields = self.fields.iter().filter(|field| !matches!(field.label, Label::Unclassed { .. }));
        fields.map(Some).chain(self.differs_whole().then_some(None))
    }
}
