//! A named group of bindings, with its Store and schedules.

use std::sync::Arc;
use std::time::Duration;

use kube::Resource;
use kube::core::{DynamicObject, DynamicResourceScope};

use crate::binding::{Action, On, Selector, Task};
use crate::schedule::{Schedule, ScheduleSpec};
use crate::{Context, Failure, Kind, Store};

/// A named group of bindings, which run in the order that they were made.
pub struct Capability {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) namespaces: Vec<String>,
    pub(crate) bindings: Vec<(Selector, Action)>,
    pub(crate) store: Option<Store>,
    pub(crate) schedules: Vec<(ScheduleSpec, Arc<dyn Task>)>,
    pub(crate) on_ready: Vec<Arc<dyn Task>>,
    pub(crate) needs: Vec<Permission>,
}

/// An RBAC permission that callbacks need, as declared with [`Capability::needs`].
#[derive(Clone)]
pub(crate) struct Permission {
    pub kind: Kind,
    pub verbs: Vec<String>,
    /// Empty means every object.
    pub names: Vec<String>,
    /// Empty means the whole cluster.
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

    /// Says what the capability is for, in the log at start and in `--help`.
    #[must_use]
    pub fn describe(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Restricts the capability's bindings, watches and RBAC to these namespaces. A Namespace object counts as being
    /// in itself. Other cluster-scoped objects cannot be bound.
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

    /// This capability's Store. A module needs the Store's CRD only if it calls this or has a schedule.
    pub fn store(&mut self) -> Store {
        self.store.get_or_insert_with(Store::new).clone()
    }

    /// Begins a schedule, which the leader runs. The schedule's progress is stored under `name`, so keep the name the
    /// same from release to release.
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

    /// Like [`Capability::needs`], but only for the objects with these names. RBAC cannot restrict `create` by name.
    pub fn needs_named(
        &mut self,
        kind: Kind,
        names: impl IntoIterator<Item: Into<String>>,
        verbs: impl IntoIterator<Item: Into<String>>,
    ) {
        let namespaces = if kind.cluster_scoped { Vec::new() } else { self.namespaces.clone() };
        let (names, verbs) =
            (names.into_iter().map(Into::into).collect(), verbs.into_iter().map(Into::into).collect());
        self.needs.push(Permission { kind, verbs, names, namespaces });
    }
}
