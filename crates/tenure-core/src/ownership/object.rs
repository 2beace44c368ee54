//! What ownership needs to know of an object. It is a small part of the object, and never its data.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::claims::{self, Claim};
use super::inventory::Inventory;
use super::keep::Keep;
use crate::{GroupKind, ObjectRef};

/// An object's identity, its owner references, and what it says of deployers.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    id: ObjectRef,
    uid: String,
    references: Vec<Reference>,
    pub(crate) finalizers: Vec<String>,
    pub(crate) terminating: bool,
    pub(crate) is_hook: bool,
    pub(crate) keep: Keep,
    /// The id of the ApplySet whose label it has.
    pub(crate) set: Option<Box<str>>,
    /// For a service account's token: the name of that account.
    pub(crate) token_of: Option<Box<str>>,
    pub(crate) claims: Vec<Claim>,
    /// What it deploys, if it is a manager.
    pub(crate) inventory: Option<Box<Inventory>>,
}

/// One entry of `metadata.ownerReferences`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Reference {
    /// The owner's group and version.
    pub api_version: String,
    /// The owner's kind.
    pub kind: String,
    /// The owner's name.
    pub name: String,
    /// The incarnation of the owner that is meant.
    pub uid: String,
    /// Whether the owner is the object's controller.
    pub controller: bool,
    /// Whether a foreground deletion of the owner waits for the object.
    pub block_owner_deletion: bool,
}

/// The text is not a Kubernetes object with a name. The error does not quote it, as it could be a Secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the object's metadata cannot be read")]
#[non_exhaustive]
pub struct MalformedObject;

pub(super) type Marks<'j> = BTreeMap<Cow<'j, str>, Option<Cow<'j, str>>>;

#[derive(Deserialize)]
struct Head<'j> {
    #[serde(borrow)]
    metadata: Metadata<'j>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'j> {
    name: String,
    namespace: Option<String>,
    uid: Option<String>,
    owner_references: Option<Vec<Reference>>,
    finalizers: Option<Vec<String>>,
    deletion_timestamp: Option<String>,
    #[serde(borrow)]
    labels: Option<Marks<'j>>,
    #[serde(borrow)]
    annotations: Option<Marks<'j>>,
}

impl Object {
    /// What it lists in this cluster, if it is a manager.
    #[doc(hidden)]
    pub fn listed(&self, kinds: &super::Kinds) -> Vec<ObjectRef> {
        self.inventory.iter().filter(|list| !list.is_remote).flat_map(|list| list.members(kinds)).collect()
    }

    /// Reads an object as the API server gives it. Metadata is enough, except for a Flux Kustomization or
    /// HelmRelease and an Argo CD Application, whose lists are in their status.
    pub fn from_json(kind: &GroupKind, json: &str) -> Result<Self, MalformedObject> {
        let metadata = serde_json::from_str::<Head<'_>>(json).map_err(|_| MalformedObject)?.metadata;
        let id =
            ObjectRef::new(&kind.group, &kind.kind, metadata.namespace.unwrap_or_default(), metadata.name);
        let (labels, annotations) =
            (metadata.labels.unwrap_or_default(), metadata.annotations.unwrap_or_default());
        Ok(Self {
            uid: metadata.uid.unwrap_or_default(),
            references: metadata.owner_references.unwrap_or_default(),
            finalizers: metadata.finalizers.unwrap_or_default(),
            terminating: metadata.deletion_timestamp.is_some(),
            is_hook: crate::manifest::HOOK_ANNOTATIONS.iter().any(|key| annotations.contains_key(*key)),
            keep: Keep::of(&labels, &annotations),
            set: labels.get(crate::apply::PART_OF).and_then(|id| id.as_deref()).map(Box::from),
            token_of: annotations
                .get("kubernetes.io/service-account.name")
                .and_then(|it| it.as_deref())
                .map(Box::from),
            claims: claims::of(&id, &labels, &annotations),
            inventory: Inventory::of(kind, json).map(Box::new),
            id,
        })
    }

    /// A manager that is no object of the API, as a Helm release is not.
    pub(crate) fn manager(id: ObjectRef, inventory: Inventory) -> Self {
        Self {
            id,
            uid: String::new(),
            references: Vec::new(),
            finalizers: Vec::new(),
            terminating: false,
            is_hook: false,
            keep: Keep::default(),
            set: None,
            token_of: None,
            claims: Vec::new(),
            inventory: Some(Box::new(inventory)),
        }
    }

    /// Where the object lives.
    pub fn id(&self) -> &ObjectRef {
        &self.id
    }

    /// What tells this incarnation from others of the same name.
    pub fn uid(&self) -> &str {
        &self.uid
    }

    /// Its owner references, in its own order.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    pub(crate) fn controller(&self) -> Option<&Reference> {
        self.references.iter().find(|reference| reference.controller)
    }

    /// The controller reference, else the only one.
    pub(crate) fn main_reference(&self) -> Option<&Reference> {
        self.controller().or(self.references.first().filter(|_| self.references.len() == 1))
    }

    pub(crate) fn has_finalizer(&self, name: &str) -> bool {
        self.finalizers.iter().any(|finalizer| finalizer == name)
    }
}
