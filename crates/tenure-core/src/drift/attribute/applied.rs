//! Settles the origin of differences from a checkout by a second comparison, with what was last applied.

use crate::declaration::Declaration;
use crate::drift::{Actor, Change, ObjectDiff, Origin, Verdict};
use crate::secrets::Substituted;

impl ObjectDiff {
    /// Also masks what an earlier declaration took from Secrets.
    pub fn mask_as(&mut self, applied: &Declaration) {
        if let Some(substituted) = &applied.substituted {
            let planned =
                self.update.iter_mut().flat_map(|update| &mut update.fields).map(|it| &mut it.field);
            self.fields.iter_mut().chain(planned).for_each(|field| substituted.mask(field));
        }
    }

    /// Marks the fields that differ from what was last deployed too, where that was another value.
    pub(super) fn note_new_sources(&mut self, deployed: &Self) {
        for field in self.fields.iter_mut().filter(|field| !field.masked) {
            let earlier = deployed.fields.iter().find(|it| it.path == field.path && !it.masked);
            field.has_new_source |= earlier.is_some_and(|it| it.declared != field.declared);
        }
    }

    /// `applied` is the same object's comparison with the earlier declaration. `is_certain` says whether exactly that
    /// declaration is known to have been applied.
    pub fn settle_origins(&mut self, applied: &Self, is_certain: bool) {
        if applied.gap.is_some() || !matches!(applied.verdict, Verdict::InSync | Verdict::Drifted) {
            return;
        }
        self.note_new_sources(applied);
        // A path that is masked here may not be there, so the two cannot be matched.
        for field in self.fields.iter_mut().filter(|field| !Substituted::is_masked(&field.path)) {
            let is_by_deployer = field.by.iter().any(|writer| writer.actor == Actor::Deployer);
            let is_unexplained =
                field.change == Change::Removed || field.origin == Origin::Unknown && !is_by_deployer;
            if !applied.fields.iter().any(|it| it.path.overlaps(&field.path)) {
                field.lay_on_source();
            } else if is_certain
                && is_unexplained
                && applied.fields.iter().any(|it| field.path.starts_with(&it.path))
            {
                field.origin = Origin::Cluster;
            }
        }
    }
}
