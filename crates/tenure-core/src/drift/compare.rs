//! The steps of one comparison, in order.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::blame::{Blamed, Witnesses};
use super::live::{self, Authorship};
use super::managers::Classes;
use super::plan::{Basis, Declaration};
use super::prepare::{self, prepare};
use super::report::{Change, Declarer, Field, Incarnation, Origin};
use super::upgrade::Upgrade;
use super::walk::{self, Difference, Finding, Sides};
use super::{owners, path, writers};
use crate::ObjectRef;
use crate::schema::Type;
use crate::secrets::LAST_APPLIED;

pub(super) struct Comparison<'c> {
    pub object: &'c ObjectRef,
    pub declaration: &'c Declaration,
    pub root: Type<'c>,
    pub classes: &'c Classes,
    pub dry_run: Option<&'c RawValue>,
}

impl Comparison<'_> {
    pub(super) fn with(&self, json: &RawValue) -> serde_json::Result<Blamed> {
        let (object, basis) = (self.object, self.declaration.basis);
        let mut live = live::parse(json)?;
        let annotations = live.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
        let last_applied =
            annotations.and_then(|annotations| annotations.get_mut(LAST_APPLIED)).map(Value::take);
        let last_applied = last_applied.as_ref().and_then(Value::as_str);
        let mut declared: Value = match basis {
            // Taken from the object itself, it cannot be older than what it is compared with.
            Basis::LastApplied => serde_json::from_str(last_applied.unwrap_or_default())?,
            Basis::Writers | Basis::Untouched => json!({"metadata": {}}),
            _ => serde_json::from_str(self.declaration.manifest.json.get())?,
        };
        let mut blamed = terminating(&live);
        let incarnation = Incarnation::of(&live);
        let upgrade = self.prepare(&mut declared, &mut live);

        let stored = self.stored(&live)?;
        let whole = Sides { object, declared: &declared, live: &live };
        let mut differences = walk::differences(whole, self.root, basis == Basis::Writers);
        if let Some(stored) = &stored {
            settle(
                &mut differences,
                &declared,
                walk::differences(Sides { declared: stored, ..whole }, self.root, false),
            );
        }
        if !differences.is_empty() {
            let mut owners = self.owners(json)?;
            if basis == Basis::Writers {
                owners::mark_appliers_without_record(&mut owners);
                Witnesses::new(whole, owners, None, true, None).blame_edits(differences, &mut blamed);
            } else {
                owners::mark_appliers(&mut owners, &declared, &differences);
                Witnesses::new(whole, owners, last_applied, basis != Basis::Manifest, upgrade)
                    .blame(differences, &mut blamed);
            }
        }
        blamed.incarnation = (!blamed.drift.is_empty()).then(|| Box::new(incarnation));
        Ok(blamed)
    }

    /// None of them is the applier yet.
    pub(super) fn owners(&self, object: &RawValue) -> serde_json::Result<Vec<owners::Owner>> {
        let mut entries = writers::parse(Authorship::of(object)?.managed_fields)?;
        if self.object.is("", "Secret") {
            writers::fold_string_data(&mut entries);
        }
        Ok(owners::classify(entries, self.classes))
    }

    pub(super) fn prepare(&self, declared: &mut Value, live: &mut Value) -> Option<Upgrade> {
        let kind = self.object.group_kind();
        let (Basis::Release { server_side }, Declarer::Object(release)) =
            (self.declaration.basis, &self.declaration.by)
        else {
            prepare(&kind, declared, live);
            return None;
        };
        let upgrade = Upgrade::new(self.object, self.root.is_go(), server_side, declared);
        prepare::with_helms_marks(&kind, release, declared, live);
        Some(upgrade)
    }

    /// What an apply would leave behind, after admission.
    fn stored(&self, live: &Value) -> serde_json::Result<Option<Value>> {
        let Some(dry_run) = self.dry_run else { return Ok(None) };
        let mut stored = live::parse(dry_run)?;
        prepare(&self.object.group_kind(), &mut stored, &mut live.clone());
        Ok(Some(stored))
    }
}

fn terminating(live: &Value) -> Blamed {
    let deleted =
        Some(&live["metadata"]["deletionTimestamp"]).filter(|time| time.is_string()).map(|deleted| {
            let field = Field::new("metadata.deletionTimestamp".to_owned(), Change::Added, Origin::Cluster);
            field.between(None, Some(deleted)).noting("the object is being deleted")
        });
    Blamed { drift: Vec::from_iter(deleted), ..Blamed::default() }
}

/// Replaces what was found of declared fields with what the server would change in them. A dry run keeps all
/// that others added, so additions are still found the read-only way.
fn settle<'a>(differences: &mut Vec<Difference<'a>>, declared: &Value, mut by_server: Vec<Difference<'a>>) {
    let is_addition = |difference: &Difference<'_>| {
        matches!(difference.finding, Finding::Added { .. } | Finding::Pruned { .. })
    };
    // A webhook may stamp something new on every write.
    by_server.retain(|difference| {
        !is_addition(difference) && path::find(declared, difference.owned_path()).is_some()
    });
    differences.retain(is_addition);
    by_server.append(differences);
    *differences = by_server;
}
