//! Decides from the field managers which differences are drift, and who wrote them.

use serde_json::Value;

use super::classes::Class;
use super::edits::is_scaled_to_zero;
use super::field_managers::FieldManager;
use super::masking::is_secret;
use super::rewrites::{EditedLists, Rewrite};
use crate::deployers::helm::Upgrade;
use crate::drift::compare::{Difference, Mismatch, Sides};
use crate::drift::{Actor, Change, Field, Label, Origin};
use crate::path::{self, FieldPath, Step};
use crate::secrets::fold_string_data;

/// The differences of one object that a report may show.
#[derive(Default)]
pub(crate) struct Attributed {
    pub drift: Vec<Field>,
    /// Additions by field managers that could be people or controllers.
    pub unclassed: Vec<Field>,
    /// Some values could not be compared, since a snapshot left them out.
    pub withheld: bool,
    pub held: Vec<super::Held>,
    /// The Helm release that deploys the object, if the declaration is not its record.
    pub release: Option<crate::ObjectRef>,
    pub update: Option<Box<crate::drift::update::Update>>,
}

impl Attributed {
    /// Lists an added item, such as a container, as unclassed, without listing each of its fields as well. `blame_within`
    /// still finds the drift inside the item, such as a variable that a person added to that container.
    pub(crate) fn list_unclassed(&mut self, item: Field, blame_within: impl FnOnce(&mut Self)) {
        let listed = self.unclassed.len();
        blame_within(self);
        self.unclassed.truncate(listed);
        self.unclassed.push(Field { label: Label::Unclassed { is_hidden: false }, ..item });
    }
}

/// The evidence on who wrote the values of one object.
pub(crate) struct Attributor<'a> {
    pub whole: Sides<'a>,
    pub managers: Vec<FieldManager>,
    /// What the latest client-side apply sent.
    pub last_applied: Option<Value>,
    /// The declaration is Helm's release record or the last-applied annotation. It has been applied, so unlike a file
    /// it cannot be ahead of the cluster.
    pub is_on_record: bool,
    pub upgrade: Option<Upgrade<'a>>,
}

impl<'a> Attributor<'a> {
    pub(crate) fn new(
        whole: Sides<'a>,
        managers: Vec<FieldManager>,
        last_applied: Option<&str>,
        is_on_record: bool,
        upgrade: Option<Upgrade<'a>>,
    ) -> Self {
        let mut last_applied = last_applied.and_then(|text| serde_json::from_str::<Value>(text).ok());
        if whole.object.is("", "Secret") {
            last_applied.iter_mut().for_each(fold_string_data);
        }
        Self { whole, managers, last_applied, is_on_record, upgrade }
    }

    pub(crate) fn blame(&self, differences: Vec<Difference<'_>>, blamed: &mut Attributed) {
        let edited = EditedLists::among(&differences);
        for difference in differences {
            let managers = self.managers_of(difference.owned_path());
            if let Some(mut field) = self.drift(&difference, &managers) {
                match self.rewrite(&difference, &managers, &edited) {
                    Some(Rewrite::Excused) => {}
                    Some(Rewrite::Unclassed) => blamed.list_unclassed(field, |_| {}),
                    Some(Rewrite::Unapplied) => blamed.drift.push(Field { origin: Origin::Source, ..field }),
                    None => {
                        field.has_new_source = self.was_sent(&difference.path) == Some(false);
                        self.excuse_put_back(&mut field, &difference);
                        self.forecast(&mut field, &difference, &managers);
                        blamed.drift.push(field);
                    }
                }
                continue;
            }
            match difference.mismatch {
                Mismatch::Withheld => blamed.withheld = true,
                Mismatch::Added { live, within } if managers.iter().any(|manager| manager.is_unclassed()) => {
                    let item = self.field(&difference.path, Change::Added, Origin::Cluster, &managers);
                    blamed
                        .list_unclassed(item.between(None, Some(live)), |blamed| self.blame(within, blamed));
                }
                Mismatch::Added { within, .. } => self.blame(within, blamed),
                _ => {}
            }
        }
    }

    /// The difference as a field of the report, if it is drift.
    pub(crate) fn drift(&self, difference: &Difference<'_>, managers: &[&FieldManager]) -> Option<Field> {
        let path = difference.path.as_slice();
        if managers.iter().any(|manager| manager.always_overwrites(path)) {
            return None;
        }
        let by_manager =
            |change, by: &[&FieldManager]| self.field(path, change, self.origin_by_manager(by), by);
        // Only an atomic list records who last wrote its order, or removed from it.
        let list_managers = if difference.tracked.is_some() { managers } else { &[] };
        Some(match &difference.mismatch {
            Mismatch::Changed { declared, live } => {
                let origin = self.origin_of_change(path, declared, managers);
                self.field(path, Change::Changed, origin, managers).between(Some(declared), Some(live))
            }
            Mismatch::Allocated { declared, live }
                if managers.iter().any(|manager| manager.actor() == Actor::Person) =>
            {
                self.field(path, Change::Changed, Origin::Cluster, managers)
                    .between(Some(declared), Some(live))
            }
            Mismatch::Reordered { declared, live } => by_manager(Change::Changed, list_managers)
                .between(Some(declared), Some(live))
                .noting("the order differs"),
            Mismatch::Removed { declared } => {
                let origin = self.origin_of_removal(path, list_managers);
                self.field(path, Change::Removed, origin, list_managers).between(Some(declared), None)
            }
            Mismatch::Pruned { declared } => {
                let field = self.field(path, Change::Removed, Origin::Source, &[]);
                field.between(Some(declared), None).noting("the kind has no such field")
            }
            Mismatch::Extra { live } => by_manager(Change::Added, managers).between(None, Some(live)),
            Mismatch::Added { live, .. } => {
                let by = self.answerable_for_addition(path, difference.owned_path(), live, managers)?;
                let was_scaled = by.is_empty() && is_scaled_to_zero(self.whole.object, path, live);
                let origin = if was_scaled { Origin::Cluster } else { self.origin_by_manager(&by) };
                self.field(path, Change::Added, origin, &by).between(None, Some(live))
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
            by: by.iter().map(|manager| manager.writer()).collect(),
            masked: is_secret(self.whole, path),
            ..Field::new(FieldPath::new(path), change, origin)
        }
    }

    pub(crate) fn managers_of(&self, path: &[Step<'_>]) -> Vec<&FieldManager> {
        self.managers.iter().filter(|manager| manager.entry.owns(path)).collect()
    }

    /// The field managers to blame for an undeclared value, or `None` if the value is not drift.
    fn answerable_for_addition<'o>(
        &self,
        path: &[Step<'_>],
        owned_path: &[Step<'_>],
        live: &Value,
        managers: &[&'o FieldManager],
    ) -> Option<Vec<&'o FieldManager>> {
        let outlives_apply = self.outlives_apply(path, live);
        let answerable = |manager: &&FieldManager| {
            (manager.is_applier || manager.class == Class::Person)
                && (outlives_apply || self.sent(manager, owned_path))
        };
        let by: Vec<&FieldManager> = managers.iter().copied().filter(answerable).collect();
        let unowned = managers.is_empty() && !self.controller_set_alias(path);
        (!by.is_empty() || (outlives_apply && unowned)).then_some(by)
    }

    /// Whether the field manager asked for the value, as opposed to having been given it as a default.
    fn sent(&self, manager: &FieldManager, path: &[Step<'_>]) -> bool {
        match &self.last_applied {
            Some(sent) if manager.wrote_annotation && !manager.entry.is_apply() => {
                path::find(sent, path).is_some()
            }
            _ => true,
        }
    }

    /// Whether the value is one that stays in the object when a later apply leaves it out, often with no field manager.
    /// No default explains such a value, so it is drift even then.
    fn outlives_apply(&self, path: &[Step<'_>], live: &Value) -> bool {
        let object = self.whole.object;
        (object.is("", "Secret") && matches!(path, [Step::Field("data"), _]))
            || is_scaled_to_zero(object, path, live)
            || (object.is("", "Service") && path::is(path, &["spec", "clusterIP"]) && live == "None")
            || (matches!(object.group.as_str(), "" | "apps" | "batch")
                && path::ends_with(path, &["template", "spec", "serviceAccountName"]))
    }

    /// The server copies the deprecated `serviceAccount` to `serviceAccountName`, where it then has no field manager.
    fn controller_set_alias(&self, path: &[Step<'_>]) -> bool {
        let Some((Step::Field("serviceAccountName"), spec)) = path.split_last() else { return false };
        let alias = [spec, &[Step::Field("serviceAccount")]].concat();
        self.managers_of(&alias).iter().any(|manager| !manager.is_applier && manager.class != Class::Person)
    }
}
