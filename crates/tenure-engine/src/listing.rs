//! Lists of a whole cluster, for a user who may be allowed only some of its namespaces.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use serde_json::value::RawValue;
use tenure_cluster::{Form, Item, List, Source, Want, at_once, gather, is_refusal, list_all, namespaces};
use tenure_core::discovery::Resource;
use tenure_core::{Gap, GroupKind, Lookup, ObjectRef};

/// Whoever may read anything in a namespace may usually read one of these. Trying every kind in every namespace
/// would cost thousands of refusals.
const PROBES: [&str; 4] = ["ConfigMap", "Deployment", "Secret", "Service"];

pub(crate) struct Search<'s> {
    pub source: &'s dyn Source,
    /// Empty for the whole cluster.
    pub namespace: &'s str,
    pub labels: &'s str,
    pub form: Form,
}

impl Search<'_> {
    /// What `keep` makes of each object of these kinds, and where it could not look. A list that was cut short
    /// gives nothing: its newest revision of a release could be in the rest.
    pub(crate) fn run<T: Send>(
        &self,
        resources: &[&Resource],
        keep: impl Fn(&GroupKind, Item) -> Option<T> + Sync,
    ) -> (Vec<T>, Vec<Gap>) {
        let list = |resource: &Resource, namespace: &str| {
            let (kind, mut kept) = (resource.group_kind(), Vec::new());
            let list = List { labels: self.labels, ..List::new(resource, namespace, self.form) };
            list_all(self.source, &list, &mut |items| {
                kept.extend(items.into_iter().filter_map(|item| keep(&kind, item)))
            })?;
            Ok(kept)
        };
        let (mut found, mut gaps, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        for (resource, listed) in
            resources.iter().zip(at_once(resources, |resource| list(resource, self.namespace)))
        {
            match listed {
                Ok(kept) => found.extend(kept),
                Err(gap) if is_refusal(&gap) && resource.namespaced && self.namespace.is_empty() => {
                    refused.push((*resource, gap))
                }
                Err(gap) => gaps.push(gap),
            }
        }
        if refused.is_empty() {
            return (found, gaps);
        }

        let (all, own) = (namespaces(self.source), self.source.own_namespaces());
        let mut open: BTreeSet<&str> =
            all.iter().flatten().map(String::as_str).chain(own.iter().copied()).collect();
        let mut successes = vec![0; refused.len()];
        let is_probe = |index: &usize| PROBES.contains(&refused[*index].0.kind.as_str());
        let (probes, rest): (Vec<usize>, Vec<usize>) = (0..refused.len()).partition(is_probe);
        for round in [probes, rest].into_iter().filter(|round| !round.is_empty()) {
            let jobs: Vec<(usize, &str)> =
                round.iter().flat_map(|index| open.iter().map(|namespace| (*index, *namespace))).collect();
            open = own.iter().copied().collect();
            for (&(index, namespace), listed) in
                jobs.iter().zip(at_once(&jobs, |(index, namespace)| list(refused[*index].0, namespace)))
            {
                match listed {
                    Ok(kept) => {
                        found.extend(kept);
                        open.insert(namespace);
                        successes[index] +=
                            usize::from(all.as_ref().is_some_and(|all| all.contains(namespace)));
                    }
                    Err(gap) => gaps.extend(Some(gap).filter(|gap| !is_refusal(gap))),
                }
            }
        }
        let is_whole = |successes: usize| all.as_ref().is_some_and(|all| all.len() == successes);
        gaps.extend(
            refused
                .into_iter()
                .zip(successes)
                .filter(|(_, successes)| !is_whole(*successes))
                .map(|((_, gap), _)| gap),
        );
        (found, gaps)
    }
}

/// Those of the kinds that the cluster serves, and the gaps of those that it cannot tell about.
pub(crate) fn served<'s>(source: &'s dyn Source, kinds: &[GroupKind]) -> (Vec<&'s Resource>, Vec<Gap>) {
    let (mut resources, mut gaps) = (Vec::new(), Vec::new());
    for kind in kinds {
        match source.discovery().preferred(kind) {
            Lookup::Present(resource) => resources.push(resource),
            Lookup::Unavailable(gap) => gaps.push(gap),
            Lookup::Absent => {}
        }
    }
    (resources, gaps)
}

/// One whole object in its preferred version, by a get or, failing that right, a list.
pub(crate) fn read_one(source: &dyn Source, object: &ObjectRef) -> Lookup<Box<RawValue>> {
    let resource = match source.discovery().preferred(&object.group_kind()) {
        Lookup::Present(resource) => resource,
        Lookup::Absent => return Lookup::Absent,
        Lookup::Unavailable(gap) => return Lookup::Unavailable(gap),
    };
    let read = OnceLock::new();
    gather(source, &[Want { resource, namespace: &object.namespace, name: &object.name }], &|_, found| {
        _ = read.set(found.map(ToOwned::to_owned))
    });
    read.into_inner().unwrap_or_else(|| Lookup::Unavailable(Gap::malformed(object)))
}

/// One object in its preferred version, by a get alone.
pub(crate) fn read_as(source: &dyn Source, object: &ObjectRef, form: Form) -> Lookup<Box<RawValue>> {
    match source.discovery().preferred(&object.group_kind()) {
        Lookup::Present(resource) => source.get(resource, &object.namespace, &object.name, form),
        Lookup::Absent => Lookup::Absent,
        Lookup::Unavailable(gap) => Lookup::Unavailable(gap),
    }
}
