//! Adds to each hand edit of a Helm release what the next upgrade will do about it.

use serde_json::Value;

use super::blame::Attributor;
use super::field_managers::FieldManager;
use crate::deployers::helm::HandEdit;
use crate::drift::compare::{Difference, Mismatch};
use crate::drift::{Field, Origin, Quantity};
use crate::updates::Edit;

impl Attributor<'_> {
    pub(super) fn forecast(
        &self,
        field: &mut Field,
        difference: &Difference<'_>,
        managers: &[&FieldManager],
    ) {
        let Some(upgrade) = self.upgrade.as_ref().filter(|_| field.origin == Origin::Cluster) else { return };
        // A removal or a new order has a field manager only where the whole list is owned as one value.
        let has_own_manager =
            !matches!(difference.mismatch, Mismatch::Removed { .. } | Mismatch::Reordered { .. });
        let edit = HandEdit {
            edit: Edit {
                path: &difference.path,
                declared: self.whole.declared,
                live: self.whole.live,
                amount,
            },
            is_addition: matches!(difference.mismatch, Mismatch::Added { .. }),
            is_contested: !managers.is_empty() && (has_own_manager || difference.tracked.is_some()),
        };
        field.on_upgrade = Some(upgrade.predict(&edit, self.upgrade_forces()));
    }

    /// The field manager under which Helm last wrote. It need not own any declared value by now.
    pub(super) fn helm(&self) -> Option<&FieldManager> {
        let runs = self.managers.iter().filter(|it| it.is_helm() && it.entry.subresource.is_empty());
        runs.max_by_key(|manager| manager.entry.time)
    }

    pub(super) fn upgrade_forces(&self) -> bool {
        self.helm().and_then(FieldManager::deployer).is_some_and(|facts| facts.forces_conflicts)
    }
}

pub(crate) fn amount(quantity: &Value) -> Option<f64> {
    quantity.as_f64().or_else(|| Some(Quantity::parse(quantity.as_str()?)?.in_units()))
}
