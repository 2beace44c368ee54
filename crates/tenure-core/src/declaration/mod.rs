//! What an object should be, and who says so.

mod place;

use std::sync::Arc;

use serde::Serialize;

pub use self::place::{DeclaredObject, DeclaredTwice, first_of_each, place_all};
use crate::deployers;
use crate::deployers::ignore_rules::IgnoreRule;
use crate::manifest::{Location, Manifest};
use crate::metadata::Metadata;
use crate::secrets::Substituted;
use crate::{ApiVersion, Gap, ObjectRef};

/// The desired state of one object, with where it comes from.
#[derive(Clone)]
pub struct Declaration {
    pub by: Declarer,
    pub basis: Basis,
    values: Values,
    /// For an object of a Helm release: the release as the object's annotations must name it.
    pub installed_as: Option<Arc<ObjectRef>>,
    /// The deployer's own rules for differences that it ignores.
    pub(crate) ignore_rules: Vec<Arc<IgnoreRule>>,
    /// The places that a chart fills differently each time it is rendered.
    pub(crate) random: Option<Arc<IgnoreRule>>,
    /// The same places, as JSON Pointers.
    pub(crate) random_pointers: Box<[String]>,
    /// The values that came from a Secret, and must be masked.
    pub(crate) substituted: Option<Arc<Substituted>>,
    /// What could not be read of the declaration. Differences are still reported, but the object is never in sync.
    pub(crate) gap: Option<Box<Gap>>,
}

#[derive(Clone)]
enum Values {
    Manifest(Manifest),
    /// There is no manifest. The declared values, as far as they are known, come from the live object's own
    /// last-applied annotation or managed fields.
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
    /// The object's manifest in a Helm release. `server_side` says whether Helm used server-side apply.
    Release { server_side: bool },
    /// A hook's manifest in a Helm release. `should_remain` is false if Helm or a TTL deletes it after it has run.
    Hook { should_remain: bool },
    /// The object's own last-applied annotation.
    LastApplied,
    /// Nothing, because the cluster does not hold the declared values, as with Flux. Only the fields that
    /// people wrote, according to the managed fields, are reported.
    Writers,
    /// As `Writers`, but the object's managed fields have already shown that no person wrote to it. It is in
    /// sync without being read in full.
    Untouched,
}

impl Declaration {
    pub(crate) fn with_manifest(manifest: Manifest, by: Declarer, basis: Basis) -> Self {
        Self::new(by, basis, Values::Manifest(manifest))
    }

    fn new(by: Declarer, basis: Basis, values: Values) -> Self {
        Self {
            by,
            basis,
            values,
            installed_as: None,
            ignore_rules: Vec::new(),
            random: None,
            random_pointers: Box::default(),
            substituted: None,
            gap: None,
        }
    }

    /// A declaration whose values come from the live object, as with [`Basis::LastApplied`].
    pub(crate) fn without_manifest(api: ApiVersion, by: Declarer, basis: Basis, is_hook: bool) -> Self {
        Self::new(by, basis, Values::OnLiveObject { api, is_hook })
    }

    pub fn manifest(&self) -> Option<&Manifest> {
        match &self.values {
            Values::Manifest(manifest) => Some(manifest),
            Values::OnLiveObject { .. } => None,
        }
    }

    /// Whether a field that somebody removed would show. That takes the declared values.
    pub fn shows_removals(&self) -> bool {
        !matches!(self.basis, Basis::Writers | Basis::Untouched)
    }

    pub fn into_manifest(self) -> Option<Manifest> {
        match self.values {
            Values::Manifest(manifest) => Some(manifest),
            Values::OnLiveObject { .. } => None,
        }
    }

    /// The API version in which the object is declared. The live object is read in the same version.
    pub fn api(&self) -> &ApiVersion {
        let (Values::Manifest(Manifest { api, .. }) | Values::OnLiveObject { api, .. }) = &self.values;
        api
    }

    /// Whether the object is a hook of Helm or Argo CD. Hooks come and go, so a healthy install may lack one.
    pub fn is_hook(&self) -> bool {
        let (Values::Manifest(Manifest { hook: is_hook, .. }) | Values::OnLiveObject { is_hook, .. }) =
            &self.values;
        *is_hook
    }

    /// Whether the manifest tells its deployer not to apply it, as Flux's `ssa: Ignore` does.
    pub fn is_not_to_be_applied(&self) -> bool {
        let metadata = self.manifest().and_then(|manifest| Metadata::of(manifest.json.get()).ok());
        metadata.is_some_and(|it| deployers::marks(&self.by).any(|mark| !mark.is_created && mark.is_on(&it)))
    }

    /// Whether a live object would get the same verdict against both declarations.
    pub fn is_like(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|it| {
            (&it.by, it.basis, it.api(), it.is_hook(), it.manifest().map(|manifest| manifest.json.get()))
        });
        own == theirs
            && self.ignore_rules == other.ignore_rules
            && self.gap == other.gap
            && self.substituted == other.substituted
    }
}

impl From<Manifest> for Declaration {
    fn from(manifest: Manifest) -> Self {
        let by = Declarer::File(manifest.at.clone());
        Self::with_manifest(manifest, by, Basis::Manifest)
    }
}

/// Where a declaration comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Declarer {
    File(Location),
    /// A Helm release, or a Flux or Argo CD object.
    Object(Arc<ObjectRef>),
    /// The field manager that applied the object, when nothing else is known of its deployer.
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
