//! A named group of bindings, with its Store and schedules.

use std::sync::Arc;
use std::time::Duration;

use kube::Resource;
use kube::core::{DynamicObject, DynamicResourceScope};

use crate::binding::{Action, On, Selector, Task};
use crate::schedule::{Schedule, Timetable};
use crate::{Context, Failure, Kind, Store};

/// A named group of bindings, which run in the order that they were made.
pub struct Capability {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) namespaces: Vec<String>,
    pub(crate) bindings: Vec<(Selector, Action)>,
    pub(crate) store: Option<Store>,
    pub(crate) schedules: Vec<(Timetable, Arc<dyn Task>)>,
    pub(crate) on_ready: Vec<Arc<dyn Task>>,
    pub(crate) needs: Vec<Need>,
}

/// A right that callbacks use.
#[derive(Clone)]
pub(crate) struct Need {
    pub kind: Kind,
    pub verbs: Vec<String>,
    /// None stands for every object.
    pub names: Vec<String>,
    /// None stands for the whole cluster.
    pub namespaces: Vec<String>,
}

impl Capability {
    /// The name is a DNS label, unique in its module.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            description: String::new(),
            namespaces: Vec::new(),
            bindings: Vec::new(),
            store: None,
            schedules: Vec::new(),
            on_ready: Vec::new(),
            needs: Vec::new(),
        }
    }

    /// Says what it is for, in the log at start and in `--help`.
    #[must_use]
    pub fn describe(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Confines it, with its watches and rights, to these namespaces. A Namespace counts as lying in itself; other
    /// cluster-scoped objects are out of reach.
    #[must_use]
    pub fn in_namespaces(mut self, namespaces: impl IntoIterator<Item: Into<String>>) -> Self {
        self.namespaces.extend(namespaces.into_iter().map(Into::into));
        self
    }

    /// Begins a binding for a kind that has a Rust type.
    pub fn on<K: Resource<DynamicType = (), Scope: 'static>>(&mut self) -> On<'_, K, K::Scope> {
        On::new(self, Kind::of::<K>())
    }

    /// Begins a binding for any kind.
    pub fn on_kind(&mut self, kind: Kind) -> On<'_, DynamicObject, DynamicResourceScope> {
        On::new(self, kind)
    }

    /// This capability's Store. Asking for it is what makes the module need the Store's CRD.
    pub fn store(&mut self) -> Store {
        self.store.get_or_insert_with(Store::new).clone()
    }

    /// Begins a schedule, which the leader runs. Its name is the key of its record, so keep it from release to release.
    pub fn every(&mut self, period: Duration, name: impl Into<String>) -> Schedule<'_> {
        Schedule::new(self, name.into(), period)
    }

    /// Runs once in every replica, when the Stores have loaded. It has no deadline, so it may follow
    /// [`Store::subscribe`] for as long as the module runs.
    pub fn on_ready(
        &mut self,
        callback: impl AsyncFn(&Context) -> Result<(), Failure> + Send + Sync + 'static,
    ) {
        self.on_ready.push(Arc::new(callback));
    }

    /// Adds to the printed RBAC what callbacks do through [`Context::client`]. The plural may name a subresource, as
    /// in `deployments/status`. Rights for watches, finalizers, the Store and the Lease need no mention.
    pub fn needs(&mut self, kind: Kind, verbs: impl IntoIterator<Item: Into<String>>) {
        self.needs_named(kind, Vec::<String>::new(), verbs);
    }

    /// As [`Capability::needs`], for the objects of these names alone. RBAC cannot confine `create` so.
    pub fn needs_named(
        &mut self,
        kind: Kind,
        names: impl IntoIterator<Item: Into<String>>,
        verbs: impl IntoIterator<Item: Into<String>>,
    ) {
        let namespaces = if kind.cluster_scoped { Vec::new() } else { self.namespaces.clone() };
        let (names, verbs) =
            (names.into_iter().map(Into::into).collect(), verbs.into_iter().map(Into::into).collect());
        self.needs.push(Need { kind, verbs, names, namespaces });
    }
}
