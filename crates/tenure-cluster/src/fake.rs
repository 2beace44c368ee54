//! A cluster in memory that logs each request, for tests.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tenure_core::discovery::{Discovery, Resource};
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, Lookup, Reason};

use crate::{About, Form, Item, List, Page, PageError, Source, Want, gather};

/// Has a ConfigMap with an atomic map, and a keyed list with a default.
pub const OPENAPI: &str = r#"{"components": {"schemas": {"io.k8s.api.core.v1.ConfigMap": {
    "type": "object",
    "x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "ConfigMap"}],
    "properties": {
        "data": {"type": "object", "x-kubernetes-map-type": "atomic", "additionalProperties": {"type": "string"}},
        "ports": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["protocol"],
            "items": {"type": "object", "properties": {"protocol": {"type": "string", "default": "TCP"}}}}
    }
}}}}"#;

pub fn resource(api: &str, kind: &str) -> Resource {
    Resource {
        api: ApiVersion::parse(api).unwrap(),
        kind: kind.into(),
        plural: format!("{}s", kind.to_lowercase()),
        singular: kind.to_lowercase(),
        short_names: Vec::new(),
        namespaced: kind != "Namespace",
        verbs: vec!["get".into(), "list".into()],
        subresources: Vec::new(),
    }
}

/// Given a request such as `get secrets shop/db`, `list secrets shop` or `list secrets * from 500`.
type Faults = Box<dyn Fn(&str) -> Option<Reason> + Sync>;

pub struct Fake {
    about: About,
    pub discovery: Discovery,
    objects: BTreeMap<(String, String, String), Value>,
    faults: Faults,
    /// How many continued pages are still to expire.
    pub expiries: Mutex<usize>,
    pub tells_remaining: bool,
    pub largest_page: usize,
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
            objects: BTreeMap::new(),
            faults: Box::new(|_| None),
            expiries: Mutex::new(0),
            tells_remaining: true,
            largest_page: usize::MAX,
            requests: Mutex::default(),
        }
    }

    pub fn with(mut self, resource: &Resource, namespace: &str, name: &str, mut object: Value) -> Self {
        object["metadata"]["name"] = name.into();
        self.objects.insert((resource.kind.clone(), namespace.into(), name.into()), object);
        self
    }

    pub fn with_all(self, resource: &Resource, places: &[(String, String)]) -> Self {
        places.iter().fold(self, |fake, (namespace, name)| fake.with(resource, namespace, name, json!({})))
    }

    pub fn failing(self, faults: impl Fn(&str) -> Option<Reason> + Sync + 'static) -> Self {
        Self { faults: Box::new(faults), ..self }
    }

    /// Sorted.
    pub fn requests(&self) -> Vec<String> {
        let mut requests = self.requests.lock().unwrap().clone();
        requests.sort();
        requests
    }

    fn receive(&self, resource: &Resource, namespace: &str, request: String) -> Result<(), Gap> {
        self.requests.lock().unwrap().push(request.clone());
        let fault = (self.faults)(&request);
        fault.map_or(Ok(()), |reason| Err(Gap::new(&resource.group_kind(), namespace, reason, request)))
    }
}

impl Source for Fake {
    fn about(&self) -> &About {
        &self.about
    }

    fn discovery(&self) -> &Discovery {
        &self.discovery
    }

    fn schemas(&self, api: &ApiVersion) -> Result<Arc<Schemas>, Gap> {
        self.receive(&resource(&api.to_string(), ""), "", format!("schemas {api}"))?;
        Ok(Arc::new(Schemas::compile(OPENAPI.as_bytes()).unwrap()))
    }

    fn get(&self, resource: &Resource, namespace: &str, name: &str, _: Form) -> Lookup<Box<RawValue>> {
        if let Err(gap) =
            self.receive(resource, namespace, format!("get {} {namespace}/{name}", resource.plural))
        {
            return Lookup::Unavailable(gap);
        }
        let object = self.objects.get(&(resource.kind.clone(), namespace.into(), name.into()));
        object.map_or(Lookup::Absent, |object| Lookup::Present(to_raw_value(object).unwrap()))
    }

    fn page(&self, list: &List<'_>, resume: Option<&str>) -> Result<Page, PageError> {
        let scope = if list.namespace.is_empty() { "*" } else { list.namespace };
        let from = resume.map(|resume| format!(" from {resume}")).unwrap_or_default();
        let request = format!("list {} {scope}{from}", list.resource.plural);
        self.receive(list.resource, list.namespace, request).map_err(PageError::Unavailable)?;
        let mut expiries = self.expiries.lock().unwrap();
        if resume.is_some() && *expiries > 0 {
            *expiries -= 1;
            return Err(PageError::Expired);
        }
        if list.limit > self.largest_page {
            return Err(PageError::TooLarge(list.gap("is too large")));
        }
        let listed = self.objects.iter().filter(|((kind, namespace, _), _)| {
            *kind == list.resource.kind && (list.namespace.is_empty() || namespace == list.namespace)
        });
        let start: usize = resume.map_or(0, |resume| resume.parse().unwrap());
        let remaining = listed.clone().count().saturating_sub(start + list.limit);
        let items = listed.skip(start).take(list.limit).map(|((_, namespace, name), object)| Item {
            namespace: namespace.clone(),
            name: name.clone(),
            json: to_raw_value(object).unwrap(),
        });
        Ok(Page {
            version: String::new(),
            items: items.collect(),
            resume: (remaining > 0).then(|| (start + list.limit).to_string()),
            remaining: self.tells_remaining.then_some(remaining),
        })
    }
}

/// `each` objects, from `app-00000` on, in each of the namespaces from `team-00` on.
pub fn places(namespaces: usize, each: usize) -> Vec<(String, String)> {
    let in_team = |team| (0..each).map(move |app| (format!("team-{team:02}"), format!("app-{app:05}")));
    (0..namespaces).flat_map(in_team).collect()
}

/// `Present`, `Absent` or the gap's reason.
pub fn outcome<T>(lookup: &Lookup<T>) -> String {
    match lookup {
        Lookup::Present(_) => "Present".into(),
        Lookup::Absent => "Absent".into(),
        Lookup::Unavailable(gap) => format!("{:?}", gap.reason),
    }
}

/// Gathers, checks that each want got one answer and its own object, and sums up runs of equal outcomes.
pub fn gathered(source: &dyn Source, resource: &Resource, places: &[(String, String)]) -> String {
    let wants: Vec<_> = places.iter().map(|(namespace, name)| Want { resource, namespace, name }).collect();
    let answers = Mutex::new(BTreeMap::new());
    gather(source, &wants, &|index, lookup| {
        if let Lookup::Present(object) = lookup {
            assert_eq!(
                serde_json::from_str::<Value>(object.get()).unwrap()["metadata"]["name"],
                wants[index].name
            );
        }
        assert_eq!(answers.lock().unwrap().insert(index, outcome(&lookup)), None, "answered twice");
    });
    let answers: Vec<_> = answers.into_inner().unwrap().into_values().collect();
    assert_eq!(answers.len(), wants.len());
    let runs = answers.chunk_by(|a, b| a == b).map(|run| format!("{} {}", run.len(), run[0]));
    runs.collect::<Vec<_>>().join(", ")
}
