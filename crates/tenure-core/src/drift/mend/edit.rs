//! One change to an object, which can be made on any copy of it, and taken back.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::patch;
use crate::path::{self, FieldPath, Key, Step};
use crate::updates::level::items;

/// Its JSON form is stored in the files that undo a revert.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    #[serde(with = "path::stored")]
    pub path: FieldPath,
    /// `None` removes what is there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// For a list item that is new: its place in the list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
}

impl Edit {
    pub fn new(path: &[Step<'_>], value: Option<Value>) -> Self {
        Self { path: FieldPath::new(path), value, index: None }
    }

    /// Returns the edit that takes this one back.
    pub fn apply(&self, object: &mut Value) -> Self {
        let path = self.path.steps();
        let (old, index) = (path::find(object, &path).cloned(), index_in(object, &path));
        let lacking = (1..path.len()).find(|length| path::find(object, &path[..*length]).is_none());
        let removal = Self::new(&path[..lacking.unwrap_or(path.len())], None);
        match (self.index, &self.value, path.split_last()) {
            (Some(index), Some(item), Some((step, holder)))
                if !items_at(object, holder).any(|it| is_exactly(it, step)) =>
            {
                let mut list = Vec::from_iter(items_at(object, holder).cloned());
                list.insert(index.min(list.len()), item.clone());
                patch::set(object, holder, Some(&list.into()));
                removal
            }
            _ => {
                patch::set(object, &path, self.value.as_ref());
                match old {
                    Some(old) => {
                        Self { index: index.filter(|_| self.value.is_none()), ..Self::new(&path, Some(old)) }
                    }
                    None => removal,
                }
            }
        }
    }

    /// Adds what `model` has at `path` to `target`. A list item goes after the one that precedes it in the model.
    pub(super) fn of_addition(path: &[Step<'_>], value: Value, model: &Value, target: &Value) -> Self {
        let index = index_in(model, path).zip(path.split_last()).map(|(own, (step, holder))| {
            let before = Vec::from_iter(items_at(model, holder).take(own));
            let place = |item| index_in(target, &[holder, &[step_to(item, step)]].concat());
            before.into_iter().rev().find_map(place).map_or(0, |index| index + 1)
        });
        Self { index, ..Self::new(path, Some(value)) }
    }

    /// A path cannot tell apart items with the same keys. If it leads through such, they are all replaced by the model's.
    pub(super) fn of_repeated_item(path: &[Step<'_>], model: &Value, target: &Value) -> Option<Self> {
        let count = |side, depth: usize| {
            items_at(side, &path[..depth]).filter(|it| is_exactly(it, &path[depth])).count()
        };
        let depth = (0..path.len()).find(|depth| count(model, *depth).max(count(target, *depth)) > 1)?;
        let (holder, step) = (&path[..depth], &path[depth]);
        let mut wanted = items_at(model, holder).filter(|it| is_exactly(it, step));
        let replace = |item| if is_exactly(item, step) { wanted.next() } else { Some(item) };
        let list = Vec::from_iter(items_at(target, holder).filter_map(replace));
        Some(Self::new(holder, Some(list.into_iter().chain(wanted).cloned().collect())))
    }

    /// Puts the items that have these `names` in that order. Any other item keeps its place.
    pub(super) fn of_order(path: &[Step<'_>], names: &Value, target: &Value) -> Self {
        let list = Vec::from_iter(items_at(target, path));
        let mut fields = list.iter().filter_map(|item| item.as_object()).flat_map(|item| item.keys());
        let key = fields.find(|key| items(names).all(|name| list.iter().any(|item| item[*key] == *name)));
        let rank = |item: &Value| {
            items(names).position(|name| Some(name) == item.get(key.map_or("", String::as_str)))
        };
        let mut named = Vec::from_iter(list.iter().copied().filter(|item| rank(item).is_some()));
        named.sort_by_key(|item| rank(item));
        let mut named = named.into_iter();
        let place = |item: &&Value| rank(item).and_then(|_| named.next()).unwrap_or(item).clone();
        Self::new(path, Some(list.iter().map(place).collect()))
    }
}

fn items_at<'v>(object: &'v Value, list: &[Step<'_>]) -> impl Iterator<Item = &'v Value> + use<'v> {
    path::find(object, list).into_iter().flat_map(items)
}

fn is_exactly(item: &Value, step: &Step<'_>) -> bool {
    match step {
        Step::Item(keys) => keys.iter().all(|key| item[key.name] == *key.value),
        Step::Member(member) => item == *member,
        Step::Field(_) => false,
    }
}

/// The step to a list item, by the same keys as `like`.
fn step_to<'v>(item: &'v Value, like: &Step<'v>) -> Step<'v> {
    let Step::Item(keys) = like else { return Step::Member(item) };
    Step::Item(
        keys.iter().filter_map(|key| Some(Key { name: key.name, value: item.get(key.name)? })).collect(),
    )
}

/// The place in its list of the item at `path`.
fn index_in(object: &Value, path: &[Step<'_>]) -> Option<usize> {
    let item = path::find(object, path)?;
    items_at(object, path.split_last()?.1).position(|it| std::ptr::eq(it, item))
}
