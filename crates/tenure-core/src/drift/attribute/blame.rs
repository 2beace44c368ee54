//! Decides from the recorded writers which differences are drift, and who wrote them.

use serde_json::Value;

use super::classes::Class;
use super::field_managers::FieldManager;
use super::masking::is_secret;
use crate::deployers::helm::{Edit, Upgrade};
use crate::drift::compare::{Difference, Mismatch, Sides};
use crate::drift::{Actor, Change, Field, Label, Origin};
use crate::path::{self, FieldPath, Step};
use crate::secrets::fold_string_data;

/// The differences of one object that a report may show.
#[derive(Default)]
pub(crate) struct Attributed {
    pub drift: Vec<Field>,
    /// Additions by managers that could be people or controllers.
    pub unclassed: Vec<Field>,
    /// Some values could not be compared, since a snapshot left them out.
    pub withheld: bool,
}

impl Attributed {
    /// An unclassed item stands for its own fields, but a person may still have added within it.
    pub(crate) fn list_unclassed(&mut self, item: Field, blame_within: impl FnOnce(&mut Self)) {
        let listed = self.unclassed.len();
        blame_within(self);
        self.unclassed.truncate(listed);
        self.unclassed.push(Field { label: Label::Unclassed { is_hidden: false }, ..item });
    }
}

/// All that tells who wrote one object.
pub(crate) struct Attributor<'a> {
    pub whole: Sides<'a>,
    pub owners: Vec<FieldManager>,
    /// What the latest client-side apply sent.
    pub last_applied: Option<Value>,
    /// The declaration is the cluster's own record of what was applied, so it cannot be ahead of the cluster.
    pub is_on_record: bool,
    upgrade: Option<Upgrade>,
}

impl<'a> Attributor<'a> {
    pub(crate) fn new(
        whole: Sides<'a>,
        owners: Vec<FieldManager>,
        last_applied: Option<&str>,
        is_on_record: bool,
        upgrade: Option<Upgrade>,
    ) -> Self {
        let mut last_applied = last_applied.and_then(|text| serde_json::from_str::<Value>(text).ok());
        if whole.object.is("", "Secret") {
            last_applied.iter_mut().for_each(fold_string_data);
        }
        Self { whole, owners, last_applied, is_on_record, upgrade }
    }

    pub(crate) fn blame(&self, differences: Vec<Difference<'_>>, blamed: &mut Attributed) {
        for difference in differences {
            let owners = self.owners_of(difference.owned_path());
            if let Some(mut field) = self.drift(&difference, &owners) {
                let upgrade = self.upgrade.as_ref().filter(|_| field.origin == Origin::Cluster);
                field.on_upgrade = upgrade
                    .map(|upgrade| upgrade.predict(&edit(&difference, &owners), self.upgrade_forces()));
                blamed.drift.push(field);
                continue;
            }
            match difference.mismatch {
                Mismatch::Withheld => blamed.withheld = true,
                Mismatch::Added { live, within } if owners.iter().any(|owner| owner.is_unclassed()) => {
                    let item = self.field(&difference.path, Change::Added, Origin::Cluster, &owners);
                    blamed
                        .list_unclassed(item.between(None, Some(live)), |blamed| self.blame(within, blamed));
                }
                Mismatch::Added { within, .. } => self.blame(within, blamed),
                _ => {}
            }
        }
    }

    fn upgrade_forces(&self) -> bool {
        let mut appliers =
            self.owners.iter().filter(|owner| owner.is_applier).filter_map(FieldManager::deployer);
        appliers.any(|facts| facts.runs_helm && facts.forces_conflicts)
    }

    /// The difference as a field of the report, if it is drift.
    pub(crate) fn drift(&self, difference: &Difference<'_>, owners: &[&FieldManager]) -> Option<Field> {
        let path = difference.path.as_slice();
        if owners.iter().any(|owner| owner.always_overwrites(path)) {
            return None;
        }
        let by_owner = |change, by: &[&FieldManager]| self.field(path, change, self.origin_by_owner(by), by);
        // Only an atomic list records who last wrote its order, or removed from it.
        let list_owners = if difference.tracked.is_some() { owners } else { &[] };
        Some(match &difference.mismatch {
            Mismatch::Changed { declared, live } => {
                let origin = self.origin_of_change(path, declared, owners);
                self.field(path, Change::Changed, origin, owners).between(Some(declared), Some(live))
            }
            Mismatch::Allocated { declared, live }
                if owners.iter().any(|owner| owner.actor() == Actor::Person) =>
            {
                self.field(path, Change::Changed, Origin::Cluster, owners).between(Some(declared), Some(live))
            }
            Mismatch::Reordered { declared, live } => by_owner(Change::Changed, list_owners)
                .between(Some(declared), Some(live))
                .noting("the order differs"),
            Mismatch::Removed { declared } => {
                let origin = self.origin_of_removal(path, list_owners);
                self.field(path, Change::Removed, origin, list_owners).between(Some(declared), None)
            }
            Mismatch::Pruned { declared } => {
                let field = self.field(path, Change::Removed, Origin::Source, &[]);
                field.between(Some(declared), None).noting("the kind has no such field")
            }
            Mismatch::Extra { live } => by_owner(Change::Added, owners).between(None, Some(live)),
            Mismatch::Added { live, .. } => {
                let by = self.answerable_for_addition(path, difference.owned_path(), live, owners)?;
                by_owner(Change::Added, &by).between(None, Some(live))
            }
            Mismatch::Allocated { .. } | Mismatch::AtDefault { .. } | Mismatch::Withheld => return None,
        })
    }

    pub(crate) fn field(
        &self,
        path: &[Step<'_>],
        change: Change,
        origin: Origin,
        by: &[&FieldManager],
    ) -> Field {
        Field {
            by: by.iter().map(|owner| owner.writer()).collect(),
            masked: is_secret(self.whole, path),
            ..Field::new(FieldPath::new(path), change, origin)
        }
    }

    pub(crate) fn owners_of(&self, path: &[Step<'_>]) -> Vec<&FieldManager> {
        self.owners.iter().filter(|owner| owner.entry.owns(path)).collect()
    }

    /// The owners that make an undeclared value drift, or `None` if it is not.
    fn answerable_for_addition<'o>(
        &self,
        path: &[Step<'_>],
        owned_path: &[Step<'_>],
        live: &Value,
        owners: &[&'o FieldManager],
    ) -> Option<Vec<&'o FieldManager>> {
        let outlives_apply = self.outlives_apply(path, live);
        let answerable = |owner: &&FieldManager| {
            (owner.is_applier || owner.class == Class::Person)
                && (outlives_apply || self.sent(owner, owned_path))
        };
        let by: Vec<&FieldManager> = owners.iter().copied().filter(answerable).collect();
        let unowned = owners.is_empty() && !self.twin_is_a_controllers(path);
        (!by.is_empty() || (outlives_apply && unowned)).then_some(by)
    }

    /// Whether the owner asked for the value, as opposed to having been given it as a default.
    fn sent(&self, owner: &FieldManager, path: &[Step<'_>]) -> bool {
        match &self.last_applied {
            Some(sent) if owner.wrote_annotation && !owner.entry.is_apply() => {
                path::find(sent, path).is_some()
            }
            _ => true,
        }
    }

    /// Values that stay when an apply drops them, often with no owner left, and that no default gives.
    fn outlives_apply(&self, path: &[Step<'_>], live: &Value) -> bool {
        let object = self.whole.object;
        (object.is("", "Secret") && matches!(path, [Step::Field("data"), _]))
            || (object.is("", "Service") && path::is(path, &["spec", "clusterIP"]) && live == "None")
            || (matches!(object.group.as_str(), "" | "apps" | "batch")
                && path::ends_with(path, &["template", "spec", "serviceAccountName"]))
    }

    fn twin_is_a_controllers(&self, path: &[Step<'_>]) -> bool {
        let Some((Step::Field("serviceAccountName"), spec)) = path.split_last() else { return false };
        let twin = [spec, &[Step::Field("serviceAccount")]].concat();
        self.owners_of(&twin).iter().any(|owner| !owner.is_applier && owner.class != Class::Person)
    }
}

fn edit<'e>(difference: &'e Difference<'e>, owners: &[&FieldManager]) -> Edit<'e> {
    // A removal or a new order has an owner only where the whole list is owned as one value.
    let has_own_owner = !matches!(difference.mismatch, Mismatch::Removed { .. } | Mismatch::Reordered { .. });
    Edit {
        path: &difference.path,
        is_addition: matches!(difference.mismatch, Mismatch::Added { .. }),
        is_contested: !owners.is_empty() && (has_own_owner || difference.tracked.is_some()),
    }
}
