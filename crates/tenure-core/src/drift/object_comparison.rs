//! Runs the first two stages on one live object: compare, then attribute.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::attribute::field_managers::{self, FieldManager};
use super::attribute::{Attributed, Attributor, Classes, put_back};
use super::compare::normalize::{normalize, normalize_with_marks};
use super::compare::{self, Difference, Mismatch, Sides, live};
use super::update::{Updater, restart_mark};
use super::{Change, Deployments, Field, ObjectVersion, Origin};
use crate::declaration::{Basis, Declaration};
use crate::deployers::helm::{self, Upgrade};
use crate::deployers::kubectl::LAST_APPLIED;
use crate::metadata::Metadata;
use crate::path::{self, FieldPath};
use crate::schema::Type;
use crate::{ObjectRef, managed_fields};

pub(crate) struct ObjectComparison<'c> {
    pub object: &'c ObjectRef,
    pub declaration: &'c Declaration,
    pub root: Type<'c>,
    pub classes: &'c Classes,
    pub dry_run: Option<&'c RawValue>,
    pub deployments: Option<&'c dyn Deployments>,
}

impl<'c> ObjectComparison<'c> {
    pub(crate) fn with(&self, json: &RawValue) -> serde_json::Result<(Attributed, ObjectVersion)> {
        let (object, basis) = (self.object, self.declaration.basis);
        let mut live = live::parse(json)?;
        let annotations = live.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
        let last_applied =
            annotations.and_then(|annotations| annotations.get_mut(LAST_APPLIED)).map(Value::take);
        let last_applied = last_applied.as_ref().and_then(Value::as_str);
        let mut declared: Value = match self.declaration.manifest() {
            Some(manifest) => serde_json::from_str(manifest.json.get())?,
            // The annotation is taken from this same read of the object, so it cannot be older than the
            // values that it is compared with.
            None if basis == Basis::LastApplied => serde_json::from_str(last_applied.unwrap_or_default())?,
            None => json!({"metadata": {}}),
        };
        // A hook may be absent, and so it may be on its way out.
        let mut attributed =
            if self.declaration.is_hook() { Attributed::default() } else { terminating(&live) };
        let version = ObjectVersion::of(&live);
        let release = (basis == Basis::Manifest).then(|| helm::release_of(&live)).flatten();
        // In a release that Helm 4 applies, it matters who owns a value even if it is in sync.
        let may_be_held = (release.is_some() || basis == Basis::Release { server_side: true })
            && put_back::may_name_a_person(json.get(), self.classes);
        let next_apply = may_be_held.then(|| Upgrade::server_side(object, self.root, &declared));
        let deployments = self.deployments.filter(|_| !self.declaration.is_hook());
        let restarts = deployments.is_some()
            && restart_mark(&declared).is_some_and(|it| Some(it) != restart_mark(&live));
        let is_outside_release = basis == Basis::Manifest
            && self.declaration.installed_as.as_deref().is_some_and(|it| Some(it) != release.as_ref());
        let upgrade = self.normalize(&mut declared, &mut live);

        let stored = self.dry_run_result(&declared, &live)?;
        let whole = Sides { object, declared: &declared, live: &live };
        // For most objects of a plan, one walk shows that there is nothing to write, and so no drift either.
        let deployments = deployments.filter(|_| {
            restarts || is_outside_release || !compare::stored_differences(whole, self.root).is_empty()
        });
        let is_settled = self.deployments.is_some() && deployments.is_none();
        let mut differences = if is_settled {
            Vec::new()
        } else {
            compare::differences(whole, self.root, basis == Basis::Writers)
        };
        if let Some(stored) = &stored {
            use_dry_run_differences(
                &mut differences,
                &declared,
                compare::differences(Sides { declared: stored, ..whole }, self.root, false),
            );
        }
        if !differences.is_empty() || may_be_held || deployments.is_some() {
            let mut managers = self.field_managers(json)?;
            if basis == Basis::Writers {
                field_managers::mark_appliers_without_record(&mut managers);
                Attributor::new(whole, managers, None, true, None).blame_edits(differences, &mut attributed);
            } else {
                field_managers::mark_appliers(&mut managers, &declared, !self.root.is_go(), &differences);
                let attributor =
                    Attributor::new(whole, managers, last_applied, basis != Basis::Manifest, upgrade);
                attributor.blame(differences, &mut attributed);
                attributed.release = release.filter(|_| attributor.is_helms());
                if let Some(deployments) = deployments {
                    let updater = Updater {
                        deployments,
                        declaration: self.declaration,
                        attributor: &attributor,
                        root: self.root,
                        live: json,
                    };
                    attributed.update = updater.predict(&attributed.drift)?.map(Box::new);
                }
                if let Some(next_apply) = &next_apply {
                    attributed.held = attributor.held(next_apply, self.root);
                    put_back::forecast_source_changes(&mut attributed.drift, &attributed.held);
                }
            }
        }
        super::label_ignored(self.declaration, whole, self.root, &mut attributed.drift);
        if let Some(substituted) = &self.declaration.substituted {
            attributed
                .drift
                .iter_mut()
                .chain(&mut attributed.unclassed)
                .for_each(|field| substituted.mask(field));
            attributed.held.retain(|held| !substituted.is_in_path(&held.path));
        }
        Ok((attributed, version))
    }

    /// The object's field managers. None is marked as the applier yet.
    pub(crate) fn field_managers(&self, object: &RawValue) -> serde_json::Result<Vec<FieldManager>> {
        let mut entries = Metadata::of(object.get())?.managed_fields()?;
        if self.object.is("", "Secret") {
            managed_fields::fold_string_data(&mut entries);
        }
        Ok(field_managers::classify(entries, self.classes))
    }

    /// Normalizes both sides. For an object of a Helm release, it also returns how Helm would upgrade the
    /// object.
    pub(crate) fn normalize(&self, declared: &mut Value, live: &mut Value) -> Option<Upgrade<'c>> {
        let kind = self.object.group_kind();
        let (Basis::Release { server_side }, Some(release)) =
            (self.declaration.basis, &self.declaration.installed_as)
        else {
            normalize(&kind, declared, live);
            return None;
        };
        let upgrade = match server_side {
            true => Upgrade::server_side(self.object, self.root, declared),
            false => Upgrade::client_side(release, self.root, declared),
        };
        normalize_with_marks(&kind, helm::required_marks(release), declared, live);
        Some(upgrade)
    }

    /// The normalized result of the dry run, if there was one: what an apply would store, after admission.
    fn dry_run_result(&self, declared: &Value, live: &Value) -> serde_json::Result<Option<Value>> {
        let Some(dry_run) = self.dry_run else { return Ok(None) };
        let mut stored = live::parse(dry_run)?;
        // It stands for the declaration, but has been through admission as the live object has.
        normalize(&self.object.group_kind(), &mut stored, &mut live.clone());
        normalize(&self.object.group_kind(), &mut declared.clone(), &mut stored);
        Ok(Some(stored))
    }
}

/// Reports a pending deletion as drift.
fn terminating(live: &Value) -> Attributed {
    let deleted =
        Some(&live["metadata"]["deletionTimestamp"]).filter(|time| time.is_string()).map(|deleted| {
            let field = Field::new(
                FieldPath::of_fields(&["metadata", "deletionTimestamp"]),
                Change::Added,
                Origin::Cluster,
            );
            field.between(None, Some(deleted)).noting("the object is being deleted")
        });
    Attributed { drift: Vec::from_iter(deleted), ..Attributed::default() }
}

/// Replaces the differences in declared fields with those that a dry run shows, which are exact. A dry run
/// keeps everything that others added, so additions still come from the ordinary comparison.
fn use_dry_run_differences<'a>(
    differences: &mut Vec<Difference<'a>>,
    declared: &Value,
    mut by_server: Vec<Difference<'a>>,
) {
    let is_addition = |difference: &Difference<'_>| {
        matches!(difference.mismatch, Mismatch::Added { .. } | Mismatch::Pruned { .. })
    };
    // A declared zero that the server does not store is absent from the dry run, so a value in its place looks added.
    let looks_added = |ours: &Difference<'_>| {
        by_server.iter().any(|theirs| is_addition(theirs) && theirs.path == ours.path)
    };
    differences.retain(|difference| is_addition(difference) || looks_added(difference));
    // Only declared fields count, since a webhook may add a new value on every write.
    by_server.retain(|difference| {
        !is_addition(difference) && path::find(declared, difference.owned_path()).is_some()
    });
    by_server.append(differences);
    *differences = by_server;
}
