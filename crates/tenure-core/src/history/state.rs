//! An object as the store of `serve` keeps it, and what has changed between two such states.
//!
//! A state holds no Secret value, and no digest of one. So that a change to such a value still shows, the running server
//! keeps [`Fingerprints`] in memory, under a key that it never stores.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use jiff::Timestamp;
use serde_json::Value;
use serde_json::value::RawValue;

use super::leaves::{leaves, replaced};
use super::{ChangedField, Differ, Entry, Source};
use crate::declaration::Declaration;
use crate::deployers::kubectl::LAST_APPLIED;
use crate::drift::attribute::field_managers::{self, FieldManager};
use crate::drift::compare::live;
use crate::metadata::Metadata;
use crate::path::{FieldPath, Step};
use crate::secrets::WITHHELD;
use crate::{ObjectRef, patch};

static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// For each secret value, by its path.
pub type Fingerprints = BTreeMap<String, u64>;

pub struct State {
    /// The object, less its status, its managed fields and its secret values.
    pub body: Value,
    /// `None` if the state was stored by an earlier run.
    pub fingerprints: Option<Fingerprints>,
}

impl Differ<'_> {
    pub fn state(
        &self,
        id: &ObjectRef,
        api: &crate::ApiVersion,
        live: &RawValue,
        declaration: Option<&Declaration>,
    ) -> Option<State> {
        let mut object = live::parse(live).ok()?;
        (object["apiVersion"], object["kind"]) = (api.to_string().into(), id.kind.as_str().into());
        patch::set(
            &mut object,
            &FieldPath::of_fields(&["metadata", "annotations", LAST_APPLIED]).steps(),
            None,
        );
        let substituted = declaration.and_then(|it| it.substituted.as_deref());
        let (mut body, fingerprints, in_keys) = self.with_root(id, &object, |root| {
            let mut secret = leaves(&object, root);
            let is_in_path =
                |path: &[Step<'_>]| substituted.is_some_and(|it| it.is_in_path(&FieldPath::new(path)));
            secret.retain(|leaf| {
                leaf.is_secret(id, &object)
                    || is_in_path(&leaf.path)
                    || substituted.is_some_and(|it| it.hides(leaf.value))
            });
            let (in_keys, plain): (Vec<_>, Vec<_>) = secret.iter().partition(|leaf| is_in_path(&leaf.path));
            let fingerprints =
                plain.iter().map(|leaf| (FieldPath::new(&leaf.path).to_string(), KEY.hash_one(leaf.value)));
            let outermost = |path: &[Step<'_>]| {
                (1..=path.len()).map(|length| &path[..length]).find(|it| is_in_path(it)).map(FieldPath::new)
            };
            let in_keys = Vec::from_iter(in_keys.iter().filter_map(|leaf| outermost(&leaf.path)));
            (
                replaced(&object, plain.iter().map(|leaf| &leaf.place[..]), &WITHHELD.into()),
                fingerprints.collect::<Fingerprints>(),
                in_keys,
            )
        });
        in_keys.iter().for_each(|path| patch::set(&mut body, &path.steps(), None));
        // Where it has a generation, only that shows a write to more than its status.
        if fingerprints.is_empty() || body["metadata"]["generation"].is_number() {
            patch::set(&mut body, &FieldPath::of_fields(&["metadata", "resourceVersion"]).steps(), None);
        }
        Some(State { body, fingerprints: Some(fingerprints) })
    }

    /// What happened between two states. `live` is the object of which `new` was made. Either state may be absent.
    pub fn changes(
        &self,
        id: &ObjectRef,
        [old, new]: [Option<&State>; 2],
        live: Option<&RawValue>,
        time: Timestamp,
    ) -> Option<Entry> {
        let entry = |summary| Entry::new(id, time, Source::Store, summary);
        let entries = live.and_then(|live| Metadata::of(live.get()).and_then(|it| it.managed_fields()).ok());
        let managers = field_managers::classify(entries.unwrap_or_default(), self.classes);
        let Some(new) = new else { return old.map(|_| entry("deleted")) };
        let Some(old) = old else {
            let first =
                managers.iter().filter(|it| it.entry.subresource.is_empty()).min_by_key(|it| it.entry.time);
            return Some(Entry { by: Vec::from_iter(first.map(FieldManager::writer)), ..entry("created") });
        };
        let (mut fields, mut by) = self.between(id, [&old.body, &new.body], &managers);
        let differs = |key: &str| old.body["metadata"][key] != new.body["metadata"][key];
        let is_unknown = match (&old.fingerprints, &new.fingerprints) {
            (Some(before), Some(after)) => {
                let changed =
                    after.iter().filter(|(path, it)| before.get(*path).is_some_and(|before| before != *it));
                fields.extend(changed.map(|(path, _)| ChangedField {
                    path: path.clone(),
                    before: None,
                    after: None,
                    masked: true,
                }));
                false
            }
            (_, after) => {
                after.as_ref().is_some_and(|it| !it.is_empty())
                    && (differs("resourceVersion") || differs("generation"))
            }
        };
        if by.is_empty() && fields.iter().any(|it| it.masked) {
            by.extend(
                managers
                    .iter()
                    .filter(|it| it.entry.subresource.is_empty())
                    .max_by_key(|it| it.entry.time)
                    .map(FieldManager::writer),
            );
        }
        let summary = match () {
            () if differs("uid") => "deleted and made again",
            () if differs("deletionTimestamp") => "marked for deletion",
            () if !fields.is_empty() => "changed",
            () if is_unknown => "written; whether a secret value changed is not known",
            () => return None,
        };
        Some(Entry { by, fields, ..entry(summary) })
    }
}
