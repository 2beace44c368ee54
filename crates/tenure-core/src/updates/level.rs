//! The structs, maps and lists that lie on the path to an edit.

use std::collections::HashSet;
use std::slice;

use serde_json::Value;

use super::Edit;
use crate::path::{self, Step};
use crate::schema::{Identity, Type};

/// One value on the path, and the step that the path takes from it. A side that lacks the value is null.
pub(crate) struct Level<'a> {
    pub ty: Type<'a>,
    pub declared: &'a Value,
    pub live: &'a Value,
    pub step: &'a Step<'a>,
}

impl<'a> Level<'a> {
    /// The levels from the object's root to the value that holds the edit.
    pub fn along(edit: &Edit<'a>, root: Type<'a>) -> Vec<Self> {
        let mut next = (root, edit.declared, edit.live);
        let level = |step| {
            let (ty, declared, live) = next;
            let level = Self { ty, declared, live, step };
            let [declared, live] = [declared, live].map(|side| level.child(side).unwrap_or(&Value::Null));
            next = (level.child_type(), declared, live);
            level
        };
        edit.path.iter().map(level).collect()
    }

    /// The Go type's name without its package, such as `PodSpec`. For a list it is that of the items.
    pub fn type_name(&self) -> &'a str {
        let ty = if self.ty.is_list() { self.ty.item() } else { self.ty };
        ty.short_name()
    }

    /// The field that the path takes. Empty in a list.
    pub fn field(&self) -> &'a str {
        if let Step::Field(name) = self.step { name } else { "" }
    }

    pub fn child_type(&self) -> Type<'a> {
        match self.step {
            Step::Field(name) => self.ty.field(name).unwrap_or(self.ty.untyped()),
            Step::Item(_) | Step::Member(_) => self.ty.item(),
        }
    }

    /// The declared value that the step leads to, even if it is null.
    pub fn declared_child(&self) -> Option<&'a Value> {
        self.child(self.declared)
    }

    pub fn live_child(&self) -> Option<&'a Value> {
        self.child(self.live)
    }

    fn child(&self, side: &'a Value) -> Option<&'a Value> {
        match self.step {
            Step::Field(name) => side.get(name),
            Step::Item(keys) => side
                .as_array()?
                .iter()
                .find(|item| keys.iter().all(|key| self.key(item, key.name) == Some(key.value))),
            step => path::find(side, slice::from_ref(step)),
        }
    }

    /// The value of one of an item's keys, or its default.
    fn key(&self, item: &'a Value, name: &str) -> Option<&'a Value> {
        let written = item.get(name).filter(|key| !key.is_null() && *key != "");
        written.or_else(|| self.ty.item().field(name)?.default())
    }

    /// If the step leads to an item that only one side has, pairs it with each item that only the other side has. An
    /// edit of an item's key makes such a pair. The declared item comes first.
    pub fn counterparts(&self) -> Vec<(&'a Value, &'a Value)> {
        match (self.declared_child(), self.live_child()) {
            (Some(declared), None) => self.added_items().into_iter().map(|live| (declared, live)).collect(),
            (None, Some(live)) => {
                self.only_in(self.declared, self.live).into_iter().map(|declared| (declared, live)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The live items of a keyed list that are not declared.
    pub fn added_items(&self) -> Vec<&'a Value> {
        self.only_in(self.live, self.declared)
    }

    fn only_in(&self, side: &'a Value, other: &'a Value) -> Vec<&'a Value> {
        let Identity::Keys(names) = self.ty.identity() else { return Vec::new() };
        let keys = |item| Vec::from_iter(names.iter().map(|name| self.key(item, name)));
        let taken: HashSet<_> = items(other).map(keys).collect();
        items(side).filter(|item| !taken.contains(&keys(item))).collect()
    }
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
