//! Runs the comparison on a write before it is stored, to find the drift that the write would make.
//!
//! The authenticated user decides whether a write is a person's or a controller's. A field manager name is the client's
//! own claim, so it never helps a person. It can count against a controller, as when somebody runs kubectl with a
//! service account's token.

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::Author;
use super::new_drift::Transition;
use crate::ObjectRef;
use crate::declaration::{Basis, Declaration, Declarer};
use crate::deployers;
use crate::deployers::kubectl::LAST_APPLIED;
use crate::drift::attribute::field_managers::{self, FieldManager};
use crate::drift::attribute::{Attributor, Class};
use crate::drift::compare::{self, Sides, live};
use crate::drift::object_comparison::ObjectComparison;
use crate::drift::{Change, Classes, Field, ObjectDiff, ObjectVersion, Origin, Verdict};
use crate::path::{self, FieldPath};
use crate::schema::Schemas;

/// A write to a declared object.
pub struct ProposedWrite<'p> {
    pub author: Author,
    /// The request's `fieldManager` option. A delete has none, and neither has `kubectl scale`.
    pub field_manager: Option<&'p str>,
    pub object: &'p ObjectRef,
    pub declaration: &'p Declaration,
    /// `None` for a create.
    pub old: Option<&'p RawValue>,
    /// `None` for a delete.
    pub new: Option<&'p RawValue>,
}

impl ProposedWrite<'_> {
    /// `missing` for a delete, else `drifted` with the new drift, or `in-sync`. `None` if the objects cannot be read.
    pub fn judge(&self, schemas: &Schemas, classes: &Classes) -> Option<ObjectDiff> {
        let diff = |verdict| ObjectDiff::new(self.object.clone(), verdict, self.declaration.by.clone());
        let Some(new) = self.new else {
            return Some(diff(if self.may_be_own_object(classes) {
                Verdict::InSync
            } else {
                Verdict::Missing
            }));
        };
        let root = schemas.kind(&self.object.kind)?;
        let comparison = ObjectComparison {
            object: self.object,
            declaration: self.declaration,
            root,
            classes,
            dry_run: None,
            deployments: None,
        };
        let fields = self.drifted_fields(&comparison, new).ok()?;
        if fields.is_empty() {
            return Some(diff(Verdict::InSync));
        }
        let version = Some(Box::new(ObjectVersion::of(&live::parse(new).ok()?)));
        Some(ObjectDiff { fields, version, ..diff(Verdict::Drifted) })
    }

    /// Whether a controller writes to an object that it may have made itself. cert-manager, for one, applies its
    /// Secrets server-side with no owner reference, which looks just like a deployment by an unknown tool.
    ///
    /// An update must come under the field manager that applied the object. A delete names no field manager, so any
    /// controller's delete may be of its own object.
    fn may_be_own_object(&self, classes: &Classes) -> bool {
        let Declaration { basis, by: Declarer::FieldManager(applier), .. } = self.declaration else {
            return false;
        };
        self.author != Author::Person
            && matches!(basis, Basis::Writers | Basis::Untouched)
            && classes.of(applier) == Class::Unknown
            && !deployers::is_tool(applier)
            && (self.new.is_none() || self.field_manager == Some(applier))
    }

    fn drifted_fields(
        &self,
        comparison: &ObjectComparison<'_>,
        new_json: &RawValue,
    ) -> serde_json::Result<Vec<Field>> {
        let basis = self.declaration.basis;
        let managers_of = |json| comparison.field_managers(json);
        let mut old_managers = self.old.map(managers_of).transpose()?.unwrap_or_default();
        field_managers::mark_appliers_without_record(&mut old_managers);
        let new_managers = managers_of(new_json)?;
        let (mut old, mut new) = (self.old.map(live::parse).transpose()?, live::parse(new_json)?);
        let [old_last_applied, new_last_applied] =
            [old.as_ref(), Some(&new)].map(|side| side.and_then(last_applied));
        let is_terminating = old.as_ref().is_some_and(|old| old["metadata"]["deletionTimestamp"].is_string());

        let mut declared = match self.declaration.manifest() {
            Some(manifest) => serde_json::from_str(manifest.json.get())?,
            None if basis == Basis::LastApplied => old_last_applied.clone().unwrap_or_else(|| json!({})),
            None => old.clone().unwrap_or_else(|| json!({})),
        };
        // Normalizing changes the declaration by what the live object has, so each live object needs its own copy.
        let mut declared_for_old = declared.clone();
        if let Some(old) = &mut old {
            comparison.normalize(&mut declared_for_old, old);
        }
        comparison.normalize(&mut declared, &mut new);
        let whole = Sides { object: self.object, declared: &declared, live: &new };
        let old_sides = old.as_ref().map(|old| Sides { live: old, declared: &declared_for_old, ..whole });
        let differences_of = |sides| compare::differences(sides, comparison.root, false);
        let transition = Transition {
            author: self.author,
            may_be_own_object: self.may_be_own_object(comparison.classes),
            has_no_values: !self.declaration.has_values() && basis != Basis::LastApplied,
            old: old.as_ref(),
            whole,
            old_differences: old_sides.map(differences_of).unwrap_or_default(),
            written: old
                .as_ref()
                .map(|old| differences_of(Sides { declared: old, ..whole }))
                .unwrap_or_default(),
            old_managers: &old_managers,
            new_managers: &new_managers,
        };

        let mut drift = transition.new_drift(differences_of(whole));
        drift.retain(|difference| !(is_terminating && is_finalizer(&difference.path)));
        let (attributor, person) =
            (Attributor::new(whole, Vec::new(), None, true, None), FieldManager::person());
        let mut fields: Vec<Field> =
            drift.iter().filter_map(|difference| attributor.drift(difference, &[&person])).collect();
        crate::drift::label_ignored(self.declaration, whole, comparison.root, &mut fields);
        if let Some(substituted) = &self.declaration.substituted {
            fields.iter_mut().for_each(|field| substituted.mask(field));
        }

        let bookkeeping = |path: &[&str], is_removed| {
            let change = if is_removed { Change::Removed } else { Change::Changed };
            Field::new(FieldPath::of_fields(path), change, Origin::Cluster)
                .noting("it is the record of what was declared")
        };
        if basis == Basis::LastApplied && old_last_applied != new_last_applied {
            fields.push(bookkeeping(&["metadata", "annotations", LAST_APPLIED], new_last_applied.is_none()));
        // A rewrite takes values from the applier, and the server drops a field manager that is left with none.
        } else if !transition.rewrites_a_value()
            && self.hides_deployer(&transition, new_json, comparison.classes)
        {
            fields.push(bookkeeping(&["metadata", "managedFields"], true));
        }
        Ok(fields)
    }

    /// Whether the managed fields would no longer show who deployed the object. That needs no change of a value, and
    /// would leave the object unguarded against the next write.
    fn hides_deployer(&self, transition: &Transition<'_>, new: &RawValue, classes: &Classes) -> bool {
        let Transition { old_managers, new_managers, .. } = *transition;
        if transition.may_be_own_object {
            return false;
        }
        if transition.has_no_values && !old_managers.is_empty() && new_managers.is_empty() {
            return true;
        }
        let becomes_undeclared = !self.declaration.has_values()
            && matches!(self.declaration.by, Declarer::FieldManager(_))
            && Declaration::on_record(self.object, self.declaration.api(), new, None, classes).is_none();
        // An object also stops counting as deployed when a controller adopts it with an owner reference. That is a
        // controller's job, as long as it neither removes the applier nor poses as a deployer.
        let is_among = |managers: &[FieldManager], one: &FieldManager| {
            managers.iter().any(|it| it.entry.manager == one.entry.manager)
        };
        let keeps_deployers = || {
            old_managers.iter().all(|old| !old.is_applier || is_among(new_managers, old))
                && new_managers.iter().all(|new| new.class != Class::Deployer || is_among(old_managers, new))
        };
        becomes_undeclared && (self.author == Author::Person || !keeps_deployers())
    }
}

/// The stored object with the replicas of a `Scale`. `None` if the object has no `spec.replicas`, since a custom
/// resource may keep its replicas elsewhere.
pub fn scaled(stored: &RawValue, scale: &str) -> Option<Box<RawValue>> {
    let (mut whole, scale): (Value, Value) =
        (serde_json::from_str(stored.get()).ok()?, serde_json::from_str(scale).ok()?);
    *whole.pointer_mut("/spec/replicas")? = scale["spec"]["replicas"].as_i64().unwrap_or(0).into();
    *whole.pointer_mut("/metadata/resourceVersion")? = scale["metadata"]["resourceVersion"].clone();
    to_raw_value(&whole).ok()
}

fn is_finalizer(path: &[path::Step<'_>]) -> bool {
    path::is(path.get(..2).unwrap_or(path), &["metadata", "finalizers"])
}

fn last_applied(object: &Value) -> Option<Value> {
    serde_json::from_str(object["metadata"]["annotations"][LAST_APPLIED].as_str()?).ok()
}
