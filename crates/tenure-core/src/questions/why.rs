//! `tenure why`: what controls an object, and what deployed that?

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde_json::value::RawValue;

use super::deployed_by::{DeployedBy, Evidence, Manager, find_deployer};
use super::{Heading, Inquiry};
use crate::drift::attribute::field_managers::{self, FieldManager};
use crate::drift::attribute::is_editor;
use crate::drift::{Actor, Classes, Writer};
use crate::metadata::Metadata;
use crate::ownership::{End, Object, Outcome, Read, Resolved, View};
use crate::report::{Ranked, Severities, Severity};
use crate::{Gap, ObjectRef};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WhyReport {
    #[serde(flatten)]
    pub heading: Heading,
    /// The subject, then each controller.
    pub chain: Vec<ObjectRef>,
    pub end: End,
    /// The controller reference that was not followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_at: Option<OwnerLink>,
    /// The references in the chain that are not controllers.
    pub other_owners: Vec<OwnerLink>,
    pub manager: Option<Manager>,
    /// With no manager: the program that made the top of the chain, or applies it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub made_by: Option<Writer>,
    /// The other managers that list the same object, or that its labels name.
    pub conflicts: Vec<Manager>,
    /// The managers whose inventories could not be read, and so might list the object. Empty if some
    /// inventory does list it.
    pub unreadable_lists: Vec<ObjectRef>,
}

impl Ranked for WhyReport {
    fn severities(&self) -> Severities {
        Severities::new(&self.heading.coverage)
            // The chain is the answer itself, so it ranks first.
            .with("chain", &self.chain, |_| Severity::Broken)
            .with("conflicts", &self.conflicts, |_| Severity::Wrong)
            .with("unreadableLists", &self.unreadable_lists, |_| Severity::Unobserved)
    }
}

#[derive(Debug, Serialize)]
pub struct OwnerLink {
    #[serde(flatten)]
    pub owner: ObjectRef,
    /// `found`, or the word with which a chain would end here.
    #[serde(serialize_with = "found_or_end")]
    pub outcome: Option<End>,
    pub of: ObjectRef,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

fn found_or_end<S: serde::Serializer>(outcome: &Option<End>, out: S) -> Result<S::Ok, S::Error> {
    match outcome {
        Some(end) => end.serialize(out),
        None => out.serialize_str("found"),
    }
}

impl OwnerLink {
    pub(super) fn new(dependent: &Object, resolved: &Resolved) -> Self {
        Self {
            owner: resolved.target.clone(),
            outcome: Some(resolved.outcome.end()).filter(|end| *end != End::Root),
            of: dependent.id().clone(),
            detail: if let Outcome::Unknown(gap) = &resolved.outcome {
                Some(gap.detail.clone())
            } else {
                None
            },
        }
    }
}

pub fn why(inquiry: &mut Inquiry<'_>, subject: &ObjectRef) -> WhyReport {
    let view = &mut inquiry.view;
    let answer = view.chain(subject);
    let (objects, end, last) = match (answer.found, answer.subject) {
        (Some(chain), _) => (chain.objects, chain.end, chain.last),
        (None, Read::Absent) => (Vec::new(), End::Absent, None),
        (None, Read::Withheld) => (Vec::new(), End::Withheld, None),
        (None, _) => (Vec::new(), End::Unknown, None),
    };
    let mut gaps: Vec<Gap> = last.iter().filter_map(|last| view.gap_of_reference(last)).collect();
    view.prefetch_owners(objects.iter().map(|object| &**object));
    let mut other_owners = Vec::new();
    for object in &objects {
        for reference in object.references().iter().filter(|reference| !reference.controller) {
            let resolved = view.resolve(object, reference);
            gaps.extend(view.gap_of_reference(&resolved));
            other_owners.push(OwnerLink::new(object, &resolved));
        }
    }
    let deployed_by = nearest_deployer(view, &objects);
    gaps.extend(deployed_by.gaps);
    let is_recorded = is_recorded(deployed_by.manager.as_ref());
    let whole = answer.complete && (is_recorded || !(deployed_by.undecided || view.is_restricted()));
    let unreadable_lists =
        if is_recorded { Vec::new() } else { without_a_list(view, &deployed_by.unreadable) };
    let made_by = OnceLock::new();
    if let Some(top) = objects.last().filter(|_| end == End::Root && deployed_by.manager.is_none()) {
        inquiry
            .bodies
            .read(&[top.id()], &|_, live| _ = live.present().and_then(maker).map(|it| made_by.set(it)));
    }
    WhyReport {
        made_by: made_by.into_inner(),
        heading: inquiry.heading(subject, gaps, whole),
        chain: objects.iter().map(|object| object.id().clone()).collect(),
        end,
        stopped_at: objects.last().zip(last).map(|(top, last)| OwnerLink::new(top, &last)),
        other_owners,
        manager: deployed_by.manager,
        conflicts: deployed_by.conflicts,
        unreadable_lists,
    }
}

/// The object's applier or, if it has none, the program that created it.
fn maker(live: &RawValue) -> Option<Writer> {
    let metadata = Metadata::of(live.get()).ok()?;
    let mut managers = field_managers::classify(metadata.managed_fields().ok()?, &Classes::default());
    field_managers::mark_appliers_without_record(&mut managers);
    let has_created = |it: &&FieldManager| it.entry.time == metadata.created() && !is_editor(it, &managers);
    let writers = || managers.iter().filter(|it| it.entry.subresource.is_empty());
    let creator = || writers().filter(has_created).min_by_key(|it| it.actor() == Actor::Controller);
    let sole = || writers().next().filter(|it| writers().count() == 1 && !is_editor(it, &managers));
    writers().find(|it| it.is_applier).or_else(creator).or_else(sole).map(FieldManager::writer)
}

/// The managers for which no Helm release has a list either.
fn without_a_list(view: &mut View<'_>, managers: &[Arc<Object>]) -> Vec<ObjectRef> {
    view.prefetch(managers.iter().filter_map(|manager| manager.inventory.as_deref()?.release.clone()));
    let has_none = |manager: &&Arc<Object>| {
        !view.list_keeper(manager).0.inventory.as_ref().is_some_and(|it| it.is_whole)
    };
    Vec::from_iter(BTreeSet::from_iter(managers.iter().filter(has_none).map(|manager| manager.id().clone())))
}

fn is_recorded(manager: Option<&Manager>) -> bool {
    manager.is_some_and(|manager| manager.evidence == Evidence::Recorded)
}

/// The deployer of the nearest object in the chain that an inventory lists or, failing that, of the nearest
/// whose labels name one.
fn nearest_deployer(view: &mut View<'_>, chain: &[Arc<Object>]) -> DeployedBy {
    let mut candidates: Vec<DeployedBy> = Vec::new();
    for object in chain {
        let deployed_by = find_deployer(view, object);
        if is_recorded(deployed_by.manager.as_ref()) {
            return deployed_by;
        }
        candidates.push(deployed_by);
    }
    let gaps = candidates.iter().flat_map(|deployed_by| deployed_by.gaps.clone()).collect();
    let undecided = candidates.iter().any(|deployed_by| deployed_by.undecided);
    let unreadable = candidates.iter().flat_map(|deployed_by| deployed_by.unreadable.clone()).collect();
    let claimed = candidates.iter().position(|deployed_by| deployed_by.manager.is_some());
    DeployedBy {
        gaps,
        undecided,
        unreadable,
        ..candidates.into_iter().nth(claimed.unwrap_or(0)).unwrap_or_default()
    }
}
