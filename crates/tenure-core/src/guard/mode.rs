//! Where the guard acts, and whether it warns or denies there.

use std::collections::HashMap;

use crate::ObjectRef;
use crate::metadata::Metadata;

/// The label of a Namespace that turns the guard on. Its value is a [`Mode`].
pub const MODE_LABEL: &str = "tenure.dev/guard";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Warn,
    Deny,
}

impl std::str::FromStr for Mode {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        [Self::Warn, Self::Deny].into_iter().find(|mode| mode.as_str() == word).ok_or("write warn or deny")
    }
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Warn => "warn",
            Self::Deny => "deny",
        }
    }
}

/// The namespace whose label and BreakGlasses apply to an object. A Namespace is governed by itself, and any other
/// cluster-scoped object by none.
pub fn governing_namespace(object: &ObjectRef) -> Option<&str> {
    if object.is("", "Namespace") { Some(&object.name) } else { object.in_namespace() }
}

/// The namespaces that have a valid [`MODE_LABEL`], by name.
#[derive(Default)]
pub struct GuardedNamespaces(HashMap<String, GuardedNamespace>);

struct GuardedNamespace {
    mode: Mode,
    is_terminating: bool,
}

impl GuardedNamespaces {
    /// Adds a Namespace, if its label asks for the guard.
    pub fn add(&mut self, namespace: &Metadata<'_>) {
        if let Some(mode) = namespace.label(MODE_LABEL).and_then(|label| label.parse().ok()) {
            let guarded = GuardedNamespace { mode, is_terminating: namespace.is_terminating() };
            self.0.insert(namespace.name().to_owned(), guarded);
        }
    }

    /// The mode for a write to the object, or `None` if the write is not guarded. `cluster_scoped` is the mode for
    /// objects outside any namespace.
    pub fn mode_for(
        &self,
        object: &ObjectRef,
        is_delete: bool,
        cluster_scoped: Option<Mode>,
    ) -> Option<Mode> {
        let Some(namespace) = governing_namespace(object) else { return cluster_scoped };
        let guarded = self.0.get(namespace)?;
        // Nothing can save a terminating namespace. Denying deletes in it would only keep it from finishing.
        (!(guarded.is_terminating && is_delete)).then_some(guarded.mode)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn namespaces() -> GuardedNamespaces {
        let mut namespaces = GuardedNamespaces::default();
        for (name, label, deleted) in
            [("shop", "deny", None), ("going", "deny", Some("2020-01-01T00:00:00Z")), ("typo", "Deny", None)]
        {
            let metadata = json!({"name": name, "labels": {MODE_LABEL: label}, "deletionTimestamp": deleted});
            namespaces.add(&Metadata::of(&json!({"metadata": metadata}).to_string()).unwrap());
        }
        namespaces
    }

    #[test]
    fn a_namespace_governs_its_objects_and_itself() {
        let mode = |kind, namespace, name| {
            namespaces().mode_for(&ObjectRef::new("", kind, namespace, name), false, Some(Mode::Warn))
        };
        assert_eq!([mode("Secret", "shop", "a"), mode("Namespace", "", "shop")], [Some(Mode::Deny); 2]);
        assert_eq!([mode("Secret", "typo", "a"), mode("Namespace", "", "other")], [None; 2]);
        assert_eq!(mode("PersistentVolume", "", "shop"), Some(Mode::Warn));
    }

    #[test]
    fn only_deletes_pass_in_a_terminating_namespace() {
        let mode =
            |is_delete| namespaces().mode_for(&ObjectRef::new("", "Secret", "going", "a"), is_delete, None);
        assert_eq!([true, false].map(mode), [None, Some(Mode::Deny)]);
    }
}
