//! The path from an object's root to one of its values, such as `spec.containers[name=app].image`.
//!
//! A path is a sequence of [`Step`]s. While the comparison walks an object, the steps borrow from it. A path
//! that outlives the walk is a [`FieldPath`], which owns the same steps. It becomes text only for display and
//! for stored files, and that text is never parsed.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fmt::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Step<'a> {
    /// A struct's field or a map's entry.
    Field(&'a str),
    /// The list item with these keys.
    Item(Vec<Key<'a>>),
    /// A member of a set-like list, such as `finalizers`. A report shows it as the value, not in the path.
    Member(&'a Value),
}

/// One of the fields that identify a list item, with its value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key<'a> {
    pub name: &'a str,
    pub value: &'a Value,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldPath(Vec<OwnedStep>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum OwnedStep {
    Field(Box<str>),
    Item(Box<[(Box<str>, Value)]>),
    Member(Value),
}

impl FieldPath {
    pub fn new(steps: &[Step<'_>]) -> Self {
        let own = |step: &Step<'_>| match step {
            Step::Field(name) => OwnedStep::Field((*name).into()),
            Step::Item(keys) => {
                OwnedStep::Item(keys.iter().map(|key| (key.name.into(), key.value.clone())).collect())
            }
            Step::Member(member) => OwnedStep::Member(Value::clone(member)),
        };
        Self(steps.iter().map(own).collect())
    }

    /// A path that goes through no list.
    pub fn of_fields(fields: &[&str]) -> Self {
        Self(fields.iter().map(|name| OwnedStep::Field((*name).into())).collect())
    }

    pub fn steps(&self) -> Vec<Step<'_>> {
        fn borrow(step: &OwnedStep) -> Step<'_> {
            match step {
                OwnedStep::Field(name) => Step::Field(name),
                OwnedStep::Item(keys) => {
                    Step::Item(keys.iter().map(|(name, value)| Key { name, value }).collect())
                }
                OwnedStep::Member(member) => Step::Member(member),
            }
        }
        self.0.iter().map(borrow).collect()
    }

    /// The path with `mask` in place of each name and key for which `is_secret` holds.
    pub(crate) fn masked(&self, mask: &str, is_secret: impl Fn(&str) -> bool) -> Self {
        let hide = |value: &mut Value| {
            if is_secret(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)) {
                *value = mask.into();
            }
        };
        let mut masked = self.clone();
        for step in &mut masked.0 {
            match step {
                OwnedStep::Field(name) if is_secret(name) => *name = mask.into(),
                OwnedStep::Field(_) => {}
                OwnedStep::Item(keys) => keys.iter_mut().for_each(|(_, value)| hide(value)),
                OwnedStep::Member(member) => hide(member),
            }
        }
        masked
    }

    /// Whether the path is exactly these fields.
    pub fn is(&self, fields: &[&str]) -> bool {
        is(&self.steps(), fields)
    }

    /// Whether this is the other path, or lies under it.
    pub(crate) fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// Whether one path is the other, or lies under it.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }

    /// Whether `test` holds for the text of this path, or of a path that it lies under.
    pub fn any_prefix(&self, mut test: impl FnMut(&str) -> bool) -> bool {
        let mut text = String::new();
        self.steps().iter().any(|step| {
            spell(step, &mut text);
            test(&text)
        })
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.steps().iter().for_each(|step| spell(step, &mut text));
        out.write_str(&text)
    }
}

impl Serialize for FieldPath {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

/// A path as JSON that can be read back: a list of names, `{"item": KEYS}` and `{"member": VALUE}`.
pub(crate) mod stored {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_json::{Map, Value};

    use super::{FieldPath, OwnedStep};

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Step {
        Field(Box<str>),
        Item { item: Map<String, Value> },
        Member { member: Value },
    }

    pub fn serialize<S: Serializer>(path: &FieldPath, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(path.0.iter().cloned().map(|step| match step {
            OwnedStep::Field(name) => Step::Field(name),
            OwnedStep::Item(keys) => {
                Step::Item { item: keys.into_iter().map(|(name, it)| (name.into(), it)).collect() }
            }
            OwnedStep::Member(member) => Step::Member { member },
        }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<FieldPath, D::Error> {
        let own = |step| match step {
            Step::Field(name) => OwnedStep::Field(name),
            Step::Item { item } => {
                OwnedStep::Item(item.into_iter().map(|(name, it)| (name.into(), it)).collect())
            }
            Step::Member { member } => OwnedStep::Member(member),
        };
        Ok(FieldPath(Vec::<Step>::deserialize(input)?.into_iter().map(own).collect()))
    }
}

/// Appends one step. Reports, ignore rules and stored files all rely on this spelling.
fn spell(step: &Step<'_>, text: &mut String) {
    match step {
        Step::Field(name) if is_word(name) => {
            text.push_str(if text.is_empty() { "" } else { "." });
            text.push_str(name);
        }
        Step::Field(name) => _ = write!(text, "[{}]", Value::from(*name)),
        Step::Item(keys) => {
            let keys: Vec<String> = keys.iter().map(spell_key).collect();
            _ = write!(text, "[{}]", keys.join(","));
        }
        Step::Member(_) => {}
    }
}

fn is_word(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

fn spell_key(key: &Key<'_>) -> String {
    let needs_quotes = |c: char| matches!(c, '[' | ']' | ',' | '"') || c.is_control();
    match key.value {
        Value::String(text) if !text.is_empty() && !text.contains(needs_quotes) => {
            format!("{}={text}", key.name)
        }
        value => format!("{}={value}", key.name),
    }
}

/// Whether the path is exactly these fields.
pub(crate) fn is(path: &[Step<'_>], fields: &[&str]) -> bool {
    path.len() == fields.len() && ends_with(path, fields)
}

pub fn ends_with(path: &[Step<'_>], fields: &[&str]) -> bool {
    path.len() >= fields.len()
        && path.iter().rev().zip(fields.iter().rev()).all(|(step, field)| *step == Step::Field(field))
}

/// The value at the path, unless it is absent or null.
pub fn find<'v>(manifest: &'v Value, path: &[Step<'_>]) -> Option<&'v Value> {
    path.iter().try_fold(manifest, |value, step| {
        let found = match step {
            Step::Field(name) => value.get(name),
            Step::Item(keys) => find_item(value.as_array()?.iter(), keys),
            Step::Member(member) => value.as_array()?.iter().find(|item| item == member),
        };
        found.filter(|found| !found.is_null())
    })
}

/// The item with these keys. A manifest may leave a key to its default, such as a port's `protocol`, so an item that
/// lacks a key matches if no other item has them all.
pub fn find_item<'v>(
    mut items: impl Iterator<Item = &'v Value> + Clone,
    keys: &[Key<'_>],
) -> Option<&'v Value> {
    let has = |item: &Value, key: &Key<'_>| item.get(key.name) == Some(key.value);
    let fits = |item: &&Value| {
        keys.iter().any(|key| has(item, key))
            && keys.iter().all(|key| has(item, key) || item[key.name].is_null() || item[key.name] == "")
    };
    items.clone().find(|item| keys.iter().all(|key| has(item, key))).or_else(|| items.find(fits))
}

/// An index of a list's items, for when many will be looked up by key.
pub(crate) struct Items<'v> {
    by_field: HashMap<Key<'v>, Vec<&'v Value>>,
    list: &'v Value,
    members: OnceCell<HashSet<&'v Value>>,
}

impl<'v> Items<'v> {
    /// A value that is not a list has no items.
    pub(crate) fn of(list: &'v Value) -> Self {
        let mut by_field = HashMap::<_, Vec<_>>::new();
        for item in list.as_array().into_iter().flatten() {
            let scalars =
                item.as_object().into_iter().flatten().filter(|(_, it)| !it.is_object() && !it.is_array());
            scalars.for_each(|(name, value)| by_field.entry(Key { name, value }).or_default().push(item));
        }
        Self { by_field, list, members: OnceCell::new() }
    }

    pub(crate) fn with<'k>(&'k self, keys: &[Key<'k>]) -> Option<&'k Value> {
        let mut sharing = Vec::from_iter(keys.iter().filter_map(|key| self.by_field.get(key)));
        sharing.sort_by_key(|items| items.len());
        find_item(sharing.into_iter().flatten().copied(), keys)
    }

    pub(crate) fn contain(&self, member: &Value) -> bool {
        self.members.get_or_init(|| self.list.as_array().into_iter().flatten().collect()).contains(member)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_quotes_only_what_could_be_misread() {
        let (port, odd) = (json!(80), json!("a],b"));
        let keys = vec![Key { name: "name", value: &odd }, Key { name: "port", value: &port }];
        let path = [Step::Field("spec"), Step::Field("x-y_1"), Step::Item(keys), Step::Field("a.b/\"c\"")];
        assert_eq!(FieldPath::new(&path).steps(), path);
        assert_eq!(FieldPath::new(&path).to_string(), r#"spec.x-y_1[name="a],b",port=80]["a.b/\"c\""]"#);
    }
}
