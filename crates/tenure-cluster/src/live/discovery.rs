//! Asks the server which kinds it serves. The answer is never cached, because a stale one would have the objects of a
//! new CRD reported as missing.

use serde::Deserialize;
use tenure_core::ApiVersion;
use tenure_core::discovery::{Discovery, Resource};

use super::failure::Failure;
use super::objects::api_path;
use super::transport::{JSON, Transport};
use crate::threads::{at_once, overlap};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,\
                          application/json";

/// A group version and its kinds, or `None` if it did not answer.
type Served = (ApiVersion, Option<Vec<Resource>>);

pub(super) fn fetch(transport: &Transport) -> Result<Discovery, Failure> {
    let (groups, core) = overlap(|| fetch_root(transport, "/apis"), || fetch_root(transport, "/api"));
    let mut discovery = Discovery::default();
    for (api, resources) in core?.into_iter().chain(groups?) {
        match resources {
            Some(resources) => discovery.resources.extend(resources),
            None => discovery.unanswered.push(api),
        }
    }
    Ok(discovery)
}

/// The reply to `/api` or `/apis`. Old servers and some proxies send only the names of group versions.
#[derive(Deserialize)]
#[serde(tag = "kind")]
enum Root {
    #[serde(rename = "APIGroupDiscoveryList")]
    Aggregated { items: Option<Vec<aggregated::Group>> },
    #[serde(rename = "APIVersions")]
    CoreVersions { versions: Vec<String> },
    #[serde(rename = "APIGroupList")]
    Groups { groups: Option<Vec<plain::Group>> },
}

fn fetch_root(transport: &Transport, path: &str) -> Result<Vec<Served>, Failure> {
    let apis: Vec<ApiVersion> = match transport.document("", path, AGGREGATED)? {
        Root::Aggregated { items } => {
            return Ok(items.into_iter().flatten().flat_map(aggregated::Group::served).collect());
        }
        Root::CoreVersions { versions } => {
            versions.iter().map(|version| ApiVersion::new("", version)).collect()
        }
        Root::Groups { groups } => groups.into_iter().flatten().flat_map(plain::Group::apis).collect(),
    };
    Ok(at_once(&apis, |api| {
        let list = transport.document::<plain::Entries>(&api.group, &format!("/{}", api_path(api)), JSON);
        (api.clone(), list.ok().map(|list| list.resources(api)))
    }))
}

/// `apidiscovery.k8s.io`: everything in one document, in order of preference.
mod aggregated {
    use super::{ApiVersion, Deserialize, Resource, Served};

    #[derive(Default, Deserialize)]
    #[serde(default)]
    pub struct Group {
        metadata: Metadata,
        versions: Vec<Version>,
    }

    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Metadata {
        name: String,
    }

    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Version {
        version: String,
        freshness: String,
        resources: Vec<Entry>,
    }

    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Entry {
        resource: String,
        response_kind: Option<Kind>,
        scope: String,
        singular_resource: String,
        short_names: Vec<String>,
        verbs: Option<Vec<String>>,
        subresources: Vec<Subresource>,
    }

    #[derive(Deserialize)]
    struct Kind {
        kind: String,
    }

    #[derive(Deserialize)]
    struct Subresource {
        subresource: String,
    }

    impl Group {
        pub fn served(self) -> impl Iterator<Item = Served> {
            self.versions.into_iter().map(move |Version { version, freshness, resources }| {
                let api = ApiVersion::new(&self.metadata.name, version);
                let resources = resources.into_iter().filter_map(|entry| entry.resource(&api)).collect();
                (api, (freshness != "Stale").then_some(resources))
            })
        }
    }

    impl Entry {
        /// An entry without a kind only holds subresources.
        fn resource(self, api: &ApiVersion) -> Option<Resource> {
            Some(Resource {
                api: api.clone(),
                kind: self.response_kind.map(|of| of.kind).filter(|kind| !kind.is_empty())?,
                plural: self.resource,
                singular: self.singular_resource,
                short_names: self.short_names,
                namespaced: self.scope == "Namespaced",
                verbs: self.verbs.unwrap_or_default(),
                subresources: self.subresources.into_iter().map(|entry| entry.subresource).collect(),
            })
        }
    }
}

/// The older form: one document for each group version.
mod plain {
    use super::{ApiVersion, Deserialize, Resource};

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Group {
        name: String,
        versions: Vec<Version>,
        preferred_version: Option<Version>,
    }

    #[derive(PartialEq, Deserialize)]
    struct Version {
        version: String,
    }

    #[derive(Deserialize)]
    pub struct Entries {
        resources: Vec<Entry>,
    }

    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Entry {
        /// `pods`, or `pods/log` for a subresource.
        name: String,
        kind: String,
        singular_name: String,
        short_names: Vec<String>,
        namespaced: bool,
        verbs: Option<Vec<String>>,
    }

    impl Group {
        pub fn apis(mut self) -> impl Iterator<Item = ApiVersion> {
            self.versions.sort_by_key(|version| Some(version) != self.preferred_version.as_ref());
            self.versions.into_iter().map(move |version| ApiVersion::new(&self.name, version.version))
        }
    }

    impl Entries {
        pub fn resources(&self, api: &ApiVersion) -> Vec<Resource> {
            let subresources = |parent: &str| {
                let paths = self.resources.iter().filter_map(|entry| entry.name.split_once('/'));
                paths.filter(|(of, _)| *of == parent).map(|(_, name)| name.to_owned()).collect()
            };
            let kinds = self.resources.iter().filter(|entry| !entry.name.contains('/'));
            kinds
                .map(|entry| Resource {
                    api: api.clone(),
                    kind: entry.kind.clone(),
                    plural: entry.name.clone(),
                    singular: entry.singular_name.clone(),
                    short_names: entry.short_names.clone(),
                    namespaced: entry.namespaced,
                    verbs: entry.verbs.clone().unwrap_or_default(),
                    subresources: subresources(&entry.name),
                })
                .collect()
        }
    }
}
