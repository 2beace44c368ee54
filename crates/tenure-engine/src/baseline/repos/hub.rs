//! The cluster that holds the managers, and their sources, variables and values.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde_json::Value;
use tenure_cluster::{ClusterReader, Form, at_once};
use tenure_core::checkout::{LiveManager, destination};
use tenure_core::deployers::inventory_kinds;
use tenure_core::ownership::Object;
use tenure_core::{Gap, Lookup, ObjectRef};
use tenure_declare::Capabilities;
use tenure_repo::{At, Input, Job, artifacts_of, generator_kind};

use crate::baseline::charts::capabilities;
use crate::reads::{list_everywhere, read_as, read_one};

/// How many managers of one destination, and how many members of each, are looked for in the hub.
const SAMPLE: usize = 3;

pub(crate) fn list(reader: &dyn ClusterReader) -> (BTreeMap<ObjectRef, LiveManager>, Vec<Gap>) {
    let (managers, gaps) = list_everywhere(reader, inventory_kinds(), |kind, item| {
        LiveManager::from_json(kind, item.json.get())
    });
    (managers.into_iter().map(|it| (it.object.id().clone(), it)).collect(), gaps)
}

pub(super) fn input(json: impl ToString) -> Arc<Input> {
    Arc::new(Input { json: json.to_string(), ..Input::default() })
}

type Read = Lookup<Arc<Input>>;
/// The ArtifactGenerator of each ExternalArtifact.
type Generators = HashMap<ObjectRef, Arc<Input>>;

pub(super) struct Hub<'h> {
    pub reader: &'h dyn ClusterReader,
    pub live: &'h BTreeMap<ObjectRef, LiveManager>,
    reads: Mutex<HashMap<ObjectRef, Arc<OnceLock<Read>>>>,
    generators: OnceLock<(Generators, Vec<Gap>)>,
    /// By context.
    capabilities: Mutex<HashMap<String, Arc<Capabilities>>>,
}

impl<'h> Hub<'h> {
    pub fn new(reader: &'h dyn ClusterReader, live: &'h BTreeMap<ObjectRef, LiveManager>) -> Self {
        Self {
            reader,
            live,
            reads: Mutex::default(),
            generators: OnceLock::new(),
            capabilities: Mutex::default(),
        }
    }

    pub fn status(&self, manager: &ObjectRef) -> &'h Value {
        self.live.get(manager).map_or(&Value::Null, |it| &it.json["status"])
    }

    /// Reads each object once.
    pub fn read(&self, id: &ObjectRef) -> Read {
        let slot = Arc::clone(self.reads.lock().entry(id.clone()).or_default());
        let read = || match id.kind.as_str() {
            // The names come from a spec, and so can be any text.
            _ if ![&id.namespace, &id.name].into_iter().all(|it| tenure_core::is_path_segment(it)) => {
                Lookup::Absent
            }
            "ExternalArtifact" => self.generator_of(id),
            _ => read_one(self.reader, id).map(input),
        };
        slot.get_or_init(read).clone()
    }

    fn generator_of(&self, artifact: &ObjectRef) -> Read {
        let (generators, gaps) = self.generators.get_or_init(|| {
            let (found, gaps) = list_everywhere(self.reader, &[generator_kind()], |kind, item| {
                let (id, generator) =
                    (ObjectRef::new(&kind.group, &kind.kind, item.namespace, item.name), input(item.json));
                Some(Vec::from_iter(
                    artifacts_of(&id, &generator.json).into_iter().map(|it| (it, generator.clone())),
                ))
            });
            (found.into_iter().flatten().collect(), gaps)
        });
        match (generators.get(artifact), gaps.iter().find(|gap| gap.namespaces().holds(artifact))) {
            (Some(generator), _) => Lookup::Present(generator.clone()),
            (None, Some(gap)) => Lookup::Unavailable(gap.clone()),
            (None, None) => read_one(self.reader, artifact).map(input),
        }
    }

    pub fn objects_read(self) -> impl Iterator<Item = ObjectRef> + use<> {
        self.reads.into_inner().into_keys()
    }

    pub fn capabilities(&self, cluster: &dyn ClusterReader) -> Arc<Capabilities> {
        let mut known = self.capabilities.lock();
        known
            .entry(cluster.about().context.clone())
            .or_insert_with(|| Arc::new(capabilities(cluster)))
            .clone()
    }

    pub fn has_spec_field(&self, manager: &ObjectRef, field: &str) -> bool {
        let resource = self.reader.discovery().preferred(&manager.group_kind()).present();
        let schemas = resource.and_then(|resource| self.reader.schemas(&resource.api).ok());
        let spec = schemas.as_ref().and_then(|schemas| schemas.kind(&manager.kind)?.field("spec"));
        spec.is_some_and(|spec| spec.field_names().any(|name| name == field))
    }

    /// Runs `work` on the job of rendering a manager as it is in the cluster, with the cluster's inputs.
    pub fn with_live_job<T>(
        &self,
        id: &ObjectRef,
        at: At,
        cluster: &dyn ClusterReader,
        work: impl FnOnce(&Job<'_>) -> T,
    ) -> Option<T> {
        Some(work(&Job {
            id,
            manager: &input(&self.live.get(id)?.json),
            is_declared: false,
            status: self.status(id),
            at,
            read: &|id| self.read(id),
            has_spec_field: &|field| self.has_spec_field(id, field),
            capabilities: &|| self.capabilities(cluster),
        }))
    }

    /// The destinations that are other names for the hub itself, as a few of their members show.
    pub fn own_names(&self) -> HashSet<&'h str> {
        let (kinds, mut samples) =
            (self.reader.discovery().kinds(), HashMap::<&str, Vec<&LiveManager>>::new());
        for manager in
            self.live.values().filter(|it| it.object.id().kind == "Application" && it.has_inventory())
        {
            destination(&manager.json)
                .into_iter()
                .for_each(|name| samples.entry(name).or_default().push(manager));
        }
        let samples = samples
            .into_iter()
            .flat_map(|(name, all)| all.into_iter().take(SAMPLE).map(move |it| (name, it)));
        let shown = at_once(&Vec::from_iter(samples), |(name, manager)| {
            let members =
                manager.members(&kinds).into_iter().filter(|it| it.in_namespace().is_some()).take(SAMPLE);
            let here = members.filter_map(|id| {
                Object::from_json(
                    &id.group_kind(),
                    read_as(self.reader, &id, Form::Metadata).present()?.get(),
                )
                .ok()
            });
            manager.has_written(&Vec::from_iter(here)).then_some(*name)
        });
        shown.into_iter().flatten().collect()
    }
}
