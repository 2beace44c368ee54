//! The kinds that a cluster serves, as far as resolving a reference needs them.

use std::collections::BTreeMap;

use crate::discovery::Discovery;
use crate::{ApiVersion, Gap, GroupKind, Lookup, Namespaces, Reason};

/// Whether the objects of a kind live in namespaces. Kubernetes has just these two scopes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Each object is in a namespace.
    Namespaced,
    /// The objects are in no namespace.
    Cluster,
}

/// The kinds that a cluster serves.
#[derive(Clone, Debug, Default)]
pub struct Kinds {
    /// The served kinds, by API group.
    served: BTreeMap<String, Vec<Served>>,
    unanswered: Vec<ApiVersion>,
}

#[derive(Clone, Debug)]
struct Served {
    version: String,
    kind: String,
    plural: String,
    scope: Scope,
}

impl Kinds {
    /// Adds a kind in one served version, such as `("apps/v1", "Deployment", "deployments", Namespaced)`.
    pub fn add(&mut self, api_version: &str, kind: &str, plural: &str, scope: Scope) {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let served =
            Served { version: version.to_owned(), kind: kind.to_owned(), plural: plural.to_owned(), scope };
        self.served.entry(group.to_owned()).or_default().push(served);
    }

    /// Adds a group version that is registered but does not answer. Its kinds are unknown, not absent.
    pub fn add_unanswered(&mut self, api_version: &str) {
        self.unanswered.extend(ApiVersion::parse(api_version));
    }

    fn in_group(&self, group: &str) -> impl Iterator<Item = &Served> {
        self.served.get(group).into_iter().flatten()
    }

    fn not_listed<T>(&self, kind: &GroupKind) -> Lookup<T> {
        match self.unanswered.iter().find(|api| api.group == kind.group) {
            Some(api) => Lookup::Unavailable(api.unanswered_gap(&kind.kind)),
            None => Lookup::Absent,
        }
    }

    pub(crate) fn scope(&self, kind: &GroupKind) -> Lookup<Scope> {
        let served = self.in_group(&kind.group).find(|served| served.kind == kind.kind);
        served.map_or_else(|| self.not_listed(kind), |served| Lookup::Present(served.scope))
    }

    /// The kind that an owner reference names. Like the garbage collector, this also accepts the kind in
    /// lower case.
    pub(crate) fn named_by(&self, api: &ApiVersion, kind: &str) -> Lookup<(GroupKind, Scope)> {
        let spelled = |served: &&Served| served.kind == kind || served.kind.to_lowercase() == kind;
        match self.in_group(&api.group).filter(|served| served.version == api.version).find(spelled) {
            Some(served) => Lookup::Present((GroupKind::new(&api.group, &served.kind), served.scope)),
            None => self.not_listed(&GroupKind::new(&api.group, kind)),
        }
    }

    /// The kind that the CustomResourceDefinition of this name defines.
    pub(crate) fn defined_by(&self, definition: &str) -> Option<GroupKind> {
        let (plural, group) = definition.split_once('.')?;
        self.in_group(group)
            .find(|served| served.plural == plural)
            .map(|served| GroupKind::new(group, &served.kind))
    }

    /// The gap for a kind that the caller may not read, such as "you may not read pods in shop".
    pub(crate) fn denial(&self, kind: &GroupKind, within: Namespaces<'_>) -> Gap {
        let served = self.in_group(&kind.group).find(|served| served.kind == kind.kind);
        let what = served.map_or(&kind.kind, |served| &served.plural);
        let place = within.only().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
        Gap::new(kind, within.to_api(), Reason::Denied, format!("you may not read {what}{place}"))
    }
}

impl Discovery {
    /// The same kinds, for an ownership view.
    pub fn kinds(&self) -> Kinds {
        let mut kinds = Kinds { served: BTreeMap::new(), unanswered: self.unanswered.clone() };
        for resource in &self.resources {
            let scope = if resource.namespaced { Scope::Namespaced } else { Scope::Cluster };
            kinds.add(&resource.api.to_string(), &resource.kind, &resource.plural, scope);
        }
        kinds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kinds_of_a_group_that_does_not_answer_are_unknown_and_not_absent() {
        let mut kinds = Kinds::default();
        kinds.add_unanswered("dead.example.com/v1");
        assert!(matches!(kinds.scope(&GroupKind::new("dead.example.com", "Widget")), Lookup::Unavailable(_)));
        assert_eq!(kinds.scope(&GroupKind::new("example.com", "Widget")), Lookup::Absent);
    }
}
