//! What ownership needs to know of an object. It is a small part of the object, and never its data.

use serde::Deserialize;

use super::{Kinds, Scope};
use crate::deployers::helm::{History, Record, RecordError};
use crate::deployers::{self, Claim, Inventory, SparedBy, apply_set, argo_cd};
use crate::metadata::Metadata;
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
    pub(crate) spared_by: SparedBy,
    /// The id of the ApplySet whose `part-of` label the object has.
    pub(crate) set: Option<Box<str>>,
    /// For a service account's token: the name of that account.
    pub(crate) token_of: Option<Box<str>>,
    pub(crate) claims: Vec<Claim>,
    /// See [`argo_cd::written_for`].
    pub(crate) written_for: Option<Box<Claim>>,
    /// What the object has deployed, if it is a manager.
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
    /// The owner's uid, which tells it from other objects that have had the same name.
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

impl Object {
    /// The objects that this manager lists in this cluster. Empty for any other object.
    #[doc(hidden)]
    pub fn listed(&self, kinds: &Kinds) -> Vec<ObjectRef> {
        self.inventory.iter().filter(|list| !list.is_remote).flat_map(|list| kinds.members_of(list)).collect()
    }

    /// Reads an object as the API server gives it. Metadata is enough, except for a Flux Kustomization or
    /// HelmRelease and an Argo CD Application, whose lists are in their status.
    pub fn from_json(kind: &GroupKind, json: &str) -> Result<Self, MalformedObject> {
        let metadata = Metadata::of(json).map_err(|_| MalformedObject)?;
        let id = metadata.id(kind).ok_or(MalformedObject)?;
        let claims = deployers::claims(&id, &metadata);
        Ok(Self {
            uid: metadata.uid().to_owned(),
            references: metadata.owner_references().map_err(|_| MalformedObject)?,
            finalizers: metadata.finalizers().map_err(|_| MalformedObject)?,
            terminating: metadata.is_terminating(),
            is_hook: deployers::is_hook(|key| metadata.has_annotation(key)),
            spared_by: SparedBy::of(&metadata),
            set: metadata.label(apply_set::PART_OF).map(Box::from),
            token_of: metadata.annotation("kubernetes.io/service-account.name").map(Box::from),
            written_for: argo_cd::written_for(&claims, &metadata).map(Box::new),
            claims,
            inventory: deployers::inventory(&id, json).map(Box::new),
            id,
        })
    }

    /// A Helm release as a manager, though it is no object of the API. `deployed` is its deployed revision, if any.
    #[doc(hidden)]
    pub fn of_release(history: &History, deployed: Option<&Record>) -> Result<Self, RecordError> {
        Ok(Self {
            id: history.release.clone(),
            uid: String::new(),
            references: Vec::new(),
            finalizers: Vec::new(),
            terminating: false,
            is_hook: false,
            spared_by: SparedBy::default(),
            set: None,
            token_of: None,
            claims: Vec::new(),
            written_for: None,
            inventory: Some(Box::new(history.inventory(deployed)?)),
        })
    }

    /// Where the object lives.
    pub fn id(&self) -> &ObjectRef {
        &self.id
    }

    /// The uid, which tells the object from others that have had the same name.
    pub fn uid(&self) -> &str {
        &self.uid
    }

    /// Its owner references, in its own order.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    /// Records that this manager deploys to this cluster, whatever it calls it.
    pub(crate) fn settle_as_local(&mut self) {
        self.inventory.iter_mut().for_each(|list| list.is_remote = false);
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

impl Kinds {
    /// The objects that a list names, each in the namespace where it would be in this cluster.
    pub(crate) fn members_of(&self, list: &Inventory) -> Vec<ObjectRef> {
        list.members(|kind| Some(self.scope(kind).present()? == Scope::Namespaced))
    }
}
