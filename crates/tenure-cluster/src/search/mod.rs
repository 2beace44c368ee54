//! Lists whole kinds, for a caller who may have rights in only some namespaces.
//!
//! Every command follows one policy: if a list of the whole cluster is refused, the kind is listed again namespace by
//! namespace. A question that names its namespaces tries those ([`search_each`], and `gather` too). A question about
//! all namespaces tries those in which the reader expects the caller to have the right ([`search`]).

#[cfg(test)]
mod tests;

use tenure_core::discovery::Resource;
use tenure_core::{Gap, Namespaces, Reason};

use crate::live::is_denied_watch;
use crate::{ClusterReader, at_once, is_probe};

/// Whether a read failed for lack of rights, or because a snapshot does not hold the answer. In both cases a read of
/// one namespace might succeed.
pub fn is_refusal(gap: &Gap) -> bool {
    matches!(gap.reason, Reason::Denied | Reason::NotCollected)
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
    let mut results = Results::default();
    let refused = results.list_or_refuse(resources, within, &list);
    if refused.is_empty() {
        return (results.found, results.gaps);
    }

    let all = reader.all_namespaces();
    let mut jobs = Vec::new();
    for (index, (resource, _)) in refused.iter().enumerate() {
        let namespaces = reader.namespaces_to_try(resource).into_iter();
        jobs.extend(
            namespaces.filter(|it| all.as_ref().is_none_or(|all| all.contains(it))).map(|it| (index, it)),
        );
    }
    // The watch cache has room for only so many lists, so the common kinds go first.
    jobs.sort_by_key(|(index, _)| (!is_probe(refused[*index].0), !refused[*index].0.is_built_in()));
    let answers = at_once(&jobs, |(index, namespace)| list(refused[*index].0, Namespaces::Only(namespace)));
    let mut listed = vec![0; refused.len()];
    for ((index, _), answer) in jobs.into_iter().zip(answers) {
        listed[index] += usize::from(answer.is_ok());
        // The refusal of the whole cluster stands for those of its namespaces, but does not say that `watch` is lacking.
        if !answer.as_ref().is_err_and(|gap| gap.reason == Reason::Denied && !is_denied_watch(gap)) {
            results.add(answer);
        }
    }
    let is_covered = |listed: usize| all.as_ref().is_some_and(|all| all.len() == listed);
    let uncovered = refused.into_iter().zip(listed).filter(|(_, listed)| !is_covered(*listed));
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
