//! `metadata.managedFields`: the API server's record of which field manager last wrote each path of an object.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::path::{self, FieldPath, Key, Step};

/// One entry of `managedFields`. `F` is the type of its paths: a parsed [`FieldSet`], or raw JSON.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "F: Deserialize<'de> + Default")]
pub struct Entry<F = FieldSet> {
    pub manager: String,
    operation: String,
    pub subresource: String,
    /// The time of the field manager's latest write to any field.
    pub time: Option<Timestamp>,
    #[serde(rename = "fieldsV1")]
    fields: F,
}

impl Entry<Option<&RawValue>> {
    /// Whether the entry owns a label, an annotation or any other field of this name. This only searches the
    /// text.
    pub(crate) fn mentions(&self, key: &str) -> bool {
        self.fields.is_some_and(|fields| fields.get().contains(&format!("\"f:{key}\"")))
    }
}

impl<F> Entry<F> {
    /// Whether the write was a server-side apply, which owns only what it sent. Any other write also owns the
    /// defaults that the server filled in.
    pub(crate) fn is_apply(&self) -> bool {
        self.operation == "Apply"
    }
}

impl Entry {
    /// An entry that owns nothing.
    pub(crate) fn named(manager: &str) -> Self {
        Self { manager: manager.to_owned(), ..Self::default() }
    }

    pub(crate) fn owns(&self, path: &[Step<'_>]) -> bool {
        // Editing a field of an item does not make the editor own the item.
        self.fields.at(path).is_some_and(|set| set.is_member || !matches!(path.last(), Some(Step::Item(_))))
    }

    /// Whether it owns all that lies at `path`. Unless that `is_leaf`, the entry must name nothing below it, and the path
    /// must lead to a list item, since an empty set elsewhere stands for an empty struct.
    pub(crate) fn owns_whole(&self, path: &[Step<'_>], is_leaf: bool) -> bool {
        let is_item = matches!(path.last(), Some(Step::Item(_)));
        self.fields
            .at(path)
            .is_some_and(|set| set.is_member && (is_leaf || is_item && set.children.is_empty()))
    }

    /// How many of the manifest's non-empty values this entry owns.
    pub(crate) fn share_of(&self, manifest: &Value) -> usize {
        self.fields.share_of(manifest, &[])
    }

    /// Whether this entry created the value at `path`, as opposed to only editing something inside it.
    pub(crate) fn added(&self, path: &[Step<'_>]) -> bool {
        self.fields.at(path).is_some_and(|set| set.is_member)
    }

    /// Whether it owns anything outside `metadata` and `status`, such as a part of `spec` or `data`.
    pub(crate) fn owns_content(&self) -> bool {
        self.fields.children.keys().any(|field| is_content(field))
    }

    /// Whether it has written into a part of the content, such as `data`, that was there before.
    pub(crate) fn overwrote_content(&self) -> bool {
        let mut content = self.fields.children.iter().filter(|(field, _)| is_content(field));
        content.any(|(_, set)| !set.is_member)
    }

    /// How many values the entry owns.
    pub(crate) fn size(&self) -> usize {
        self.fields.size()
    }
}

fn is_content(step: &str) -> bool {
    !matches!(step, "f:metadata" | "f:status")
}

/// Moves a Secret's `stringData` paths to `data` in each entry.
///
/// A server-side apply records its keys under `stringData`, though they are stored in `data`. They stay
/// recorded there even after somebody has overwritten the value, so a key that any entry owns under `data` is
/// not moved.
pub(crate) fn fold_string_data(entries: &mut [Entry]) {
    let written = entries.iter().filter_map(|entry| entry.fields.children.get("f:data"));
    let written: BTreeSet<String> = written.flat_map(|data| data.children.keys().cloned()).collect();
    for entry in entries {
        if let Some(mut plain) = entry.fields.children.remove("f:stringData") {
            plain.children.retain(|key, _| !written.contains(key));
            entry.fields.children.entry("f:data".to_owned()).or_default().children.extend(plain.children);
        }
    }
}

/// A tree of owned paths, in which each step is spelled as [`spell`] does.
#[derive(Default)]
pub struct FieldSet {
    is_member: bool,
    children: BTreeMap<String, FieldSet>,
}

fn spell(step: &Step<'_>) -> String {
    match step {
        Step::Field(name) => format!("f:{name}"),
        Step::Item(keys) => {
            let keys: BTreeMap<&str, &Value> = keys.iter().map(|key| (key.name, key.value)).collect();
            format!("k:{}", json!(keys))
        }
        Step::Member(value) => format!("v:{value}"),
    }
}

impl<'de> Deserialize<'de> for FieldSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut children = BTreeMap::<String, Self>::deserialize(deserializer)?;
        let is_member = children.is_empty() || children.remove(".").is_some();
        // Go escapes more characters in JSON than serde does, such as `<`. Respell those steps so that they
        // compare equal.
        let respell = |step: String| match step.split_at_checked(2) {
            Some((prefix @ ("k:" | "v:"), json)) if json.contains('\\') => {
                serde_json::from_str::<Value>(json)
                    .map_or_else(|_| step.clone(), |value| format!("{prefix}{value}"))
            }
            _ => step,
        };
        Ok(Self {
            is_member,
            children: children.into_iter().map(|(step, set)| (respell(step), set)).collect(),
        })
    }
}

impl FieldSet {
    fn at(&self, path: &[Step<'_>]) -> Option<&Self> {
        path.iter().try_fold(self, |set, step| set.children.get(&spell(step)))
    }

    fn size(&self) -> usize {
        self.children.values().map(Self::size).sum::<usize>().max(1)
    }

    /// Counts the non-empty values of `declared` that are in this set. If `declared` is a list item, `keys`
    /// are its key fields. They only address the item, so they do not count.
    fn share_of(&self, declared: &Value, keys: &[Key<'_>]) -> usize {
        if self.children.is_empty() {
            return usize::from(match declared {
                Value::Null => false,
                Value::Array(items) => !items.is_empty(),
                Value::Object(entries) => !entries.is_empty(),
                scalar => !crate::schema::is_zero(scalar),
            });
        }
        let items = path::Items::of(declared);
        let share = |(step, set): (&String, &Self)| match step.split_at_checked(2)? {
            ("f:", name) if keys.iter().all(|key| key.name != name) => {
                Some(set.share_of(declared.get(name)?, &[]))
            }
            ("k:", json) => {
                let keys: BTreeMap<String, Value> = serde_json::from_str(json).ok()?;
                let keys: Vec<Key<'_>> = keys.iter().map(|(name, value)| Key { name, value }).collect();
                Some(set.share_of(items.with(&keys)?, &keys))
            }
            ("v:", json) => Some(usize::from(items.contain(&serde_json::from_str(json).ok()?))),
            _ => None,
        };
        self.children.iter().filter_map(share).sum()
    }
}

/// The paths of one entry as a flat set, for rewriting it.
#[derive(Default)]
pub(crate) struct Members(BTreeMap<Vec<String>, Member>);

pub(crate) struct Member {
    /// The steps as the server spells them.
    spelled: Vec<String>,
    pub path: FieldPath,
    /// Whether the entry has nothing below it.
    pub is_leaf: bool,
}

impl Members {
    /// `fields` is an entry's `fieldsV1`.
    pub fn of(fields: &Value) -> Vec<Member> {
        let (mut members, mut open) = (Vec::new(), vec![(Vec::new(), FieldPath::default(), fields)]);
        while let Some((spelled, path, fields)) = open.pop() {
            for (step, inner) in fields.as_object().into_iter().flatten().filter(|(step, _)| *step != ".") {
                let (prefix, text) = step.split_at_checked(2).unwrap_or_default();
                let json = serde_json::from_str::<Value>(text).unwrap_or_default();
                let keys = json.as_object().into_iter().flatten().map(|(name, value)| Key { name, value });
                let last = match prefix {
                    "k:" => Step::Item(keys.collect()),
                    "v:" => Step::Member(&json),
                    _ => Step::Field(text),
                };
                let path = FieldPath::new(&[path.steps(), vec![last]].concat());
                let spelled = [&spelled[..], std::slice::from_ref(step)].concat();
                let is_leaf = inner.as_object().is_none_or(|inner| inner.is_empty());
                if is_leaf || inner.get(".").is_some() {
                    members.push(Member { spelled: spelled.clone(), path: path.clone(), is_leaf });
                }
                open.push((spelled, path, inner));
            }
        }
        members
    }

    pub fn insert(&mut self, member: Member) {
        self.0.insert(member.spelled.clone(), member);
    }

    pub fn to_json(&self) -> Value {
        let mut fields = json!({});
        // In reverse order, a path comes after those below it.
        for spelled in self.0.keys().rev() {
            match spelled.iter().fold(&mut fields, |set, step| &mut set[step]) {
                leaf @ Value::Null => *leaf = json!({}),
                holder => holder["."] = json!({}),
            }
        }
        fields
    }
}
