//! The deploys that Helm's records, Kustomizations, HelmReleases and Applications remember.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use tenure_cluster::{Form, records_at_once};
use tenure_core::deployers::helm::{self, PastRevision, Revision};
use tenure_core::deployers::inventory_kinds;
use tenure_core::history::{self, Cover, Deploy, Source, Timeline};
use tenure_core::{Gap, Namespaces, ObjectRef};

use super::Inquiry;
use crate::reads::{Search, list_everywhere, served};
use crate::releases;

/// `writes` tell which deployments the objects belong to.
pub(super) fn read(inquiry: Inquiry<'_>, writes: &Timeline) -> Timeline {
    let Inquiry { reader, scope, now, .. } = inquiry;
    let claimed = HashSet::<&ObjectRef>::from_iter(writes.deployments.values().flatten());
    let is_manager = |id: &ObjectRef| inventory_kinds().contains(&id.group_kind());
    let is_wanted = |id: &ObjectRef| {
        scope.holds(id)
            || claimed.contains(id)
            || claimed.contains(&ObjectRef { namespace: String::new(), ..id.clone() })
    };
    let mut timeline = Timeline::default();
    let mut remembered = Vec::new();
    if claimed.iter().copied().chain(writes.deployments.keys()).any(is_manager) {
        let (found, gaps) = list_everywhere(reader, inventory_kinds(), |kind, item| {
            let id =
                Some(ObjectRef::new(&kind.group, &kind.kind, item.namespace, item.name)).filter(is_wanted)?;
            Some(history::of_manager(&id, &item.json.get().parse().ok()?))
        });
        let oldest_syncs = found
            .iter()
            .filter_map(|all| Some(&all.first()?.0.entry))
            .filter(|it| it.source == Source::ArgoCd);
        timeline.covers.extend(oldest_syncs.map(|it| it.time).max().filter(|_| gaps.is_empty()).map(
            |from| Cover {
                source: Source::ArgoCd,
                from,
                to: now,
                detail: "syncs that succeeded, of Applications that still exist",
            },
        ));
        (remembered, timeline.gaps) = (Vec::from_iter(found.into_iter().flatten()), gaps);
    }

    // An object that is gone no longer says whose it was.
    let is_gone = scope
        .object
        .is_some_and(|id| writes.deployments.is_empty() && writes.gaps.is_empty() && !helm::is_release(id));
    let named = claimed
        .iter()
        .copied()
        .chain(scope.object)
        .chain(remembered.iter().filter_map(|it| Some(&it.1.as_ref()?.0)));
    let named = BTreeSet::from_iter(named.filter(|id| helm::is_release(id)).cloned());
    let own = (scope.object.is_none() || is_gone).then_some(scope.within);
    let places = BTreeSet::from_iter(
        named.iter().map(Namespaces::around).filter(|_| own != Some(Namespaces::All)).chain(own),
    );
    let mut by_release = BTreeMap::<ObjectRef, Vec<Revision>>::new();
    for within in places {
        let search = Search { reader, within, labels: helm::RECORD_LABELS, form: Form::Metadata };
        let (revisions, gaps) = search.run(&served(reader, &helm::storage_kinds()).0, |kind, item| {
            Revision::from_metadata(kind, &item.json)
        });
        timeline.gaps.extend(gaps);
        let wanted =
            revisions.into_iter().filter(|it| Some(within) == own || named.contains(&it.release_ref()));
        wanted.for_each(|revision| by_release.entry(revision.release_ref()).or_default().push(revision));
    }
    by_release.values_mut().for_each(|revisions| revisions.sort_by_key(|it| it.number));
    let oldest = || by_release.values().filter_map(|revisions| revisions.first());
    let from = oldest()
        .filter(|it| it.number > 1)
        .filter_map(|it| it.created)
        .max()
        .or(oldest().filter_map(|it| it.created).min());
    for (deploys, gaps) in
        records_at_once(&Vec::from_iter(by_release.values()), |revisions| of_release(inquiry, revisions))
    {
        timeline.gaps.extend(gaps);
        for (number, mut deploy) in deploys {
            // Flux's word on a revision adds nothing to Helm's but the HelmRelease.
            let made = Some((deploy.entry.object.clone(), number));
            for (of_flux, _) in remembered.extract_if(.., |it| it.1 == made) {
                (deploy.entry.object, deploy.entry.by) = (of_flux.entry.object, of_flux.entry.by);
            }
            timeline.deploys.push(deploy);
        }
    }
    let from = from.filter(|_| timeline.gaps.is_empty());
    timeline.covers.extend(from.map(|from| Cover {
        source: Source::Helm,
        from,
        to: now,
        detail: "revisions of releases that still exist",
    }));
    timeline.deploys.extend(remembered.into_iter().map(|it| it.0));
    timeline
}

/// Each with its number. Only two revisions are in memory at a time.
fn of_release(
    Inquiry { reader, scope, differ, .. }: Inquiry<'_>,
    revisions: &[Revision],
) -> (Vec<(u64, Deploy)>, Vec<Gap>) {
    let recent = revisions
        .iter()
        .position(|it| it.created.is_none_or(|time| scope.is_recent(time)))
        .unwrap_or(revisions.len());
    let first = recent.max(revisions.len().saturating_sub(scope.limit.saturating_add(1)));
    let was_applied = |revision: &Revision| matches!(revision.status.as_str(), "deployed" | "superseded");
    let start =
        revisions[..first].iter().rposition(was_applied).filter(|_| first < revisions.len()).unwrap_or(first);
    let (mut deploys, mut gaps, mut previous) = (Vec::new(), Vec::new(), None);
    for (index, revision) in revisions.iter().enumerate().skip(start) {
        let record = releases::record(reader, &revision.release_ref(), revision);
        match record.and_then(|record| PastRevision::new(revision, record, reader.discovery())) {
            Ok(past) => {
                deploys.extend(
                    (index >= first)
                        .then(|| (past.number, history::of_helm_revision(&past, previous.as_ref(), differ))),
                );
                previous = if was_applied(revision) || previous.is_none() { Some(past) } else { previous };
            }
            Err(gap) => {
                gaps.push(gap);
                previous = None;
            }
        }
    }
    (deploys, gaps)
}
