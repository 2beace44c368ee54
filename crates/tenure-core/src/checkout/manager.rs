//! What a live Kustomization, HelmRelease or Application says of its own work.

use serde_json::Value;
use serde_json::value::RawValue;

use crate::deployers::{self, Inventory, Namesake, Whereabouts, argo_cd, runs_helm};
use crate::metadata::Metadata;
use crate::ownership::{Kinds, Object};
use crate::{GroupKind, ObjectRef};

/// The parts of a manager that can be large, and that its [`Object`] has what is needed of.
const BULK: [(&str, &str); 4] = [
    ("/metadata", "managedFields"),
    ("/status", "inventory"),
    ("/status", "resources"),
    ("/status/operationState/syncResult", "resources"),
];

pub struct LiveManager {
    pub object: Object,
    /// The manager, less its lists of members.
    pub json: Value,
    /// Its inventory, if that is older than its spec. It still says what the next sync can prune.
    outdated: Option<Box<Inventory>>,
}

impl LiveManager {
    pub fn from_json(kind: &GroupKind, json: &str) -> Option<Self> {
        let (object, mut json) =
            (Object::from_json(kind, json).ok()?, serde_json::from_str::<Value>(json).ok()?);
        let has_current = object.inventory.as_ref().is_some_and(|list| list.is_whole);
        let outdated = (!has_current && json["status"]["inventory"].is_object()).then(|| {
            let mut caught_up = json.clone();
            caught_up["status"]["observedGeneration"] = i64::MAX.into();
            deployers::inventory(object.id(), &caught_up.to_string()).map(Box::new)
        });
        for (holder, key) in BULK {
            json.pointer_mut(holder).and_then(Value::as_object_mut).and_then(|it| it.remove(key));
        }
        Some(Self { object, json, outdated: outdated.flatten() })
    }

    fn inventory(&self) -> Option<&Inventory> {
        self.object.inventory.as_deref()
    }

    pub fn is_suspended(&self) -> bool {
        self.json["spec"]["suspend"] == true || argo_cd::is_paused(&self.json)
    }

    /// Whether its spec is the one that was last applied.
    pub fn has_applied_its_spec(&self) -> bool {
        let (spec, status) = (&self.json["spec"], &self.json["status"]);
        if !self.object.id().is(argo_cd::APPLICATION.0, argo_cd::APPLICATION.1) {
            // Suspending changes the spec, and is not acknowledged.
            let observed =
                status["observedGeneration"].as_i64().map(|it| it.saturating_add(self.is_suspended().into()));
            return observed >= self.json["metadata"]["generation"].as_i64();
        }
        let last = status["history"].as_array().and_then(|history| history.last());
        let key = if spec["sources"].is_array() { "sources" } else { "source" };
        status["sync"]["status"] == "Synced" || last.is_some_and(|last| last[key] == spec[key])
    }

    /// The Helm release of a HelmRelease.
    pub fn release(&self) -> Option<&ObjectRef> {
        self.inventory()?.release.as_ref()
    }

    pub fn has_inventory(&self) -> bool {
        self.inventory().is_some_and(|list| list.is_whole)
    }

    pub fn lists(&self, object: &ObjectRef) -> bool {
        self.inventory().is_some_and(|list| list.lists(object))
    }

    /// What it has deployed, in whichever cluster, and has not pruned yet.
    pub fn members(&self, kinds: &Kinds) -> Vec<ObjectRef> {
        self.outdated.as_deref().or(self.inventory()).map(|list| kinds.members_of(list)).unwrap_or_default()
    }

    /// Whether a member may exist without being declared. `json` is the member, or its metadata, if that could be read.
    pub fn tolerates(&self, member: &ObjectRef, json: Option<&RawValue>) -> bool {
        // A chart's `crds/` folder is installed once, and is no part of a rendering.
        let is_of_chart =
            runs_helm(self.object.id()) && member.is("apiextensions.k8s.io", "CustomResourceDefinition");
        let is_optional =
            self.inventory().is_some_and(|list| list.may_lack(member) && !list.awaits_pruning(member));
        let metadata = json
            .and_then(|json| Metadata::of(json.get()).ok())
            .filter(|_| self.object.id().kind != "Kustomization");
        is_of_chart
            || is_optional
            || metadata.is_some_and(|it| {
                argo_cd::may_be_extra(&it) || deployers::is_hook(|key| it.has_annotation(key))
            })
    }

    /// Whether these objects of this cluster show that the manager deploys here, whatever it calls its destination.
    pub fn has_written(&self, namesakes: &[Object]) -> bool {
        let namesakes = namesakes.iter().map(|it| Namesake {
            id: it.id(),
            claims: &it.claims,
            written_for: it.written_for.as_deref(),
        });
        matches!(Inventory::whereabouts(self.object.id(), &Vec::from_iter(namesakes)), Whereabouts::Here)
    }
}

/// What a manager calls the cluster that it deploys to. `None` for its own cluster.
pub fn destination(manager: &Value) -> Option<&str> {
    let (cluster, kubeconfig) = (&manager["spec"]["destination"], &manager["spec"]["kubeConfig"]);
    let names = [
        &cluster["server"],
        &cluster["name"],
        &kubeconfig["secretRef"]["name"],
        &kubeconfig["configMapRef"]["name"],
    ];
    let name = names.into_iter().filter_map(Value::as_str).find(|name| !name.is_empty());
    name.filter(|_| !argo_cd::is_own_cluster(cluster))
}

/// The checkout's version of a manager with the live one's status, as an object from which ignore rules can be read.
pub fn with_status(id: &ObjectRef, declared: &str, status: &Value) -> Option<Object> {
    let spec = serde_json::from_str::<Value>(declared).ok()?.get_mut("spec")?.take();
    let manager = serde_json::json!({"metadata": {"namespace": id.namespace, "name": id.name}, "spec": spec, "status": status});
    Object::from_json(&id.group_kind(), &manager.to_string()).ok()
}
