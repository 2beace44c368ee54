//! A source that can change under a view, has gaps, and remembers what it was asked for.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tenure_core::discovery::{Discovery, Resource};
use tenure_core::ownership::{Access, Found, InMemory, Kinds, Object, Source, Unrestricted, View};
use tenure_core::questions::{Bodies, Inquiry};
use tenure_core::report::Observed;
use tenure_core::{ApiVersion, Gap, GroupKind, Lookup, ObjectRef};

use crate::objects::*;

pub const SERVED: [Kind; 12] = [
    APPLICATION,
    CLUSTER_ROLE,
    CONFIG_MAP,
    CORE_EVENT,
    EVENT,
    HELM_RELEASE,
    KUSTOMIZATION,
    NAMESPACE,
    NODE,
    POD,
    SECRET,
    WIDGET,
];

pub struct Cluster {
    discovery: Discovery,
    kinds: Kinds,
    objects: RefCell<InMemory>,
    bodies: RefCell<BTreeMap<ObjectRef, Value>>,
    /// The gaps that every search of their kind reports.
    pub search_gaps: Vec<Gap>,
    /// A get fails if one of these gaps has its kind and namespace.
    pub get_gaps: Vec<Gap>,
    /// Whether a search for dependents gives all that is in the namespace, as the default one does.
    pub unindexed: bool,
    pub changed: Cell<bool>,
    /// Each object that was read, was announced, or had its body read.
    pub asked: RefCell<Vec<ObjectRef>>,
}

fn resource(kind: Kind, version: &str) -> Resource {
    Resource {
        api: ApiVersion::new(kind.group, version),
        kind: kind.kind.to_owned(),
        plural: format!("{}s", kind.kind.to_lowercase()),
        singular: kind.kind.to_lowercase(),
        short_names: Vec::new(),
        namespaced: kind.namespaced,
        verbs: ["delete", "get", "list", "watch"].map(String::from).to_vec(),
        subresources: Vec::from_iter((kind == POD).then(|| "status".to_owned())),
    }
}

impl Cluster {
    pub fn of<'d>(drafts: impl IntoIterator<Item = &'d Draft>) -> Self {
        let resources = SERVED.map(|kind| resource(kind, "v1")).into_iter().chain([resource(WIDGET, "v2")]);
        let unanswered = vec![ApiVersion::new("dead.example.com", "v1")];
        let discovery = Discovery { resources: resources.collect(), unanswered };
        let cluster = Self {
            kinds: discovery.kinds(),
            discovery,
            objects: RefCell::default(),
            bodies: RefCell::default(),
            search_gaps: Vec::new(),
            get_gaps: Vec::new(),
            unindexed: false,
            changed: Cell::new(false),
            asked: RefCell::default(),
        };
        drafts.into_iter().for_each(|draft| cluster.put(draft));
        cluster
    }

    pub fn put(&self, draft: &Draft) {
        self.objects.borrow_mut().insert(draft.object());
        self.bodies.borrow_mut().insert(draft.id.clone(), draft.json.clone());
    }

    pub fn delete(&self, draft: &Draft) {
        self.objects.borrow_mut().remove(&draft.id);
        self.bodies.borrow_mut().remove(&draft.id);
    }

    pub fn view(&self) -> View<'_> {
        View::new(self, &Unrestricted)
    }

    pub fn inquiry<'s>(&'s self, access: &'s dyn Access) -> Inquiry<'s> {
        let cluster = Observed { context: "test".to_owned(), snapshot_time: None };
        Inquiry::new(View::new(self, access), self, &self.discovery, cluster)
    }
}

impl Source for Cluster {
    fn kinds(&self) -> &Kinds {
        &self.kinds
    }

    fn get(&self, object: &ObjectRef) -> Lookup<Arc<Object>> {
        self.asked.borrow_mut().push(object.clone());
        let covers = |gap: &&Gap| object.is(&gap.group, &gap.kind) && gap.namespace == object.namespace;
        let gap = self.get_gaps.iter().find(covers).cloned();
        gap.map_or_else(|| self.objects.borrow().get(object), Lookup::Unavailable)
    }

    fn dependents(&self, owner: &Object) -> Found {
        if self.unindexed {
            return self.objects(None, &owner.id().namespace);
        }
        Found::new(self.objects.borrow().dependents(owner).objects, self.search_gaps.clone())
    }

    fn objects(&self, kind: Option<&GroupKind>, namespace: &str) -> Found {
        let of_kind =
            |gap: &&Gap| gap.kind.is_empty() || kind.is_none_or(|kind| kind.is(&gap.group, &gap.kind));
        let gaps = self.search_gaps.iter().filter(of_kind).cloned().collect();
        Found::new(self.objects.borrow().objects(kind, namespace).objects, gaps)
    }

    fn expect_gets(&self, objects: &[ObjectRef]) {
        self.asked.borrow_mut().extend_from_slice(objects);
    }

    fn has_changed(&self) -> bool {
        self.changed.get()
    }
}

impl Bodies for Cluster {
    fn read(&self, objects: &[&ObjectRef], found: &(dyn Fn(usize, Lookup<&RawValue>) + Sync)) {
        for (index, &object) in objects.iter().enumerate() {
            self.asked.borrow_mut().push(object.clone());
            let body = self.bodies.borrow().get(object).map(|body| to_raw_value(body).unwrap());
            found(index, body.as_deref().map_or(Lookup::Absent, Lookup::Present));
        }
    }
}
