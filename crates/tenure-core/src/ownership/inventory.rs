//! A manager's own list of what it deployed: Flux's inventory, or Argo CD's resources.

use serde_json::Value;

use super::{Kinds, Scope};
use crate::{Gap, GroupKind, Lookup, ObjectRef, Reason};

pub(crate) const KUSTOMIZATION: (&str, &str) = ("kustomize.toolkit.fluxcd.io", "Kustomization");
pub(crate) const HELM_RELEASE: (&str, &str) = ("helm.toolkit.fluxcd.io", "HelmRelease");
pub(crate) const APPLICATION: (&str, &str) = ("argoproj.io", "Application");

/// The kinds whose objects keep a list.
pub(crate) fn manager_kinds() -> [GroupKind; 3] {
    [APPLICATION, HELM_RELEASE, KUSTOMIZATION].map(|(group, kind)| GroupKind::new(group, kind))
}

pub(crate) fn no_current_list(manager: &ObjectRef) -> Gap {
    let detail = format!("{manager} has no current list of what it deployed");
    Gap::new(&manager.group_kind(), &manager.namespace, Reason::NotSynced, detail)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inventory {
    /// Sorted by [`key`].
    entries: Vec<ObjectRef>,
    /// The entries that are Argo CD's hooks, which come and go.
    hooks: Vec<ObjectRef>,
    /// Of a namespaced entry that names none.
    default_namespace: String,
    /// Whether the entries are all that the manager deployed.
    pub is_whole: bool,
    /// It deploys to a cluster that is not known to be this one.
    pub is_remote: bool,
}

fn key(object: &ObjectRef) -> (&str, &str, &str) {
    (&object.name, &object.kind, &object.group)
}

impl Inventory {
    pub(crate) fn new(mut entries: Vec<ObjectRef>, default_namespace: &str) -> Self {
        entries.sort_by(|a, b| key(a).cmp(&key(b)));
        Self { entries, default_namespace: default_namespace.to_owned(), is_whole: true, ..Self::default() }
    }

    /// `None` for a kind that keeps no list.
    pub(super) fn of(kind: &GroupKind, json: &str) -> Option<Self> {
        let read = match (kind.group.as_str(), kind.kind.as_str()) {
            KUSTOMIZATION | HELM_RELEASE => Self::of_flux,
            APPLICATION => Self::of_argo_cd,
            _ => return None,
        };
        Some(read(&serde_json::from_str(json).unwrap_or_default()))
    }

    fn of_flux(manager: &Value) -> Self {
        let status = &manager["status"];
        let generation = |value: &Value| value.as_i64().unwrap_or(-1);
        let is_current =
            generation(&status["observedGeneration"]) >= generation(&manager["metadata"]["generation"]);
        let entries =
            items(&status["inventory"]["entries"]).filter(|_| status["inventory"].is_object() && is_current);
        let entries = entries
            .and_then(|entries| entries.iter().map(|entry| flux_entry(entry["id"].as_str()?)).collect());
        let inventory = entries.map(|entries| Self::new(entries, "")).unwrap_or_default();
        Self { is_remote: !manager["spec"]["kubeConfig"].is_null(), ..inventory }
    }

    fn of_argo_cd(application: &Value) -> Self {
        let status = &application["status"];
        let is_set =
            |destination: &&Value| ["server", "name"].iter().any(|key| !text(&destination[key]).is_empty());
        let destinations =
            [&status["sync"]["comparedTo"]["destination"], &application["spec"]["destination"]];
        let Some(destination) = destinations.into_iter().find(is_set) else { return Self::default() };
        let is_local = text(&destination["server"]).trim_end_matches('/') == "https://kubernetes.default.svc"
            || destination["name"] == "in-cluster";
        let entry = |entry: &Value| {
            let [group, kind, namespace, name] =
                ["group", "kind", "namespace", "name"].map(|key| text(&entry[key]));
            (!name.is_empty() && !kind.is_empty()).then(|| ObjectRef::new(group, kind, namespace, name))
        };
        // An empty list is omitted, so only a reconciled Application is known to have none.
        let entries = items(&status["resources"])
            .filter(|entries| !entries.is_empty() || status["reconciledAt"].is_string());
        let entries = entries.and_then(|entries| entries.iter().map(entry).collect());
        let inventory = entries.map(|entries| Self::new(entries, text(&destination["namespace"])));
        let hooks = items(&status["resources"]).into_iter().flatten().filter(|entry| entry["hook"] == true);
        Self {
            hooks: hooks.filter_map(entry).collect(),
            is_remote: !is_local,
            ..inventory.unwrap_or_default()
        }
    }

    pub(crate) fn lists(&self, object: &ObjectRef) -> bool {
        let start = self.entries.partition_point(|entry| key(entry) < key(object));
        let mut namesakes = self.entries.iter().skip(start).take_while(|entry| key(entry) == key(object));
        namesakes.any(|entry| object.namespace.is_empty() || self.namespace_of(entry) == object.namespace)
    }

    pub(crate) fn is_hook(&self, member: &ObjectRef) -> bool {
        self.hooks.iter().any(|hook| key(hook) == key(member))
    }

    /// Whether it says that this cluster's object is its own.
    pub(crate) fn records(&self, object: &ObjectRef) -> bool {
        !self.is_remote && self.lists(object)
    }

    /// The entries, sorted, each where it would be in a cluster that serves these kinds.
    pub(crate) fn members(&self, kinds: &Kinds) -> Vec<ObjectRef> {
        let place = |entry: &ObjectRef| {
            let namespace = match kinds.scope(&entry.group_kind()) {
                Lookup::Present(Scope::Cluster) => "",
                Lookup::Present(Scope::Namespaced) => self.namespace_of(entry),
                Lookup::Absent | Lookup::Unavailable(_) => &entry.namespace,
            };
            ObjectRef { namespace: namespace.to_owned(), ..entry.clone() }
        };
        let mut members: Vec<ObjectRef> = self.entries.iter().map(place).collect();
        members.retain(|member| !member.group_kind().is_event());
        members.sort();
        members.dedup();
        members
    }

    fn namespace_of<'i>(&'i self, entry: &'i ObjectRef) -> &'i str {
        if entry.namespace.is_empty() { &self.default_namespace } else { &entry.namespace }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An absent list is an empty one.
fn items(list: &Value) -> Option<&[Value]> {
    if list.is_null() { Some(&[]) } else { list.as_array().map(Vec::as_slice) }
}

/// Reads `namespace_name_group_Kind`. Only the name can hold an underscore.
fn flux_entry(id: &str) -> Option<ObjectRef> {
    let (namespace, rest) = id.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    let name = if group == "rbac.authorization.k8s.io" { name.replace("__", ":") } else { name.to_owned() };
    (!name.is_empty() && !kind.is_empty()).then(|| ObjectRef::new(group, kind, namespace, name))
}
