//! What has lost its owner or its deployer? What could not be read never makes an orphan.

use std::collections::HashMap;

use serde::Serialize;

use super::Inquiry;
use super::manager::{Check, attribute};
use super::why::OwnerLink;
use crate::deployers::{helm, no_current_list, runs_helm};
use crate::ownership::{Object, Outcome, Read, Resolved, View};
use crate::report::{self, Coverage, Observed, Ranked, Severities};
use crate::{ApiVersion, Gap, Lookup, ObjectRef};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OrphansReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    /// Empty for the whole cluster.
    pub namespace: String,
    pub examined: usize,
    /// How many claim a Flux or Argo CD that is not installed here. It may well run in another cluster.
    pub deployed_elsewhere: usize,
    pub narrowed: bool,
    pub objects: Vec<Orphan>,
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
    /// The manager that it claims.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manager: Option<ObjectRef>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub finalizers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OrphanReason {
    /// All its owners are absent or replaced, so it is about to go or is held by a finalizer.
    OwnerGone,
    /// It will never be collected.
    InvalidReference,
    /// It will not be collected while the cluster does not serve an owner's kind in that version.
    OwnerNotServed,
    NotInList,
    ManagerGone,
}

impl OrphansReport {
    pub fn outcome(&self) -> report::Outcome {
        self.coverage.outcome(!self.objects.is_empty())
    }
}

pub fn orphans(inquiry: &mut Inquiry<'_>, namespace: &str) -> OrphansReport {
    let found = inquiry.view.search(None, namespace);
    let mut gaps: Vec<Gap> = found.gaps.into_iter().chain(found.refused).collect();
    let (owned, unowned): (Vec<&Object>, Vec<&Object>) =
        found.objects.iter().map(|object| &**object).partition(|object| !object.references().is_empty());

    inquiry.view.expect_owners(owned.iter().copied());
    let mut objects: Vec<Orphan> =
        owned.into_iter().filter_map(|object| by_references(inquiry, object, &mut gaps)).collect();

    let view = &mut inquiry.view;
    let claimants = unowned.into_iter().filter(|object| makes_its_own_claim(object));
    let (here, elsewhere): (Vec<&Object>, Vec<&Object>) =
        claimants.partition(|object| claims_a_served_kind(view, object));
    let strongest_claims = here.iter().filter_map(|object| object.claims.first());
    view.expect(strongest_claims.filter(|claim| claim.is_plain_helm()).map(|claim| claim.manager.clone()));
    let mut confirmed = HashMap::new();
    objects.extend(here.into_iter().filter_map(|object| by_claim(view, object, &mut confirmed, &mut gaps)));
    objects.sort_by(|a, b| a.object.cmp(&b.object));

    let mut coverage = Coverage::new(gaps);
    coverage.complete &= !found.narrowed;
    OrphansReport {
        coverage,
        cluster: inquiry.cluster.clone(),
        namespace: namespace.to_owned(),
        examined: found.objects.len(),
        deployed_elsewhere: elsewhere.len(),
        narrowed: found.narrowed,
        objects,
    }
}

fn by_references(inquiry: &mut Inquiry<'_>, object: &Object, gaps: &mut Vec<Gap>) -> Option<Orphan> {
    let references = inquiry.view.resolve_all(object);
    // A group that does not answer may yet serve the kind.
    let is_not_served = |resolved: &Resolved| {
        let api = ApiVersion::parse(&resolved.reference.api_version);
        resolved.outcome.pins()
            && api.is_some_and(|api| inquiry.discovery.unanswered.iter().all(|dead| dead.group != api.group))
    };
    let having = |fault: &dyn Fn(&Resolved) -> bool| -> Vec<OwnerLink> {
        references
            .iter()
            .filter(|resolved| fault(resolved))
            .map(|resolved| OwnerLink::new(object, resolved))
            .collect()
    };
    let all_dead = references.iter().all(|resolved| resolved.outcome.is_dead());
    let faults = [
        (OrphanReason::InvalidReference, having(&|resolved| matches!(resolved.outcome, Outcome::Invalid))),
        (OrphanReason::OwnerNotServed, having(&is_not_served)),
        (OrphanReason::OwnerGone, having(&|_| all_dead)),
    ];
    let Some((reason, owners)) = faults.into_iter().find(|(_, owners)| !owners.is_empty()) else {
        gaps.extend(references.iter().filter_map(|resolved| inquiry.view.gap_behind(resolved)));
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

/// No list names hooks, nor what Kubernetes makes with copied labels and no owner: a Service's Endpoints, and a
/// StatefulSet's claims, whose names end in a number.
fn makes_its_own_claim(object: &Object) -> bool {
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

/// `confirmed` has the manager behind each claim that has proved true, which spares the rest of its members
/// a search of all lists.
fn by_claim<'o>(
    view: &mut View<'_>,
    object: &'o Object,
    confirmed: &mut HashMap<&'o ObjectRef, Read>,
    gaps: &mut Vec<Gap>,
) -> Option<Orphan> {
    let claim = &object.claims.first()?.manager;
    let list = confirmed.get(claim).and_then(|manager| manager.object()?.inventory.as_deref());
    if list.is_some_and(|list| list.records(object.id())) {
        return None;
    }
    let attribution = attribute(view, object);
    gaps.extend(attribution.gaps);
    let claimed = attribution.manager?;
    let Some(check) = claimed.check else {
        confirmed.insert(claim, view.read(&claimed.manager));
        return None;
    };
    let reason = match check {
        // Flux labels the definitions in a chart's `crds/`, which are not part of the release.
        Check::Omitted
            if runs_helm(&claimed.manager)
                && !helm::is_release(&claimed.manager)
                && object.id().kind == "CustomResourceDefinition" =>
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
