//! Finds the fields that a person has written to an object whose declared values are unknown, as with Flux.

use serde_json::Value;

use super::blame::{Attributed, Attributor};
use super::classes::Class;
use super::field_managers::FieldManager;
use crate::ObjectRef;
use crate::deployers::kubectl;
use crate::drift::compare::{Difference, Mismatch};
use crate::drift::{Change, Origin};
use crate::path::{self, Step};

pub(super) const REPLICAS: [Step<'_>; 2] = [Step::Field("spec"), Step::Field("replicas")];

/// Whether the kind has `spec.replicas`, with the default 1.
pub(super) fn is_scalable(object: &ObjectRef) -> bool {
    ["Deployment", "ReplicaSet", "StatefulSet"].iter().any(|kind| object.is("apps", kind))
}

/// Whether this is a workload's count of zero. Scaling to zero records no field manager, and a manifest that declares
/// zero does, so a zero that nobody owns comes from scaling.
pub(super) fn is_scaled_to_zero(object: &ObjectRef, path: &[Step<'_>], live: &Value) -> bool {
    is_scalable(object) && path::is(path, &["spec", "replicas"]) && *live == 0
}

/// Whether this field manager is a person who could have edited the object since it was deployed.
pub(crate) fn is_editor(manager: &FieldManager, managers: &[FieldManager]) -> bool {
    let was_taken_over =
        || managers.iter().any(|applier| applier.is_applier && applier.entry.time > manager.entry.time);
    let came_first =
        kubectl::only_creates(&manager.entry.manager) || (manager.wrote_annotation && was_taken_over());
    manager.class == Class::Person && !manager.is_applier && !came_first
}

impl Attributor<'_> {
    /// `differences` come from a comparison with an empty declaration, so they hold every value, defaults included.
    pub(crate) fn blame_edits(&self, differences: Vec<Difference<'_>>, blamed: &mut Attributed) {
        for difference in differences {
            let managers = self.managers_of(difference.owned_path());
            let path = difference.path.as_slice();
            // A value that the applier owns too is the declared value, whoever else wrote it.
            let is_deployed = managers.iter().any(|manager| manager.is_applier);
            let mut editors = managers.clone();
            editors.retain(|manager| !is_deployed && is_editor(manager, &self.managers));
            let (live, within) = match difference.mismatch {
                Mismatch::Added { live, within } => (live, within),
                Mismatch::AtDefault { live } => {
                    // Setting a value back to its default is an edit. A default that the server filled in, within
                    // something that the person added, is not.
                    let parent = path.split_last().map_or(path, |(_, parent)| parent);
                    editors.retain(|manager| !manager.entry.is_apply() && !manager.entry.added(parent));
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
            if !editors.is_empty()
                || (managers.is_empty() && is_scaled_to_zero(self.whole.object, path, live))
            {
                blamed.drift.push(edited(&editors));
            } else if !is_deployed && managers.iter().any(|manager| manager.is_unclassed()) {
                blamed.list_unclassed(edited(&managers), |blamed| self.blame_edits(within, blamed));
            } else {
                self.blame_edits(within, blamed);
            }
        }
    }
}
