//! What an object's own metadata says of how it was deployed. That is how `scan` finds what to compare.

use serde_json::Value;
use serde_json::value::RawValue;

use super::edits::is_editor;
use super::live::Authorship;
use super::managers::{Class, Classes};
use super::owners::{self, Owner};
use super::plan::Basis;
use super::report::Actor;
use super::writers;
use crate::ownership::Object;
use crate::secrets::LAST_APPLIED;
use crate::{ApiVersion, GroupKind, ObjectRef};

#[derive(PartialEq)]
pub struct Trace {
    pub(crate) object: Object,
    pub(crate) applied: Option<Applied>,
}

#[derive(PartialEq)]
pub(crate) struct Applied {
    pub manager: String,
    pub basis: Basis,
    /// That of the last-applied annotation.
    pub api: Option<ApiVersion>,
}

impl Trace {
    /// The Helm release that the object says it is of.
    pub fn release(&self) -> Option<&ObjectRef> {
        self.object.claims.iter().find(|claim| claim.is_plain_helm()).map(|claim| &claim.manager)
    }

    /// `None` for an object that shows no sign of a deployer, as most do.
    pub fn of(
        kind: &GroupKind,
        metadata: &RawValue,
        classes: &Classes,
    ) -> Result<Option<Self>, crate::ownership::MalformedObject> {
        let object = Object::from_json(kind, metadata.get())?;
        let is_controlled = object.controller().is_some();
        let applied = (!is_controlled || metadata.get().contains(LAST_APPLIED))
            .then(|| applied(&object, metadata, classes))
            .flatten();
        // What a controller makes gets its owner's marks, and may well be applied server-side.
        let applied = applied.filter(|applied| !is_controlled || applied.api.is_some());
        let claims = !is_controlled && !object.claims.is_empty();
        Ok((claims || applied.is_some()).then_some(Self { object, applied }))
    }
}

fn applied(object: &Object, metadata: &RawValue, classes: &Classes) -> Option<Applied> {
    let metadata = Authorship::of(metadata).ok()?;
    let mut owners = owners::classify(writers::parse(metadata.managed_fields).ok()?, classes);
    owners::mark_appliers_without_record(&mut owners);
    // Helm marks all that it deploys. Without the marks its name is borrowed, and must not make the object drop out.
    if !object.claims.iter().any(|claim| claim.is_plain_helm())
        && metadata.annotations[LAST_APPLIED].is_string()
    {
        owners.retain(|owner| !owner.is_helm());
    }
    let sent =
        metadata.annotations[LAST_APPLIED].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    if let Some((api, sent)) = sent.and_then(|sent| Some((describes(&sent, object.id())?, sent)))
        && let Some(manager) = annotations_applier(&owners, &sent)
    {
        return Some(Applied { manager: manager.to_owned(), basis: Basis::LastApplied, api: Some(api) });
    }
    // What Helm applies is either in a release's record, or not declared at all.
    let applier = owners.iter().find(|owner| owner.is_applier).filter(|owner| !owner.is_helm())?;
    let is_touched =
        object.terminating || owners.iter().any(|owner| is_editor(owner, &owners) || owner.is_unclassed());
    let basis = if is_touched { Basis::Writers } else { Basis::Untouched };
    Some(Applied { manager: applier.entry.manager.clone(), basis, api: None })
}

/// The version in which the annotation declares this very object. Controllers copy it to others.
fn describes(sent: &Value, object: &ObjectRef) -> Option<ApiVersion> {
    let api = ApiVersion::parse(sent["apiVersion"].as_str()?)?;
    let namespace = sent["metadata"]["namespace"].as_str().unwrap_or_default();
    let is_here = namespace.is_empty() || object.namespace.is_empty() || namespace == object.namespace;
    (object.is(&api.group, sent["kind"].as_str()?) && sent["metadata"]["name"] == object.name && is_here)
        .then_some(api)
}

/// Who applies through the annotation, unless it is a copy or another deployer has taken over.
fn annotations_applier<'o>(owners: &'o [Owner], sent: &Value) -> Option<&'o str> {
    let writers = || owners.iter().filter(|owner| owner.wrote_annotation);
    if writers().next().is_some() && writers().all(|writer| writer.actor() == Actor::Controller) {
        return None;
    }
    let share = writers().map(|writer| writer.entry.share_of(sent)).max().unwrap_or(0);
    // A server-side apply by kubectl keeps the annotation current, and one by any other tool does not.
    let has_taken_over = |owner: &Owner| {
        let is_other = writers().all(|writer| writer.entry.manager != owner.entry.manager)
            && owner.class != Class::Person;
        owner.is_applier
            && is_other
            && owner.entry.share_of(sent) >= if owner.class == Class::Deployer { 1 } else { share.max(1) }
    };
    let named = writers()
        .find(|writer| writer.class != Class::Collective && writer.entry.manager != "kubectl-last-applied");
    (!owners.iter().any(has_taken_over)).then(|| named.map_or("kubectl", |writer| &writer.entry.manager))
}
