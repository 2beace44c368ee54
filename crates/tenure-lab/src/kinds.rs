//! The kinds that a lab serves.

use serde_json::Value;

use crate::Api;

/// One kind in one served version.
#[derive(Clone, Debug)]
pub struct Kind {
    pub api_version: String,
    pub name: String,
    plural: String,
    pub namespaced: bool,
    verbs: Vec<String>,
}

impl Kind {
    /// Every built-in kind in every version, from discovery.
    pub fn served_built_in(api: &Api) -> Vec<Self> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let groups = api.get("/apis").unwrap();
        let versions =
            items(&groups["groups"]).filter(is_built_in).flat_map(|group| items(&group["versions"]));
        let mut kinds = Vec::new();
        for api_version in
            ["v1".into()].into_iter().chain(versions.map(|version| text(&version["groupVersion"])))
        {
            let resources = api.get(&root(&api_version)).unwrap();
            kinds.extend(items(&resources["resources"]).map(|resource| Self {
                api_version: api_version.clone(),
                name: text(&resource["kind"]),
                plural: text(&resource["name"]),
                namespaced: resource["namespaced"] == true,
                verbs: items(&resource["verbs"]).map(text).collect(),
            }));
        }
        kinds.retain(|kind| !kind.plural.contains('/'));
        kinds
    }

    pub fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|allowed| allowed == verb)
    }

    /// The path of the kind's collection. A cluster-scoped kind ignores `namespace`.
    pub fn collection(&self, namespace: &str) -> String {
        let scope = if self.namespaced { format!("/namespaces/{namespace}") } else { String::new() };
        format!("{}{scope}/{}", root(&self.api_version), self.plural)
    }
}

fn is_built_in(group: &&Value) -> bool {
    let name = group["name"].as_str().unwrap();
    !name.contains('.') || name.ends_with(".k8s.io")
}

pub(crate) fn root(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

/// The items of a list that may be absent.
pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
