//! The reads that a live cluster, a snapshot and the watch cache all answer.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::value::RawValue;
use tenure_core::discovery::{Discovery, Resource};
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, Lookup, Namespaces, Reason};

use crate::gather::Costs;

/// A cluster as one caller sees it. Calls block, and may be made from many threads at once.
pub trait ClusterReader: Sync {
    fn about(&self) -> &About;

    fn discovery(&self) -> &Discovery;

    /// The schemas of one group version. They are fetched once, however many threads ask.
    fn schemas(&self, api: &ApiVersion) -> Result<Arc<Schemas>, Gap>;

    /// One object, in the resource's version. `namespace` is ignored for a cluster-scoped kind.
    fn get(&self, resource: &Resource, namespace: &str, name: &str, form: Form) -> Lookup<Box<RawValue>>;

    /// One page of a list. `resume` comes from the page before.
    fn page(&self, list: &List<'_>, resume: Option<&str>) -> Result<Page, PageError>;

    /// The names of all namespaces, if the caller may list them. Asked only after a refused list of the whole cluster.
    fn all_namespaces(&self) -> Option<BTreeSet<String>>;

    /// The namespaces in which the caller can probably list a kind, after its list of the whole cluster was refused.
    fn namespaces_to_try(&self, resource: &Resource) -> BTreeSet<String>;

    /// Such as `v1.34.3`, if the reader knows it.
    fn version(&self) -> Option<String> {
        None
    }
}

/// Where a get looks: in the object's namespace or, for a cluster-scoped kind, in the whole cluster.
pub(crate) fn scope_of<'n>(resource: &Resource, namespace: &'n str) -> Namespaces<'n> {
    Namespaces::from_api(resource.scope(namespace))
}

/// The gap of a read that the caller has no right to.
pub(crate) fn denied(resource: &Resource, within: Namespaces<'_>) -> Gap {
    let detail = format!("you may not read {}", resource.collection_in(within.to_api()));
    Gap::new(&resource.group_kind(), within.to_api(), Reason::Denied, detail)
}

/// Which cluster a reader reads.
#[derive(Clone, Debug)]
pub struct About {
    pub context: String,
    /// Where an object that names no namespace belongs: `-n`, else the context's, else `default`.
    pub namespace: String,
    /// When a snapshot was taken. A live cluster has none.
    pub taken: Option<jiff::Timestamp>,
}

/// How much of each object is needed. A reader may return more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Whole,
    Metadata,
}

#[derive(Clone, Copy, Debug)]
pub struct List<'a> {
    pub resource: &'a Resource,
    /// Always `All` for a cluster-scoped kind.
    pub(crate) within: Namespaces<'a>,
    /// A label selector, or empty.
    pub labels: &'a str,
    /// A field selector, or empty. Only a live cluster applies it, and such a list is never watched.
    pub(crate) fields: &'a str,
    pub form: Form,
    /// The page size to ask for. A reader may ignore it.
    pub limit: usize,
}

impl<'a> List<'a> {
    /// With no selector, in pages of the usual size.
    pub fn new(resource: &'a Resource, within: Namespaces<'a>, form: Form) -> Self {
        let within = if resource.namespaced { within } else { Namespaces::All };
        let limit = if form == Form::Metadata { 1000 } else { Costs::of(resource).page };
        Self { resource, within, labels: "", fields: "", form, limit }
    }

    /// Of Events, only those that are warnings.
    pub fn of_warnings(events: &'a Resource, within: Namespaces<'a>) -> Self {
        Self { fields: "type=Warning", ..Self::new(events, within, Form::Whole) }
    }

    pub fn with_labels(self, labels: &'a str) -> Self {
        Self { labels, ..self }
    }

    pub fn with_limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }
}

#[derive(Debug, Default)]
pub struct Page {
    pub items: Vec<Item>,
    pub resume: Option<String>,
    /// How many items follow this page, if the reader says.
    pub remaining: Option<usize>,
    /// The list's `resourceVersion`, from which a watch can start. Empty unless the reader is a live cluster.
    pub version: String,
}

/// A listed object. Its JSON may lack `kind` and `apiVersion`.
#[derive(Clone, Debug)]
pub struct Item {
    pub namespace: String,
    pub name: String,
    pub json: Box<RawValue>,
}

#[derive(Debug)]
pub enum PageError {
    /// The server no longer knows `resume`, so the list must start again.
    Expired,
    /// The reply exceeded the size limit. A page of fewer objects may still succeed.
    TooLarge(Gap),
    Unavailable(Gap),
}
