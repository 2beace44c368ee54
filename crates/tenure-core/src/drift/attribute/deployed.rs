//! What an object's own metadata says of how it was deployed. That is how `scan` finds what to compare.

use serde_json::Value;
use serde_json::value::RawValue;

use super::classes::{Class, Classes};
use super::edits::{REPLICAS, is_editor, is_scalable};
use super::field_managers::{self, FieldManager};
use super::made_by_hand::{is_wholly_overwritten, made_by};
use crate::declaration::Basis;
use crate::deployers::kubectl::LAST_APPLIED;
use crate::deployers::{self, Claim, argo_cd, kubectl};
use crate::drift::{Actor, Writer};
use crate::metadata::Metadata;
use crate::{ApiVersion, ObjectRef};

/// A live object that a deployer has marked or applied, or that a person has made.
#[derive(PartialEq)]
pub struct DeployedObject {
    pub(crate) id: ObjectRef,
    pub(crate) claims: Vec<Claim>,
    pub(crate) applied: Option<Applied>,
    /// Whether its metadata shows that somebody may have edited it.
    pub(crate) is_touched: bool,
    /// See [`deployers::has_left_helm`].
    pub(crate) has_left_helm: bool,
    /// See [`argo_cd::written_for`].
    pub(crate) written_for: Option<Box<Claim>>,
    /// See [`argo_cd::may_be_extra`].
    pub(crate) may_be_extra: bool,
    /// The people's tools that wrote to it, if one of them made it.
    pub(crate) made_by: Vec<Writer>,
}

/// Which field manager applied an object, and what it can be compared with.
#[derive(PartialEq)]
pub(crate) struct Applied {
    pub manager: String,
    pub basis: Basis,
    /// The `apiVersion` in the last-applied annotation, if that is the basis.
    pub api: Option<ApiVersion>,
}

/// Stands for the applier of an object in which people have overwritten every value, so that no entry names it.
const LOST_APPLIER: &str = "unknown";

impl DeployedObject {
    /// The Helm release that the object says it belongs to.
    pub fn release(&self) -> Option<&ObjectRef> {
        self.claims.iter().find(|claim| claim.is_plain_helm()).map(|claim| &claim.manager)
    }

    /// `None` for most objects, since controllers make them.
    pub fn of(id: &ObjectRef, object: &RawValue, classes: &Classes) -> serde_json::Result<Option<Self>> {
        let metadata = Metadata::of(object.get())?;
        let is_controlled = metadata.has_controller();
        // A controller copies the owner's labels to the objects that it makes, and may apply them server-side. So for
        // an object with a controller, only its own last-applied annotation counts.
        if is_controlled && !metadata.has_annotation(LAST_APPLIED) {
            return Ok(None);
        }
        let claims = deployers::claims(id, &metadata);
        let mut managers = field_managers::classify(metadata.managed_fields().unwrap_or_default(), classes);
        field_managers::mark_appliers_without_record(&mut managers);
        let has_left_helm = managers.iter().any(|it| it.deployer().is_some_and(|facts| !facts.runs_helm))
            && deployers::has_left_helm(&metadata);
        // Helm annotates all that it deploys. Without those annotations, somebody merely passed `--field-manager=helm`,
        // which must not take the object out of the scan.
        if has_left_helm
            || (!claims.iter().any(Claim::is_plain_helm) && metadata.has_annotation(LAST_APPLIED))
        {
            managers.retain(|manager| !manager.is_helm());
        }
        let is_touched = metadata.is_terminating()
            || managers.iter().any(|manager| is_editor(manager, &managers) || manager.is_unclassed())
            || (is_scalable(id) && !managers.iter().any(|manager| manager.entry.owns(&REPLICAS)));
        let applied = applied(id, &metadata, &managers, is_touched);
        let applied = applied.filter(|applied| !is_controlled || applied.api.is_some());
        let made_by = if applied.is_some() { Vec::new() } else { made_by(id, &metadata, &managers) };
        if applied.is_none() && (is_controlled || (claims.is_empty() && made_by.is_empty())) {
            return Ok(None);
        }
        let (written_for, may_be_extra) =
            (argo_cd::written_for(&claims, &metadata).map(Box::new), argo_cd::may_be_extra(&metadata));
        Ok(Some(Self {
            id: id.clone(),
            claims,
            applied,
            is_touched,
            has_left_helm,
            written_for,
            may_be_extra,
            made_by,
        }))
    }
}

fn applied(
    id: &ObjectRef,
    metadata: &Metadata<'_>,
    managers: &[FieldManager],
    is_touched: bool,
) -> Option<Applied> {
    let sent = metadata.annotation(LAST_APPLIED).and_then(|text| serde_json::from_str::<Value>(&text).ok());
    if let Some((api, sent)) = sent.and_then(|sent| Some((kubectl::declared_version(&sent, id)?, sent)))
        && let Some(manager) = last_applied_by(managers, &sent)
    {
        return Some(Applied { manager: manager.to_owned(), basis: Basis::LastApplied, api: Some(api) });
    }
    let manager = match managers.iter().find(|manager| manager.is_applier) {
        // What Helm applies is either in its release record, or not declared at all.
        Some(applier) if applier.is_helm() => return None,
        Some(applier) => &applier.entry.manager,
        None if is_wholly_overwritten(id, managers) => LOST_APPLIER,
        None => return None,
    };
    let basis = if is_touched { Basis::Writers } else { Basis::Untouched };
    Some(Applied { manager: manager.to_owned(), basis, api: None })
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
