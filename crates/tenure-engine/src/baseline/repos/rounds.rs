//! Renders the managers until nothing changes. A rendering can declare further managers, or another version of a manager,
//! a source or a ConfigMap that a rendering has used. The checkout's version then wins, and that one is rendered again.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;
use tenure_cluster::{ClusterReader, at_once};
use tenure_core::checkout::{Rendered, destination};
use tenure_core::deployers::inventory_kinds;
use tenure_core::naming::Named;
use tenure_core::{Lookup, ObjectRef};
use tenure_repo::{At, Input, Job, Rendering, Unrendered, artifacts_of, generator_kind, is_input};

use super::Repos;
use super::hub::{Hub, input};
use crate::Error;

/// Each level of managers that declare managers takes a round.
const MOST_ROUNDS: usize = 24;

/// A manager, in the version that counts.
pub(super) struct Manager {
    pub input: Arc<Input>,
    /// Whether a checkout declares it, or did when its parent last applied.
    pub is_declared: bool,
    pub is_selected: bool,
    /// The context of the cluster to which it deploys, or else its own name for that cluster.
    pub cluster: Result<String, String>,
    /// `None` if nothing called for it.
    pub rendering: Option<Rendering>,
}

/// The inputs that the checkouts declare.
type Declared = HashMap<ObjectRef, Arc<Input>>;

/// One rendering, with its place among the others.
struct Attempt {
    rendering: Rendering,
    /// Each object that it used, itself too, with the checkout's version of it at the time.
    used: Vec<(ObjectRef, Option<Arc<Input>>)>,
    declares: Declared,
}

pub(super) struct Rounds<'r> {
    repos: &'r Repos,
    hub: &'r Hub<'r>,
    reader: &'r dyn ClusterReader,
    own_names: HashSet<&'r str>,
    /// For each input, the other managers whose inventories list it.
    parents: HashMap<ObjectRef, Vec<&'r ObjectRef>>,
    attempts: BTreeMap<ObjectRef, Attempt>,
    declared: Declared,
}

impl<'r> Rounds<'r> {
    pub fn new(repos: &'r Repos, hub: &'r Hub<'r>, reader: &'r dyn ClusterReader) -> Result<Self, Error> {
        let (kinds, mut parents) = (hub.reader.discovery().kinds(), HashMap::<_, Vec<_>>::new());
        for (id, manager) in hub.live {
            for member in
                manager.members(&kinds).into_iter().filter(|member| is_input(member) && member != id)
            {
                parents.entry(member).or_default().push(id);
            }
        }
        for named in &repos.sources.only {
            named.kind(hub.reader.discovery())?;
        }
        let (attempts, declared) = Default::default();
        Ok(Self { repos, hub, reader, own_names: hub.own_names(), parents, attempts, declared })
    }

    pub fn run(mut self) -> BTreeMap<ObjectRef, Manager> {
        let mut managers = self.managers();
        for round in 0..=MOST_ROUNDS {
            let mut due = self.due(&managers);
            // The live version of a manager that another declares would most likely be rendered in vain.
            due.retain(|id| round > 0 || !self.parents.contains_key(*id));
            if due.is_empty() && round > 0 {
                break;
            }
            let attempts = at_once(&due, |id| Some(self.attempt(id, managers.get(*id)?)));
            for (id, mut attempt) in due.into_iter().zip(attempts).filter_map(|(id, it)| Some((id, it?))) {
                if round == MOST_ROUNDS {
                    attempt.rendering.objects = Err(Unrendered::Failed(
                        "it is nested too deeply, or changes its own inputs without end".into(),
                    ));
                }
                // Otherwise a manager that declares a broken version of itself would go back to the live one.
                if let Some(before) = self.attempts.remove(id).filter(|_| attempt.rendering.objects.is_err())
                {
                    attempt.declares = before.declares;
                }
                self.attempts.insert(id.clone(), attempt);
            }
            self.declared = self.attempts.values().flat_map(|it| it.declares.clone()).collect();
            managers = self.managers();
            self.attempts.retain(|id, _| managers.contains_key(id));
        }
        for (id, manager) in &mut managers {
            manager.rendering = self.attempts.remove(id).map(|it| it.rendering);
        }
        managers
    }

    fn managers(&self) -> BTreeMap<ObjectRef, Manager> {
        let declared = self.declared.keys().filter(|id| inventory_kinds().contains(&id.group_kind()));
        let ids = HashSet::<&ObjectRef>::from_iter(self.hub.live.keys().chain(declared));
        let (only, namespace) = (&self.repos.sources.only, self.repos.sources.namespace.as_deref());
        let selected = Named::choose(only, self.hub.reader.discovery(), namespace, ids.iter().copied())
            .unwrap_or_default();
        let is_of_checkout = |parent: &&ObjectRef| {
            self.attempts
                .get(*parent)
                .is_some_and(|it| !matches!(it.rendering.objects, Err(Unrendered::Elsewhere(_))))
        };
        let manager = |id: &ObjectRef| {
            let input =
                self.declared.get(id).cloned().or_else(|| Some(input(&self.hub.live.get(id)?.json)))?;
            let manager = Manager {
                is_declared: self.declared.contains_key(id)
                    || self.parents.get(id).is_some_and(|it| it.iter().any(is_of_checkout)),
                is_selected: only.is_empty() || selected.contains(id),
                cluster: self.cluster_of(&serde_json::from_str(&input.json).ok()?),
                rendering: None,
                input,
            };
            Some((id.clone(), manager))
        };
        ids.iter().copied().filter_map(manager).collect()
    }

    fn cluster_of(&self, manager: &Value) -> Result<String, String> {
        let own = || self.hub.reader.about().context.clone();
        let Some(name) = destination(manager) else { return Ok(own()) };
        let mapped = self.repos.sources.destinations.get(name).cloned();
        mapped.or_else(|| self.own_names.contains(name).then(own)).ok_or_else(|| name.to_owned())
    }

    /// The managers that are needed, and have not been rendered with the inputs as they now are.
    fn due<'m>(&self, managers: &'m BTreeMap<ObjectRef, Manager>) -> Vec<&'m ObjectRef> {
        let is_in = |manager: &Manager, cluster: &dyn ClusterReader| {
            manager.cluster.as_ref() == Ok(&cluster.about().context)
        };
        let is_wanted = |manager: &Manager| manager.is_selected && is_in(manager, self.reader);
        // Any other manager matters only for what it declares. Inventories tell which declare what was used. A manager
        // or an input that is new could come from any.
        let used = self.attempts.values().flat_map(|it| &it.used).map(|(id, _)| id);
        let wanted = managers.iter().filter(|(_, it)| it.is_selected).map(|(id, _)| id);
        let declarers: HashSet<&ObjectRef> =
            used.chain(wanted).filter_map(|id| self.parents.get(id)).flatten().copied().collect();
        let has_failed = |id| {
            self.attempts
                .get(id)
                .is_some_and(|it: &Attempt| matches!(it.rendering.objects, Err(Unrendered::Failed(_))))
        };
        let live = managers.iter().filter(|(id, it)| it.is_selected && self.hub.live.contains_key(id));
        let lacks_something =
            self.repos.sources.unmatched(self.hub.reader.discovery(), live.map(|it| it.0)).is_some()
                || managers.iter().any(|(id, it)| it.is_selected && has_failed(id));
        let may_declare =
            |id: &ObjectRef| declarers.contains(id) || lacks_something && id.kind != "HelmRelease";

        let is_current = |id| {
            self.attempts.get(id).is_some_and(|it: &Attempt| {
                it.used.iter().all(|(id, was)| self.declared.get(id) == was.as_ref())
            })
        };
        let is_needed =
            |id, manager| is_wanted(manager) || is_in(manager, self.hub.reader) && may_declare(id);
        managers
            .iter()
            .filter(|(id, manager)| is_needed(*id, *manager) && !is_current(*id))
            .map(|(id, _)| id)
            .collect()
    }

    fn attempt(&self, id: &ObjectRef, manager: &Manager) -> Attempt {
        let is_in_hub = manager.cluster.as_ref() == Ok(&self.hub.reader.about().context);
        let used = RefCell::new(vec![(id.clone(), self.declared.get(id).cloned())]);
        let read = |id: &ObjectRef| {
            let declared = self.declared.get(id).cloned();
            used.borrow_mut().push((id.clone(), declared.clone()));
            declared.map_or_else(|| self.hub.read(id), Lookup::Present)
        };
        let rendering = self.repos.renderer.render(&Job {
            id,
            manager: &manager.input,
            is_declared: manager.is_declared,
            status: self.hub.status(id),
            at: At::WorkTree,
            read: &read,
            has_spec_field: &|field| self.hub.has_spec_field(id, field),
            capabilities: &|| self.hub.capabilities(if is_in_hub { self.hub.reader } else { self.reader }),
        });
        let objects = rendering.objects.iter().flatten().filter(|_| is_in_hub);
        let declares = objects.flat_map(|object| inputs_in(object, &rendering)).collect();
        Attempt { rendering, used: used.into_inner(), declares }
    }
}

/// The object, under each name by which a rendering may ask for it.
fn inputs_in(
    Rendered { manifest, decoy, .. }: &Rendered,
    rendering: &Rendering,
) -> Vec<(ObjectRef, Arc<Input>)> {
    let namespace = manifest.written_namespace().unwrap_or(&rendering.namespace);
    let (id, json) =
        (ObjectRef::new(&manifest.api.group, &manifest.kind, namespace, &manifest.name), manifest.json.get());
    // The live values count where the manifest is encrypted, or is a placeholder for somebody else to fill.
    let is_placeholder = || {
        let has_data = ["\"data\":{\"", "\"stringData\":{\""].iter().any(|start| json.contains(start));
        id.group.is_empty() && (!has_data || json.contains("\"kustomize.toolkit.fluxcd.io/ssa\":"))
    };
    if !is_input(&id) || manifest.obstacle.is_some() || is_placeholder() {
        return Vec::new();
    }
    let secrets = if decoy.is_some() { rendering.secrets.clone() } else { Arc::default() };
    let input = Arc::new(Input { json: json.to_owned(), decoy: decoy.clone(), secrets });
    let names = if id.group_kind() == generator_kind() { artifacts_of(&id, json) } else { vec![id] };
    names.into_iter().map(|name| (name, input.clone())).collect()
}
