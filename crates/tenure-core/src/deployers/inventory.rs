//! A deployer's own list of what it deployed: Flux's inventory, Argo CD's resources, or a Helm release's manifest.

use serde_json::Value;

use crate::{Gap, GroupKind, ObjectRef, Reason};

/// The gap for a manager whose inventory is missing, malformed or out of date.
pub(crate) fn no_current_list(manager: &ObjectRef) -> Gap {
    let detail = format!("{manager} has no current list of what it deployed");
    Gap::new(&manager.group_kind(), &manager.namespace, Reason::NotSynced, detail)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inventory {
    /// Sorted by [`key`].
    entries: Vec<ObjectRef>,
    /// The entries that are Argo CD's hooks, which come and go.
    pub(super) hooks: Vec<ObjectRef>,
    /// The namespace of an entry that needs one and names none.
    default_namespace: Option<String>,
    /// Whether the entries are all that the manager deployed.
    pub is_whole: bool,
    /// Whether the manager deploys to a cluster that is not known to be this one.
    pub is_remote: bool,
}

fn key(object: &ObjectRef) -> (&str, &str, &str) {
    (&object.name, &object.kind, &object.group)
}

impl Inventory {
    pub(crate) fn new(mut entries: Vec<ObjectRef>, default_namespace: Option<&str>) -> Self {
        entries.sort_by(|a, b| key(a).cmp(&key(b)));
        Self {
            entries,
            default_namespace: default_namespace.map(str::to_owned),
            is_whole: true,
            ..Self::default()
        }
    }

    /// Whether an entry has the object's identity, in whichever cluster the manager deploys to.
    pub(crate) fn lists(&self, object: &ObjectRef) -> bool {
        let start = self.entries.partition_point(|entry| key(entry) < key(object));
        let mut same_name = self.entries.iter().skip(start).take_while(|entry| key(entry) == key(object));
        same_name.any(|entry| object.in_namespace().is_none_or(|it| Some(it) == self.namespace_of(entry)))
    }

    pub(crate) fn is_hook(&self, member: &ObjectRef) -> bool {
        self.hooks.iter().any(|hook| key(hook) == key(member))
    }

    /// Whether the manager deployed this very object: it lists the object, and deploys to this cluster.
    pub(crate) fn records(&self, object: &ObjectRef) -> bool {
        !self.is_remote && self.lists(object)
    }

    /// The entries, sorted, each in the namespace where it would be. `is_namespaced` gives `None` for an unknown kind.
    pub(crate) fn members(&self, is_namespaced: impl Fn(&GroupKind) -> Option<bool>) -> Vec<ObjectRef> {
        let place = |entry: &ObjectRef| {
            let namespace = match is_namespaced(&entry.group_kind()) {
                Some(false) => None,
                Some(true) => self.namespace_of(entry),
                None => entry.in_namespace(),
            };
            ObjectRef { namespace: namespace.unwrap_or_default().to_owned(), ..entry.clone() }
        };
        let mut members: Vec<ObjectRef> = self.entries.iter().map(place).collect();
        members.retain(|member| !member.group_kind().is_event());
        members.sort();
        members.dedup();
        members
    }

    fn namespace_of<'i>(&'i self, entry: &'i ObjectRef) -> Option<&'i str> {
        entry.in_namespace().or(self.default_namespace.as_deref())
    }
}

/// The items of a JSON list. A missing list is empty, and any other type gives `None`.
pub(super) fn items(list: &Value) -> Option<&[Value]> {
    if list.is_null() { Some(&[]) } else { list.as_array().map(Vec::as_slice) }
}
