//! A cluster in memory that logs each request and fails on demand, for the tests of this crate and of those above it.

#[cfg(test)]
mod gathering;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tenure_core::apply::Rejection;
use tenure_core::discovery::{Discovery, Resource};
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, Lookup, ObjectRef, Reason};

#[cfg(test)]
pub(crate) use self::gathering::{gathered, outcome, places};
use crate::pages::selection;
use crate::reach::{Reviewer, Rules, Surveyed};
use crate::{About, ClusterReader, ClusterWriter, Form, Item, List, Page, PageError, Write};

/// An OpenAPI document with one kind: a ConfigMap that has an atomic map, and a keyed list whose key has a default.
pub const OPENAPI: &str = r#"{"components": {"schemas": {"io.k8s.api.core.v1.ConfigMap": {
    "type": "object",
    "x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "ConfigMap"}],
    "properties": {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        "data": {"type": "object", "x-kubernetes-map-type": "atomic", "additionalProperties": {"type": "string"}},
        "ports": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["protocol"],
            "items": {"type": "object", "properties": {"protocol": {"type": "string", "default": "TCP"}}}}
    }
}}}}"#;

pub fn resource(api: &str, kind: &str) -> Resource {
    Resource {
        api: api
            .split_once('/')
            .map_or(ApiVersion::new("", api), |(group, version)| ApiVersion::new(group, version)),
        kind: kind.into(),
        plural: format!("{}s", kind.to_lowercase()),
        singular: kind.to_lowercase(),
        short_names: Vec::new(),
        namespaced: kind != "Namespace",
        verbs: vec!["get".into(), "list".into(), "watch".into(), "delete".into()],
        subresources: Vec::new(),
    }
}

/// Says why a request fails, if it does. A request reads like `get secrets shop/db`, `list secrets shop where
/// owner=helm`, `list secrets * from 500` or `review shop`.
type Faults = Box<dyn Fn(&str) -> Option<Reason> + Send + Sync>;

pub struct Fake {
    about: About,
    pub discovery: Discovery,
    /// By kind, namespace and name.
    objects: Mutex<BTreeMap<(String, String, String), Box<RawValue>>>,
    faults: Faults,
    /// How many of the next requests with a continue token are answered as expired.
    pub expiries: Mutex<usize>,
    pub tells_remaining: bool,
    pub largest_page: usize,
    /// Stands in for the status of every review of rules. Without it, a review tells which lists `faults` does not deny.
    pub review: Option<Value>,
    pub context_namespaces: &'static [&'static str],
    /// Forgotten when an object changes, as if a new run began.
    surveyed: Mutex<Option<Arc<Surveyed>>>,
    requests: Mutex<Vec<String>>,
}

impl Fake {
    pub fn serving(resources: &[&Resource]) -> Self {
        Self {
            about: About { context: "fake".into(), namespace: "shop".into(), taken: None },
            discovery: Discovery {
                resources: resources.iter().copied().cloned().collect(),
                unanswered: vec![],
            },
            objects: Mutex::default(),
            faults: Box::new(|_| None),
            expiries: Mutex::new(0),
            tells_remaining: true,
            largest_page: usize::MAX,
            review: None,
            context_namespaces: &[],
            surveyed: Mutex::default(),
            requests: Mutex::default(),
        }
    }

    pub fn with(self, resource: &Resource, namespace: &str, name: &str, object: Value) -> Self {
        self.put(resource, namespace, name, object);
        self
    }

    /// Adds or replaces an object.
    pub fn put(&self, resource: &Resource, namespace: &str, name: &str, mut object: Value) {
        object["metadata"]["name"] = name.into();
        if resource.namespaced {
            object["metadata"]["namespace"] = namespace.into();
        }
        let key = (resource.kind.clone(), namespace.into(), name.into());
        self.objects.lock().extend(to_raw_value(&object).map(|json| (key, json)));
        self.surveyed.lock().take();
    }

    pub fn remove(&self, resource: &Resource, namespace: &str, name: &str) {
        self.objects.lock().remove(&(resource.kind.clone(), namespace.into(), name.into()));
        self.surveyed.lock().take();
    }

    pub fn with_all(self, resource: &Resource, places: &[(String, String)]) -> Self {
        places.iter().fold(self, |fake, (namespace, name)| fake.with(resource, namespace, name, json!({})))
    }

    pub fn failing(self, faults: impl Fn(&str) -> Option<Reason> + Send + Sync + 'static) -> Self {
        Self { faults: Box::new(faults), ..self }
    }

    /// Denies lists outside these namespaces, and all lists of the whole cluster except, if allowed, that of namespaces.
    pub fn listing_only(self, namespaces: &'static [&str], may_list_namespaces: bool) -> Self {
        self.failing(move |request| match Vec::from_iter(request.split(' '))[..] {
            ["list", "namespaces", ..] => (!may_list_namespaces).then_some(Reason::Denied),
            ["list", _, namespace, ..] => (!namespaces.contains(&namespace)).then_some(Reason::Denied),
            _ => None,
        })
    }

    /// Replaces the default namespace, `shop`, as `-n` does.
    pub fn in_namespace(mut self, namespace: &str) -> Self {
        self.about.namespace = namespace.into();
        self
    }

    /// Every request so far, sorted.
    pub fn requests(&self) -> Vec<String> {
        let mut requests = self.requests.lock().clone();
        requests.sort();
        requests
    }

    fn surveyed(&self) -> Arc<Surveyed> {
        self.surveyed.lock().get_or_insert_with(|| Arc::new(Surveyed::of(self))).clone()
    }

    fn receive(&self, resource: &Resource, namespace: &str, request: String) -> Result<(), Gap> {
        self.requests.lock().push(request.clone());
        let fault = (self.faults)(&request);
        fault.map_or(Ok(()), |reason| Err(Gap::new(&resource.group_kind(), namespace, reason, request)))
    }
}

impl ClusterReader for Fake {
    fn about(&self) -> &About {
        &self.about
    }

    fn discovery(&self) -> &Discovery {
        &self.discovery
    }

    fn schemas(&self, api: &ApiVersion) -> Result<Arc<Schemas>, Gap> {
        self.receive(&resource(&api.to_string(), ""), "", format!("schemas {api}"))?;
        let invalid =
            |_| Gap::new(&Default::default(), "", Reason::ReadFailed, "the fake's schema is invalid");
        Schemas::compile(OPENAPI.as_bytes()).map(Arc::new).map_err(invalid)
    }

    fn get(&self, resource: &Resource, namespace: &str, name: &str, _: Form) -> Lookup<Box<RawValue>> {
        if let Err(gap) =
            self.receive(resource, namespace, format!("get {} {namespace}/{name}", resource.plural))
        {
            return Lookup::Unavailable(gap);
        }
        let key = (resource.kind.clone(), resource.scope(namespace).into(), name.into());
        self.objects.lock().get(&key).cloned().map_or(Lookup::Absent, Lookup::Present)
    }

    fn all_namespaces(&self) -> Option<BTreeSet<String>> {
        self.surveyed().all.clone()
    }

    fn namespaces_to_try(&self, resource: &Resource) -> BTreeSet<String> {
        self.surveyed().reach.namespaces("list", resource)
    }

    fn page(&self, list: &List<'_>, resume: Option<&str>) -> Result<Page, PageError> {
        let scope = list.within.only().unwrap_or("*");
        let from = resume.map(|resume| format!(" from {resume}")).unwrap_or_default();
        let labels = if list.labels.is_empty() { String::new() } else { format!(" where {}", list.labels) };
        let request = format!("list {} {scope}{labels}{from}", list.resource.plural);
        self.receive(list.resource, list.within.to_api(), request).map_err(PageError::Unavailable)?;
        let mut expiries = self.expiries.lock();
        if resume.is_some() && *expiries > 0 {
            *expiries -= 1;
            return Err(PageError::Expired);
        }
        if list.limit > self.largest_page {
            return Err(PageError::TooLarge(list.gap("is too large")));
        }
        let objects = self.objects.lock();
        let listed = objects.iter().filter(|((kind, namespace, _), _)| {
            *kind == list.resource.kind && list.within.only().is_none_or(|only| namespace == only)
        });
        let start = resume.map_or(Ok(0), str::parse::<usize>).map_err(|_| PageError::Expired)?;
        let remaining = listed.clone().count().saturating_sub(start + list.limit);
        let items = listed.skip(start).take(list.limit).map(|((_, namespace, name), object)| Item {
            namespace: namespace.clone(),
            name: name.clone(),
            json: object.clone(),
        });
        Ok(Page {
            version: String::new(),
            items: items.filter(selection(list)?).collect(),
            resume: (remaining > 0).then(|| (start + list.limit).to_string()),
            remaining: self.tells_remaining.then_some(remaining),
        })
    }
}

impl Reviewer for Fake {
    fn rules(&self, namespace: &str) -> Rules {
        if self.receive(&resource("v1", ""), namespace, format!("review {namespace}")).is_err() {
            return Rules::default();
        }
        let is_allowed = |it: &&Resource| {
            (self.faults)(&format!("list {} {namespace}", it.plural)) != Some(Reason::Denied)
        };
        let rule =
            |it: &Resource| json!({"verbs": ["list"], "apiGroups": [it.api.group], "resources": [it.plural]});
        let rules = Value::from_iter(self.discovery.resources.iter().filter(is_allowed).map(rule));
        Rules::of_review(
            self.review.as_ref().unwrap_or(&json!({"resourceRules": rules, "incomplete": false})),
        )
    }

    fn own_namespaces(&self) -> BTreeSet<String> {
        self.context_namespaces
            .iter()
            .copied()
            .chain([self.about.namespace.as_str()])
            .map(str::to_owned)
            .collect()
    }
}

/// Logs and refuses every write. What a write does is for tests against a real API server.
impl ClusterWriter for Fake {
    fn write(
        &self,
        resource: &Resource,
        object: &ObjectRef,
        _: Write<'_>,
    ) -> Result<Box<RawValue>, Rejection> {
        let summary = format!("write {} {}/{}", resource.plural, object.namespace, object.name);
        self.requests.lock().push(summary.clone());
        Err(Rejection {
            reason: Reason::Denied,
            code: Some(403),
            summary,
            message: String::new(),
            causes: Vec::new(),
        })
    }
}
