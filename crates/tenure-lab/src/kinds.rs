//! The kinds that a lab serves.

use serde_json::Value;

use crate::{Api, eventually};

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
        let groups = api.get("/apis").unwrap();
        let versions =
            items(&groups["groups"]).filter(is_built_in).flat_map(|group| items(&group["versions"]));
        let versions =
            ["v1".into()].into_iter().chain(versions.map(|version| text(&version["groupVersion"])));
        versions.flat_map(|api_version| Self::served_in(api, &api_version)).collect()
    }

    /// The kind of an object, from discovery.
    pub(crate) fn of(api: &Api, object: &Value) -> Self {
        let kinds = Self::served_in(api, &text(&object["apiVersion"]));
        kinds.into_iter().find(|kind| object["kind"] == kind.name).expect("the kind is not served")
    }

    fn served_in(api: &Api, api_version: &str) -> Vec<Self> {
        let resources = api.get(&root(api_version)).unwrap();
        let kinds = items(&resources["resources"]).map(|resource| Self {
            api_version: api_version.into(),
            name: text(&resource["kind"]),
            plural: text(&resource["name"]),
            namespaced: resource["namespaced"] == true,
            verbs: items(&resource["verbs"]).map(text).collect(),
        });
        kinds.filter(|kind| !kind.plural.contains('/')).collect()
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

/// Creates a CustomResourceDefinition, and returns once discovery lists its first version.
pub(crate) fn define(api: &Api, definition: &Value) {
    api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition).unwrap();
    let spec = &definition["spec"];
    let path = format!("/apis/{}/{}", text(&spec["group"]), text(&spec["versions"][0]["name"]));
    eventually(&path, || {
        let served = api.get(&path).ok()?;
        items(&served["resources"]).any(|resource| resource["kind"] == spec["names"]["kind"]).then_some(())
    });
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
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
