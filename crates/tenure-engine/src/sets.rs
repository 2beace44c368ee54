//! Reads what a set has in the cluster.

use std::collections::HashSet;

use tenure_cluster::{Form, List, Source, at_once, is_refusal, list_all};
use tenure_core::apply::{Extent, Leftover, ParentError, Set};
use tenure_core::discovery::Resource;
use tenure_core::{Gap, Lookup, ObjectRef};

use crate::listing::{read_one, served};

/// With more namespaces, one list of the cluster is cheaper than one for each.
const FEW_NAMESPACES: usize = 2;

/// What the set's parent records.
pub(crate) fn recorded(source: &dyn Source, set: &Set) -> Result<Lookup<Extent>, ParentError> {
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
                    (!declared.contains(&object)).then(|| Leftover::of(object, &item.json, set)).flatten(),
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
    leftovers.sort();
    (leftovers, gaps)
}
