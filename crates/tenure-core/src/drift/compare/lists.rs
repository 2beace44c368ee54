//! The walk through a list: which items correspond, and when their order matters.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;

use super::defaults::Defaults;
use super::extent::Extent;
use super::order::Order;
use super::scalars;
use super::walk::{Mismatch, Walk};
use crate::path::{Key, Step};
use crate::schema::{Identity, Type};

impl<'a> Walk<'a> {
    /// Compares a list that at least one side has. If only one has an atomic list, the caller reports it.
    pub(crate) fn list(&mut self, ty: Type<'a>, declared: Option<&'a Value>, live: Option<&'a Value>) {
        let items = |side: Option<&'a Value>| side.and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        match (ty.identity(), declared, live) {
            (Identity::Keys(keys), ..) => {
                let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
                let pairs = self.keyed(ty.item(), &keys, items(declared), items(live));
                if self.order_changes_meaning(&pairs, Order::Free) {
                    self.report_order(&keys, &pairs);
                }
            }
            (Identity::Value, ..) => self.set(ty.item(), items(declared), items(live)),
            (Identity::Position, Some(whole_declared), Some(whole_live)) => {
                let (declared, live) = (items(declared), items(live));
                let Some(extent) = self.extent_of_items(ty.item(), declared, live) else { return };
                match natural_keys(ty, declared, live) {
                    Some(keys) => self.by_natural_keys(ty.item(), keys, declared, live),
                    None => self
                        .report_as(extent, Mismatch::Changed { declared: whole_declared, live: whole_live }),
                }
            }
            (Identity::Position, ..) => {}
        }
    }

    /// How far two atomic lists differ. `None` if they are the same.
    fn extent_of_items(&self, item: Type<'_>, declared: &[Value], live: &[Value]) -> Option<Extent> {
        // Items must match in order, except an autoscaler's metrics, which conversion between API versions
        // reorders.
        let within = match item.name().ends_with(".MetricSpec") {
            true => self.extent_in_any_order(item, declared, live),
            false => self.extent_in_order(item, declared, live),
        };
        match within {
            Some(Extent::Changed) if self.whole.are_merged_tolerations(&self.path, declared, live) => {
                Some(Extent::Extended)
            }
            _ => within.max((live.len() > declared.len()).then_some(Extent::Extended)),
        }
    }

    /// Looks for the declared items among the live ones, which may have others between them.
    fn extent_in_order(&self, item: Type<'_>, declared: &[Value], live: &[Value]) -> Option<Extent> {
        let mut rest = live.iter();
        let extent_of = |declared| {
            let mut extents = rest.by_ref().map(|live| self.atomic_extent(item, declared, live));
            extents.find(|extent| *extent < Some(Extent::Changed)).unwrap_or(Some(Extent::Changed))
        };
        declared.iter().filter_map(extent_of).max()
    }

    fn extent_in_any_order(&self, item: Type<'_>, declared: &[Value], live: &[Value]) -> Option<Extent> {
        let mut unmatched: Vec<&Value> = live.iter().collect();
        let has_all = declared.iter().all(|declared| {
            let found = unmatched.iter().position(|live| self.same_atomic_value(item, declared, live));
            found.map(|index| unmatched.swap_remove(index)).is_some()
        });
        (!has_all).then_some(Extent::Changed)
    }

    /// Compares a list whose items are identified by their values, such as `finalizers`.
    fn set(&mut self, item: Type<'a>, declared: &'a [Value], live: &'a [Value]) {
        // Nearly every member is spelled the same on both sides, which leaves few to compare pairwise.
        let only_in = |side: &'a [Value], other: &'a [Value]| {
            let other: HashSet<&Value> = other.iter().collect();
            side.iter().filter(|member| !other.contains(member)).collect::<Vec<_>>()
        };
        let (removed, mut added) = (only_in(declared, live), only_in(live, declared));
        for declared in removed {
            let respelled = || added.iter().position(|live| self.same_atomic_value(item, declared, live));
            match (!scalars::is_verbatim(item, declared)).then(respelled).flatten() {
                Some(index) => _ = added.remove(index),
                None => self.at(Step::Member(declared), |walk| walk.report(Mismatch::Removed { declared })),
            }
        }
        for live in added {
            self.at(Step::Member(live), |walk| walk.added_item(item, live));
        }
    }

    /// Pairs the items by the key fields in `names`, and compares each pair. Items with equal keys are paired
    /// in order. Returns the pairs in declared order.
    fn keyed(
        &mut self,
        item: Type<'a>,
        names: &[&'a str],
        declared: &'a [Value],
        live: &'a [Value],
    ) -> Vec<Pair<'a>> {
        let mut unmatched: HashMap<Vec<Key<'a>>, VecDeque<usize>> = HashMap::new();
        for (position, value) in live.iter().enumerate() {
            unmatched.entry(keys_of(item, names, value)).or_default().push_back(position);
        }
        let repeats = |(keys, positions): (&Vec<Key<'a>>, &VecDeque<usize>)| {
            (positions.len() > 1).then(|| keys.clone())
        };
        let repeated: HashSet<Vec<Key<'a>>> = unmatched.iter().filter_map(repeats).collect();

        let mut pairs = Vec::new();
        for declared in declared {
            let keys = keys_of(item, names, declared);
            let position = unmatched.get_mut(&keys).and_then(VecDeque::pop_front);
            let pair =
                position.and_then(|position| Some(Pair { declared, live: live.get(position)?, position }));
            self.at_item(repeated.contains(&keys), keys, |walk| match pair {
                Some(pair) => walk.compare_values(item, declared, pair.live, &Defaults::NONE),
                None => walk.report(Mismatch::Removed { declared }),
            });
            pairs.extend(pair);
        }
        let mut added: Vec<usize> = unmatched.into_values().flatten().collect();
        added.sort_unstable();
        for live in added.into_iter().filter_map(|position| live.get(position)) {
            let keys = keys_of(item, names, live);
            self.at_item(repeated.contains(&keys), keys, |walk| walk.added_item(item, live));
        }
        pairs
    }

    /// Visits one item. If its key is `repeated`, the managed fields track all the items with that key as one
    /// value.
    fn at_item(&mut self, repeated: bool, keys: Vec<Key<'a>>, visit: impl FnOnce(&mut Self)) {
        let outer = self.tracked;
        self.tracked = outer.or(repeated.then_some(self.path.len() + 1));
        self.at(Step::Item(keys), visit);
        self.tracked = outer;
    }

    /// Compares an atomic list item by item. The server still treats the list as one value. The keys only let
    /// the report name the field that differs.
    fn by_natural_keys(
        &mut self,
        item: Type<'a>,
        keys: &[&'a str],
        declared: &'a [Value],
        live: &'a [Value],
    ) {
        let outer = (self.tracked, self.in_atomic);
        (self.tracked, self.in_atomic) = (self.tracked.or(Some(self.path.len())), true);
        let pairs = self.keyed(item, keys, declared, live);
        if self.order_changes_meaning(&pairs, Order::Matters) {
            self.report_order(keys, &pairs);
        }
        (self.tracked, self.in_atomic) = outer;
    }

    /// `otherwise` holds for a list whose name says nothing of its order.
    fn order_changes_meaning(&self, pairs: &[Pair<'_>], otherwise: Order) -> bool {
        is_reordered(pairs)
            && match Order::of(&self.path).unwrap_or(otherwise) {
                Order::Matters => true,
                _ if self.with_any_order => true,
                Order::OfVariables => changes_an_expansion(pairs),
                Order::Free => false,
            }
    }

    fn report_order(&mut self, keys: &[&str], pairs: &[Pair<'_>]) {
        let key = keys.first().copied().unwrap_or_default();
        let names = |pairs: &[Pair<'_>]| pairs.iter().map(|pair| pair.live[key].clone()).collect();
        let mut in_live_order = pairs.to_vec();
        in_live_order.sort_by_key(|pair| pair.position);
        self.report(Mismatch::Reordered { declared: names(pairs), live: names(&in_live_order) });
    }
}

#[derive(Clone, Copy)]
struct Pair<'a> {
    declared: &'a Value,
    live: &'a Value,
    /// The item's index in the live list.
    position: usize,
}

fn is_reordered(pairs: &[Pair<'_>]) -> bool {
    !pairs.is_sorted_by_key(|pair| pair.position)
}

fn keys_of<'a>(item: Type<'a>, names: &[&'a str], value: &'a Value) -> Vec<Key<'a>> {
    let key = |&name: &&'a str| {
        let written = value.get(name).filter(|key| !(key.is_null() || (item.is_go() && *key == "")));
        let value = written.or_else(|| item.field(name)?.default())?;
        Some(Key { name, value })
    };
    names.iter().filter_map(key).collect()
}

/// Guesses the fields that identify the items of a custom resource's list, when its schema gives no keys.
/// `None` if no candidate tells all the items apart.
fn natural_keys(list: Type<'_>, declared: &[Value], live: &[Value]) -> Option<&'static [&'static str]> {
    const CANDIDATES: [&[&str]; 4] =
        [&["containerPort", "protocol"], &["port", "protocol"], &["name"], &["mountPath"]];
    let identifies = |names: &[&str], items: &[Value]| {
        let mut seen = HashSet::new();
        items.iter().all(|item| {
            let first = names.first().map_or(&Value::Null, |name| &item[*name]);
            (first.is_string() || first.is_number()) && seen.insert(keys_of(list.item(), names, item))
        })
    };
    let fits = |names: &&[&str]| !list.is_go() && identifies(names, declared) && identifies(names, live);
    CANDIDATES.into_iter().find(fits)
}

/// Whether reordering `env` changes what a `$(NAME)` expands to. It expands only if NAME is defined earlier.
fn changes_an_expansion(variables: &[Pair<'_>]) -> bool {
    let mut first_defined: HashMap<&str, (usize, usize)> = HashMap::new();
    for (index, variable) in variables.iter().enumerate() {
        let name = variable.live["name"].as_str().unwrap_or_default();
        first_defined.entry(name).or_insert((index, variable.position));
    }
    variables.iter().enumerate().any(|(index, variable)| {
        let text = variable.declared["value"].as_str().unwrap_or_default().replace("$$", "");
        let references = text.split("$(").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        references
            .filter_map(|name| first_defined.get(name))
            .any(|&(declared, live)| (declared < index) != (live < variable.position))
    })
}
