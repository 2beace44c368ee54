//! A watched object, kept as text: a parsed tree is many times larger.

use std::sync::Arc;

use kube::api::{DynamicObject, TypeMeta};

use crate::binding::Filterable;
use crate::head::Head;
use crate::{Kind, Phase};

pub(crate) struct WatchedObject {
    pub head: Head,
    pub json: String,
    pub is_secret: bool,
    is_namespace: bool,
}

impl WatchedObject {
    pub fn new(kind: &Kind, mut object: DynamicObject) -> Arc<Self> {
        // The items of a built-in kind's list have no `apiVersion` or `kind`.
        object.types = Some(TypeMeta { api_version: kind.api_version(), kind: kind.kind.clone() });
        let json = serde_json::to_string(&object).unwrap_or_default();
        let head = Head::of(&json).unwrap_or_default();
        Arc::new(Self {
            head,
            json,
            is_secret: kind.is_core("secrets"),
            is_namespace: kind.is_core("namespaces"),
        })
    }

    pub fn key(&self) -> (String, String) {
        (self.head.namespace.clone(), self.head.name.clone())
    }
}

impl Filterable for WatchedObject {
    fn filter_namespace(&self) -> &str {
        if self.is_namespace { &self.head.name } else { &self.head.namespace }
    }

    fn head(&self) -> Option<&Head> {
        Some(&self.head)
    }
}

pub(crate) struct Change {
    pub phase: Phase,
    pub object: Arc<WatchedObject>,
    /// The state before, if it was modified.
    pub old: Option<Arc<WatchedObject>>,
}
