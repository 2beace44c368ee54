//! What every source of observations can be asked.

use std::sync::Arc;

use serde_json::value::RawValue;
use tenure_core::apply::Rejection;
use tenure_core::discovery::{Discovery, Resource};
use tenure_core::ownership::{Access, Unrestricted};
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, Lookup, ObjectRef, Reason};

use crate::gather::Costs;

/// A cluster as one caller sees it. Calls block, and may be made from many threads at once.
pub trait Source: Sync {
    fn about(&self) -> &About;

    fn discovery(&self) -> &Discovery;

    /// The schemas of one group version. They are fetched once, however many threads ask.
    fn schemas(&self, api: &ApiVersion) -> Result<Arc<Schemas>, Gap>;

    /// One object, in the resource's version. `namespace` is empty for a cluster-scoped kind.
    fn get(&self, resource: &Resource, namespace: &str, name: &str, form: Form) -> Lookup<Box<RawValue>>;

    /// One page of a list. `resume` comes from the page before.
    fn page(&self, list: &List<'_>, resume: Option<&str>) -> Result<Page, PageError>;

    /// Such as `v1.34.3`, if the source knows it.
    fn version(&self) -> Option<String> {
        None
    }

    /// The caller's rights, where the source does not read with the caller's own credentials.
    fn access(&self) -> &dyn Access {
        &Unrestricted
    }

    /// Where the caller is likely to have rights, though they may not list namespaces.
    fn own_namespaces(&self) -> Vec<&str> {
        vec![&self.about().namespace]
    }

    /// The object as the server then has it, or would have.
    fn write(
        &self,
        _resource: &Resource,
        _object: &ObjectRef,
        _write: Write<'_>,
    ) -> Result<Box<RawValue>, Rejection> {
        let summary = "a write needs a live cluster".to_owned();
        Err(Rejection {
            reason: Reason::NotCollected,
            code: None,
            summary,
            message: String::new(),
            causes: Vec::new(),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Write<'a> {
    /// A server-side apply of JSON, under strict validation.
    Apply { object: &'a str, manager: &'a str, force: bool, dry_run: bool },
    /// A JSON patch.
    Patch(&'a str),
    /// In the background, and only if the object is still this one, and at this version if one is given.
    Delete { uid: &'a str, resource_version: Option<&'a str> },
}

/// Which cluster a source speaks of.
#[derive(Clone, Debug)]
pub struct About {
    pub context: String,
    /// Where an object that names no namespace belongs: `-n`, else the context's, else `default`.
    pub namespace: String,
    /// When a snapshot was taken. A live cluster has none.
    pub taken: Option<jiff::Timestamp>,
}

/// How much of each object is needed. A source may give more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Whole,
    Metadata,
}

#[derive(Clone, Copy, Debug)]
pub struct List<'a> {
    pub resource: &'a Resource,
    /// Empty for the whole cluster.
    pub namespace: &'a str,
    /// A label selector, or empty.
    pub labels: &'a str,
    pub form: Form,
    /// The page size to ask for. A source may ignore it.
    pub limit: usize,
}

impl<'a> List<'a> {
    /// With no selector, in pages of the usual size.
    pub fn new(resource: &'a Resource, namespace: &'a str, form: Form) -> Self {
        let limit = if form == Form::Metadata { 1000 } else { Costs::of(resource).page };
        Self { resource, namespace, labels: "", form, limit }
    }
}

#[derive(Debug, Default)]
pub struct Page {
    pub items: Vec<Item>,
    pub resume: Option<String>,
    /// How many items follow this page, if the source says.
    pub remaining: Option<usize>,
    /// From where a live list can be watched.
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
    /// A shorter page may still be read.
    TooLarge(Gap),
    Unavailable(Gap),
}
