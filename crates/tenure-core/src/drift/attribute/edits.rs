//! For an object whose declared values are on no record: the fields that a person has written.

use super::blame::{Attributed, Attributor};
use super::classes::Class;
use super::field_managers::FieldManager;
use crate::deployers::kubectl;
use crate::drift::compare::{Difference, Mismatch};
use crate::drift::{Change, Origin};

/// Whether this manager could have edited the object since it was deployed.
pub(crate) fn is_editor(owner: &FieldManager, owners: &[FieldManager]) -> bool {
    let was_taken_over =
        || owners.iter().any(|applier| applier.is_applier && applier.entry.time > owner.entry.time);
    let came_first =
        kubectl::only_creates(&owner.entry.manager) || (owner.wrote_annotation && was_taken_over());
    owner.class == Class::Person && !owner.is_applier && !came_first
}

impl Attributor<'_> {
    /// `differences` are those from an empty declaration, defaults included.
    pub(crate) fn blame_edits(&self, differences: Vec<Difference<'_>>, blamed: &mut Attributed) {
        for difference in differences {
            let owners = self.owners_of(difference.owned_path());
            let path = difference.path.as_slice();
            // Whoever shares a value with the applier wrote what is declared.
            let is_deployed = owners.iter().any(|owner| owner.is_applier);
            let mut editors = owners.clone();
            editors.retain(|owner| !is_deployed && is_editor(owner, &self.owners));
            let (live, within) = match difference.mismatch {
                Mismatch::Added { live, within } => (live, within),
                Mismatch::AtDefault { live } => {
                    // It is an edit if it was set back to the default, and not if it came with something new.
                    let parent = path.split_last().map_or(path, |(_, parent)| parent);
                    editors.retain(|owner| !owner.entry.is_apply() && !owner.entry.added(parent));
                    if editors.is_empty() {
                        continue;
                    }
                    (live, Vec::new())
                }
                _ => continue,
            };
            let edited = |by: &[&FieldManager]| {
                self.field(path, Change::Edited, Origin::Cluster, by).between(None, Some(live))
            };
            if !editors.is_empty() {
                blamed.drift.push(edited(&editors));
            } else if !is_deployed && owners.iter().any(|owner| owner.is_unclassed()) {
                blamed.list_unclassed(edited(&owners), |blamed| self.blame_edits(within, blamed));
            } else {
                self.blame_edits(within, blamed);
            }
        }
    }
}
