//! The fewest and narrowest watches that serve all bindings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use kube::api::DynamicObject;
use kube::runtime::watcher::Config;
use kube::{Api, Client};

use crate::Kind;
use crate::binding::{Filter, Reaction};
use crate::module::{Program, Rule};

pub(crate) struct Watch {
    pub kind: Kind,
    /// `None` for the whole cluster.
    pub namespace: Option<String>,
    pub rules: Vec<Arc<Rule<Reaction>>>,
}

/// Plans one watch for each kind. If all of a kind's bindings list their namespaces, it plans one watch for each of
/// those namespaces instead, so that the module needs no cluster-wide right.
pub(crate) fn plan(program: &Program) -> Vec<Watch> {
    let mut by_kind = BTreeMap::<&Kind, Vec<_>>::new();
    for rule in &program.reactions {
        by_kind.entry(&rule.selector.kind).or_default().push(rule.clone());
    }
    let mut watches = Vec::new();
    for (kind, mut rules) in by_kind {
        // The finalizer's call must be queued before a reconciler can begin.
        rules.sort_by_key(|rule| !matches!(rule.action, Reaction::Finalize(..)));
        let listed: Option<Vec<_>> = rules.iter().map(|rule| rule.selector.namespaces()).collect();
        let namespaces = match listed.filter(|_| !kind.cluster_scoped && !kind.is_core("namespaces")) {
            Some(lists) => lists.into_iter().flatten().map(Some).collect(),
            None => BTreeSet::from([None]),
        };
        watches.extend(namespaces.into_iter().map(|namespace| Watch {
            kind: kind.clone(),
            namespace,
            rules: rules.clone(),
        }));
    }
    watches
}

pub(super) fn api(client: &Client, kind: &Kind, namespace: Option<&str>) -> Api<DynamicObject> {
    match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &kind.resource()),
        None => Api::all_with(client.clone(), &kind.resource()),
    }
}

impl Watch {
    pub(super) fn api(&self, client: &Client) -> Api<DynamicObject> {
        api(client, &self.kind, self.namespace.as_deref())
    }

    /// A name or label that all bindings filter by becomes a field or label selector, so that the API server does the
    /// filtering.
    pub(super) fn config(&self) -> Config {
        let mut config = Config::default();
        let is_plain = |name: &&str| !name.contains([',', '=', '\\']);
        config.field_selector = self.shared(|rule| {
            rule.selector.names().filter(is_plain).map(|name| format!("metadata.name={name}")).collect()
        });
        // With a label selector, an object that loses the label looks deleted and gets no more events. That would
        // mislead a delete binding, and strand a finalizer.
        if !self.finalizes() && !self.rules.iter().any(|rule| rule.selector.events.delete) {
            config.label_selector =
                self.shared(|rule| rule.selector.filters.iter().filter_map(label_term).collect());
        }
        config
    }

    pub fn finalizes(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule.action, Reaction::Finalize(..)))
    }

    fn shared(&self, terms: impl Fn(&Rule<Reaction>) -> BTreeSet<String>) -> Option<String> {
        let common = self.rules.iter().map(|rule| terms(rule)).reduce(|all, own| &all & &own)?;
        (!common.is_empty()).then(|| Vec::from_iter(common).join(","))
    }
}

fn label_term(filter: &Filter) -> Option<String> {
    match filter {
        Filter::Label(key, Some(value)) => Some(format!("{key}={value}")),
        Filter::Label(key, None) => Some(key.clone()),
        _ => None,
    }
}
