//! Kinds and objects for the tests to arrange. An object's uid is its name, unless a test sets another.

use std::sync::Arc;

use serde_json::{Value, json};
use tenure_core::ownership::Object;
use tenure_core::{Gap, GroupKind, ObjectRef, Reason};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    pub group: &'static str,
    pub kind: &'static str,
    pub namespaced: bool,
}

const fn namespaced(group: &'static str, kind: &'static str) -> Kind {
    Kind { group, kind, namespaced: true }
}

const fn cluster_scoped(group: &'static str, kind: &'static str) -> Kind {
    Kind { group, kind, namespaced: false }
}

pub const ANY_KIND: Kind = namespaced("", "");
pub const APPLICATION: Kind = namespaced("argoproj.io", "Application");
pub const CONFIG_MAP: Kind = namespaced("", "ConfigMap");
pub const CORE_EVENT: Kind = namespaced("", "Event");
pub const EVENT: Kind = namespaced("events.k8s.io", "Event");
pub const HELM_RELEASE: Kind = namespaced("helm.toolkit.fluxcd.io", "HelmRelease");
pub const KUSTOMIZATION: Kind = namespaced("kustomize.toolkit.fluxcd.io", "Kustomization");
pub const POD: Kind = namespaced("", "Pod");
pub const SECRET: Kind = namespaced("", "Secret");
pub const WIDGET: Kind = namespaced("example.com", "Widget");
pub const CLUSTER_ROLE: Kind = cluster_scoped("rbac.authorization.k8s.io", "ClusterRole");
pub const NAMESPACE: Kind = cluster_scoped("", "Namespace");
pub const NODE: Kind = cluster_scoped("", "Node");

impl Kind {
    pub fn group_kind(self) -> GroupKind {
        GroupKind::new(self.group, self.kind)
    }

    pub fn api_version(self) -> String {
        if self.group.is_empty() { "v1".to_owned() } else { format!("{}/v1", self.group) }
    }

    pub fn at(self, namespace: &str, name: &str) -> Draft {
        let json = json!({"metadata": {"namespace": namespace, "name": name, "uid": name}});
        Draft { kind: self, id: ObjectRef::new(self.group, self.kind, namespace, name), json }
    }

    pub fn gap(self, namespace: &str, reason: Reason) -> Gap {
        Gap::new(&self.group_kind(), namespace, reason, "arranged by the test")
    }
}

#[derive(Clone, Debug)]
pub struct Draft {
    pub kind: Kind,
    pub id: ObjectRef,
    pub json: Value,
}

impl Draft {
    pub fn with(mut self, path: &[&str], value: impl Into<Value>) -> Self {
        *path.iter().fold(&mut self.json, |json, key| &mut json[*key]) = value.into();
        self
    }

    pub fn with_uid(self, uid: &str) -> Self {
        self.with(&["metadata", "uid"], uid)
    }

    pub fn with_references(self, references: impl IntoIterator<Item = Value>) -> Self {
        self.with(&["metadata", "ownerReferences"], Value::from_iter(references))
    }

    pub fn controlled_by(self, owner: &Self) -> Self {
        self.with_references([owner.reference_with("controller", true)])
    }

    pub fn reference(&self) -> Value {
        let (api_version, uid) = (self.kind.api_version(), &self.json["metadata"]["uid"]);
        json!({"apiVersion": api_version, "kind": self.id.kind, "name": self.id.name, "uid": uid})
    }

    pub fn reference_with(&self, key: &str, value: impl Into<Value>) -> Value {
        let mut reference = self.reference();
        reference[key] = value.into();
        reference
    }

    pub fn with_flux_ids(self, ids: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let entries = ids.into_iter().map(|id| json!({"id": id.into()}));
        self.with(&["status", "inventory", "entries"], Value::from_iter(entries))
            .with(&["metadata", "generation"], 2)
            .with(&["status", "observedGeneration"], 2)
    }

    /// Makes the object a manager that has deployed these members to this cluster.
    pub fn listing<'d>(self, members: impl IntoIterator<Item = &'d Self>) -> Self {
        let ids = members.into_iter().map(|member| &member.id);
        if self.kind != APPLICATION {
            return self.with_flux_ids(
                ids.map(|id| format!("{}_{}_{}_{}", id.namespace, id.name, id.group, id.kind)),
            );
        }
        self.with(&["status", "resources"], Value::from_iter(ids.map(|id| json!(id))))
            .with(&["status", "reconciledAt"], "2025-01-01T00:00:00Z")
            .with(&["spec", "destination", "name"], "in-cluster")
    }

    pub fn remote(self) -> Self {
        self.with(&["spec", "kubeConfig", "secretRef", "name"], "far")
            .with(&["spec", "destination", "name"], "far")
    }

    pub fn claiming(self, manager: &Self) -> Self {
        let ObjectRef { group, namespace, name, .. } = &manager.id;
        if manager.kind == APPLICATION {
            return self.with(&["metadata", "labels", "argocd.argoproj.io/instance"], name.as_str());
        }
        self.with(&["metadata", "labels", &format!("{group}/name")], name.as_str())
            .with(&["metadata", "labels", &format!("{group}/namespace")], namespace.as_str())
    }

    pub fn object(&self) -> Object {
        Object::from_json(&self.kind.group_kind(), &self.json.to_string()).unwrap()
    }
}

pub fn names(objects: &[Arc<Object>]) -> Vec<&str> {
    objects.iter().map(|object| object.id().name.as_str()).collect()
}

/// The kind, namespace and reason of each gap.
pub fn places(gaps: &[Gap]) -> Vec<(&str, &str, Reason)> {
    gaps.iter().map(|gap| (gap.kind.as_str(), gap.namespace.as_str(), gap.reason)).collect()
}
