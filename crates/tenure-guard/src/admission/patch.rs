//! Turns an edit of a Rust value into a JSON Patch for the document that the value was read from.
//!
//! A Rust type may know only some of the document's fields, and may add defaults. So three texts are compared.
//! `before` and `after` are the value serialized around the callback, and show what the callback changed. `original`
//! is the document, and decides which steps will apply: a field that it lacks needs `add`, not `replace`. All three
//! stay text, and only the branches that differ are parsed.

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Result, Value};

use super::align::align;
use super::outline::{Node, Outline};
use crate::Failure;

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Step {
    Add { path: String, value: Box<RawValue> },
    Replace { path: String, value: Box<RawValue> },
    Remove { path: String },
    Move { from: String, path: String },
}

pub(super) fn between(original: &str, before: &str, after: &str) -> Result<Vec<Step>> {
    let mut walk = Walk { path: String::new(), steps: Vec::new() };
    if before != after {
        let [original, before, after] = [original, before, after].map(Outline::new);
        walk.object(original.root(), Some(before.root()), after.root())?;
    }
    Ok(walk.steps)
}

pub(crate) fn apply(document: &str, patch: &str) -> std::result::Result<Value, Failure> {
    let mut document = serde_json::from_str(document)?;
    json_patch::patch(&mut document, &serde_json::from_str::<json_patch::Patch>(patch)?)?;
    Ok(document)
}

struct Walk {
    path: String,
    steps: Vec<Step>,
}

impl Walk {
    /// `before` is `None` where the document has a value that the type does not serialize, such as an empty map.
    fn value(&mut self, segment: &str, original: Node, before: Option<Node>, after: Node) -> Result<()> {
        let parent = self.path.len();
        self.path = self.child(segment);
        let before = before.filter(|before| before.text() != "null");
        let all_begin = |bracket| {
            [original, after].into_iter().chain(before).all(|side| side.text().starts_with(bracket))
        };
        if all_begin('{') {
            self.object(original, before, after)?;
        } else if !(all_begin('[') && self.list(original, before, after)?) {
            self.steps.push(Step::Replace { path: self.path.clone(), value: raw(after)? });
        }
        self.path.truncate(parent);
        Ok(())
    }

    fn object(&mut self, original: Node, before: Option<Node>, after: Node) -> Result<()> {
        let (original, before, after) =
            (original.members(), before.map(Node::members).unwrap_or_default(), after.members());
        for key in before.keys().filter(|&key| !after.contains_key(key) && original.contains_key(key)) {
            self.steps.push(Step::Remove { path: self.child(key) });
        }
        for (key, &after) in &after {
            let before = before.get(key).copied();
            if before.is_some_and(|before| before.text() == after.text()) {
                continue;
            }
            match original.get(key) {
                Some(&original) => self.value(key, original, before, after)?,
                None => self.steps.push(Step::Add { path: self.child(key), value: raw(after)? }),
            }
        }
        Ok(())
    }

    /// Patches a list item by item. Items are moved instead of rewritten, so that fields unknown to the type move
    /// with them.
    ///
    /// Returns false if the list should be replaced whole: when it holds scalars, which have no unknown fields, or
    /// when the type sees a different number of items than the document has.
    fn list(&mut self, original: Node, before: Option<Node>, after: Node) -> Result<bool> {
        let [original, before, after] = [Some(original), before, Some(after)]
            .map(|list| Vec::from_iter(list.into_iter().flat_map(Node::children)));
        let has_scalars = before.iter().any(|item| !item.text().starts_with(['{', '[']));
        if has_scalars || original.len() != before.len() {
            return Ok(false);
        }
        // A type may keep its items in an order of its own, as a set does.
        let order = (before.len() > 1)
            .then(|| align(&before, &original).into_iter().collect::<Option<Vec<_>>>())
            .flatten();
        let before =
            order.map(|order| order.into_iter().map(|index| before[index]).collect()).unwrap_or(before);
        let sources = align(&before, &after);
        let mut kept: Vec<usize> = sources.iter().flatten().copied().collect();
        kept.sort_unstable();
        for gone in (0..before.len()).rev().filter(|index| kept.binary_search(index).is_err()) {
            self.steps.push(Step::Remove { path: self.child(&gone.to_string()) });
        }
        // The kept items that have not reached their final index yet, in their current order.
        let mut waiting = std::collections::VecDeque::from(kept);
        for (index, (&after, source)) in after.iter().zip(sources).enumerate() {
            let place = index.to_string();
            let Some(source) = source else {
                self.steps.push(Step::Add { path: self.child(&place), value: raw(after)? });
                continue;
            };
            let ahead = waiting.binary_search(&source).unwrap_or_default();
            waiting.remove(ahead);
            if ahead > 0 {
                self.steps.push(Step::Move {
                    from: self.child(&(index + ahead).to_string()),
                    path: self.child(&place),
                });
            }
            if before[source].text() != after.text() {
                self.value(&place, original[source], Some(before[source]), after)?;
            }
        }
        Ok(true)
    }

    fn child(&self, segment: &str) -> String {
        let mut path = String::with_capacity(self.path.len() + segment.len() + 8);
        path.push_str(&self.path);
        path.push('/');
        for c in segment.chars() {
            match c {
                '~' => path.push_str("~0"),
                '/' => path.push_str("~1"),
                other => path.push(other),
            }
        }
        path
    }
}

fn raw(node: Node) -> Result<Box<RawValue>> {
    RawValue::from_string(node.text().into())
}

#[cfg(test)]
mod tests;
