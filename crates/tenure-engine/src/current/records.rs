//! What the cluster's own records declare, kept from one change to the next.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use tenure_cluster::{Form, Item, List, Source};
use tenure_core::drift::{Classes, Findings, Subject};
use tenure_core::helm::{self, History, Release};
use tenure_core::questions::Sweep;
use tenure_core::{GroupKind, ObjectRef};

use crate::listing::read_as;
use crate::releases;
use crate::scan::{Signs, sign, swept};

pub(super) struct Records {
    signs: Signs,
    kinds: HashSet<GroupKind>,
    /// Decoded once, by the compared and the newest record.
    releases: HashMap<[ObjectRef; 2], Release>,
}

impl Records {
    pub fn new(source: &dyn Source, all_namespaces: bool, classes: &Classes) -> Self {
        let signs = Signs::sweep(source, all_namespaces, classes);
        let kinds = swept(source, &signs.namespace).iter().map(|resource| resource.group_kind()).collect();
        Self { signs, kinds, releases: HashMap::new() }
    }

    /// Whether what is declared may have changed.
    pub fn update(&mut self, source: &dyn Source, changed: &HashSet<ObjectRef>, classes: &Classes) -> bool {
        let is_namespace = |object: &ObjectRef| object.is("", "Namespace");
        // Where the whole cluster is refused, a new namespace may be open, or be a new gap.
        if changed.iter().any(is_namespace) && is_any_refused(source, &self.signs.namespace) {
            self.signs = Signs::sweep(source, self.signs.namespace.is_empty(), classes);
        }
        self.releases.retain(|records, _| !records.iter().any(|record| changed.contains(record)));
        let managers = Sweep::manager_kinds();
        let mut is_outdated = false;
        for object in changed {
            let kind = object.group_kind();
            is_outdated |= helm::is_record(object) || managers.contains(&kind) || is_namespace(object);
            if self.kinds.contains(&kind)
                && (self.signs.namespace.is_empty() || self.signs.namespace == object.namespace)
            {
                let item =
                    |json| Item { namespace: object.namespace.clone(), name: object.name.clone(), json };
                let sign = read_as(source, object, Form::Metadata)
                    .present()
                    .and_then(|json| sign(&kind, &item(json), classes));
                is_outdated |= self.signs.by_object.get(object) != sign.as_ref();
                match sign {
                    Some(sign) => self.signs.by_object.insert(object.clone(), sign),
                    None => self.signs.by_object.remove(object),
                };
            }
        }
        is_outdated
    }

    pub fn plan<'s>(&mut self, source: &'s dyn Source) -> (Vec<Subject<'s>>, Findings) {
        let used = Mutex::new(HashMap::new());
        let planned = self.signs.plan(source, &|history: &History| {
            let key = [history.compared().record.clone(), history.newest.record.clone()];
            let release = self.releases.get(&key).cloned().unwrap_or_else(|| releases::read(source, history));
            used.lock().unwrap_or_else(PoisonError::into_inner).insert(key, release.clone());
            release
        });
        self.releases = used.into_inner().unwrap_or_else(PoisonError::into_inner);
        planned
    }
}

fn is_any_refused(source: &dyn Source, namespace: &str) -> bool {
    let first = |resource| {
        source.page(&List { resource, namespace, labels: "", form: Form::Metadata, limit: 1 }, None)
    };
    swept(source, namespace).into_iter().any(|resource| first(resource).is_err())
}
