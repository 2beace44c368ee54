//! What it takes to be rid of a finding: `revert` changes the live object, and `keep` the declaration.
//!
//! Both start from the comparison's findings, and turn each into an [`Edit`] of one side. `hand_back` then returns the
//! ownership of values to the deployer, `recreate` makes a missing object again, and `undo` takes a revert back.

mod edit;
mod hand_back;
mod keep;
mod recreate;
mod report;
mod revert;
mod undo;

use serde_json::Value;
use serde_json::value::RawValue;

pub use self::edit::Edit;
pub use self::hand_back::{HandBack, may_hold_leftovers};
pub use self::keep::{KnownSecrets, is_same_but_for};
pub use self::report::{MendReport, MendedField, MendedObject, Progress};
pub use self::revert::Reversion;
pub use self::undo::{Replaced, Undo};
use super::compare::{self, Difference, Mismatch, Sides};
use super::object_comparison::ObjectComparison;
use super::{Classes, Field, Label, ObjectDiff};
use crate::declaration::{Basis, DeclaredObject};
use crate::deployers::kubectl::LAST_APPLIED;
use crate::path::{self, FieldPath, Step};
use crate::schema::Type;

/// The field manager of a revert, until it has handed the values back. It counts as a person's tool, so that nobody
/// gains anything by using the name.
pub const REVERT_MANAGER: &str = "tenure.revert";
/// The field manager that brings a reverted edit back.
pub const UNDO_MANAGER: &str = "tenure.undo";

/// One declared object, with its findings. Those that are labelled as drift are to be mended.
#[derive(Clone, Copy)]
pub struct Subject<'s> {
    pub declared: &'s DeclaredObject<'s>,
    pub diff: &'s ObjectDiff,
    pub root: Type<'s>,
    pub classes: &'s Classes,
}

impl ObjectDiff {
    /// Leaves as drift only what `is_chosen`. It is given `None` for a whole object that is missing or extra.
    pub fn narrowed(&self, is_chosen: impl Fn(Option<&Field>) -> bool) -> Self {
        let mut narrowed = self.clone();
        let unchosen =
            narrowed.fields.iter_mut().filter(|it| it.label == Label::Drift && !is_chosen(Some(it)));
        unchosen.for_each(|field| field.label = Label::Filtered);
        if self.differs_whole() && !is_chosen(None) {
            narrowed.label = Label::Filtered;
        }
        narrowed
    }
}

/// One side of a comparison.
struct Side {
    whole: Value,
    normalized: Value,
}

/// A declaration beside one state of its live object.
struct Compared<'c> {
    comparison: ObjectComparison<'c>,
    declared: Side,
    live: Side,
}

impl<'s> Subject<'s> {
    fn compared(&self, stored: Value) -> Compared<'s> {
        let (object, declaration) = (&self.declared.object, &self.declared.declaration);
        let (root, classes) = (self.root, self.classes);
        let comparison =
            ObjectComparison { object, declaration, root, classes, dry_run: None, deployments: None };
        let last_applied = stored["metadata"]["annotations"][LAST_APPLIED].as_str();
        let last_applied = last_applied.filter(|_| declaration.basis == Basis::LastApplied);
        let manifest = declaration.manifest().map(|it| it.json.get()).or(last_applied).unwrap_or("{}");
        let manifest: Value = serde_json::from_str(manifest).unwrap_or_default();
        let [mut declared, mut live] =
            [manifest, stored].map(|whole| Side { normalized: whole.clone(), whole });
        comparison.normalize(&mut declared.normalized, &mut live.normalized);
        Compared { comparison, declared, live }
    }
}

impl Compared<'_> {
    fn sides(&self) -> Sides<'_> {
        Sides {
            object: self.comparison.object,
            declared: &self.declared.normalized,
            live: &self.live.normalized,
        }
    }

    /// All that differs, whoever wrote it. The parts of an added item follow that item.
    fn differences(&self, with_defaults: bool) -> Vec<Difference<'_>> {
        fn flatten<'d>(differences: Vec<Difference<'d>>, all: &mut Vec<Difference<'d>>) {
            for mut difference in differences {
                let within = match &mut difference.mismatch {
                    Mismatch::Added { within, .. } => std::mem::take(within),
                    _ => Vec::new(),
                };
                all.push(difference);
                flatten(within, all);
            }
        }
        let mut all = Vec::new();
        flatten(compare::differences(self.sides(), self.comparison.root, with_defaults), &mut all);
        all
    }
}

/// Makes one side of a comparison agree with the other, one difference at a time.
struct Mender<'m> {
    /// The side that stays, normalized.
    model: &'m Value,
    /// The side that changes, as it was compared.
    target: &'m Side,
    differences: &'m [Difference<'m>],
    /// The paths of the differences that are to go.
    chosen: &'m [Vec<Step<'m>>],
}

impl Mender<'_> {
    /// `value` is what the model has at the difference, and `current` the target with the edits so far. `is_lacking`
    /// says that the target has nothing there.
    fn edit(
        &self,
        difference: &Difference<'_>,
        value: Option<Value>,
        is_lacking: bool,
        current: &Value,
    ) -> Edit {
        let path = &difference.path[..];
        if let Some(edit) = Edit::of_repeated_item(path, self.model, current) {
            return edit;
        }
        // An atomic list may hold items that are never compared, such as a Node's conditions among its taints.
        let [whole, compared] =
            [&self.target.whole, &self.target.normalized].map(|side| path::find(side, path));
        let is_hidden =
            |item: &&Value| compared.and_then(Value::as_array).is_some_and(|it| !it.contains(item));
        let hidden =
            Vec::from_iter(whole.and_then(Value::as_array).into_iter().flatten().filter(is_hidden).cloned());
        match value {
            _ if !hidden.is_empty() => {
                let items = value.as_ref().and_then(Value::as_array).into_iter().flatten().cloned();
                Edit::new(path, Some(items.chain(hidden).collect()))
            }
            Some(item) if is_lacking => Edit::of_addition(path, item, self.model, current),
            None => Edit::new(self.widened(path), None),
            value => Edit::new(path, value),
        }
    }

    /// What must go for the value at `path` to go: the outermost struct around it in which only defaults would be left.
    fn widened<'p>(&self, path: &'p [Step<'p>]) -> &'p [Step<'p>] {
        let is_chosen = |it: &Difference<'_>| self.chosen.iter().any(|chosen| it.path.starts_with(chosen));
        let can_go = |holder: &&[Step<'_>]| {
            path::find(self.model, holder).is_none()
                && path::find(&self.target.whole, holder) == path::find(&self.target.normalized, holder)
                && self.differences.iter().filter(|it| it.path.starts_with(holder)).all(is_chosen)
        };
        (1..path.len()).map(|length| &path[..length]).find(can_go).unwrap_or(path)
    }
}

fn difference_at<'d>(differences: &'d [Difference<'d>], path: &FieldPath) -> Option<&'d Difference<'d>> {
    let steps = path.steps();
    differences.iter().find(|it| it.path == steps)
}

fn parse(object: &RawValue) -> Value {
    serde_json::from_str(object.get()).unwrap_or_default()
}
