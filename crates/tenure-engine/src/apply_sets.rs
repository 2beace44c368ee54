//! Reads an ApplySet from the cluster: its parent, and its members that are no longer declared.

use std::collections::HashSet;

use tenure_cluster::{ClusterReader, Form, List, ListSize, list_all, search_each};
use tenure_core::apply::PruneCandidate;
use tenure_core::declaration::DeclaredObject;
use tenure_core::deployers::apply_set::{ApplySet, ApplySetScope, Membership, Parent, ParentError};
use tenure_core::discovery::Resource;
use tenure_core::drift::Findings;
use tenure_core::{Gap, Lookup, Namespaces, ObjectRef};

use crate::reads::{read_one, served};

/// Reads the set's parent, which names the kinds and namespaces of the members.
pub(crate) fn read_parent(reader: &dyn ClusterReader, set: &ApplySet) -> Result<Lookup<Parent>, ParentError> {
    Ok(match read_one(reader, &set.parent) {
        Lookup::Present(parent) => Lookup::Present(set.read_parent(&parent)?),
        Lookup::Absent => Lookup::Absent,
        Lookup::Unavailable(gap) => Lookup::Unavailable(gap),
    })
}

/// The members that are not declared, as `diff` reports them.
pub(crate) fn extras(
    reader: &dyn ClusterReader,
    set: &ApplySet,
    declared: &[DeclaredObject<'_>],
) -> Result<Findings, ParentError> {
    let mut findings = Findings::default();
    let declared = || declared.iter().map(|it| &it.object);
    let scope = match read_parent(reader, set)? {
        Lookup::Present(parent) => parent.scope,
        Lookup::Absent => return Ok(findings),
        // Without the parent, the declared kinds are the only ones to look at.
        Lookup::Unavailable(gap) => {
            findings.gaps.push(gap);
            let mut scope = set.empty_scope();
            scope.include(declared());
            scope
        }
    };
    let (candidates, gaps) = candidates(reader, set, &scope, &declared().collect());
    findings.objects.extend(candidates.into_iter().map(|candidate| candidate.as_extra(set)));
    findings.gaps.extend(gaps);
    Ok(findings)
}

/// The members within `scope` that are not declared, sorted, and the gaps of the lists that failed.
pub(crate) fn candidates(
    reader: &dyn ClusterReader,
    set: &ApplySet,
    scope: &ApplySetScope,
    declared: &HashSet<&ObjectRef>,
) -> (Vec<PruneCandidate>, Vec<Gap>) {
    let labels = set.selector();
    let list = |resource: &Resource, within: Namespaces<'_>| {
        let mut found = Vec::new();
        let list = List::new(resource, within, Form::Metadata).with_labels(&labels);
        list_all(reader, &list, &mut |items| {
            for item in items
                .into_iter()
                .filter(|item| !resource.namespaced || scope.namespaces.contains(&item.namespace))
            {
                let object = ObjectRef::new(&resource.api.group, &resource.kind, item.namespace, item.name);
                found.extend(
                    (!declared.contains(&object))
                        .then(|| PruneCandidate::of(&object.group_kind(), &item.json, set))
                        .flatten(),
                );
            }
        })?;
        Ok(found)
    };
    let namespaces = Vec::from_iter(scope.namespaces.iter().map(String::as_str));
    let (resources, mut gaps) = served(reader, &Vec::from_iter(scope.kinds.iter().cloned()));
    let (found, unlisted) = search_each(&resources, &namespaces, ListSize::Small, list);
    gaps.extend(unlisted);
    let mut candidates = Vec::from_iter(found.into_iter().flatten());
    candidates.sort_by(|a, b| a.id().cmp(b.id()));
    drop_aliases(reader, set, &mut candidates, declared, &mut gaps);
    (candidates, gaps)
}

/// Drops each candidate that is a declared object, or an earlier candidate, under another API group. Two groups can
/// serve one stored object, as the core group and `events.k8s.io` do, and only the uid shows that.
fn drop_aliases(
    reader: &dyn ClusterReader,
    set: &ApplySet,
    candidates: &mut Vec<PruneCandidate>,
    declared: &HashSet<&ObjectRef>,
    gaps: &mut Vec<Gap>,
) {
    let without_group = |object: &ObjectRef| ObjectRef { group: String::new(), ..object.clone() };
    let names: HashSet<ObjectRef> =
        candidates.iter().map(|candidate| without_group(candidate.id())).collect();
    let mut uids = HashSet::new();
    for namesake in
        declared.iter().filter(|object| !names.is_empty() && names.contains(&without_group(object)))
    {
        match read_one(reader, namesake) {
            Lookup::Present(live) => _ = uids.insert(Membership::of(&live, set).uid),
            Lookup::Absent => {}
            Lookup::Unavailable(gap) => {
                candidates.retain(|candidate| without_group(candidate.id()) != without_group(namesake));
                gaps.push(gap);
            }
        }
    }
    candidates.retain(|candidate| uids.insert(candidate.membership.uid.clone()));
}
