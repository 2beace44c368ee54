//! Which kinds a cluster serves, and for which groups that is not known.

use serde::{Deserialize, Serialize};

use crate::{ApiVersion, Gap, GroupKind, Lookup, Reason};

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

    pub fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|allowed| allowed == verb)
    }

    /// The namespace that an object of this kind is in when `namespace` is written on it.
    pub fn scope<'a>(&self, namespace: &'a str) -> &'a str {
        if self.namespaced { namespace } else { "" }
    }
}

/// What a cluster says that it serves. Snapshots store this type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Discovery {
    /// In the server's order of preference: the core group first, and a group's preferred version first.
    pub resources: Vec<Resource>,
    /// Registered, but not answering, as a dead aggregated API is. Their kinds are unknown, not absent.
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

    /// One gap for each group version whose kinds are unknown.
    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        self.unanswered.iter().map(|api| unanswered_gap(api, ""))
    }
}

fn not_listed<T>(unanswered: Option<&ApiVersion>, kind: &str) -> Lookup<T> {
    unanswered.map_or(Lookup::Absent, |api| Lookup::Unavailable(unanswered_gap(api, kind)))
}

fn unanswered_gap(api: &ApiVersion, kind: &str) -> Gap {
    let detail = format!("the API {api} is registered but does not answer");
    Gap::new(&GroupKind::new(&api.group, kind), "", Reason::KindUnknown, detail)
}
