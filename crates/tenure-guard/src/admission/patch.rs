//! The JSON Patch that carries a typed edit over to the document that the type was read from.
//!
//! A type sees only part of a document, and may add defaults. So there are three sides: `before` and `after` tell
//! what the callback changed, and `original` tells which steps will apply. All stay text, and only the branches that
//! differ are opened.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Result, Value};

use super::align::align;
use crate::Failure;

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Step {
    Add { path: String, value: Box<RawValue> },
    Replace { path: String, value: Box<RawValue> },
    Remove { path: String },
    Move { from: String, path: String },
}

#[derive(Deserialize, Eq, Ord, PartialEq, PartialOrd)]
pub(super) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

pub(super) type Members<'a> = BTreeMap<Key<'a>, &'a RawValue>;

pub(super) fn between(original: &str, before: &str, after: &str) -> Result<Vec<Step>> {
    let mut walk = Walk { path: String::new(), steps: Vec::new() };
    if before != after {
        walk.object(original, before, after)?;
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
    /// `before` is `None` where the type left out what the document has, as it may an empty map.
    fn value(
        &mut self,
        segment: &str,
        original: &RawValue,
        before: Option<&RawValue>,
        after: &RawValue,
    ) -> Result<()> {
        let parent = self.path.len();
        self.path = self.child(segment);
        let before = before.map(RawValue::get).filter(|before| *before != "null");
        let all_begin = |bracket| {
            [original.get(), after.get()].into_iter().chain(before).all(|side| side.starts_with(bracket))
        };
        if all_begin('{') {
            self.object(original.get(), before.unwrap_or("{}"), after.get())?;
        } else if !(all_begin('[') && self.list(original.get(), before.unwrap_or("[]"), after.get())?) {
            self.steps.push(Step::Replace { path: self.path.clone(), value: after.to_owned() });
        }
        self.path.truncate(parent);
        Ok(())
    }

    fn object(&mut self, original: &str, before: &str, after: &str) -> Result<()> {
        let [original, before, after] = [original, before, after].map(serde_json::from_str::<Members>);
        let (original, before, after) = (original?, before?, after?);
        for key in before.keys().filter(|key| !after.contains_key(key) && original.contains_key(key)) {
            self.steps.push(Step::Remove { path: self.child(&key.0) });
        }
        for (key, &after) in &after {
            let before = before.get(key).copied();
            match original.get(key) {
                _ if before.is_some_and(|before| before.get() == after.get()) => {}
                Some(original) => self.value(&key.0, original, before, after)?,
                None => self.steps.push(Step::Add { path: self.child(&key.0), value: after.to_owned() }),
            }
        }
        Ok(())
    }

    /// Items are moved, not written again, so that what the type does not know of them moves too. Returns false if
    /// the type sees another number of items than the document has, as a set may.
    fn list(&mut self, original: &str, before: &str, after: &str) -> Result<bool> {
        let [original, before, after] = [original, before, after].map(serde_json::from_str::<Vec<&RawValue>>);
        let (original, before, after) = (original?, before?, after?);
        if original.len() != before.len() {
            return Ok(false);
        }
        let sources = align(&before, &after);
        let mut kept: Vec<usize> = sources.iter().flatten().copied().collect();
        kept.sort_unstable();
        for gone in (0..before.len()).rev().filter(|index| kept.binary_search(index).is_err()) {
            self.steps.push(Step::Remove { path: self.child(&gone.to_string()) });
        }
        // The items that stand behind those already in place.
        let mut waiting = std::collections::VecDeque::from(kept);
        for (index, (&after, source)) in after.iter().zip(sources).enumerate() {
            let place = index.to_string();
            let Some(source) = source else {
                self.steps.push(Step::Add { path: self.child(&place), value: after.to_owned() });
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
            if before[source].get() != after.get() {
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

#[cfg(test)]
mod tests;
