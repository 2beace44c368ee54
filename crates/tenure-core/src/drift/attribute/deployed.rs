//! What an object's own metadata says of how it was deployed. That is how `scan` finds what to compare.

use serde_json::Value;
use serde_json::value::RawValue;

use super::classes::{Class, Classes};
use super::edits::is_editor;
use super::field_managers::{self, FieldManager};
use crate::declaration::Basis;
use crate::deployers::kubectl::LAST_APPLIED;
use crate::deployers::{self, Claim, kubectl};
use crate::drift::Actor;
use crate::metadata::Metadata;
use crate::{ApiVersion, ObjectRef};

/// A live object that a deployer has marked or applied.
#[derive(PartialEq)]
pub struct DeployedObject {
    pub(crate) id: ObjectRef,
    pub(crate) claims: Vec<Claim>,
    pub(crate) applied: Option<Applied>,
}

/// Which field manager applied an object, and what it can be compared with.
#[derive(PartialEq)]
pub(crate) struct Applied {
    pub manager: String,
    pub basis: Basis,
    /// The `apiVersion` in the last-applied annotation, if that is the basis.
    pub api: Option<ApiVersion>,
}

impl DeployedObject {
    /// The Helm release that the object says it belongs to.
    pub fn release(&self) -> Option<&ObjectRef> {
        self.claims.iter().find(|claim| claim.is_plain_helm()).map(|claim| &claim.manager)
    }

    /// `None` if no deployer has marked or applied the object, which is true of most objects.
    pub fn of(id: &ObjectRef, object: &RawValue, classes: &Classes) -> serde_json::Result<Option<Self>> {
        let metadata = Metadata::of(object.get())?;
        let (claims, is_controlled) = (deployers::claims(id, &metadata), metadata.has_controller());
        let applied = (!is_controlled || metadata.has_annotation(LAST_APPLIED))
            .then(|| applied(id, &metadata, &claims, classes));
        // A controller copies the owner's labels to the objects that it makes, and may apply them server-side. So for
        // an object with a controller, only its own last-applied annotation counts.
        let applied = applied.flatten().filter(|applied| !is_controlled || applied.api.is_some());
        let is_deployed = applied.is_some() || (!is_controlled && !claims.is_empty());
        Ok(is_deployed.then(|| Self { id: id.clone(), claims, applied }))
    }
}

fn applied(id: &ObjectRef, metadata: &Metadata<'_>, claims: &[Claim], classes: &Classes) -> Option<Applied> {
    let mut managers = field_managers::classify(metadata.managed_fields().ok()?, classes);
    field_managers::mark_appliers_without_record(&mut managers);
    // Helm annotates all that it deploys. Without those annotations, somebody merely passed `--field-manager=helm`,
    // which must not take the object out of the scan.
    if !claims.iter().any(Claim::is_plain_helm) && metadata.has_annotation(LAST_APPLIED) {
        managers.retain(|manager| !manager.is_helm());
    }
    let sent = metadata.annotation(LAST_APPLIED).and_then(|text| serde_json::from_str::<Value>(&text).ok());
    if let Some((api, sent)) = sent.and_then(|sent| Some((kubectl::declared_version(&sent, id)?, sent)))
        && let Some(manager) = last_applied_by(&managers, &sent)
    {
        return Some(Applied { manager: manager.to_owned(), basis: Basis::LastApplied, api: Some(api) });
    }
    // What Helm applies is either in its release record, or not declared at all.
    let applier = managers.iter().find(|manager| manager.is_applier).filter(|manager| !manager.is_helm())?;
    let is_touched = metadata.is_terminating()
        || managers.iter().any(|manager| is_editor(manager, &managers) || manager.is_unclassed());
    let basis = if is_touched { Basis::Writers } else { Basis::Untouched };
    Some(Applied { manager: applier.entry.manager.clone(), basis, api: None })
}

/// The field manager that keeps the last-applied annotation, whose content is `sent`. `None` if the annotation declares
/// nothing, because a controller copied it from another object or another deployer has taken over.
fn last_applied_by<'o>(managers: &'o [FieldManager], sent: &Value) -> Option<&'o str> {
    let writers = || managers.iter().filter(|manager| manager.wrote_annotation);
    if writers().next().is_some() && writers().all(|writer| writer.actor() == Actor::Controller) {
        return None;
    }
    let share = writers().map(|writer| writer.entry.share_of(sent)).max().unwrap_or(0);
    // A server-side apply by kubectl keeps the annotation current, and one by any other tool does not.
    let has_taken_over = |manager: &FieldManager| {
        let is_other = writers().all(|writer| writer.entry.manager != manager.entry.manager)
            && manager.class != Class::Person;
        manager.is_applier
            && is_other
            && manager.entry.share_of(sent) >= if manager.class == Class::Deployer { 1 } else { share.max(1) }
    };
    let named = writers().find(|writer| {
        writer.class != Class::Collective && writer.entry.manager != kubectl::ANNOTATION_KEEPER
    });
    (!managers.iter().any(has_taken_over))
        .then(|| named.map_or(kubectl::PLAIN, |writer| &writer.entry.manager))
}
