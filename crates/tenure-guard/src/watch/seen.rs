//! A watched object, kept as text: a parsed tree is many times larger.

use std::sync::Arc;

use kube::api::{DynamicObject, TypeMeta};

use crate::binding::Subject;
use crate::head::Head;
use crate::{Kind, Phase};

pub(crate) struct Seen {
    pub head: Head,
    pub json: String,
    pub is_secret: bool,
    is_namespace: bool,
}

impl Seen {
    pub fn new(kind: &Kind, mut object: DynamicObject) -> Arc<Self> {
        // The items of a built-in list have neither.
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

    pub fn place(&self) -> (String, String) {
        (self.head.namespace.clone(), self.head.name.clone())
    }
}

impl Subject for Seen {
    fn lies_in(&self) -> &str {
        if self.is_namespace { &self.head.name } else { &self.head.namespace }
    }

    fn head(&self) -> Option<&Head> {
        Some(&self.head)
    }
}

pub(crate) struct Change {
    pub phase: Phase,
    pub object: Arc<Seen>,
    /// The state before, if it was modified.
    pub old: Option<Arc<Seen>>,
}
