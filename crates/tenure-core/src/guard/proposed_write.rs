//! The one comparison, asked before a write: which drift would be new?
//!
//! A client chooses its own field manager name, so the authenticated user decides whether a write is a person's or a
//! controller's. The name can only count against a controller, as when somebody runs kubectl with its token.

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::declaration::{Basis, Declaration, Declarer};
use crate::deployers::kubectl::LAST_APPLIED;
use crate::drift::attribute::field_managers::{self, FieldManager};
use crate::drift::attribute::{Attributor, Class};
use crate::drift::compare::{self, Difference, Mismatch, Sides, live};
use crate::drift::comparison::Comparison;
use crate::drift::{Change, Classes, DeployedObject, Field, ObjectDiff, ObjectVersion, Origin, Verdict};
use crate::path::{self, FieldPath};
use crate::schema::Schemas;
use crate::{ApiVersion, ObjectRef};

/// Who makes a write, going by the authenticated user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Person,
    /// May set what is not declared, and replace a declared `caBundle`.
    Controller,
    /// A controller that may also change declared replicas.
    Autoscaler,
}

/// A write to a declared object.
pub struct ProposedWrite<'p> {
    pub author: Author,
    pub object: &'p ObjectRef,
    pub declaration: &'p Declaration,
    /// `None` for a create.
    pub old: Option<&'p RawValue>,
    /// `None` for a delete.
    pub new: Option<&'p RawValue>,
}

impl Declaration {
    /// What a stored object says of its own deployment. `lister` is the manager that lists it, if one does.
    pub fn on_record(
        object: &ObjectRef,
        api: &ApiVersion,
        stored: &RawValue,
        lister: Option<&Declarer>,
        classes: &Classes,
    ) -> Option<Self> {
        let applied =
            DeployedObject::of(object, stored, classes).ok().flatten().and_then(|trace| trace.applied);
        let by = lister
            .cloned()
            .or_else(|| Some(Declarer::FieldManager(applied.as_ref()?.manager.as_str().into())))?;
        Some(match applied.and_then(|applied| applied.api) {
            Some(sent) => Self::without_manifest(sent, by, Basis::LastApplied, false),
            None => Self::without_manifest(api.clone(), by, Basis::Writers, false),
        })
    }

    /// Whether it holds values of its own, and not just the object's.
    pub fn has_values(&self) -> bool {
        self.manifest().is_some()
    }
}

impl ProposedWrite<'_> {
    /// `missing` for a delete, else `drifted` with the new drift, or `in-sync`. `None` if the objects cannot be read.
    pub fn judge(&self, schemas: &Schemas, classes: &Classes) -> Option<ObjectDiff> {
        let report = |verdict| ObjectDiff::new(self.object.clone(), verdict, self.declaration.by.clone());
        let Some(new) = self.new else {
            return Some(report(if self.may_be_own_object(classes) {
                Verdict::InSync
            } else {
                Verdict::Missing
            }));
        };
        let root = schemas.kind(&self.object.kind)?;
        let comparison =
            Comparison { object: self.object, declaration: self.declaration, root, classes, dry_run: None };
        let is_disowned = !self.declaration.has_values()
            && matches!(self.declaration.by, Declarer::FieldManager(_))
            && Declaration::on_record(self.object, self.declaration.api(), new, None, classes).is_none();

        let version = Some(Box::new(ObjectVersion::of(&live::parse(new).ok()?)));
        let fields = self.new_drift(&comparison, new, is_disowned).ok()?;
        let verdict = if fields.is_empty() { Verdict::InSync } else { Verdict::Drifted };
        Some(ObjectDiff { fields, version, ..report(verdict) })
    }

    /// Whether a controller writes to an object that it may have made itself. cert-manager, for one, applies its
    /// Secrets server-side with no owner reference, which looks just like a deployment by an unknown tool.
    fn may_be_own_object(&self, classes: &Classes) -> bool {
        let Declaration { basis, by, .. } = self.declaration;
        self.author != Author::Person
            && matches!(basis, Basis::Writers | Basis::Untouched)
            && matches!(by, Declarer::FieldManager(manager) if classes.of(manager) == Class::Unknown)
    }

    /// `is_disowned` says that the new object would show no deployer, though no value need change for that.
    fn new_drift(
        &self,
        comparison: &Comparison<'_>,
        new: &RawValue,
        is_disowned: bool,
    ) -> serde_json::Result<Vec<Field>> {
        let basis = self.declaration.basis;
        let mut old_owners = self.old.map(|old| comparison.owners(old)).transpose()?.unwrap_or_default();
        field_managers::mark_appliers_without_record(&mut old_owners);
        let new_owners = comparison.owners(new)?;
        let (mut old, mut new) = (self.old.map(live::parse).transpose()?, live::parse(new)?);
        let [old_record, new_record] = [old.as_ref(), Some(&new)].map(|side| side.and_then(last_applied));
        let is_terminating = old.as_ref().is_some_and(|old| old["metadata"]["deletionTimestamp"].is_string());

        let mut declared = match self.declaration.manifest() {
            Some(manifest) => serde_json::from_str(manifest.json.get())?,
            None if basis == Basis::LastApplied => old_record.clone().unwrap_or_else(|| json!({})),
            None => old.clone().unwrap_or_else(|| json!({})),
        };
        // Preparing changes both sides, each by what the other has.
        let mut declared_for_old = declared.clone();
        if let Some(old) = &mut old {
            comparison.normalize(&mut declared_for_old, old);
        }
        comparison.normalize(&mut declared, &mut new);
        let whole = Sides { object: self.object, declared: &declared, live: &new };
        let before = old.as_ref().map(|old| {
            compare::differences(
                Sides { live: old, declared: &declared_for_old, ..whole },
                comparison.root,
                false,
            )
        });
        let has_no_values = !self.declaration.has_values() && basis != Basis::LastApplied;
        let may_be_own_object = self.may_be_own_object(comparison.classes);
        let write = Write {
            author: self.author,
            may_be_own_object,
            old: old.as_ref(),
            new: &new,
            before: before.unwrap_or_default(),
            has_no_values,
            old_owners: &old_owners,
            new_owners: &new_owners,
        };

        let mut made = Vec::new();
        write.keep_new(compare::differences(whole, comparison.root, false), &mut made);
        made.retain(|difference| !(is_terminating && is_finalizer(&difference.path)));
        let (attributor, person) =
            (Attributor::new(whole, Vec::new(), None, true, None), FieldManager::person());
        let mut fields: Vec<Field> =
            made.iter().filter_map(|difference| attributor.drift(difference, &[&person])).collect();

        let record = |path: &[&str], is_gone| {
            let change = if is_gone { Change::Removed } else { Change::Changed };
            Field::new(FieldPath::of_fields(path), change, Origin::Cluster)
                .noting("it is the record of what was declared")
        };
        let loses_deployer = is_disowned || has_no_values && !old_owners.is_empty() && new_owners.is_empty();
        if basis == Basis::LastApplied && old_record != new_record {
            fields.push(record(&["metadata", "annotations", LAST_APPLIED], new_record.is_none()));
        } else if loses_deployer && !may_be_own_object {
            fields.push(record(&["metadata", "managedFields"], true));
        }
        Ok(fields)
    }
}

/// The stored object as a write to its `scale` leaves it. `None` if it keeps its replicas elsewhere, as a custom
/// resource may.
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

struct Write<'w> {
    author: Author,
    may_be_own_object: bool,
    old: Option<&'w Value>,
    new: &'w Value,
    /// How the old object differed.
    before: Vec<Difference<'w>>,
    /// Only the old object's owners tell which fields are declared.
    has_no_values: bool,
    old_owners: &'w [FieldManager],
    new_owners: &'w [FieldManager],
}

impl Write<'_> {
    fn keep_new<'d>(&self, differences: Vec<Difference<'d>>, made: &mut Vec<Difference<'d>>) {
        for mut difference in differences {
            let within = match &mut difference.mismatch {
                Mismatch::Added { within, .. } => std::mem::take(within),
                _ => Vec::new(),
            };
            let (path, owned_path) = (&difference.path, difference.owned_path());
            let was = self.old.map(|old| path::find(old, path));
            let was_a_persons = || {
                self.old_owners
                    .iter()
                    .any(|owner| owner.class == Class::Person && owner.entry.owns(owned_path))
            };
            let was_deployed = || {
                !self.has_no_values
                    || self.old_owners.iter().any(|owner| owner.is_applier && owner.entry.owns(owned_path))
            };
            let is_new = match &difference.mismatch {
                Mismatch::Removed { .. } => !self.was_removed(path) && was_deployed(),
                _ if was == Some(path::find(self.new, path)) => false,
                Mismatch::Added { live, .. }
                    if was.flatten().is_some() && (live.is_object() || !within.is_empty()) =>
                {
                    let mut inner = Vec::new();
                    self.keep_new(within, &mut inner);
                    // As in a report: an item stays its controller's, and only what is written into it is drift.
                    if matches!(path.last(), Some(path::Step::Item(_))) && !was_a_persons() {
                        made.append(&mut inner);
                    }
                    !inner.is_empty()
                }
                // What the server or a webhook filled in belongs to no manager.
                Mismatch::Added { .. } | Mismatch::Allocated { .. } => {
                    self.new_owners.is_empty()
                        || self.new_owners.iter().any(|owner| owner.entry.owns(owned_path))
                }
                Mismatch::Reordered { live, .. } if self.was_reordered(path, live) => false,
                Mismatch::Pruned { .. } => false,
                // One edit must not leave a field open to the next.
                _ => was_deployed() || was_a_persons(),
            };
            if is_new && !self.is_a_controllers_job(&difference, was_deployed()) {
                made.push(difference);
            }
        }
    }

    fn is_a_controllers_job(&self, difference: &Difference<'_>, was_deployed: bool) -> bool {
        match self.author {
            Author::Person => return false,
            Author::Autoscaler if path::is(&difference.path, &["spec", "replicas"]) => return true,
            Author::Autoscaler | Author::Controller => {}
        }
        // People and pipelines use service accounts too, and `scan` reports what their tools add.
        let is_by_a_tool = self.new_owners.iter().any(|owner| {
            matches!(owner.class, Class::Person | Class::Deployer)
                && owner.entry.owns(difference.owned_path())
        });
        let is_open = match difference.mismatch {
            Mismatch::Added { .. } | Mismatch::Allocated { .. } => true,
            // Manifests often hold a placeholder here, and the webhook fails until an injector has replaced it.
            Mismatch::Changed { .. } if path::ends_with(&difference.path, &["caBundle"]) => true,
            _ => !was_deployed || self.may_be_own_object,
        };
        is_open && !is_by_a_tool
    }

    fn was_removed(&self, path: &[path::Step<'_>]) -> bool {
        self.before
            .iter()
            .any(|old| matches!(old.mismatch, Mismatch::Removed { .. }) && path.starts_with(&old.path))
    }

    fn was_reordered(&self, path: &[path::Step<'_>], order: &Value) -> bool {
        self.before.iter().any(|old| {
            old.path == path && matches!(&old.mismatch, Mismatch::Reordered { live, .. } if live == order)
        })
    }
}
