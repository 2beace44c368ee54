//! For a plan: what deploying a declaration would write to the live object.
//!
//! `deployer` finds who would deploy it, and `merged` makes the object that this deployer's write would leave. The one
//! comparison then gives what differs between that object and the live one.

pub(crate) mod deployer;
mod merged;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

pub use self::deployer::{Deployments, SetUse};
use self::merged::Merged;
use super::attribute::field_managers::FieldManager;
use super::attribute::{Attributor, is_editor};
use super::compare::{self, Difference, Mismatch, Sides};
use super::{Change, Field, Label, Origin, Writer, amount};
use crate::declaration::Declaration;
use crate::deployers::kubectl::RESTARTED_AT;
use crate::deployers::{self, Applying, Ignored, Method, helm};
use crate::metadata::Metadata;
use crate::path::{self, Step};
use crate::schema::Type;
use crate::secrets::fold_string_data;
use crate::updates::level::Level;
use crate::updates::merge::Merge;
use crate::updates::{Edit, clashes, immutable};
use crate::{Gap, patch, references};

pub(crate) const RESTART: [Step<'_>; 5] = [
    Step::Field("spec"),
    Step::Field("template"),
    Step::Field("metadata"),
    Step::Field("annotations"),
    Step::Field(RESTARTED_AT),
];

#[derive(Clone, Debug)]
pub(crate) struct Update {
    pub applying: Applying,
    pub fields: Vec<FieldUpdate>,
    /// The whole object, now and afterwards. Both hold Secret values.
    pub before: Box<RawValue>,
    pub after: Box<RawValue>,
    /// Whether the object exists outside the Helm release that is to deploy it.
    pub is_foreign: bool,
    /// Why the prediction may be wrong.
    pub gap: Option<Gap>,
}

#[derive(Clone, Debug)]
pub(crate) struct FieldUpdate {
    /// Its `declared` is the value afterwards.
    pub field: Field,
    pub refusal: Option<Refusal>,
    /// The field managers with which the write conflicts.
    pub holders: Vec<Writer>,
    /// The people who have edited a part of an item that goes.
    pub editors: Vec<Writer>,
    pub is_in_pod_template: bool,
    pub is_random: bool,
    /// Whether the last deploy sent the same, so that the difference has arisen in the cluster.
    pub was_deployed: bool,
    /// Whether the base revision declares the same.
    pub is_in_base: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Refusal {
    Immutable(&'static str),
    /// The new value does not go with one that stays.
    Clash,
    /// A list item lacks the field by which a patch would name it.
    NoKey,
}

pub(crate) struct Updater<'u> {
    pub deployments: &'u dyn Deployments,
    pub declaration: &'u Declaration,
    pub attributor: &'u Attributor<'u>,
    pub root: Type<'u>,
    pub live: &'u RawValue,
}

/// `kubectl rollout restart` writes this, so it is never drift. A manifest that changes it still replaces the Pods.
pub(crate) fn restart_mark(object: &Value) -> Option<Value> {
    path::find(object, &RESTART).cloned()
}

impl Updater<'_> {
    /// `drift` is what the comparison made of the same object. `None` if deploying would change nothing.
    pub fn predict(&self, drift: &[Field]) -> serde_json::Result<Option<Update>> {
        let (whole, metadata) = (self.attributor.whole, Metadata::of(self.live.get())?);
        let manifest = self.declaration.manifest().map(|it| it.value()).unwrap_or_default();
        let live = Some((&metadata, &self.attributor.managers[..]));
        let chosen = deployer::choose(self.deployments, whole.object, self.declaration, &manifest, live);
        let applying = &chosen.applying;
        let is_left_alone = |mark: &deployers::Mark| {
            mark.is_in(&manifest) && (applying.ignored == Ignored::Kept || !mark.is_created)
        };
        if applying.ignored != Ignored::Written && deployers::marks(&self.declaration.by).any(is_left_alone) {
            return Ok(None);
        }

        let mut after: Value = serde_json::from_str(self.live.get())?;
        let mut merged = Merged::new(whole, self.root, &chosen, &manifest, &metadata)?;
        let (mut live, status) = (whole.live.clone(), after["status"].clone());
        if restart_mark(&manifest).is_some() {
            patch::copy(&mut merged.object, &manifest, &RESTART);
            patch::copy(&mut live, &after, &RESTART);
        }
        let mut base = self.deployments.base(whole.object).map(|it| it.value());
        base.iter_mut().filter(|_| whole.object.is("", "Secret")).for_each(fold_string_data);

        let sides = Sides { declared: &merged.object, live: &live, ..whole };
        let differences = compare::stored_differences(sides, self.root);
        let update =
            |difference| Some((difference, self.field(difference, sides, &merged, &status, base.as_ref())?));
        let mut updates = Vec::from_iter(differences.iter().filter_map(update));
        updates.retain(|(difference, update)| self.is_worth_showing(difference, update, drift));
        self.label(sides, updates.iter_mut().map(|it| &mut it.1));
        let is_ignored = |update: &FieldUpdate| update.field.label == Label::Ignored && !update.is_random;
        let is_idle = updates.iter().all(|(_, it)| it.field.label == Label::Ignored);
        if applying.ignored == Ignored::Kept || applying.ignored == Ignored::WrittenWithOthers && is_idle {
            updates.retain(|(_, update)| !is_ignored(update));
        }

        let is_foreign = applying.tool == helm::TOOL
            && chosen.recorded.as_ref().is_some_and(Value::is_null)
            && helm::release_of(&after).as_ref()
                != self.declaration.installed_as.as_deref().or(helm::release_of(&after).as_ref());
        if updates.is_empty() && !is_foreign {
            return Ok(None);
        }
        for (difference, _) in updates.iter().filter(|(_, update)| !update.is_random) {
            patch::copy(&mut after, &merged.object, &difference.path);
        }
        let mut fields = Vec::from_iter(updates.into_iter().map(|it| it.1));
        if let Some(substituted) = &self.declaration.substituted {
            fields.iter_mut().for_each(|update| substituted.mask(&mut update.field));
        }
        let (before, after) = (self.live.to_owned(), to_raw_value(&after)?);
        Ok(Some(Update { applying: chosen.applying, fields, before, after, is_foreign, gap: chosen.gap }))
    }

    /// `sides` are the merged object and the live one. `None` if the server keeps the live value.
    fn field(
        &self,
        difference: &Difference<'_>,
        sides: Sides<'_>,
        merged: &Merged,
        status: &Value,
        base: Option<&Value>,
    ) -> Option<FieldUpdate> {
        let (path, declared) = (&difference.path[..], self.attributor.whole.declared);
        let (change, after, before) = match &difference.mismatch {
            Mismatch::Changed { declared, live } => (Change::Changed, Some(*declared), Some(*live)),
            // Only a Service keeps what was allocated when it is sent an empty value.
            Mismatch::Allocated { declared, live } if !sides.object.is("", "Service") => {
                (Change::Changed, Some(*declared), Some(*live))
            }
            Mismatch::Reordered { declared, live } => (Change::Changed, Some(declared), Some(live)),
            Mismatch::Removed { declared } => (Change::Removed, Some(*declared), None),
            Mismatch::Pruned { declared } if merged.applying.is_strict => {
                (Change::Removed, Some(*declared), None)
            }
            Mismatch::Added { live, .. } | Mismatch::Extra { live } => (Change::Added, None, Some(*live)),
            _ => return None,
        };
        let is_reordered = matches!(difference.mismatch, Mismatch::Reordered { .. });
        // A new item or a new order has an owner only where the list is owned whole.
        let has_owners = difference.tracked.is_some() || change != Change::Removed && !is_reordered;
        let owners =
            if has_owners { self.attributor.managers_of(difference.owned_path()) } else { Vec::new() };
        let mut field = self.attributor.field(path, change, Origin::Unknown, &owners).between(after, before);
        field.note = is_reordered.then_some("the order changes");

        let edit = Edit { path, declared: sides.declared, live: sides.live, amount };
        let refusal = immutable::refusal(&edit, self.root, status).map(Refusal::Immutable);
        let template = references::template_path(&sides.object.group, &sides.object.kind).unwrap_or_default();
        let is_on_way = |(own, step): (&tenure_yaml::Step<'_>, &Step<'_>)| matches!((own, step), (tenure_yaml::Step::Key(a), Step::Field(b)) if a == b);
        let is_as_declared = |other: &Value| path::find(other, path) == path::find(declared, path);
        Some(FieldUpdate {
            field,
            refusal: refusal
                .or_else(|| self.fault_of_merge(path, merged).filter(|_| change != Change::Added)),
            holders: self.holders(difference, owners, merged),
            editors: self.editors_within(difference),
            is_in_pod_template: !template.is_empty() && template.iter().zip(path).all(is_on_way),
            is_random: false,
            was_deployed: merged.previous.as_ref().is_some_and(is_as_declared),
            is_in_base: base.is_some_and(is_as_declared),
        })
    }

    /// Why the value that is sent at `path` cannot be merged into the live object.
    fn fault_of_merge(&self, path: &[Step<'_>], merged: &Merged) -> Option<Refusal> {
        let mix = Edit { path, declared: self.attributor.whole.declared, live: &merged.remainder, amount };
        let levels = Level::along(&mix, self.root);
        let lacks_key = |level: &Level<'_>| matches!(level.step, Step::Item(keys) if level.declared_child().is_some_and(|item| keys.iter().all(|key| item[key.name].is_null())));
        if merged.merge == Merge::Strategic && levels.iter().any(lacks_key) {
            return Some(Refusal::NoKey);
        }
        // A list has a clash only if an undeclared item has stayed in it.
        let can_clash = |(depth, level): &(usize, &Level<'_>)| {
            let length = |list: &Value| list.as_array().map(Vec::len);
            !level.ty.is_list()
                || path::find(&merged.object, &path[..*depth]).and_then(length) > length(level.declared)
        };
        levels
            .iter()
            .enumerate()
            .filter(can_clash)
            .any(|(_, level)| clashes::clashes(level, &mix))
            .then_some(Refusal::Clash)
    }

    fn editors_within(&self, item: &Difference<'_>) -> Vec<Writer> {
        let Mismatch::Added { within, .. } = &item.mismatch else { return Vec::new() };
        let managers = &self.attributor.managers;
        let has_edited = |it: &&FieldManager| {
            is_editor(it, managers) && within.iter().any(|part| it.entry.owns(part.owned_path()))
        };
        managers.iter().filter(has_edited).map(FieldManager::writer).collect()
    }

    fn holders(
        &self,
        difference: &Difference<'_>,
        owners: Vec<&FieldManager>,
        merged: &Merged,
    ) -> Vec<Writer> {
        // Dropping a value never conflicts, and nor does a Secret's `stringData`, which is owned apart from its `data`.
        let is_sent = path::find(self.attributor.whole.declared, difference.owned_path()).is_some()
            && !matches!(difference.path[..], [Step::Field("data"), Step::Field(key)] if merged.plain_keys.iter().any(|it| it == key));
        let can_conflict =
            is_sent && matches!(merged.applying.method, Method::ServerSide { forces: false, .. });
        let others = owners
            .into_iter()
            .filter(|owner| can_conflict && !merged::is_own(&merged.applying.method, &owner.entry));
        others.map(FieldManager::writer).collect()
    }

    /// What a controller or admission has made of a declared value, it will make of it again.
    fn is_worth_showing(&self, difference: &Difference<'_>, update: &FieldUpdate, drift: &[Field]) -> bool {
        let drift = drift.iter().find(|it| it.path.overlaps(&update.field.path));
        let is_admitted = update.was_deployed
            && drift.is_some_and(|it| {
                it.origin == Origin::Unknown && it.by.iter().any(|by| by.actor == super::Actor::Deployer)
            });
        let is_own_change = match difference.mismatch {
            Mismatch::Added { .. } => true,
            Mismatch::Reordered { .. } => update.is_in_pod_template,
            _ => difference.path == RESTART,
        };
        !is_admitted && (drift.is_some() || is_own_change) || !update.holders.is_empty()
    }

    /// Labels what the deployer's own rules cover, and marks what the chart makes at random.
    fn label<'f>(&self, sides: Sides<'_>, updates: impl Iterator<Item = &'f mut FieldUpdate>) {
        let mut updates = Vec::from_iter(updates);
        let mut fields = Vec::from_iter(updates.iter().map(|it| it.field.clone()));
        super::label_ignored(self.declaration, sides, self.root, &mut fields);
        for (update, field) in updates.iter_mut().zip(fields) {
            update.is_random = self
                .declaration
                .random
                .as_ref()
                .is_some_and(|rule| field.ignored_by.as_ref() == Some(&rule.source));
            update.field = field;
        }
    }
}
