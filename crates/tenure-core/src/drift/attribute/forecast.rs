//! Adds to each hand edit of a Helm release what the next upgrade will do about it.

use super::blame::Attributor;
use super::field_managers::FieldManager;
use crate::deployers::helm::Edit;
use crate::drift::compare::{Difference, Mismatch};
use crate::drift::{Field, Origin};

impl Attributor<'_> {
    pub(super) fn forecast(
        &self,
        field: &mut Field,
        difference: &Difference<'_>,
        managers: &[&FieldManager],
    ) {
        let upgrade = self.upgrade.as_ref().filter(|_| field.origin == Origin::Cluster);
        field.on_upgrade =
            upgrade.map(|upgrade| upgrade.predict(&edit(difference, managers), self.upgrade_forces()));
    }

    fn upgrade_forces(&self) -> bool {
        let mut appliers =
            self.managers.iter().filter(|manager| manager.is_applier).filter_map(FieldManager::deployer);
        appliers.any(|facts| facts.runs_helm && facts.forces_conflicts)
    }
}

fn edit<'e>(difference: &'e Difference<'e>, managers: &[&FieldManager]) -> Edit<'e> {
    // A removal or a new order has a field manager only where the whole list is owned as one value.
    let has_own_manager =
        !matches!(difference.mismatch, Mismatch::Removed { .. } | Mismatch::Reordered { .. });
    Edit {
        path: &difference.path,
        is_addition: matches!(difference.mismatch, Mismatch::Added { .. }),
        is_contested: !managers.is_empty() && (has_own_manager || difference.tracked.is_some()),
    }
}
