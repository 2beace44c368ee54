//! What an object should be, and who says so.

mod place;

use std::sync::Arc;

use serde::Serialize;

pub use self::place::{DeclaredObject, DeclaredTwice, first_of_each, place_all};
use crate::manifest::{Location, Manifest};
use crate::{ApiVersion, ObjectRef};

#[derive(Clone)]
pub struct Declaration {
    pub by: Declarer,
    pub basis: Basis,
    values: Values,
}

#[derive(Clone)]
enum Values {
    Manifest(Manifest),
    /// There is no manifest. What is known of the declared values is on the live object itself.
    OnLiveObject {
        api: ApiVersion,
        is_hook: bool,
    },
}

/// What a live object is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// A manifest of the user's, which may not have been applied yet.
    Manifest,
    /// Its manifest in a Helm release. `server_side` is how Helm applied it.
    Release { server_side: bool },
    /// A hook's manifest in a Helm release. `should_remain` is false if Helm or a TTL deletes it after it has run.
    Hook { should_remain: bool },
    /// Its own last-applied annotation.
    LastApplied,
    /// Nothing. The declared values are not in the cluster, as with Flux, so only what people wrote is reported.
    Writers,
    /// As `Writers`, but its managed fields have already shown that no person wrote it, so it need not be read.
    Untouched,
}

impl Declaration {
    pub(crate) fn with_manifest(manifest: Manifest, by: Declarer, basis: Basis) -> Self {
        Self { by, basis, values: Values::Manifest(manifest) }
    }

    /// For a basis that the live object itself supplies.
    pub(crate) fn without_manifest(api: ApiVersion, by: Declarer, basis: Basis, is_hook: bool) -> Self {
        Self { by, basis, values: Values::OnLiveObject { api, is_hook } }
    }

    pub fn manifest(&self) -> Option<&Manifest> {
        match &self.values {
            Values::Manifest(manifest) => Some(manifest),
            Values::OnLiveObject { .. } => None,
        }
    }

    pub fn into_manifest(self) -> Option<Manifest> {
        match self.values {
            Values::Manifest(manifest) => Some(manifest),
            Values::OnLiveObject { .. } => None,
        }
    }

    /// The version in which the object is declared, and so is read.
    pub fn api(&self) -> &ApiVersion {
        let (Values::Manifest(Manifest { api, .. }) | Values::OnLiveObject { api, .. }) = &self.values;
        api
    }

    /// A hook of Helm or Argo CD comes and goes, so a healthy install may lack it.
    pub fn is_hook(&self) -> bool {
        let (Values::Manifest(Manifest { hook: is_hook, .. }) | Values::OnLiveObject { is_hook, .. }) =
            &self.values;
        *is_hook
    }

    /// Whether an object would get the same verdict against both.
    pub fn is_like(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|it| {
            (&it.by, it.basis, it.api(), it.is_hook(), it.manifest().map(|manifest| manifest.json.get()))
        });
        own == theirs
    }
}

impl From<Manifest> for Declaration {
    fn from(manifest: Manifest) -> Self {
        let by = Declarer::File(manifest.at.clone());
        Self::with_manifest(manifest, by, Basis::Manifest)
    }
}

/// Where a declaration comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Declarer {
    File(Location),
    /// A Helm release, or a Flux or Argo CD object.
    Object(Arc<ObjectRef>),
    /// Whoever applied it, where nothing else is known.
    FieldManager(Arc<str>),
}

impl From<&ObjectRef> for Declarer {
    fn from(deployer: &ObjectRef) -> Self {
        Self::Object(Arc::new(deployer.clone()))
    }
}

impl Serialize for Declarer {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Named<'d> {
            group: &'d str,
            kind: &'d str,
            namespace: &'d str,
            name: &'d str,
            #[serde(skip_serializing_if = "Option::is_none")]
            line: Option<usize>,
        }
        match self {
            Self::File(at) => {
                Named { group: "", kind: "File", namespace: "", name: &at.file, line: Some(at.line) }
            }
            Self::Object(object) => {
                let ObjectRef { group, kind, namespace, name } = &**object;
                Named { group, kind, namespace, name, line: None }
            }
            Self::FieldManager(name) => {
                Named { group: "", kind: "FieldManager", namespace: "", name, line: None }
            }
        }
        .serialize(out)
    }
}
