//! Reads many named objects in few requests, with whatever rights the caller has.
//!
//! For each kind it tries a list of the whole cluster, then lists of the wanted namespaces, then gets. A step is
//! skipped if it would cost more than the next, and abandoned if it is refused. What it did not find goes to the next.

mod cost;
#[cfg(test)]
mod tests;
mod unseen;

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use serde_json::value::RawValue;
use tenure_core::discovery::Resource;
use tenure_core::{Gap, Lookup, Namespaces, Reason};

pub(crate) use self::cost::{Costs, is_heavy};
use self::unseen::{Askers, Unseen};
use crate::pages::Pager;
use crate::threads::{consume_at_once, overlap};
use crate::{ClusterReader, Form, Item, List};

/// One object to read, in the resource's version.
#[derive(Clone, Copy, Debug)]
pub struct Want<'a> {
    pub resource: &'a Resource,
    /// Ignored for a cluster-scoped kind.
    pub namespace: &'a str,
    pub name: &'a str,
}

/// Calls `found` exactly once with the index of each want, from many threads, as the answers arrive.
///
/// Pages are judged on rayon's pool while this call blocks, so it must not be made from that pool.
pub fn gather(
    reader: &dyn ClusterReader,
    wants: &[Want<'_>],
    found: &(dyn Fn(usize, Lookup<&RawValue>) + Sync),
) {
    let mut kinds = BTreeMap::new();
    for (index, &Want { resource, namespace, name }) in wants.iter().enumerate() {
        let (_, unseen) =
            kinds.entry((&resource.api, &resource.kind)).or_insert((resource, Unseen::default()));
        unseen.add(resource.scope(namespace), name, [index]);
    }
    consume_at_once(kinds.into_values().collect(), |(resource, unseen)| {
        KindReader { reader, resource, costs: Costs::of(resource), found }.read(unseen);
    });
}

/// Reads the wanted objects of one kind.
struct KindReader<'a> {
    reader: &'a dyn ClusterReader,
    resource: &'a Resource,
    costs: Costs,
    found: &'a (dyn Fn(usize, Lookup<&RawValue>) + Sync),
}

/// Why a list ended with objects unanswered.
enum Unfinished {
    TooCostly,
    /// It is denied or was not recorded, which a narrower read may not be.
    Refused,
}

/// What the rest of a list may cost, given what is still unseen.
type Budget<'a> = &'a dyn Fn(&Unseen<'_>) -> usize;

impl KindReader<'_> {
    fn read(&self, mut unseen: Unseen<'_>) {
        let costs = self.costs;
        if self.resource.allows("list") && costs.favour_cluster_list(unseen.count(), unseen.counts().count())
        {
            self.list(
                Namespaces::All,
                &mut unseen,
                Some(&|unseen| unseen.counts().map(|n| costs.namespace(n)).sum()),
            );
        }

        let namespaces = consume_at_once(unseen.by_namespace().collect(), |(namespace, mut unseen)| {
            let refused = matches!(self.list_namespace(namespace, &mut unseen), Some(Unfinished::Refused));
            (refused.then_some(namespace), unseen)
        });
        let unlistable: HashSet<&str> = namespaces.iter().filter_map(|(refused, _)| *refused).collect();

        let objects = namespaces.into_iter().flat_map(|(_, unseen)| unseen.into_objects());
        let denied = consume_at_once(objects.collect(), |(namespace, name, askers)| {
            let may_list = self.resource.allows("list") && !unlistable.contains(namespace);
            match self.reader.get(self.resource, namespace, name, Form::Whole) {
                Lookup::Unavailable(gap) if gap.reason == Reason::Denied && may_list => {
                    return Some((namespace, name, askers, gap));
                }
                Lookup::Unavailable(gap) => self.answer(&askers, &Lookup::Unavailable(gap)),
                Lookup::Present(object) => self.answer(&askers, &Lookup::Present(&object)),
                Lookup::Absent => self.answer(&askers, &Lookup::Absent),
            }
            None
        });
        self.step_up(denied.into_iter().flatten());
    }

    fn list_namespace(&self, namespace: &str, unseen: &mut Unseen<'_>) -> Option<Unfinished> {
        if !self.resource.allows("list") {
            Some(Unfinished::Refused)
        } else if !self.resource.allows("get") {
            self.list(Namespaces::Only(namespace), unseen, None)
        } else if self.costs.favour_namespace_list(unseen.count()) {
            self.list(Namespaces::Only(namespace), unseen, Some(&|unseen| self.costs.gets(unseen.count())))
        } else {
            Some(Unfinished::TooCostly)
        }
    }

    /// Lists, at any cost, the namespaces in which gets were denied: a role may grant `list` without `get`.
    fn step_up<'w>(&self, denied: impl Iterator<Item = (&'w str, &'w str, Askers, Gap)>) {
        let mut namespaces = HashMap::new();
        for (namespace, name, askers, gap) in denied {
            let (_, unseen) = namespaces.entry(namespace).or_insert((gap, Unseen::default()));
            unseen.add(namespace, name, askers);
        }
        consume_at_once(namespaces.into_iter().collect(), |(namespace, (denial, mut unseen))| {
            self.list(Namespaces::Only(namespace), &mut unseen, None);
            self.answer_all(&mut unseen, &Lookup::Unavailable(denial));
        });
    }

    /// Answers what one list can. Unless it says why not, that is all of `unseen`.
    fn list(
        &self,
        within: Namespaces<'_>,
        unseen: &mut Unseen<'_>,
        budget: Option<Budget<'_>>,
    ) -> Option<Unfinished> {
        let limit = budget.map_or(self.costs.page, |_| self.costs.first_page(unseen.count()));
        // Helm's records can be most of a cluster's Secrets by far. Only a get can then say that one is absent.
        let skips_records = budget.is_some() && self.resource.group_kind().is("", "Secret");
        let labels = if skips_records { "owner!=helm" } else { "" };
        let list = List::new(self.resource, within, Form::Whole).with_labels(labels).with_limit(limit);
        let mut pager = Pager::new(self.reader, list);
        let mut fetched = pager.next_page();

        let mut unwanted = 0;
        let rest = loop {
            let page = match fetched {
                Ok(page) => page,
                Err(gap) if crate::is_refusal(&gap) => {
                    return Some(Unfinished::Refused);
                }
                Err(gap) => break Lookup::Unavailable(gap),
            };
            let listed = page.items.len();
            let wanted: Vec<_> =
                page.items.into_iter().filter_map(|item| Some((unseen.claim(&item)?, item))).collect();
            unwanted += listed - wanted.len();
            if page.resume.is_none() || unseen.count() == 0 {
                self.answer_listed(wanted);
                if skips_records && unseen.count() > 0 {
                    return Some(Unfinished::TooCostly);
                }
                break Lookup::Absent;
            }
            // Where the reader does not say how much is left, expect as much waste again.
            if budget.is_some_and(|budget| page.remaining.unwrap_or(unwanted) > budget(unseen)) {
                self.answer_listed(wanted);
                return Some(Unfinished::TooCostly);
            }
            (fetched, ()) = overlap(|| pager.next_page(), || self.answer_listed(wanted));
        };
        self.answer_all(unseen, &rest);
        None
    }

    fn answer_listed(&self, wanted: Vec<(Askers, Item)>) {
        wanted.into_par_iter().for_each(|(askers, item)| self.answer(&askers, &Lookup::Present(&item.json)));
    }

    fn answer_all(&self, unseen: &mut Unseen<'_>, lookup: &Lookup<&RawValue>) {
        std::mem::take(unseen).into_objects().for_each(|(_, _, askers)| self.answer(&askers, lookup));
    }

    fn answer(&self, askers: &[usize], lookup: &Lookup<&RawValue>) {
        askers.iter().for_each(|index| (self.found)(*index, lookup.clone()));
    }
}
