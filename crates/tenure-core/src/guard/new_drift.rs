//! Picks out, from all the differences that an object would have after a write, those that the write is to blame for.
//!
//! Drift that was there before does not count, and neither does what a controller ordinarily does.

use serde_json::Value;

use super::Author;
use crate::drift::attribute::Class;
use crate::drift::attribute::field_managers::FieldManager;
use crate::drift::compare::{Difference, Extent, Mismatch, Sides};
use crate::path::{self, Step};

/// An object before and after a write, both normalized.
pub(super) struct Transition<'t> {
    pub author: Author,
    /// The author is a controller that may have made the object itself.
    pub may_be_own_object: bool,
    /// No declared values are known, so a field counts as declared if the applier owned it in the old object.
    pub has_no_values: bool,
    pub old: Option<&'t Value>,
    /// The declaration and the new object.
    pub whole: Sides<'t>,
    /// How the old object differed from the declaration.
    pub old_differences: Vec<Difference<'t>>,
    /// How the new object differs from the old one.
    pub written: Vec<Difference<'t>>,
    pub old_managers: &'t [FieldManager],
    pub new_managers: &'t [FieldManager],
}

impl Transition<'_> {
    /// `differences` are those between the declaration and the new object.
    pub fn new_drift<'d>(&self, differences: Vec<Difference<'d>>) -> Vec<Difference<'d>> {
        let mut drift = Vec::new();
        for mut difference in differences {
            let within = match &mut difference.mismatch {
                Mismatch::Added { within, .. } => std::mem::take(within),
                _ => Vec::new(),
            };
            let (path, owned_path) = (&difference.path, difference.owned_path());
            let old_value = self.old.map(|old| path::find(old, path));
            let was_a_persons =
                || self.old_managers.iter().any(|it| it.class == Class::Person && it.entry.owns(owned_path));
            let is_new = match &difference.mismatch {
                Mismatch::Removed { .. } => !self.was_removed(path) && self.is_declared(&difference),
                _ if old_value == Some(path::find(self.whole.live, path)) => false,
                _ if self.old.is_none()
                    && difference.extent == Extent::Extended
                    && self.whole.class_may_extend(path) =>
                {
                    false
                }
                Mismatch::Added { live, .. }
                    if old_value.flatten().is_some() && (live.is_object() || !within.is_empty()) =>
                {
                    let mut inner = self.new_drift(within);
                    // As in a report, an item that a controller added, such as a sidecar, does not become drift as a
                    // whole when a person edits it. Only the edited fields do.
                    if matches!(path.last(), Some(Step::Item(_))) && !was_a_persons() {
                        drift.append(&mut inner);
                    }
                    !inner.is_empty()
                }
                // What the server or a webhook filled in belongs to no field manager.
                Mismatch::Added { .. } | Mismatch::Allocated { .. } => {
                    self.new_managers.is_empty()
                        || self.new_managers.iter().any(|it| it.entry.owns(owned_path))
                }
                Mismatch::Reordered { live, .. } if self.was_reordered(path, live) => false,
                Mismatch::Pruned { .. } => false,
                // A person's edit takes a field from the applier. It must stay guarded, or a second edit would pass.
                _ => self.is_declared(&difference) || was_a_persons(),
            };
            if is_new && !self.is_a_controllers_job(&difference) {
                drift.push(difference);
            }
        }
        drift
    }

    /// Whether a controller re-encodes or extends a value, and so takes it from its field manager without changing it.
    pub fn rewrites_a_value(&self) -> bool {
        let is_rewrite = |written: &Difference<'_>| {
            written.extent < Extent::Changed && !matches!(written.mismatch, Mismatch::Added { .. })
        };
        // Two spellings that the schema knows to be one value are no difference at all.
        let is_in_spec = |written: &Difference<'_>| written.path.starts_with(&[Step::Field("spec")]);
        let is_respelled = self.old.is_some_and(|old| old["spec"] != self.whole.live["spec"])
            && !self.written.iter().any(is_in_spec);
        self.author != Author::Person && (is_respelled || self.written.iter().any(is_rewrite))
    }

    /// How far the write goes at the path of this difference. It may only re-encode a value that had drifted before.
    fn extent(&self, difference: &Difference<'_>) -> Extent {
        if !self.old_differences.iter().any(|old| old.path == difference.path) {
            return difference.extent;
        }
        let written_at = |path: &[Step<'_>]| {
            let here =
                self.written.iter().filter(|it| it.path.starts_with(path) || path.starts_with(&it.path));
            here.map(|written| written.extent).max()
        };
        // The two comparisons may name the items of an atomic list by different keys.
        let written = written_at(&difference.path).or_else(|| written_at(difference.owned_path()));
        written.unwrap_or(Extent::Reencoded).min(difference.extent)
    }

    fn is_declared(&self, difference: &Difference<'_>) -> bool {
        !self.has_no_values
            || self.old_managers.iter().any(|it| it.is_applier && it.entry.owns(difference.owned_path()))
    }

    fn is_a_controllers_job(&self, difference: &Difference<'_>) -> bool {
        let extent = self.extent(difference);
        match self.author {
            Author::Person => return false,
            Author::Autoscaler if path::is(&difference.path, &["spec", "replicas"]) => return true,
            _ if extent == Extent::Reencoded => return true,
            Author::Autoscaler | Author::Controller => {}
        }
        // People and pipelines use service accounts too, and `scan` reports what their tools add.
        let owners =
            || self.new_managers.iter().filter(|manager| manager.entry.owns(difference.owned_path()));
        let is_by_a_tool = owners().any(|manager| matches!(manager.class, Class::Person | Class::Deployer));
        let is_open_to_controllers = match difference.mismatch {
            Mismatch::Added { .. } | Mismatch::Allocated { .. } => true,
            // Manifests often hold a placeholder here, and the webhook fails until an injector has replaced it.
            Mismatch::Changed { .. } if path::ends_with(&difference.path, &["caBundle"]) => true,
            _ if extent == Extent::Extended && owners().all(|it| it.may_extend(self.whole.object)) => true,
            _ => !self.is_declared(difference) || self.may_be_own_object,
        };
        is_open_to_controllers && !is_by_a_tool
    }

    fn was_removed(&self, path: &[Step<'_>]) -> bool {
        self.old_differences
            .iter()
            .any(|old| matches!(old.mismatch, Mismatch::Removed { .. }) && path.starts_with(&old.path))
    }

    fn was_reordered(&self, path: &[Step<'_>], order: &Value) -> bool {
        self.old_differences.iter().any(|old| {
            old.path == path && matches!(&old.mismatch, Mismatch::Reordered { live, .. } if live == order)
        })
    }
}
