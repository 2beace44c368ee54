//! Which deployer is behind an object: by a manager's own list, or else by the object's claim.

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
    /// What checking a mere claim found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// The object that it lists, or that claims it.
    pub of: ObjectRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Recorded,
    Claimed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    /// The manager's list does not name the object.
    Omitted,
    Unreadable,
    Remote,
    NoSuchManager,
    Withheld,
    Unchecked,
}

/// What is known of one object's deployers.
#[derive(Default)]
pub(crate) struct Attribution {
    pub manager: Option<Manager>,
    /// Others that list the object, or that it claims.
    pub conflicts: Vec<Manager>,
    /// Those whose lists might name it.
    pub unreadable: Vec<ObjectRef>,
    pub gaps: Vec<Gap>,
    pub undecided: bool,
}

pub(crate) fn attribute(view: &mut View<'_>, object: &Object) -> Attribution {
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
        // Flux and Argo CD may well have run Helm, so beside them its marks are no sign of a second deployer.
        let is_outranked = claim.is_plain_helm() && candidates.iter().any(|it| rank(it).0.outranks_helm());
        if !is_confirmed && !is_outranked {
            candidates.push(check(view, object, claim, &managers, &mut gaps));
        }
    }
    // Nor are they where no release bears them out.
    let has_others = candidates.len() > 1;
    candidates
        .retain(|it| !(has_others && helm::is_release(&it.manager) && it.evidence == Evidence::Claimed));
    candidates.sort_by_key(rank);
    let mut candidates = candidates.into_iter();
    Attribution {
        manager: candidates.next(),
        conflicts: candidates.collect(),
        unreadable: managers.unreadable.iter().map(|manager| manager.id().clone()).collect(),
        gaps,
        undecided: managers.undecided,
    }
}

fn check(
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
        // A caller who cannot see every namespace must not learn that it is in none.
        None if matches!(view.kinds().scope(&claim.manager.group_kind()), Lookup::Absent)
            || (managers.was_searched(&claim.manager) && !view.is_restricted()) =>
        {
            Read::Absent
        }
        None => return found(&claim.manager, Some(Check::Unchecked)),
    };
    gaps.extend(view.gap_in(&claim.manager, &read));
    // A release is read directly, and is no part of the search.
    let is_current = |manager| claim.is_plain_helm() || managers.was_searched(manager);
    let check = match &read {
        Read::Present(manager) => match manager.inventory.as_deref() {
            Some(list) if list.is_remote => Some(Check::Remote),
            Some(list) if list.lists(object.id()) => None,
            Some(list) if list.is_whole && is_current(manager.id()) => Some(Check::Omitted),
            Some(list) if list.is_whole => Some(Check::Unchecked),
            _ => Some(Check::Unreadable),
        },
        Read::Absent => Some(Check::NoSuchManager),
        Read::Withheld => Some(Check::Withheld),
        _ => Some(Check::Unchecked),
    };
    found(read.object().map_or(&claim.manager, |manager| manager.id()), check)
}
