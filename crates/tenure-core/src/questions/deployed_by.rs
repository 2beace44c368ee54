//! Finds the deployer of one object, from the managers' inventories or else from the object's own labels and
//! annotations.

use std::sync::Arc;

use serde::Serialize;

use crate::deployers::{Claim, helm, precedence};
use crate::ownership::{Managers, Object, Read, View};
use crate::{Gap, Lookup, ObjectRef};

#[derive(Clone, Debug, Serialize)]
pub struct Manager {
    #[serde(flatten)]
    pub manager: ObjectRef,
    pub evidence: Evidence,
    /// Why the manager's inventory does not confirm the object's claim. `None` if it does list the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// The object that the manager lists, or whose labels name the manager.
    pub of: ObjectRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// The manager's inventory lists the object.
    Recorded,
    /// Only the object's labels or annotations name the manager.
    Claimed,
}

/// What came of checking an object's claim against the manager that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    /// The manager's list does not name the object.
    Omitted,
    /// The manager's inventory is missing, malformed or out of date.
    Unreadable,
    /// The manager deploys to a cluster that is not known to be this one.
    Remote,
    NoSuchManager,
    /// The caller may not read the manager.
    Withheld,
    /// The search did not cover the manager, or reading it failed.
    Unchecked,
}

/// What is known of one object's deployers.
#[derive(Default)]
pub(crate) struct DeployedBy {
    pub manager: Option<Manager>,
    /// The other managers that list the object, or that its labels name.
    pub conflicts: Vec<Manager>,
    /// The managers whose inventories could not be read, and so might list the object.
    pub unreadable: Vec<Arc<Object>>,
    pub gaps: Vec<Gap>,
    pub undecided: bool,
}

pub(crate) fn find_deployer(view: &mut View<'_>, object: &Object) -> DeployedBy {
    let managers = view.managers_of(object.id());
    let mut gaps = managers.gaps.clone();
    let recorded = |manager: &Arc<Object>| Manager {
        manager: manager.id().clone(),
        evidence: Evidence::Recorded,
        check: None,
        of: object.id().clone(),
    };
    let mut candidates: Vec<Manager> = managers.recording.iter().map(recorded).collect();
    let rank = |it: &Manager| precedence(&it.manager, it.evidence == Evidence::Recorded, &object.claims);
    for claim in &object.claims {
        let is_confirmed = candidates.iter().any(|candidate| claim.names(&candidate.manager));
        // Flux or Argo CD may have run Helm themselves, so beside them Helm's annotations do not indicate a
        // second deployer.
        let is_outranked = claim.is_plain_helm() && candidates.iter().any(|it| rank(it).0.outranks_helm());
        if !is_confirmed && !is_outranked {
            candidates.push(check_claim(view, object, claim, &managers, &mut gaps));
        }
    }
    // Beside any other candidate, Helm's annotations count only if the release really lists the object.
    let has_others = candidates.len() > 1;
    candidates
        .retain(|it| !(has_others && helm::is_release(&it.manager) && it.evidence == Evidence::Claimed));
    candidates.sort_by_key(rank);
    let mut candidates = candidates.into_iter();
    DeployedBy {
        manager: candidates.next(),
        conflicts: candidates.collect(),
        unreadable: managers.unreadable,
        gaps,
        undecided: managers.undecided,
    }
}

/// Reads the manager that a claim names, and checks whether its inventory lists the object.
fn check_claim(
    view: &mut View<'_>,
    object: &Object,
    claim: &Claim,
    managers: &Managers,
    gaps: &mut Vec<Gap>,
) -> Manager {
    let found = |manager: &ObjectRef, check: Option<Check>| Manager {
        manager: manager.clone(),
        evidence: if check.is_some() { Evidence::Claimed } else { Evidence::Recorded },
        check,
        of: object.id().clone(),
    };
    let read = match managers.seen.iter().find(|manager| claim.names(manager.id())) {
        Some(manager) => Read::Present(Arc::clone(manager)),
        None if claim.is_exact() => view.read(&claim.manager),
        // Only an unrestricted caller may learn that the manager exists in no namespace.
        None if matches!(view.kinds().scope(&claim.manager.group_kind()), Lookup::Absent)
            || (managers.was_searched(&claim.manager) && !view.is_restricted()) =>
        {
            Read::Absent
        }
        None => return found(&claim.manager, Some(Check::Unchecked)),
    };
    gaps.extend(view.gap_of_read(&claim.manager, &read));
    // A Helm release is read directly, so the gaps of the search for managers do not apply to it.
    let is_current = |manager| claim.is_plain_helm() || managers.was_searched(manager);
    let check = match &read {
        Read::Present(manager) => {
            let (keeper, gap) = view.list_keeper(manager);
            gaps.extend(gap);
            match keeper.inventory.as_deref() {
                Some(list) if list.is_remote => Some(Check::Remote),
                Some(list) if list.lists(object.id()) => None,
                Some(list) if list.is_whole && is_current(manager.id()) => Some(Check::Omitted),
                Some(list) if list.is_whole => Some(Check::Unchecked),
                _ => Some(Check::Unreadable),
            }
        }
        Read::Absent => Some(Check::NoSuchManager),
        Read::Withheld => Some(Check::Withheld),
        _ => Some(Check::Unchecked),
    };
    found(read.object().map_or(&claim.manager, |manager| manager.id()), check)
}
