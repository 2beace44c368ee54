//! Tells where a difference comes from: an edit in the cluster, or a change of the source that is not applied yet.

use serde_json::Value;

use super::blame::Attributor;
use super::classes::Class;
use super::field_managers::FieldManager;
use crate::drift::Origin;
use crate::path::{self, Step};
use crate::secrets::WITHHELD;

impl Attributor<'_> {
    pub(crate) fn origin_by_manager(&self, managers: &[&FieldManager]) -> Origin {
        if managers.iter().any(|manager| manager.is_applier) {
            // A declaration that the cluster holds has been applied. So the applier's other value comes from a later
            // upgrade that did not finish, or from a mutating webhook.
            if self.is_on_record { Origin::Unknown } else { Origin::Source }
        } else if self.is_on_record || managers.iter().any(|manager| manager.class != Class::Collective) {
            Origin::Cluster
        } else {
            Origin::Unknown
        }
    }

    pub(crate) fn origin_of_change(
        &self,
        path: &[Step<'_>],
        declared: &Value,
        managers: &[&FieldManager],
    ) -> Origin {
        let sent = self.applied().map(|applied| path::find(applied, path));
        let was_sent =
            sent.filter(|sent| sent.is_none_or(|sent| *sent != WITHHELD)).map(|sent| sent == Some(declared));
        match (self.origin_by_manager(managers), was_sent) {
            (origin, _) if self.is_on_record => origin,
            // The applier sent the declared value but owns a different one, so a mutating webhook has rewritten it.
            (Origin::Source, Some(true)) => Origin::Unknown,
            (Origin::Unknown, Some(true)) => Origin::Cluster,
            (Origin::Unknown, _) if managers.is_empty() && self.was_scaled(path) => Origin::Cluster,
            (Origin::Unknown, Some(false)) => Origin::Source,
            // Nobody owns the field. Both a server-side apply that sent it and an edit would own it, so it is new in the
            // source.
            (Origin::Unknown, None) if managers.is_empty() && self.applies_server_side() => Origin::Source,
            (origin, _) => origin,
        }
    }

    /// A removed field has no field manager, so usually only the last-applied annotation tells if it was ever applied.
    pub(crate) fn origin_of_removal(&self, path: &[Step<'_>], list_managers: &[&FieldManager]) -> Origin {
        match self.applied().map(|applied| path::find(applied, path)) {
            Some(Some(_)) => Origin::Cluster,
            Some(None) => Origin::Source,
            None => self.origin_by_manager(list_managers),
        }
    }

    /// The content of the last-applied annotation, if the applier keeps it and the declaration comes from elsewhere.
    pub(super) fn applied(&self) -> Option<&Value> {
        let appliers = || self.managers.iter().filter(|manager| manager.is_applier);
        let is_the_appliers =
            appliers().any(|manager| manager.wrote_annotation) || appliers().next().is_none();
        self.last_applied.as_ref().filter(|_| is_the_appliers && !self.is_on_record)
    }

    /// Whether somebody has scaled the object without leaving a field manager. That happens on scaling to zero, and when
    /// nobody owned `replicas` before. Had nobody scaled it, the count would be the default of 1.
    fn was_scaled(&self, path: &[Step<'_>]) -> bool {
        path::is(path, &["spec", "replicas"]) && self.whole.live["spec"]["replicas"] != 1
    }

    fn applies_server_side(&self) -> bool {
        self.managers.iter().any(|manager| manager.is_applier && manager.entry.is_apply())
    }
}
