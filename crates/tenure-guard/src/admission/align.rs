//! Matches the items of a list after a mutation with the items before it, so that a patch can move an item instead of
//! rewriting it.

use std::collections::{HashMap, VecDeque};

use super::outline::{Members, Node};

/// Comparing every pair of edited items takes quadratic time. Beyond this many pairs, the comparison of fields is
/// skipped.
const MOST_PAIRS: usize = 10_000;

/// For each item of `after`, its index in `before`, or `None` if the item is new. Two items match if, from the
/// strongest evidence to the weakest: they are identical, they have the same `name`, most of their fields are the
/// same, or the old item has no name and both have the same index.
pub(super) fn align(before: &[Node], after: &[Node]) -> Vec<Option<usize>> {
    let mut pairs = Pairs { sources: vec![None; after.len()], taken: vec![false; before.len()] };
    pairs.by_key(|index| Some(before[index].text()), |index| Some(after[index].text()));

    let open = |items: &[Node], is_paired: &dyn Fn(usize) -> bool| -> Vec<usize> {
        (0..items.len()).filter(|&index| !is_paired(index)).collect()
    };
    let (old, new) =
        (open(before, &|index| pairs.taken[index]), open(after, &|index| pairs.sources[index].is_some()));
    if old.is_empty() || new.is_empty() {
        return pairs.sources;
    }
    let (old_fields, new_fields) = (fields(before, &old), fields(after, &new));
    pairs.by_key(|index| name(old_fields.get(&index)?), |index| name(new_fields.get(&index)?));

    if old.len() * new.len() <= MOST_PAIRS {
        let mut candidates = Vec::new();
        for (&to, edited) in new_fields.iter().filter(|(to, _)| pairs.sources[**to].is_none()) {
            let alike = old_fields.iter().filter_map(|(&from, item)| Some((likeness(item, edited)?, from)));
            candidates
                .extend(alike.map(|(shared, from)| (std::cmp::Reverse(shared), from.abs_diff(to), from, to)));
        }
        candidates.sort_unstable();
        candidates.into_iter().for_each(|(_, _, from, to)| pairs.join(from, to));
    }

    let is_nameless = |index: &usize| old_fields.get(index).and_then(name).is_none();
    old.into_iter()
        .filter(|&index| index < after.len())
        .filter(is_nameless)
        .for_each(|index| pairs.join(index, index));
    pairs.sources
}

struct Pairs {
    sources: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Pairs {
    fn join(&mut self, from: usize, to: usize) {
        if self.sources[to].is_none() && !self.taken[from] {
            self.sources[to] = Some(from);
            self.taken[from] = true;
        }
    }

    fn by_key<'a>(&mut self, old: impl Fn(usize) -> Option<&'a str>, new: impl Fn(usize) -> Option<&'a str>) {
        // Items that are equal in the user's type may differ in fields that the type does not know. So an item first
        // matches the item at its own index.
        for index in 0..self.taken.len().min(self.sources.len()) {
            if old(index).is_some_and(|key| Some(key) == new(index)) {
                self.join(index, index);
            }
        }
        let mut free = HashMap::<&str, VecDeque<usize>>::new();
        for (from, key) in (0..self.taken.len())
            .filter(|&from| !self.taken[from])
            .filter_map(|from| Some((from, old(from)?)))
        {
            free.entry(key).or_default().push_back(from);
        }
        for to in 0..self.sources.len() {
            if !free.is_empty()
                && self.sources[to].is_none()
                && let Some(from) = new(to).and_then(|key| free.get_mut(key)?.pop_front())
            {
                self.join(from, to);
            }
        }
    }
}

fn fields<'a>(items: &[Node<'a>], indices: &[usize]) -> HashMap<usize, Members<'a>> {
    indices.iter().map(|&index| (index, items[index].members())).collect()
}

fn name<'a>(item: &Members<'a>) -> Option<&'a str> {
    item.get("name").map(|name| name.text())
}

/// How many fields stayed the same, if that is at least half of them.
fn likeness(item: &Members, edited: &Members) -> Option<usize> {
    let shared = item
        .iter()
        .filter(|(key, value)| edited.get(*key).is_some_and(|other| other.text() == value.text()))
        .count();
    (shared > 0 && shared * 2 >= item.len()).then_some(shared)
}
