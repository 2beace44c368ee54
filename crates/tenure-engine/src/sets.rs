//! Reads what a set has in the cluster.

use std::collections::HashSet;

use tenure_cluster::{Form, List, Source, at_once, is_refusal, list_all};
use tenure_core::apply::{Extent, Leftover, Parent, ParentError, Set, Standing};
use tenure_core::discovery::Resource;
use tenure_core::{Gap, Lookup, ObjectRef};

use crate::listing::{read_one, served};

/// With more namespaces, one list of the cluster is cheaper than one for each.
const FEW_NAMESPACES: usize = 2;

/// What the set's parent records.
pub(crate) fn recorded(source: &dyn Source, set: &Set) -> Result<Lookup<Parent>, ParentError> {
    Ok(match read_one(source, &set.parent) {
        Lookup::Present(parent) => Lookup::Present(set.read_parent(&parent)?),
        Lookup::Absent => Lookup::Absent,
        Lookup::Unavailable(gap) => Lookup::Unavailable(gap),
    })
}

/// The members within `extent` that are not declared, sorted, and where they could not be looked for.
pub(crate) fn leftovers(
    source: &dyn Source,
    set: &Set,
    extent: &Extent,
    declared: &HashSet<&ObjectRef>,
) -> (Vec<Leftover>, Vec<Gap>) {
    let labels = set.selector();
    let list = |resource: &Resource, namespace: &str| {
        let mut found = Vec::new();
        let list = List { labels: &labels, ..List::new(resource, namespace, Form::Metadata) };
        list_all(source, &list, &mut |items| {
            for item in items
                .into_iter()
                .filter(|item| item.namespace.is_empty() || extent.namespaces.contains(&item.namespace))
            {
                let object = ObjectRef::new(&resource.api.group, &resource.kind, item.namespace, item.name);
                found.extend(
                    (!declared.contains(&object))
                        .then(|| Leftover::of(&object.group_kind(), &item.json, set))
                        .flatten(),
                );
            }
        })?;
        Ok(found)
    };
    let namespaces = Vec::from_iter(&extent.namespaces);
    let of_kind = |resource: &&Resource| -> Vec<Result<Vec<Leftover>, Gap>> {
        match (!resource.namespaced || namespaces.len() > FEW_NAMESPACES).then(|| list(resource, "")) {
            Some(listed) if !(resource.namespaced && listed.as_ref().is_err_and(is_refusal)) => vec![listed],
            _ => at_once(&namespaces, |namespace| list(resource, namespace)),
        }
    };
    let (resources, mut gaps) = served(source, &Vec::from_iter(extent.kinds.iter().cloned()));
    let mut leftovers = Vec::new();
    for listed in at_once(&resources, of_kind).into_iter().flatten() {
        match listed {
            Ok(found) => leftovers.extend(found),
            Err(gap) => gaps.push(gap),
        }
    }
    leftovers.sort_by(|a, b| a.id().cmp(b.id()));
    drop_aliases(source, set, &mut leftovers, declared, &mut gaps);
    (leftovers, gaps)
}

/// Two groups can serve one stored object, as the core group and `events.k8s.io` do. Only its uid shows that.
fn drop_aliases(
    source: &dyn Source,
    set: &Set,
    leftovers: &mut Vec<Leftover>,
    declared: &HashSet<&ObjectRef>,
    gaps: &mut Vec<Gap>,
) {
    let without_group = |object: &ObjectRef| ObjectRef { group: String::new(), ..object.clone() };
    let names: HashSet<ObjectRef> = leftovers.iter().map(|leftover| without_group(leftover.id())).collect();
    let mut uids = HashSet::new();
    for namesake in
        declared.iter().filter(|object| !names.is_empty() && names.contains(&without_group(object)))
    {
        match read_one(source, namesake) {
            Lookup::Present(live) => _ = uids.insert(Standing::of(&live, set).uid),
            Lookup::Absent => {}
            Lookup::Unavailable(gap) => {
                leftovers.retain(|leftover| without_group(leftover.id()) != without_group(namesake));
                gaps.push(gap);
            }
        }
    }
    leftovers.retain(|leftover| uids.insert(leftover.standing.uid.clone()));
}
