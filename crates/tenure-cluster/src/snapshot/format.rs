//! What the lines of a snapshot say: a [`Header`], then [`Line`]s. A change here needs a new [`VERSION`].

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tenure_core::discovery::{Discovery, Resource};
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, Namespaces, ObjectRef};

pub(super) const VERSION: u32 = 1;

/// The part of the first line that every version has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Signature {
    pub tenure_snapshot: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Header {
    pub tenure_snapshot: u32,
    pub schema_format: u32,
    pub context: String,
    pub namespace: String,
    pub taken: jiff::Timestamp,
    pub all_namespaces: bool,
    pub include_secrets: bool,
}

/// One line after the header. Lists are recorded concurrently, so the lines of different lists are interleaved.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Line<'a> {
    Discovery(Cow<'a, Discovery>),
    Schemas {
        api: ApiVersion,
        schemas: Arc<Schemas>,
    },
    NoSchemas {
        api: ApiVersion,
        gap: Gap,
    },
    Object {
        list: Cow<'a, ListId>,
        namespace: String,
        name: String,
        json: Box<RawValue>,
    },
    /// A list has ended. It is complete unless there is a gap.
    Listed {
        list: Cow<'a, ListId>,
        gap: Option<Gap>,
    },
    End {
        objects: usize,
    },
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListId {
    api_version: String,
    kind: String,
    /// Empty for the whole cluster.
    namespace: String,
}

impl ListId {
    pub fn new(resource: &Resource, within: Namespaces<'_>) -> Self {
        Self {
            api_version: resource.api.to_string(),
            kind: resource.kind.clone(),
            namespace: within.to_api().to_owned(),
        }
    }

    pub fn object(&self, namespace: &str, name: &str) -> ObjectRef {
        let group = ApiVersion::parse(&self.api_version).map(|api| api.group).unwrap_or_default();
        ObjectRef::new(group, &self.kind, namespace, name)
    }

    pub fn is_in(&self, namespace: &str) -> bool {
        self.namespace == namespace
    }

    /// The namespace, if this is a list of that resource in one namespace.
    pub fn namespace_of(&self, resource: &Resource) -> Option<&str> {
        let is_same = self.kind == resource.kind && self.api_version == resource.api.to_string();
        Namespaces::from_api(&self.namespace).only().filter(|_| is_same)
    }
}
