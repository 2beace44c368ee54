//! `tenure orphans`: which objects have lost their owner or their deployer? An owner or a deployer that could
//! not be read never makes an object an orphan.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use super::deployed_by::{Check, find_deployer};
use super::why::OwnerLink;
use super::{Inquiry, Unused, unused};
use crate::deployers::{self, helm, no_current_list};
use crate::ownership::{Object, Outcome, Resolved, View};
use crate::report::{self, Coverage, Observed, Ranked, Severities};
use crate::{ApiVersion, Gap, Lookup, Namespaces, ObjectRef};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OrphansReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    /// The namespace that was searched. Empty for the whole cluster.
    pub namespace: String,
    pub examined: usize,
    /// How many objects name a Flux or Argo CD that is not installed here. It may well run in another
    /// cluster.
    pub deployed_elsewhere: usize,
    pub narrowed: bool,
    pub objects: Vec<Orphan>,
    /// Present if it was asked for. It is advice, and no finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unused: Option<Vec<Unused>>,
    /// Where users in other namespaces could not be looked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unsearched: Vec<Gap>,
}

impl Ranked for OrphansReport {
    fn severities(&self) -> Severities {
        Severities::new(&self.coverage)
    }
}

#[derive(Debug, Serialize)]
pub struct Orphan {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub reason: OrphanReason,
    /// The references at fault.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub owners: Vec<OwnerLink>,
    /// The manager that the object's labels or annotations name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manager: Option<ObjectRef>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub finalizers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OrphanReason {
    /// All the object's owners are absent or replaced, so it is about to be deleted or is held by a
    /// finalizer.
    OwnerGone,
    /// An owner reference is invalid, so the garbage collector will never delete the object.
    InvalidReference,
    /// The cluster does not serve an owner's kind in that version. Until it does, the garbage collector will
    /// not delete the object.
    OwnerNotServed,
    /// The manager that the object names exists, but does not list it.
    NotInList,
    /// The manager that the object names does not exist.
    ManagerGone,
}

impl OrphansReport {
    pub fn outcome(&self) -> report::Outcome {
        self.coverage.outcome(!self.objects.is_empty())
    }
}

pub fn orphans(inquiry: &mut Inquiry<'_>, searched: Namespaces<'_>, lists_unused: bool) -> OrphansReport {
    let found = inquiry.view.search(None, searched);
    let mut gaps: Vec<Gap> = found.gaps.into_iter().chain(found.refused).collect();
    let (owned, unowned): (Vec<&Object>, Vec<&Object>) =
        found.objects.iter().map(|object| &**object).partition(|object| !object.references().is_empty());

    inquiry.view.prefetch_owners(owned.iter().copied());
    let mut objects: Vec<Orphan> =
        owned.into_iter().filter_map(|object| by_references(inquiry, object, &mut gaps)).collect();

    let view = &mut inquiry.view;
    let claimants = unowned.into_iter().filter(|object| should_be_in_an_inventory(object));
    let (here, elsewhere): (Vec<&Object>, Vec<&Object>) =
        claimants.partition(|object| claims_a_served_kind(view, object));
    let strongest_claims = here.iter().filter_map(|object| object.claims.first());
    view.prefetch(strongest_claims.filter(|claim| claim.is_plain_helm()).map(|claim| claim.manager.clone()));
    let mut confirmed = HashMap::new();
    objects.extend(here.into_iter().filter_map(|object| by_claim(view, object, &mut confirmed, &mut gaps)));
    objects.sort_by(|a, b| a.object.cmp(&b.object));

    let (unused, unsearched) = lists_unused.then(|| unused::find(inquiry, &found.objects, &mut gaps)).unzip();

    let mut coverage = Coverage::new(gaps);
    coverage.complete &= !found.narrowed;
    OrphansReport {
        coverage,
        cluster: inquiry.cluster.clone(),
        namespace: searched.to_api().to_owned(),
        examined: found.objects.len(),
        deployed_elsewhere: elsewhere.len(),
        narrowed: found.narrowed,
        objects,
        unused,
        unsearched: unsearched.unwrap_or_default(),
    }
}

fn by_references(inquiry: &mut Inquiry<'_>, object: &Object, gaps: &mut Vec<Gap>) -> Option<Orphan> {
    let references = inquiry.view.resolve_all(object);
    // A group that does not answer may yet serve the kind.
    let is_not_served = |resolved: &Resolved| {
        let api = ApiVersion::parse(&resolved.reference.api_version);
        resolved.outcome.blocks_collection()
            && api.is_some_and(|api| inquiry.discovery.unanswered.iter().all(|dead| dead.group != api.group))
    };
    let having = |fault: &dyn Fn(&Resolved) -> bool| -> Vec<OwnerLink> {
        references
            .iter()
            .filter(|resolved| fault(resolved))
            .map(|resolved| OwnerLink::new(object, resolved))
            .collect()
    };
    let all_gone = references.iter().all(|resolved| resolved.outcome.is_owner_gone());
    let faults = [
        (OrphanReason::InvalidReference, having(&|resolved| matches!(resolved.outcome, Outcome::Invalid))),
        (OrphanReason::OwnerNotServed, having(&is_not_served)),
        (OrphanReason::OwnerGone, having(&|_| all_gone)),
    ];
    let Some((reason, owners)) = faults.into_iter().find(|(_, owners)| !owners.is_empty()) else {
        gaps.extend(references.iter().filter_map(|resolved| inquiry.view.gap_of_reference(resolved)));
        return None;
    };
    Some(Orphan {
        object: object.id().clone(),
        reason,
        owners,
        manager: None,
        finalizers: object.finalizers.clone(),
    })
}

/// Whether the object names a deployer whose inventory ought to list it. No inventory lists hooks, or what
/// Kubernetes creates with copied labels and no owner: a Service's Endpoints, and a StatefulSet's
/// PersistentVolumeClaims, whose names end in a number.
fn should_be_in_an_inventory(object: &Object) -> bool {
    let id = object.id();
    let is_numbered = || id.name.rsplit_once('-').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    !(object.claims.is_empty()
        || object.is_hook
        || id.is("", "Endpoints")
        || (id.is("", "PersistentVolumeClaim") && is_numbered()))
}

fn claims_a_served_kind(view: &View<'_>, object: &Object) -> bool {
    let manager = object.claims.first().map(|claim| &claim.manager);
    manager.is_some_and(|manager| {
        helm::is_release(manager) || view.kinds().scope(&manager.group_kind()) != Lookup::Absent
    })
}

/// Checks an object against the manager that it names. `confirmed` caches the manager behind each claim that
/// has proved true, so that its other members need no search of all inventories.
fn by_claim<'o>(
    view: &mut View<'_>,
    object: &'o Object,
    confirmed: &mut HashMap<&'o ObjectRef, Arc<Object>>,
    gaps: &mut Vec<Gap>,
) -> Option<Orphan> {
    let claim = &object.claims.first()?.manager;
    let list = confirmed.get(claim).and_then(|keeper| keeper.inventory.as_deref());
    if list.is_some_and(|list| list.records(object.id())) {
        return None;
    }
    let deployed_by = find_deployer(view, object);
    gaps.extend(deployed_by.gaps);
    let claimed = deployed_by.manager?;
    let Some(check) = claimed.check else {
        let manager = view.read(&claimed.manager);
        confirmed.extend(manager.object().map(|manager| (claim, view.list_keeper(manager).0)));
        return None;
    };
    let reason = match check {
        Check::Omitted
            if deployers::of(&claimed.manager).is_some_and(|it| it.labels_without_listing(object.id())) =>
        {
            return None;
        }
        Check::Omitted => OrphanReason::NotInList,
        Check::NoSuchManager => OrphanReason::ManagerGone,
        Check::Unreadable => {
            gaps.push(no_current_list(&claimed.manager));
            return None;
        }
        _ => return None,
    };
    Some(Orphan {
        object: object.id().clone(),
        reason,
        owners: Vec::new(),
        manager: Some(claimed.manager),
        finalizers: Vec::new(),
    })
}
