//! Returns the ownership of declared values from people to the deployer.
//!
//! The server gives each value that an update changes to the writer, whatever the update says of `managedFields`. So this
//! is a write of its own, which changes no value.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Compared, REVERT_MANAGER, Subject, parse};
use crate::declaration::Basis;
use crate::deployers::kubectl;
use crate::drift::attribute::field_managers::{self, FieldManager};
use crate::drift::attribute::{Class, is_editor};
use crate::drift::compare::{self, Difference, Mismatch};
use crate::drift::update::deployer;
use crate::drift::{Classes, Deployments, Origin};
use crate::managed_fields::Members;
use crate::metadata::Metadata;
use crate::patch;
use crate::path::{self, FieldPath, Step};
use crate::pattern::Pattern;

pub struct HandBack {
    /// The values whose owner changes.
    pub paths: Vec<FieldPath>,
    /// A JSON Patch that holds only for the uid and resource version that were read.
    pub patch: String,
}

/// Whether a person has written to the object, other than as its only deployer.
pub fn may_hold_leftovers(live: &RawValue, classes: &Classes) -> bool {
    let mut writes = Metadata::of(live.get()).map(|it| it.writes()).unwrap_or_default();
    writes.retain(|it| it.subresource != "status");
    let is_alone = |manager: &str, is_apply| writes.len() == 1 && kubectl::is_apply(manager, is_apply, false);
    writes.iter().any(|it| classes.of(&it.manager) == Class::Person && !is_alone(&it.manager, it.is_apply()))
}

/// What becomes of one path that a person owns.
#[derive(PartialEq)]
enum Fate {
    Stays,
    HandedBack,
    /// It is a default, which needs no owner.
    Dropped,
}

impl Compared<'_> {
    /// With the appliers marked.
    fn field_managers(&self, live: &RawValue) -> Option<Vec<FieldManager>> {
        let (root, mut managers) = (self.comparison.root, self.comparison.field_managers(live).ok()?);
        let differences = compare::differences(self.sides(), root, false);
        field_managers::mark_appliers(&mut managers, &self.declared.normalized, !root.is_go(), &differences);
        Some(managers)
    }
}

impl Subject<'_> {
    /// With `only`, people keep the paths that it does not cover. `None` if there is nothing to hand back.
    pub fn hand_back(
        &self,
        live: &RawValue,
        only: Option<&Pattern>,
        deployments: &dyn Deployments,
    ) -> Option<HandBack> {
        let (declaration, metadata) = (&self.declared.declaration, Metadata::of(live.get()).ok()?);
        if matches!(declaration.basis, Basis::Writers | Basis::Untouched) || metadata.is_terminating() {
            return None;
        }
        let compared = self.compared(parse(live));
        let managers = compared.field_managers(live)?;
        // Whoever made the object before its deployer came is in the way only of a server-side apply.
        let is_applied = managers.iter().any(|it| it.is_applier && it.entry.is_apply());
        let is_person = |it: &FieldManager| {
            is_editor(it, &managers) || is_applied && it.class == Class::Person && !it.is_applier
        };

        let (differences, mut stored) = (compared.differences(true), compared.live.whole.clone());
        let version = stored["apiVersion"].clone();
        let entries = stored.pointer_mut("/metadata/managedFields")?.as_array_mut()?;
        let (mut handed, mut paths, mut time) = (Members::default(), Vec::new(), Value::Null);
        for (entry, manager) in entries.iter_mut().zip(&managers) {
            let is_own = manager.entry.manager == REVERT_MANAGER;
            if !is_person(manager) || manager.entry.subresource == "status" || entry["apiVersion"] != version
            {
                continue;
            }
            let mut kept = Members::default();
            for member in Members::of(&entry["fieldsV1"]) {
                let is_chosen = is_own || only.is_none_or(|only| only.covers(&member.path));
                match self.fate(&member.path, is_own, &compared, &differences) {
                    fate if fate == Fate::Stays || !is_chosen => kept.insert(member),
                    fate => {
                        paths.extend(member.is_leaf.then(|| member.path.clone()));
                        // A server-side apply owns list items, but not the structs and maps around its values.
                        let is_owned =
                            member.is_leaf || matches!(member.path.steps().last(), Some(Step::Item(_)));
                        if fate == Fate::HandedBack && is_owned {
                            handed.insert(member);
                            time = entry["time"].clone();
                        }
                    }
                }
            }
            entry["fieldsV1"] = kept.to_json();
        }
        if paths.is_empty() {
            return None;
        }

        let (manager, is_apply) = self.heir(&compared, &metadata, &managers, deployments);
        let operation = if is_apply { "Apply" } else { "Update" };
        let is_heir = |it: &Value| {
            it["manager"] == manager && it["operation"] == operation && it["subresource"].is_null()
        };
        if !entries.iter().any(is_heir) {
            entries.push(json!({"manager": manager, "operation": operation, "apiVersion": version, "time": time, "fieldsType": "FieldsV1"}));
        }
        // Paths hold for one API version. In another they are left with no owner, which is in nobody's way.
        if let Some(heir) = entries.iter_mut().find(|it| is_heir(it) && it["apiVersion"] == version) {
            Members::of(&heir["fieldsV1"]).into_iter().for_each(|member| handed.insert(member));
            heir["fieldsV1"] = handed.to_json();
        }
        entries.retain(|entry| entry["fieldsV1"] != json!({}));
        if let Some(substituted) = &declaration.substituted {
            paths.retain(|path| !substituted.is_in_path(path));
        }
        // The server ignores an empty list.
        (!entries.is_empty()).then_some(())?;
        Some(HandBack { paths, patch: patch::between(&compared.live.whole, &stored) })
    }

    /// Says so, if nothing tells which field manager should get the object's fields.
    pub fn doubt_of_heir(&self, live: &RawValue, deployments: &dyn Deployments) -> Option<String> {
        let (compared, metadata) = (self.compared(parse(live)), Metadata::of(live.get()).ok()?);
        let managers = compared.field_managers(live).filter(|it| deployer::latest_applier(it).is_none())?;
        let is_guess = self.heir(&compared, &metadata, &managers, deployments).0 == kubectl::PLAIN;
        (is_guess && deployments.field_manager().is_none()).then(|| {
            "no deployer is on record, so `kubectl` gets the fields; --field-manager names another".to_owned()
        })
    }

    /// `is_own` says that a revert wrote the value.
    fn fate(
        &self,
        owned: &FieldPath,
        is_own: bool,
        compared: &Compared<'_>,
        differences: &[Difference<'_>],
    ) -> Fate {
        let path = owned.steps();
        let is_declared = |path: &[Step<'_>]| path::find(&compared.declared.normalized, path).is_some();
        let is_default = |it: &&Difference<'_>| matches!(it.mismatch, Mismatch::AtDefault { .. });
        let is_near = |it: &&Difference<'_>| {
            path.starts_with(it.owned_path()) || !is_declared(&path) && it.path.starts_with(&path)
        };
        // Where only the source has changed, the live value is the deployed one.
        let is_deployed = |it: &Difference<'_>| {
            self.diff
                .fields
                .iter()
                .any(|field| field.origin == Origin::Source && it.path.starts_with(&field.path.steps()))
        };
        let (defaults, near): (Vec<_>, Vec<_>) = differences.iter().filter(is_near).partition(is_default);
        let is_compared = path::find(&compared.live.normalized, &path).is_some();
        let is_parent_declared = path.split_last().is_some_and(|(_, parent)| is_declared(parent));
        match () {
            () if !near.iter().all(|it| is_deployed(it)) => Fate::Stays,
            () if is_declared(&path) || !near.is_empty() => Fate::HandedBack,
            // The deployer's marks are never compared.
            () if is_own && !is_compared && path::find(&compared.live.whole, &path).is_some() => {
                Fate::HandedBack
            }
            () if is_own || is_parent_declared && defaults.iter().any(|it| it.path == path) => Fate::Dropped,
            () => Fate::Stays,
        }
    }

    /// The deployer's field manager, with whether it applies server-side.
    fn heir(
        &self,
        compared: &Compared<'_>,
        metadata: &Metadata<'_>,
        managers: &[FieldManager],
        deployments: &dyn Deployments,
    ) -> (String, bool) {
        if let Some(applier) = deployer::latest_applier(managers) {
            return (applier.entry.manager.clone(), applier.entry.is_apply());
        }
        let (object, declaration) = (&self.declared.object, &self.declared.declaration);
        let chosen = deployer::choose(
            deployments,
            object,
            declaration,
            &compared.declared.whole,
            Some((metadata, managers)),
        );
        match chosen.field_manager() {
            // Only a server-side apply leaves no trace once all its values are overwritten.
            (kubectl::CLIENT_SIDE_APPLY, _) if !metadata.has_annotation(kubectl::LAST_APPLIED) => {
                (kubectl::PLAIN.to_owned(), true)
            }
            (manager, is_apply) => (manager.to_owned(), is_apply),
        }
    }
}
