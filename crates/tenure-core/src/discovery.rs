//! Which kinds a cluster serves, and for which groups that is not known.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{ApiVersion, Gap, GroupKind, Lookup, Namespaces, Reason};

/// The built-in API groups that end in `.k8s.io`, without that suffix.
const BUILT_IN_GROUPS: [&str; 18] = [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "internal.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
    "storagemigration",
];

/// One kind in one served version. Snapshots store this type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub api: ApiVersion,
    pub kind: String,
    pub plural: String,
    pub singular: String,
    pub short_names: Vec<String>,
    pub namespaced: bool,
    pub verbs: Vec<String>,
    pub subresources: Vec<String>,
}

impl Resource {
    pub fn group_kind(&self) -> GroupKind {
        GroupKind::new(&self.api.group, &self.kind)
    }

    /// The name of its CustomResourceDefinition, if it is a custom resource.
    pub fn definition_name(&self) -> String {
        format!("{}.{}", self.plural, self.api.group)
    }

    /// Describes a list for a message, such as `pods in shop` or `pods across all namespaces`. `namespace` is
    /// as a request gives it, which [`Namespaces::from_api`] reads.
    pub fn collection_in(&self, namespace: &str) -> String {
        match Namespaces::from_api(namespace) {
            Namespaces::All if self.namespaced => format!("{} across all namespaces", self.plural),
            Namespaces::All => self.plural.clone(),
            Namespaces::Only(namespace) => format!("{} in {namespace}", self.plural),
        }
    }

    pub fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|allowed| allowed == verb)
    }

    /// Whether Kubernetes itself defines the kind. CRDs may be in `k8s.io` groups too, as Gateway API's are.
    pub fn is_built_in(&self) -> bool {
        is_built_in(&self.api.group)
    }

    pub fn has_status(&self) -> bool {
        self.subresources.iter().any(|subresource| subresource == "status")
    }

    /// The namespace that an object of this kind ends up in if its manifest says `namespace`. A
    /// cluster-scoped kind ignores it, and gets the empty string, as in an [`crate::ObjectRef`].
    pub fn scope<'a>(&self, namespace: &'a str) -> &'a str {
        if self.namespaced { namespace } else { "" }
    }
}

/// What a cluster says that it serves. Snapshots store this type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Discovery {
    /// In the server's order of preference: the core group first, and a group's preferred version first.
    pub resources: Vec<Resource>,
    /// The API versions that are registered but do not answer, such as a broken aggregated API. Their kinds
    /// are unknown, not absent.
    pub unanswered: Vec<ApiVersion>,
}

impl Discovery {
    /// The kind in its preferred version.
    pub fn preferred(&self, kind: &GroupKind) -> Lookup<&Resource> {
        match self.resources.iter().find(|resource| kind.is(&resource.api.group, &resource.kind)) {
            Some(resource) => Lookup::Present(resource),
            None => not_listed(self.unanswered.iter().find(|api| api.group == kind.group), &kind.kind),
        }
    }

    /// The kind in exactly this version.
    pub fn exact(&self, api: &ApiVersion, kind: &str) -> Lookup<&Resource> {
        match self.resources.iter().find(|resource| resource.kind == kind && resource.api == *api) {
            Some(resource) => Lookup::Present(resource),
            None => not_listed(self.unanswered.iter().find(|unanswered| *unanswered == api), kind),
        }
    }

    /// The kinds that the garbage collector handles, which can own and be owned. Each is in its preferred
    /// version.
    pub fn collectable(&self) -> impl Iterator<Item = &Resource> {
        let mut seen = HashSet::new();
        self.resources.iter().filter(move |resource| {
            let kind = resource.group_kind();
            ["list", "watch", "delete"].iter().all(|verb| resource.allows(verb))
                && !kind.is_event()
                && seen.insert(kind)
        })
    }

    /// One gap for each group version whose kinds are unknown.
    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        self.unanswered.iter().map(|api| api.unanswered_gap(""))
    }
}

fn not_listed<T>(unanswered: Option<&ApiVersion>, kind: &str) -> Lookup<T> {
    unanswered.map_or(Lookup::Absent, |api| Lookup::Unavailable(api.unanswered_gap(kind)))
}

impl ApiVersion {
    pub(crate) fn unanswered_gap(&self, kind: &str) -> Gap {
        let detail = format!("the API {self} is registered but does not answer");
        Gap::cluster_wide(&GroupKind::new(&self.group, kind), Reason::KindUnknown, detail)
    }
}

/// Whether an API group is one of Kubernetes' own.
pub(crate) fn is_built_in(group: &str) -> bool {
    !group.contains('.') || group.strip_suffix(".k8s.io").is_some_and(|name| BUILT_IN_GROUPS.contains(&name))
}
