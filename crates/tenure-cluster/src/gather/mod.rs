//! Reads many named objects in few requests, with whatever rights the caller has.
//!
//! For each kind there are three steps: a list of the whole cluster, lists of the wanted namespaces, and gets. A step
//! is skipped if it would cost more than the next, and abandoned if it is refused. The objects that one step leaves
//! unanswered go to the next.

mod cost;
mod pending;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use serde_json::value::RawValue;
use tenure_core::discovery::Resource;
use tenure_core::{Gap, Lookup, Namespaces, Reason};

pub(crate) use self::cost::{Costs, is_heavy};
use self::pending::{Pending, WantIndexes};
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
        let (_, pending) =
            kinds.entry((&resource.api, &resource.kind)).or_insert((resource, Pending::default()));
        pending.add(resource.scope(namespace), name, [index]);
    }
    consume_at_once(kinds.into_values().collect(), |(resource, pending)| {
        KindReader { reader, resource, costs: Costs::of(resource), found }.read(pending);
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
    /// The list was denied, or a snapshot does not hold it. A narrower read may still succeed.
    Refused,
}

/// The most that the rest of a list may cost, given the objects that are still unanswered.
type Budget<'a> = &'a dyn Fn(&Pending<'_>) -> usize;

impl KindReader<'_> {
    fn read(&self, mut pending: Pending<'_>) {
        let costs = self.costs;
        if self.resource.allows("list")
            && costs.favour_cluster_list(pending.count(), pending.counts().count())
        {
            self.list(
                Namespaces::All,
                &mut pending,
                Some(&|pending| pending.counts().map(|n| costs.namespace(n)).sum()),
            );
        }

        let namespaces = consume_at_once(pending.by_namespace().collect(), |(namespace, mut pending)| {
            let refused = matches!(self.list_namespace(namespace, &mut pending), Some(Unfinished::Refused));
            (refused.then_some(namespace), pending)
        });
        let unlistable: HashSet<&str> = namespaces.iter().filter_map(|(refused, _)| *refused).collect();

        let objects = namespaces.into_iter().flat_map(|(_, pending)| pending.into_objects());
        let denied = consume_at_once(objects.collect(), |(namespace, name, indexes)| {
            let may_list = self.resource.allows("list") && !unlistable.contains(namespace);
            match self.reader.get(self.resource, namespace, name, Form::Whole) {
                Lookup::Unavailable(gap) if gap.reason == Reason::Denied && may_list => {
                    return Some((namespace, name, indexes, gap));
                }
                Lookup::Unavailable(gap) => self.answer(&indexes, &Lookup::Unavailable(gap)),
                Lookup::Present(object) => self.answer(&indexes, &Lookup::Present(&object)),
                Lookup::Absent => self.answer(&indexes, &Lookup::Absent),
            }
            None
        });
        self.list_where_gets_were_denied(denied.into_iter().flatten());
    }

    fn list_namespace(&self, namespace: &str, pending: &mut Pending<'_>) -> Option<Unfinished> {
        if !self.resource.allows("list") {
            Some(Unfinished::Refused)
        } else if !self.resource.allows("get") {
            self.list(Namespaces::Only(namespace), pending, None)
        } else if self.costs.favour_namespace_list(pending.count()) {
            self.list(Namespaces::Only(namespace), pending, Some(&|pending| self.costs.gets(pending.count())))
        } else {
            Some(Unfinished::TooCostly)
        }
    }

    /// Lists, at any cost, the namespaces in which gets were denied: a role may grant `list` without `get`.
    fn list_where_gets_were_denied<'w>(
        &self,
        denied: impl Iterator<Item = (&'w str, &'w str, WantIndexes, Gap)>,
    ) {
        let mut namespaces = HashMap::new();
        for (namespace, name, indexes, gap) in denied {
            let (_, pending) = namespaces.entry(namespace).or_insert((gap, Pending::default()));
            pending.add(namespace, name, indexes);
        }
        consume_at_once(namespaces.into_iter().collect(), |(namespace, (denial, mut pending))| {
            self.list(Namespaces::Only(namespace), &mut pending, None);
            self.answer_all(&mut pending, &Lookup::Unavailable(denial));
        });
    }

    /// Answers as much of `pending` as one list can. Returns why some objects are left, or `None` if all are answered.
    fn list(
        &self,
        within: Namespaces<'_>,
        pending: &mut Pending<'_>,
        budget: Option<Budget<'_>>,
    ) -> Option<Unfinished> {
        let limit = budget.map_or(self.costs.page, |_| self.costs.first_page(pending.count()));
        // Helm's release records are often most of a cluster's Secrets, so the list leaves them out. A Secret that is
        // not in such a list may still exist, and only a get can tell.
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
                page.items.into_iter().filter_map(|item| Some((pending.take(&item)?, item))).collect();
            unwanted += listed - wanted.len();
            if page.resume.is_none() || pending.count() == 0 {
                self.answer_listed(wanted);
                if skips_records && pending.count() > 0 {
                    return Some(Unfinished::TooCostly);
                }
                break Lookup::Absent;
            }
            // If the reader does not say how many objects remain, assume as many as were unwanted so far.
            if budget.is_some_and(|budget| page.remaining.unwrap_or(unwanted) > budget(pending)) {
                self.answer_listed(wanted);
                return Some(Unfinished::TooCostly);
            }
            (fetched, ()) = overlap(|| pager.next_page(), || self.answer_listed(wanted));
        };
        self.answer_all(pending, &rest);
        None
    }

    fn answer_listed(&self, wanted: Vec<(WantIndexes, Item)>) {
        wanted
            .into_par_iter()
            .for_each(|(indexes, item)| self.answer(&indexes, &Lookup::Present(&item.json)));
    }

    fn answer_all(&self, pending: &mut Pending<'_>, lookup: &Lookup<&RawValue>) {
        std::mem::take(pending).into_objects().for_each(|(_, _, indexes)| self.answer(&indexes, lookup));
    }

    fn answer(&self, indexes: &[usize], lookup: &Lookup<&RawValue>) {
        indexes.iter().for_each(|index| (self.found)(*index, lookup.clone()));
    }
}
