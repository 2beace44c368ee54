//! Lists whole kinds, for a caller who may have rights in only some namespaces.
//!
//! Every command follows one policy: if a list of the whole cluster is refused, the kind is listed again namespace by
//! namespace. A question that names its namespaces tries those ([`search_each`], and `gather` too). A question about
//! all namespaces tries every namespace whose name the caller can learn ([`search`]).

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use tenure_core::discovery::Resource;
use tenure_core::{Gap, GroupKind, Namespaces, Reason};

use crate::{ClusterReader, Form, List, at_once, list_all};

/// A user who may read anything in a namespace may usually read one of these kinds. So these are tried in every
/// namespace, and the other kinds only where a probe was allowed and in the caller's own namespaces. Trying every kind
/// in every namespace would cost thousands of refusals.
pub fn is_probe(resource: &Resource) -> bool {
    resource.is_built_in()
        && ["ConfigMap", "Deployment", "Pod", "Secret", "Service"].contains(&resource.kind.as_str())
}

/// Whether a read failed for lack of rights, or because a snapshot does not hold the answer. In both cases a read of
/// one namespace might succeed.
pub fn is_refusal(gap: &Gap) -> bool {
    matches!(gap.reason, Reason::Denied | Reason::NotCollected)
}

/// The names of all namespaces, if the caller may list them.
pub fn namespaces(reader: &dyn ClusterReader) -> Option<BTreeSet<String>> {
    let resource = reader.discovery().preferred(&GroupKind::new("", "Namespace")).present()?;
    let mut names = BTreeSet::new();
    let list = List::new(resource, Namespaces::All, Form::Metadata);
    list_all(reader, &list, &mut |items| names.extend(items.into_iter().map(|item| item.name))).ok()?;
    Some(names)
}

/// The namespaces to try after a refused list of the whole cluster.
pub struct Fallback<'r> {
    /// Every namespace of the cluster, or `None` if namespaces could not be listed.
    all: Option<BTreeSet<String>>,
    own: Vec<&'r str>,
}

impl<'r> Fallback<'r> {
    /// `all` has the names of all namespaces, if the caller may list them.
    pub fn new(reader: &'r dyn ClusterReader, all: Option<BTreeSet<String>>) -> Self {
        Self { all, own: reader.own_namespaces() }
    }

    pub(crate) fn of(reader: &'r dyn ClusterReader) -> Self {
        Self::new(reader, namespaces(reader))
    }

    pub(crate) fn namespaces(&self) -> BTreeSet<&str> {
        self.all.iter().flatten().map(String::as_str).chain(self.own.iter().copied()).collect()
    }

    fn is_covered_by(&self, listed: &BTreeSet<&str>) -> bool {
        self.all.as_ref().is_some_and(|all| all.iter().all(|namespace| listed.contains(namespace.as_str())))
    }
}

/// Calls `list` for each kind, from many threads. Returns what the calls gave, and the gaps.
///
/// A refused list of the whole cluster stays as one gap, unless every namespace could be listed instead.
pub fn search<T: Send>(
    reader: &dyn ClusterReader,
    resources: &[&Resource],
    within: Namespaces<'_>,
    list: impl Fn(&Resource, Namespaces<'_>) -> Result<T, Gap> + Sync,
) -> (Vec<T>, Vec<Gap>) {
    search_with(|| Fallback::of(reader), resources, within, list)
}

/// [`search`] for a caller that keeps its own list of the namespaces. `fallback` is called only after a refusal.
pub fn search_with<'r, T: Send>(
    fallback: impl FnOnce() -> Fallback<'r>,
    resources: &[&Resource],
    within: Namespaces<'_>,
    list: impl Fn(&Resource, Namespaces<'_>) -> Result<T, Gap> + Sync,
) -> (Vec<T>, Vec<Gap>) {
    let mut results = Results::default();
    let refused = results.list_or_refuse(resources, within, &list);
    if refused.is_empty() {
        return (results.found, results.gaps);
    }

    let fallback = fallback();
    let mut to_try = fallback.namespaces();
    let mut listed = vec![BTreeSet::new(); refused.len()];
    let (probes, rest): (Vec<usize>, Vec<usize>) =
        (0..refused.len()).partition(|index| is_probe(refused[*index].0));
    for round in [probes, rest].into_iter().filter(|round| !round.is_empty()) {
        let jobs: Vec<(usize, &str)> =
            round.iter().flat_map(|index| to_try.iter().map(|namespace| (*index, *namespace))).collect();
        to_try = fallback.own.iter().copied().collect();
        let answers =
            at_once(&jobs, |(index, namespace)| list(refused[*index].0, Namespaces::Only(namespace)));
        for ((index, namespace), answer) in jobs.into_iter().zip(answers) {
            if answer.is_ok() {
                to_try.insert(namespace);
                listed[index].insert(namespace);
            }
            if !answer.as_ref().is_err_and(is_refusal) {
                results.add(answer);
            }
        }
    }
    let uncovered = refused.into_iter().zip(&listed).filter(|(_, listed)| !fallback.is_covered_by(listed));
    results.gaps.extend(uncovered.map(|((_, gap), _)| gap));
    (results.found, results.gaps)
}

/// How many unwanted objects a list of the whole cluster would return.
#[derive(Clone, Copy)]
pub enum ListSize {
    /// Few, because of a label selector or a page limit.
    Small,
    Unfiltered,
}

impl ListSize {
    /// Whether one list of the cluster is cheaper than one in each of so many namespaces.
    pub(crate) fn favours_cluster_list(self, namespaces: usize) -> bool {
        match self {
            Self::Small => namespaces > 2,
            Self::Unfiltered => namespaces > 8,
        }
    }
}

/// Like [`search`], but only in these namespaces. If there are many, `list` is first called for the whole cluster, so
/// it may see objects of other namespaces too.
pub fn search_each<T: Send>(
    resources: &[&Resource],
    namespaces: &[&str],
    size: ListSize,
    list: impl Fn(&Resource, Namespaces<'_>) -> Result<T, Gap> + Sync,
) -> (Vec<T>, Vec<Gap>) {
    let list_kind = |resource: &&Resource| {
        let mut results = Results::default();
        let tries_cluster = !resource.namespaced || size.favours_cluster_list(namespaces.len());
        if !tries_cluster || !results.list_or_refuse(&[resource], Namespaces::All, &list).is_empty() {
            let answers = at_once(namespaces, |namespace| list(resource, Namespaces::Only(namespace)));
            answers.into_iter().for_each(|answer| results.add(answer));
        }
        results
    };
    let (found, gaps): (Vec<_>, Vec<_>) =
        at_once(resources, list_kind).into_iter().map(|it| (it.found, it.gaps)).unzip();
    (found.into_iter().flatten().collect(), gaps.concat())
}

struct Results<T> {
    found: Vec<T>,
    gaps: Vec<Gap>,
}

impl<T> Default for Results<T> {
    fn default() -> Self {
        Self { found: Vec::new(), gaps: Vec::new() }
    }
}

impl<T: Send> Results<T> {
    fn add(&mut self, answer: Result<T, Gap>) {
        match answer {
            Ok(found) => self.found.push(found),
            Err(gap) => self.gaps.push(gap),
        }
    }

    /// Lists each kind once. Returns the kinds whose list of the whole cluster was refused and that can be tried by
    /// namespace.
    fn list_or_refuse<'r>(
        &mut self,
        resources: &[&'r Resource],
        within: Namespaces<'_>,
        list: &(impl Fn(&Resource, Namespaces<'_>) -> Result<T, Gap> + Sync),
    ) -> Vec<(&'r Resource, Gap)> {
        let mut refused = Vec::new();
        for (resource, answer) in resources.iter().zip(at_once(resources, |resource| list(resource, within)))
        {
            match answer {
                Err(gap) if is_refusal(&gap) && resource.namespaced && within == Namespaces::All => {
                    refused.push((*resource, gap))
                }
                answer => self.add(answer),
            }
        }
        refused
    }
}
