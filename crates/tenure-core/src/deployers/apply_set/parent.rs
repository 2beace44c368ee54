//! The parent Secret of a set. It records the kinds and namespaces of the members, so that a member is still
//! found and pruned when no object of its kind is declared any more.

use std::collections::BTreeSet;

use serde_json::json;
use serde_json::value::RawValue;

use super::ApplySet;
use crate::metadata::Metadata;
use crate::{GroupKind, ObjectRef};

const ID: &str = "applyset.kubernetes.io/id";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";

/// The parent's annotations that hold only the names of kinds, namespaces and the tool.
pub(super) const NON_SECRET_ANNOTATIONS: [&str; 3] = [KINDS, NAMESPACES, TOOLING];

const REVISION: &str = "tenure.dev/revision";
const DECLARED: &str = "tenure.dev/declared";

/// What a set's parent records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parent {
    pub scope: ApplySetScope,
    /// A digest of the declared objects' identities. Declaring a prune candidate again may change no member,
    /// but it changes this digest, so an older plan to prune that object is seen to be stale.
    pub declared: String,
    /// Rises with every apply that changes anything, so that a plan made before that apply is seen to be
    /// stale.
    pub revision: u64,
    /// The uid and the resource version that were read. A parent that does not exist yet has none.
    pub version: Option<(String, String)>,
}

impl Parent {
    pub fn digest<'o>(declared: impl Iterator<Item = &'o ObjectRef>) -> String {
        crate::digest(&json!(declared.collect::<BTreeSet<_>>()).to_string())
    }
}

/// The kinds and namespaces of a set's members.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ApplySetScope {
    pub kinds: BTreeSet<GroupKind>,
    pub namespaces: BTreeSet<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ParentError {
    #[error("{0} exists and is not the parent of this set; choose another name for the set")]
    NotAParent(Box<ObjectRef>),
    #[error("{0} is the parent of a set that `{1}` manages; choose another name for the set")]
    OtherTooling(Box<ObjectRef>, String),
}

impl ApplySetScope {
    pub fn include<'o>(&mut self, objects: impl IntoIterator<Item = &'o ObjectRef>) {
        for object in objects {
            self.kinds.insert(object.group_kind());
            self.namespaces.extend(object.in_namespace().map(str::to_owned));
        }
    }
}

impl ApplySet {
    /// The scope of a set with no members.
    pub fn empty_scope(&self) -> ApplySetScope {
        ApplySetScope { kinds: BTreeSet::new(), namespaces: BTreeSet::from([self.parent.namespace.clone()]) }
    }

    /// Reads the live parent. It is an error if the Secret is not this set's parent, or if another tool
    /// manages it.
    pub fn read_parent(&self, parent: &RawValue) -> Result<Parent, ParentError> {
        let metadata = Metadata::of(parent.get()).unwrap_or_default();
        let [tooling, kinds, namespaces, declared, revision] =
            [TOOLING, KINDS, NAMESPACES, DECLARED, REVISION]
                .map(|key| metadata.annotation(key).unwrap_or_default());
        if metadata.label(ID).as_deref() != Some(&self.id) {
            return Err(ParentError::NotAParent(Box::new(self.parent.clone())));
        }
        if !tooling.starts_with("tenure/") {
            return Err(ParentError::OtherTooling(Box::new(self.parent.clone()), tooling.into_owned()));
        }
        let mut scope = self.empty_scope();
        scope.kinds.extend(
            comma_separated(&kinds)
                .map(|item| item.split_once('.').unwrap_or((item, "")))
                .map(|(kind, group)| GroupKind::new(group, kind)),
        );
        scope.namespaces.extend(comma_separated(&namespaces).map(str::to_owned));
        Ok(Parent {
            scope,
            declared: declared.into_owned(),
            revision: revision.parse().unwrap_or_default(),
            version: Some((metadata.uid().to_owned(), metadata.resource_version().to_owned())),
        })
    }

    /// The parent Secret as JSON, ready to apply. The server refuses it if the live one is not at `version`.
    pub fn write_parent(&self, Parent { scope, declared, revision, version }: &Parent) -> String {
        let spell =
            |kind: &GroupKind| format!("{}.{}", kind.kind, kind.group).trim_end_matches('.').to_owned();
        let kinds = Vec::from_iter(scope.kinds.iter().map(spell).collect::<BTreeSet<_>>());
        let others: Vec<&str> =
            scope.namespaces.iter().map(String::as_str).filter(|it| *it != self.parent.namespace).collect();
        let tooling = concat!("tenure/v", env!("CARGO_PKG_VERSION"));
        let annotations = json!({
            TOOLING: tooling, KINDS: kinds.join(","), NAMESPACES: others.join(","),
            DECLARED: declared, REVISION: revision.to_string(),
        });
        let mut metadata =
            json!({"name": self.parent.name, "labels": {ID: self.id}, "annotations": annotations});
        match version {
            Some((uid, version)) => {
                (metadata["uid"], metadata["resourceVersion"]) = (json!(uid), json!(version))
            }
            // An apply that creates the Secret ignores the version. If the Secret has appeared meanwhile, the
            // apply fails, since no stored object has version 1.
            None => metadata["resourceVersion"] = "1".into(),
        }
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}).to_string()
    }
}

fn comma_separated(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|item| !item.is_empty())
}
