//! Finds the live objects that were declared, and are no longer.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use tenure_cluster::{ClusterReader, Form, at_once};
use tenure_core::declaration::{Basis, Declarer};
use tenure_core::deployers::helm;
use tenure_core::drift::{Deployments, Findings, Verdict};
use tenure_core::plan::Plan;
use tenure_core::{Lookup, ObjectRef};

use super::Deployers;
use crate::baseline::Resolved;
use crate::reads::read_as;

/// `is_whole` is false if a selector has narrowed the sources. Returns whether a Helm release could be asked.
pub(super) fn add(
    plan: &mut Plan,
    reader: &dyn ClusterReader,
    resolved: &Resolved<'_>,
    findings: &Findings,
    deployers: &Deployers<'_>,
    is_whole: bool,
) -> bool {
    // With a source that could not be rendered, anything that the base has may still be declared.
    let has_all = is_whole && !resolved.findings.objects.iter().any(|it| it.verdict == Verdict::Unobserved);
    let of_base = deployers.base.iter().filter(|_| has_all && resolved.checkouts.is_none()).flatten();
    let mut dropped = BTreeMap::from_iter(
        of_base.filter(|(_, it)| !it.hook && it.obstacle.is_none()).map(|(id, _)| (id.clone(), None)),
    );
    for extra in findings.objects.iter().filter(|it| it.verdict == Verdict::Extra) {
        let Declarer::Object(deployment) = &extra.declared_by else { continue };
        dropped.insert(extra.object.clone(), Some(ObjectRef::clone(deployment)));
    }
    let releases = if is_whole { rendered_releases(reader, resolved, findings) } else { BTreeSet::new() };
    for release in &releases {
        match deployers.record(release) {
            Lookup::Present(record) => {
                dropped.extend(record.manifests.keys().map(|id| (id.clone(), Some(release.clone()))))
            }
            Lookup::Unavailable(gap) => plan.gaps.push(gap),
            Lookup::Absent => {}
        }
    }
    let declared = HashSet::<&ObjectRef>::from_iter(resolved.objects.iter().map(|it| &it.object));
    let dropped = Vec::from_iter(dropped.into_iter().filter(|(id, _)| !declared.contains(id)));
    for ((id, listed_by), read) in
        dropped.iter().zip(at_once(&dropped, |(id, _)| read_as(reader, id, Form::Metadata)))
    {
        let is_by_this_change = deployers.base.as_ref().map(|base| base.contains_key(id));
        match read {
            Lookup::Present(live) => {
                plan.add_dropped(id, &live, listed_by.as_ref(), is_by_this_change, deployers)
            }
            Lookup::Unavailable(gap) => plan.add_unobserved(id, gap),
            Lookup::Absent => {}
        }
    }
    !releases.is_empty() || resolved.objects.iter().any(|it| it.declaration.basis != Basis::Manifest)
}

/// The releases that the sources render whole: those of charts, and those whose objects come from `helm template`.
fn rendered_releases(
    reader: &dyn ClusterReader,
    resolved: &Resolved<'_>,
    findings: &Findings,
) -> BTreeSet<ObjectRef> {
    let exists = HashSet::<&ObjectRef>::from_iter(
        findings
            .objects
            .iter()
            .filter(|it| matches!(it.verdict, Verdict::InSync | Verdict::Drifted))
            .map(|it| &it.object),
    );
    let (mut releases, mut samples) = (BTreeSet::new(), BTreeMap::new());
    for declared in resolved
        .objects
        .iter()
        .filter(|it| matches!(it.declaration.by, Declarer::File(_)) && !it.declaration.is_hook())
    {
        match (declared.declaration.installed_as.as_deref(), declared.declaration.manifest()) {
            (Some(release), _) => _ = releases.insert(release.clone()),
            (None, Some(manifest)) if exists.contains(&declared.object) => {
                let chart = manifest.template.as_deref().and_then(|it| it.split('/').next());
                samples.extend(chart.map(|chart| ((&manifest.at.file, chart), &declared.object)));
            }
            (None, _) => {}
        }
    }
    let claimed = at_once(&Vec::from_iter(samples.into_values()), |id| {
        helm::release_named_by(id, &read_as(reader, id, Form::Metadata).present()?)
    });
    releases.into_iter().chain(claimed.into_iter().flatten()).collect()
}
