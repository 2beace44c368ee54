//! Walks schema, declaration and live object together, and collects what differs. It knows nothing of who
//! wrote what, so an addition found here is only a candidate for drift.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::computed_defaults::FieldContext;
use super::defaults::{self, Defaults};
use super::extent::{Extent, speaks_when_empty};
use super::scalars;
use crate::ObjectRef;
use crate::path::{self, Step};
use crate::schema::{Scalar, Type, is_zero};
use crate::secrets::{WITHHELD, is_withheld};

static NO_ENTRIES: LazyLock<Map<String, Value>> = LazyLock::new(Map::new);

/// The declared and the live object, whole, after `normalize`.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a> {
    pub object: &'a ObjectRef,
    pub declared: &'a Value,
    pub live: &'a Value,
}

pub(crate) struct Difference<'a> {
    pub path: Vec<Step<'a>>,
    /// How many steps of the path the managed fields track, if not all. They stop at an atomic value.
    pub tracked: Option<usize>,
    pub mismatch: Mismatch<'a>,
    pub extent: Extent,
}

impl<'a> Difference<'a> {
    /// The path under which the managed fields record who wrote this value.
    pub(crate) fn owned_path(&self) -> &[Step<'a>] {
        self.tracked.and_then(|steps| self.path.get(..steps)).unwrap_or(&self.path)
    }
}

pub(crate) enum Mismatch<'a> {
    Changed {
        declared: &'a Value,
        live: &'a Value,
    },
    /// Declared as a zero that asks the server to choose, such as `nodePort: 0`. It is drift only if a person
    /// chose the live value.
    Allocated {
        declared: &'a Value,
        live: &'a Value,
    },
    /// The same items in an order that changes their meaning, as with init containers. The values are lists
    /// of the items' names.
    Reordered {
        declared: Value,
        live: Value,
    },
    Removed {
        declared: &'a Value,
    },
    /// Declared, but not in the schema, so the server drops it.
    Pruned {
        declared: &'a Value,
    },
    /// Live and undeclared. If a controller added the value as a whole, a person may still have added to it,
    /// so `within` has its parts.
    Added {
        live: &'a Value,
        within: Vec<Difference<'a>>,
    },
    /// Live and undeclared inside a declared atomic value, whose last writer answers for it.
    Extra {
        live: &'a Value,
    },
    /// Live, undeclared and equal to its default. It is reported only if `with_defaults` is set.
    AtDefault {
        live: &'a Value,
    },
    /// One side is a Secret value that was left out of a snapshot, so the two cannot be compared.
    Withheld,
}

pub(crate) fn differences<'a>(whole: Sides<'a>, root: Type<'a>, with_defaults: bool) -> Vec<Difference<'a>> {
    walk(whole, root, with_defaults, false)
}

/// As [`differences`], and also each keyed list whose order differs, even if that means nothing. To a workload, a Pod
/// template in another order is another template.
pub(crate) fn stored_differences<'a>(whole: Sides<'a>, root: Type<'a>) -> Vec<Difference<'a>> {
    walk(whole, root, false, true)
}

fn walk<'a>(
    whole: Sides<'a>,
    root: Type<'a>,
    with_defaults: bool,
    with_any_order: bool,
) -> Vec<Difference<'a>> {
    let mut walk = Walk {
        whole,
        is_custom: !root.is_go(),
        path: Vec::new(),
        tracked: None,
        in_atomic: false,
        with_defaults,
        with_any_order,
        found: Vec::new(),
    };
    walk.compare_values(root, whole.declared, whole.live, &Defaults::NONE);
    walk.found
}

pub(crate) struct Walk<'a> {
    pub whole: Sides<'a>,
    /// The object is a custom resource.
    is_custom: bool,
    pub path: Vec<Step<'a>>,
    pub tracked: Option<usize>,
    pub in_atomic: bool,
    with_defaults: bool,
    pub with_any_order: bool,
    found: Vec<Difference<'a>>,
}

/// What a manifest means by the value that it gives a field.
enum Intent<'a> {
    Undeclared,
    /// A zero that the server drops, or replaces with the default.
    Unset(&'a Value),
    Value(&'a Value),
}

impl<'a> Walk<'a> {
    pub(crate) fn report(&mut self, mismatch: Mismatch<'a>) {
        self.report_as(Extent::Changed, mismatch);
    }

    pub(crate) fn report_as(&mut self, extent: Extent, mismatch: Mismatch<'a>) {
        let (extent, mismatch) = match mismatch {
            Mismatch::Changed { declared, live } if is_withheld(declared) || is_withheld(live) => {
                (Extent::Changed, Mismatch::Withheld)
            }
            mismatch => (extent, mismatch),
        };
        self.found.push(Difference { path: self.path.clone(), tracked: self.tracked, mismatch, extent });
    }

    pub(crate) fn at(&mut self, step: Step<'a>, visit: impl FnOnce(&mut Self)) {
        self.path.push(step);
        visit(self);
        self.path.pop();
    }

    /// Runs `visit`, and returns the differences that it finds instead of reporting them.
    pub(crate) fn collect(&mut self, visit: impl FnOnce(&mut Self)) -> Vec<Difference<'a>> {
        let start = self.found.len();
        visit(self);
        self.found.split_off(start)
    }

    /// Whether two atomic values are the same. The live one may have gained defaults, and nothing else.
    pub(crate) fn same_atomic_value(&self, ty: Type<'_>, declared: &Value, live: &Value) -> bool {
        self.atomic_extent(ty, declared, live).is_none()
    }

    /// How far two atomic values differ. `None` if they are the same.
    pub(crate) fn atomic_extent(&self, ty: Type<'_>, declared: &Value, live: &Value) -> Option<Extent> {
        if declared == live {
            return None;
        }
        let path = self.path.clone();
        let mut walk = Walk {
            whole: self.whole,
            is_custom: self.is_custom,
            path,
            tracked: None,
            in_atomic: true,
            with_defaults: false,
            with_any_order: false,
            found: Vec::new(),
        };
        match (declared, live) {
            (Value::Object(declared), Value::Object(live)) => {
                walk.entries(ty, declared, live, &Defaults::NONE)
            }
            _ => walk.compare_values(ty, declared, live, &Defaults::NONE),
        }
        greatest_extent(&walk.found)
    }

    /// Compares a value that both sides have.
    pub(crate) fn compare_values(
        &mut self,
        ty: Type<'a>,
        declared: &'a Value,
        live: &'a Value,
        defaults: &Defaults<'_>,
    ) {
        let extent = match (declared, live) {
            (Value::Object(_), Value::Object(_)) if ty.is_atomic() => self.atomic_extent(ty, declared, live),
            (Value::Object(declared), Value::Object(live)) => {
                return self.entries(ty, declared, live, defaults);
            }
            (Value::Array(_), Value::Array(_)) => return self.list(ty, Some(declared), Some(live)),
            _ if *live == WITHHELD || *declared == WITHHELD => return self.report(Mismatch::Withheld),
            // Go decodes a null in a list as the item's zero.
            (Value::Null, Value::Object(live)) if ty.is_go() => {
                return self.entries(ty, &NO_ENTRIES, live, defaults);
            }
            (Value::Null, _) if ty.is_go() && is_zero(live) => None,
            _ if scalars::same(ty, declared, live) => None,
            _ => Some(Extent::of_change(self.is_custom, &self.path, ty, (declared, live))),
        };
        if let Some(extent) = extent {
            self.report_as(extent, Mismatch::Changed { declared, live });
        }
    }

    fn entries(
        &mut self,
        parent: Type<'a>,
        declared: &'a Map<String, Value>,
        live: &'a Map<String, Value>,
        enclosing: &Defaults<'_>,
    ) {
        for (key, declared_value, live_value) in side_by_side(declared, live) {
            let live_value = live_value.filter(|value| !value.is_null());
            let is_same =
                |value: &Value| !value.is_object() && Some(value) == live_value && *value != WITHHELD;
            if !declared_value.is_some_and(is_same) {
                let values = (declared_value, live_value);
                self.at(Step::Field(key), |walk| {
                    walk.entry(parent, key, values, (declared, live), enclosing)
                });
            }
        }
    }

    fn entry(
        &mut self,
        parent: Type<'a>,
        key: &'a str,
        (declared_value, live_value): (Option<&'a Value>, Option<&'a Value>),
        (declared, live): (&'a Map<String, Value>, &'a Map<String, Value>),
        enclosing: &Defaults<'_>,
    ) {
        let known = parent.field(key);
        let ty = known.unwrap_or(parent.untyped());
        let defaults = |walk: &Self| {
            let context =
                FieldContext { whole: walk.whole, path: &walk.path, parent, field: key, declared, live };
            defaults::of(&context, ty, enclosing)
        };
        match (intent(parent, key, ty, declared_value), live_value) {
            // A custom resource stores nulls, and they can have a meaning, as in a chart's values.
            (Intent::Undeclared, None) if declared_value.is_none() && !parent.is_go() => {
                self.undeclared(&Value::Null, Vec::new());
            }
            (Intent::Undeclared | Intent::Unset(_), None) => {}
            // Go decodes a null in a map as an empty string.
            (Intent::Undeclared, Some(live)) if declared_value.is_some() && parent.is_go() && *live == "" => {
            }
            (Intent::Undeclared, Some(live)) => self.added(ty, live, &defaults(self)),
            (Intent::Unset(_), Some(live)) if is_zero(live) => {}
            (Intent::Unset(declared), Some(live)) => match defaults(self) {
                Defaults::Any if !self.in_atomic => self.report(Mismatch::Allocated { declared, live }),
                defaults if self.is_default(ty, live, &defaults) => {}
                _ => self.report_as(Extent::of_filling(key, declared), Mismatch::Changed { declared, live }),
            },
            (Intent::Value(declared), None) if known.is_none() => self.report(Mismatch::Pruned { declared }),
            (Intent::Value(declared), None) => self.removed(parent, key, ty, declared),
            (Intent::Value(declared), Some(live)) => {
                if !is_overridden(parent, key, (declared, live), self.whole, &self.path) {
                    // Only a Go map gains entries by default. A declared struct brings its fields' own defaults.
                    let defaults = if ty.is_go() && ty.is_map() { defaults(self) } else { Defaults::NONE };
                    self.compare_values(ty, declared, live, &defaults);
                }
            }
        }
    }

    fn is_default(&self, ty: Type<'_>, live: &Value, defaults: &Defaults<'_>) -> bool {
        matches!(defaults, Defaults::Any)
            || defaults.values().iter().any(|default| self.same_atomic_value(ty, default, live))
    }

    /// Reports the smallest parts of a declared value that the live object lacks.
    fn removed(&mut self, parent: Type<'a>, key: &str, ty: Type<'a>, declared: &'a Value) {
        let before = self.found.len();
        match declared {
            Value::Object(entries) if ty.is_atomic() => {
                let parts = self.collect(|walk| walk.entries(ty, entries, &NO_ENTRIES, &Defaults::NONE));
                if let Some(extent) = greatest_extent(&parts) {
                    self.report_as(extent, Mismatch::Removed { declared });
                }
            }
            Value::Object(entries) => self.entries(ty, entries, &NO_ENTRIES, &Defaults::NONE),
            Value::Array(_) => self.list(ty, Some(declared), None),
            _ => {}
        }
        if self.found.len() == before && !(declared.is_object() && empty_means_absent(ty)) {
            let extent = Extent::of_removal(self.is_custom, &self.path, (parent, ty), declared);
            self.report_as(extent, Mismatch::Removed { declared });
        }
        if speaks_when_empty(key, ty, declared) {
            self.found.iter_mut().skip(before).for_each(|part| part.extent = Extent::Changed);
        }
    }

    /// Reports the smallest parts of an undeclared value that are not defaults.
    fn added(&mut self, ty: Type<'a>, live: &'a Value, defaults: &Defaults<'_>) {
        if is_empty_in_go(ty, live) || matches!(defaults, Defaults::Any) {
            return;
        }
        if self.is_default(ty, live, defaults) {
            if self.with_defaults && ty.scalar().is_some() {
                self.report(Mismatch::AtDefault { live });
            }
            return;
        }
        let before = self.found.len();
        match live {
            Value::Object(entries) if !ty.is_atomic() => {
                self.entries(ty, &NO_ENTRIES, entries, defaults);
                let filled_in = defaults.values().iter().map(Cow::as_ref).any(Value::is_object);
                if filled_in || empty_means_absent(ty) {
                    return;
                }
            }
            Value::Array(_) => self.list(ty, None, Some(live)),
            _ => {}
        }
        if self.found.len() == before {
            self.undeclared(live, Vec::new());
        }
    }

    /// Reports a list item that the declaration lacks.
    pub(crate) fn added_item(&mut self, ty: Type<'a>, live: &'a Value) {
        let within = match live {
            Value::Object(entries) if !self.in_atomic && !ty.is_atomic() => {
                self.collect(|walk| walk.entries(ty, &NO_ENTRIES, entries, &Defaults::NONE))
            }
            _ => Vec::new(),
        };
        self.undeclared(live, within);
    }

    fn undeclared(&mut self, live: &'a Value, within: Vec<Difference<'a>>) {
        let mismatch =
            if self.in_atomic { Mismatch::Extra { live } } else { Mismatch::Added { live, within } };
        self.report_as(Extent::of_addition(self.is_custom, live), mismatch);
    }
}

fn greatest_extent(differences: &[Difference<'_>]) -> Option<Extent> {
    differences.iter().map(|difference| difference.extent).max()
}

/// The declared keys, and then those that are only live, each with its values.
fn side_by_side<'a>(
    declared: &'a Map<String, Value>,
    live: &'a Map<String, Value>,
) -> impl Iterator<Item = (&'a str, Option<&'a Value>, Option<&'a Value>)> {
    let undeclared = live.iter().filter(|(key, _)| !declared.contains_key(*key));
    let both = declared.iter().map(|(key, value)| (key.as_str(), Some(value), live.get(key)));
    both.chain(undeclared.map(|(key, value)| (key.as_str(), None, Some(value))))
}

fn intent<'a>(parent: Type<'_>, key: &str, ty: Type<'_>, declared: Option<&'a Value>) -> Intent<'a> {
    match declared {
        None | Some(Value::Null) => Intent::Undeclared,
        Some(value) if is_empty_in_go(ty, value) => Intent::Undeclared,
        Some(value) if parent.is_go() && parent.is_struct() && is_zero(value) => {
            // A quantity or free-form JSON is never a plain Go scalar.
            let plain = ty.scalar().is_some_and(|scalar| scalar != Scalar::Quantity);
            if plain && !defaults::keeps_zero(parent, key) {
                Intent::Unset(value)
            } else {
                Intent::Value(value)
            }
        }
        Some(value) => Intent::Value(value),
    }
}

/// Whether the server rewrites the declared value into the live one.
fn is_overridden(
    parent: Type<'_>,
    key: &str,
    (declared, live): (&Value, &Value),
    whole: Sides<'_>,
    path: &[Step<'_>],
) -> bool {
    if parent.is_go() && parent.is_map() {
        let is_resource_list = parent.field(key).and_then(Type::scalar) == Some(Scalar::Quantity);
        return is_resource_list && scalars::same_when_rounded(declared, live);
    }
    // The server overwrites the deprecated `serviceAccount` with `serviceAccountName`.
    key == "serviceAccount" && parent.name().ends_with(".PodSpec") && {
        let spec = path.split_last().and_then(|(_, spec)| path::find(whole.declared, spec));
        spec.and_then(|spec| spec["serviceAccountName"].as_str()).is_some_and(|name| !name.is_empty())
    }
}

/// Whether the value is an empty list or map of a Go type, which the server does not store.
fn is_empty_in_go(ty: Type<'_>, value: &Value) -> bool {
    ty.is_go()
        && match value {
            Value::Array(items) => items.is_empty() && ty.is_list(),
            Value::Object(entries) => entries.is_empty() && ty.is_map(),
            _ => false,
        }
}

/// Whether the type is a Go struct that is not behind a pointer, and so always exists.
fn is_always_present(ty: Type<'_>) -> bool {
    ty.is_go() && ty.default().is_some_and(Value::is_object)
}

/// Whether an empty value of this type means the same as none. Other structs mean something even when empty,
/// as `emptyDir: {}` and an empty selector do.
fn empty_means_absent(ty: Type<'_>) -> bool {
    is_always_present(ty) || (ty.is_go() && ty.is_map())
}
