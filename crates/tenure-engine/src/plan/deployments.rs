//! Reads what a plan needs to know of deployers, each thing once and only when an object calls for it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde_json::Value;
use tenure_cluster::ClusterReader;
use tenure_core::checkout::LiveManager;
use tenure_core::declaration::DeclaredObject;
use tenure_core::deployers::apply_set::ApplySet;
use tenure_core::deployers::helm::Recorded;
use tenure_core::deployers::inventory_kinds;
use tenure_core::drift::{Deployments, SetUse};
use tenure_core::manifest::Manifest;
use tenure_core::{Gap, Lookup, ObjectRef};

use crate::baseline::{Compared, list_live_managers};
use crate::releases;

type Managers = BTreeMap<ObjectRef, Arc<Value>>;
type Record = Lookup<Arc<Recorded>>;

pub(crate) struct Deployers<'r> {
    reader: &'r dyn ClusterReader,
    pub set: Option<(ApplySet, SetUse)>,
    pub field_manager: Option<String>,
    /// The manifests of the base revision.
    pub base: Option<HashMap<ObjectRef, Manifest>>,
    declared: HashMap<ObjectRef, Manifest>,
    managers: OnceLock<(Managers, Vec<Gap>)>,
    records: Mutex<HashMap<ObjectRef, Arc<OnceLock<Record>>>>,
}

impl<'r> Deployers<'r> {
    pub fn new(
        reader: &'r dyn ClusterReader,
        objects: &[DeclaredObject<'_>],
        checkouts: Option<&Compared>,
    ) -> Self {
        let managers = objects
            .iter()
            .filter(|it| inventory_kinds().iter().any(|kind| it.object.is(&kind.group, &kind.kind)));
        let declared =
            managers.filter_map(|it| Some((it.object.clone(), it.declaration.manifest()?.clone()))).collect();
        let known = Self {
            reader,
            set: None,
            field_manager: None,
            base: None,
            declared,
            managers: OnceLock::new(),
            records: Mutex::default(),
        };
        _ = checkouts.map(|it| known.managers.set((known.with_declared(&it.live), Vec::new())));
        known
    }

    /// A declared manager's spec is the one that will deploy.
    fn with_declared(&self, live: &BTreeMap<ObjectRef, LiveManager>) -> Managers {
        let mut managers =
            Managers::from_iter(live.iter().map(|(id, it)| (id.clone(), Arc::new(it.json.clone()))));
        for (id, manifest) in &self.declared {
            Arc::make_mut(managers.entry(id.clone()).or_default())["spec"] = manifest.value()["spec"].take();
        }
        managers
    }

    /// Why some managers are not known, if any was asked for. The plan then assumes their defaults.
    pub fn gaps(&self) -> &[Gap] {
        self.managers.get().map_or(&[], |it| &it.1)
    }
}

impl Deployments for Deployers<'_> {
    fn set(&self) -> Option<(&ApplySet, SetUse)> {
        self.set.as_ref().map(|(set, used)| (set, *used))
    }

    fn field_manager(&self) -> Option<&str> {
        self.field_manager.as_deref()
    }

    fn manager(&self, named: &ObjectRef) -> Option<(ObjectRef, Arc<Value>)> {
        inventory_kinds().contains(&named.group_kind()).then_some(())?;
        let (managers, _) = self.managers.get_or_init(|| {
            let (live, gaps) = list_live_managers(self.reader);
            (self.with_declared(&live), gaps)
        });
        // Argo CD leaves out its own namespace.
        let by_name = || {
            managers.iter().find(|(id, _)| {
                named.namespace.is_empty() && (&id.kind, &id.name) == (&named.kind, &named.name)
            })
        };
        managers.get_key_value(named).or_else(by_name).map(|(id, json)| (id.clone(), Arc::clone(json)))
    }

    fn record(&self, release: &ObjectRef) -> Record {
        let slot = Arc::clone(self.records.lock().entry(release.clone()).or_default());
        let read = || match releases::find_claimed(self.reader, release)
            .map(|history| releases::read(self.reader, &history))
        {
            Lookup::Present(release) => release
                .into_recorded(self.reader.discovery())
                .map_or_else(Lookup::Unavailable, |it| Lookup::Present(Arc::new(it))),
            Lookup::Absent => Lookup::Absent,
            Lookup::Unavailable(gap) => Lookup::Unavailable(gap),
        };
        slot.get_or_init(read).clone()
    }

    fn base(&self, object: &ObjectRef) -> Option<&Manifest> {
        self.base.as_ref()?.get(object)
    }
}
