//! Which side moved: the cluster, or the source.

use serde_json::Value;

use super::blame::Attributor;
use super::classes::Class;
use super::field_managers::FieldManager;
use crate::drift::Origin;
use crate::path::{self, Step};
use crate::secrets::WITHHELD;

impl Attributor<'_> {
    pub(crate) fn origin_by_owner(&self, owners: &[&FieldManager]) -> Origin {
        if owners.iter().any(|owner| owner.is_applier) {
            // A record was applied, so this is a later upgrade that did not finish, or admission's work.
            if self.is_on_record { Origin::Unknown } else { Origin::Source }
        } else if self.is_on_record || owners.iter().any(|owner| owner.class != Class::Collective) {
            Origin::Cluster
        } else {
            Origin::Unknown
        }
    }

    pub(crate) fn origin_of_change(
        &self,
        path: &[Step<'_>],
        declared: &Value,
        owners: &[&FieldManager],
    ) -> Origin {
        let sent = self.applied().map(|applied| path::find(applied, path));
        let was_sent =
            sent.filter(|sent| sent.is_none_or(|sent| *sent != WITHHELD)).map(|sent| sent == Some(declared));
        match (self.origin_by_owner(owners), was_sent) {
            (origin, _) if self.is_on_record => origin,
            // The applier sent the declared value and owns another, so admission has rewritten it.
            (Origin::Source, Some(true)) => Origin::Unknown,
            (Origin::Unknown, Some(true)) => Origin::Cluster,
            (Origin::Unknown, _) if owners.is_empty() && self.was_scaled(path) => Origin::Cluster,
            (Origin::Unknown, Some(false)) => Origin::Source,
            // A server-side apply would own the field had it ever sent it, and an edit would have an owner too.
            (Origin::Unknown, None) if owners.is_empty() && self.applies_server_side() => Origin::Source,
            (origin, _) => origin,
        }
    }

    /// A removal leaves no record, so only a copy of what was applied can tell.
    pub(crate) fn origin_of_removal(&self, path: &[Step<'_>], list_owners: &[&FieldManager]) -> Origin {
        match self.applied().map(|applied| path::find(applied, path)) {
            Some(Some(_)) => Origin::Cluster,
            Some(None) => Origin::Source,
            None => self.origin_by_owner(list_owners),
        }
    }

    /// What the applier last sent, if it keeps a copy that is not the declaration itself.
    fn applied(&self) -> Option<&Value> {
        let appliers = || self.owners.iter().filter(|owner| owner.is_applier);
        let is_the_appliers = appliers().any(|owner| owner.wrote_annotation) || appliers().next().is_none();
        self.last_applied.as_ref().filter(|_| is_the_appliers && !self.is_on_record)
    }

    /// Scaling records no owner when it scales to zero, nor for a count that had none. Left alone it is 1.
    fn was_scaled(&self, path: &[Step<'_>]) -> bool {
        path::is(path, &["spec", "replicas"]) && self.whole.live["spec"]["replicas"] != 1
    }

    fn applies_server_side(&self) -> bool {
        self.owners.iter().any(|owner| owner.is_applier && owner.entry.is_apply())
    }
}
