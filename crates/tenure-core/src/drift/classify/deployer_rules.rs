//! Labels as ignored the differences that the object's own deployer ignores.
//!
//! Unlike the user's policy, this runs while the object is at hand. The rules name list items by position, and may
//! point into a value that a report shows whole, so a report's paths alone cannot tell what a rule covers.

use serde_json::Value;

use crate::declaration::{Basis, Declaration};
use crate::deployers::{self, Mark};
use crate::drift::compare::{self, Difference, Mismatch, Sides};
use crate::drift::{Field, Label};
use crate::path::{self, FieldPath};
use crate::schema::Type;

/// `fields` are what differs between the two sides of `whole`.
pub(crate) fn label_ignored(
    declaration: &Declaration,
    whole: Sides<'_>,
    root: Type<'_>,
    fields: &mut [Field],
) {
    if fields.is_empty() {
        return;
    }
    if let Some(mark) = declared_mark(declaration, whole, fields) {
        return fields.iter_mut().for_each(|field| ignore(field, &mark.to_string()));
    }
    let is_selected = |rule: &&_| {
        let deployers::ignore_rules::IgnoreRule { target, .. } = rule;
        target.selects(whole.live) || target.selects(whole.declared) && declaration.basis != Basis::Writers
    };
    let rules = Vec::from_iter(
        declaration.ignore_rules.iter().chain(&declaration.random).map(|rule| &**rule).filter(is_selected),
    );
    for rule in &rules {
        let is_trusted =
            |field: &&mut Field| field.by.iter().any(|it| rule.field_managers.contains(&it.manager));
        fields.iter_mut().filter(is_trusted).for_each(|field| ignore(field, &rule.source));
    }
    if rules.iter().all(|rule| rule.places.is_empty()) {
        return;
    }

    // As the deployers do, remove the ignored places from both sides and compare again.
    let compare = |sides: Sides<'_>| {
        let mut remaining = Remaining::default();
        remaining.add(compare::differences(sides, root, declaration.basis == Basis::Writers), whole);
        remaining
    };
    let (mut before, mut declared, mut live) = (compare(whole), whole.declared.clone(), whole.live.clone());
    for rule in rules.iter().filter(|rule| !rule.places.is_empty()) {
        for place in &rule.places {
            [&mut declared, &mut live].into_iter().for_each(|side| place.remove_from(side));
        }
        let after = compare(Sides { declared: &declared, live: &live, ..whole });
        for field in fields.iter_mut().filter(|field| !rule.only_unowned || field.by.is_empty()) {
            if before.differ_at(&field.path) && !after.differ_at(&field.path) {
                ignore(field, &rule.source);
            }
        }
        before = after;
    }
}

/// The label or annotation by which the declaration asks its deployer to leave the object's edits alone. Where the
/// declared values are unknown, the live object's counts, unless it is itself an edit.
fn declared_mark(declaration: &Declaration, whole: Sides<'_>, fields: &[Field]) -> Option<&'static Mark> {
    let side = if declaration.basis == Basis::Writers { whole.live } else { whole.declared };
    let is_edit = |map: &str, key: &str| {
        let is_at = |path: &[&str]| fields.iter().any(|field| field.path.is(path));
        declaration.basis == Basis::Writers && (is_at(&["metadata", map, key]) || is_at(&["metadata", map]))
    };
    deployers::marks(&declaration.by).find(|mark| {
        ["labels", "annotations"]
            .into_iter()
            .any(|map| mark.is(side["metadata"][map][mark.key].as_str()) && !is_edit(map, mark.key))
    })
}

fn ignore(field: &mut Field, source: &str) {
    field.label = Label::Ignored;
    field.ignored_by.get_or_insert_with(|| source.to_owned());
}

/// The paths at which two sides differ.
#[derive(Default)]
struct Remaining {
    /// Additions, whose parts are listed too.
    added: Vec<FieldPath>,
    /// The other differences. Each stands for all that lies under it.
    whole: Vec<FieldPath>,
}

impl Remaining {
    /// `original` are the sides before anything was removed from them.
    fn add(&mut self, differences: Vec<Difference<'_>>, original: Sides<'_>) {
        for Difference { path, mismatch, .. } in differences {
            let was_emptied =
                |value: &Value, side| is_hollow(value) && path::find(side, &path) != Some(value);
            match mismatch {
                Mismatch::Added { live, .. } | Mismatch::Extra { live }
                    if was_emptied(live, original.live) => {}
                Mismatch::Removed { declared } if was_emptied(declared, original.declared) => {}
                Mismatch::Added { within, .. } => {
                    self.added.push(FieldPath::new(&path));
                    self.add(within, original);
                }
                _ => self.whole.push(FieldPath::new(&path)),
            }
        }
    }

    fn differ_at(&self, path: &FieldPath) -> bool {
        self.added.iter().chain(&self.whole).any(|it| it.starts_with(path))
            || self.whole.iter().any(|it| path.starts_with(it))
    }
}

/// Whether the value holds nothing but empty maps and lists.
fn is_hollow(value: &Value) -> bool {
    match value {
        Value::Object(entries) => entries.values().all(is_hollow),
        Value::Array(items) => items.iter().all(is_hollow),
        _ => false,
    }
}
