//! Finds out where a caller may list the kinds that they may not list in the whole cluster.
//!
//! Trying every kind in every namespace would cost their product in refusals. So the server is asked once for its rules
//! in each namespace. Where it cannot tell them all, a few common kinds are tried as probes.
//!
//! The result only chooses which lists to make. A wrong guess leaves a gap, and never an absence.

mod rules;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tenure_core::discovery::Resource;
use tenure_core::{Namespaces, Reason};

pub(crate) use self::rules::Rules;
use crate::{ClusterReader, Form, List, PageError, at_once, list_namespaces};

/// A user who may read anything in a namespace may usually read one of these kinds.
pub fn is_probe(resource: &Resource) -> bool {
    resource.is_built_in()
        && ["ConfigMap", "Deployment", "Pod", "Secret", "Service"].contains(&resource.kind.as_str())
}

/// A cluster that can be asked about the caller's rights.
pub(crate) trait Reviewer: ClusterReader {
    /// If the server does not answer, there are no rules and they are not complete.
    fn rules(&self, namespace: &str) -> Rules;

    /// The namespaces that the caller has named, with `-n` or in a context for this cluster.
    fn own_namespaces(&self) -> BTreeSet<String>;
}

/// What is worth trying in one namespace.
#[derive(Clone)]
pub(crate) enum Prospect {
    AnyKind,
    Allowed(Arc<Rules>),
    /// The probes failed, and not for lack of rights. Their kinds are tried, so that the failure is reported.
    Undecided,
}

impl Prospect {
    fn has(&self, verb: &str, resource: &Resource) -> bool {
        match self {
            Self::AnyKind => true,
            Self::Allowed(rules) => rules.allow(verb, resource),
            Self::Undecided => is_probe(resource),
        }
    }
}

/// What is worth trying in each namespace that the caller knows of.
#[derive(Clone, Default)]
pub(crate) struct Reach(pub BTreeMap<String, Prospect>);

impl Reach {
    pub fn namespaces(&self, verb: &str, resource: &Resource) -> BTreeSet<String> {
        let promising = self.0.iter().filter(|(_, prospect)| prospect.has(verb, resource));
        promising.map(|(namespace, _)| namespace.clone()).collect()
    }
}

/// The namespaces and the reach of a reader that finds them out just once.
pub(crate) struct Surveyed {
    /// `None` if namespaces could not be listed.
    pub all: Option<BTreeSet<String>>,
    pub reach: Reach,
}

impl Surveyed {
    pub fn of(cluster: &dyn Reviewer) -> Self {
        let all = list_namespaces(cluster).ok();
        let survey = Survey::new(cluster, all.clone());
        Self { reach: survey.run(|_| true), all }
    }
}

/// One round of questions about the caller's rights.
pub(crate) struct Survey<'c> {
    cluster: &'c dyn Reviewer,
    own: BTreeSet<String>,
    /// All namespaces or, if those could not be listed, the caller's own.
    pub known: BTreeSet<String>,
    knows_all: bool,
    probes: OnceLock<Vec<&'c Resource>>,
    /// Most namespaces have the same rules, those of the whole cluster, so each set is kept once.
    distinct: Mutex<HashSet<Arc<Rules>>>,
}

impl<'c> Survey<'c> {
    pub fn new(cluster: &'c dyn Reviewer, all: Option<BTreeSet<String>>) -> Self {
        let (own, knows_all) = (cluster.own_namespaces(), all.is_some());
        let known = all.unwrap_or_else(|| own.clone());
        Self { cluster, own, known, knows_all, probes: OnceLock::new(), distinct: Mutex::default() }
    }

    /// Asks about the known namespaces that are wanted.
    pub fn run(&self, is_wanted: impl Fn(&str) -> bool) -> Reach {
        let wanted = Vec::from_iter(self.known.iter().filter(|namespace| is_wanted(namespace)));
        let prospects = at_once(&wanted, |namespace| self.prospect(namespace));
        Reach(wanted.into_iter().cloned().zip(prospects).collect())
    }

    /// The most requests that one namespace has cost so far.
    pub fn requests_each(&self) -> usize {
        1 + self.probes.get().map_or(0, Vec::len)
    }

    fn prospect(&self, namespace: &str) -> Prospect {
        // This is often the only namespace that is known, and then a review would save little.
        if !self.knows_all && namespace == self.cluster.about().namespace {
            return Prospect::AnyKind;
        }
        let rules = self.cluster.rules(namespace);
        if rules.are_complete {
            return self.allowed(rules);
        }
        if self.own.contains(namespace) {
            return Prospect::AnyKind;
        }
        let mut is_undecided = false;
        for probe in self.probes() {
            match self.probe(probe, Namespaces::Only(namespace)) {
                Ok(()) => return Prospect::AnyKind,
                Err(reason) => is_undecided |= reason != Reason::Denied,
            }
        }
        if is_undecided {
            return Prospect::Undecided;
        }
        // A webhook that refuses what the rules allow has closed the namespace.
        let is_overruled = self.probes().iter().any(|probe| rules.allow("list", probe));
        self.allowed(if is_overruled { Rules::default() } else { rules })
    }

    /// A kind that may be listed in the whole cluster says nothing about one namespace, so it is no probe.
    fn probes(&self) -> &[&'c Resource] {
        self.probes.get_or_init(|| {
            let kinds = self.cluster.discovery().collectable().filter(|resource| is_probe(resource));
            kinds.filter(|resource| self.probe(resource, Namespaces::All).is_err()).collect()
        })
    }

    fn probe(&self, resource: &Resource, within: Namespaces<'_>) -> Result<(), Reason> {
        match self.cluster.page(&List::new(resource, within, Form::Metadata).with_limit(1), None) {
            Err(PageError::Unavailable(gap)) => Err(gap.reason),
            _ => Ok(()),
        }
    }

    fn allowed(&self, rules: Rules) -> Prospect {
        let mut distinct = self.distinct.lock();
        let shared = distinct.get(&rules).cloned().unwrap_or_else(|| Arc::new(rules));
        distinct.insert(shared.clone());
        Prospect::Allowed(shared)
    }
}
