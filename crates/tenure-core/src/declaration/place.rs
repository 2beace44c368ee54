//! Places declarations in a cluster: gives each its namespace, and the resource from which its object is read.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Basis, Declaration, Declarer};
use crate::discovery::{Discovery, Resource};
use crate::manifest::{Location, Manifest, Obstacle};
use crate::{ApiVersion, Gap, GroupKind, Lookup, ObjectRef, Reason};

/// A declared object, placed in a cluster.
#[derive(Clone)]
pub struct DeclaredObject<'d> {
    pub object: ObjectRef,
    pub declaration: Declaration,
    /// The API resource from which to read the object. It is absent if the cluster does not serve the kind,
    /// and unavailable if no read could give a verdict, as for an encrypted manifest.
    pub resource: Lookup<&'d Resource>,
}

impl<'d> DeclaredObject<'d> {
    /// `default_namespace` is used if the kind is namespaced and the manifest names no namespace.
    pub(crate) fn of_manifest(
        manifest: Manifest,
        by: Declarer,
        basis: Basis,
        discovery: &'d Discovery,
        default_namespace: &str,
    ) -> Self {
        let kind = GroupKind::new(&manifest.api.group, &manifest.kind);
        let resource = resource_for(&manifest.api, &kind, discovery);
        let namespace = match &resource {
            Lookup::Present(resource) => {
                resource.scope(manifest.written_namespace().unwrap_or(default_namespace))
            }
            Lookup::Absent | Lookup::Unavailable(_) => &manifest.namespace,
        };
        let blocked = |reason, detail| Lookup::Unavailable(Gap::new(&kind, namespace, reason, detail));
        let resource = match manifest.obstacle {
            Some(Obstacle::Encrypted) => blocked(Reason::Encrypted, "the manifest is encrypted with SOPS"),
            Some(Obstacle::GeneratedName) => {
                blocked(Reason::Ambiguous, "the manifest leaves the name to the server")
            }
            None => resource,
        };
        let object = ObjectRef::new(&kind.group, &kind.kind, namespace, &manifest.name);
        Self { object, declaration: Declaration::with_manifest(manifest, by, basis), resource }
    }

    /// Places an object that was found in the cluster, so that its namespace is known already.
    pub(crate) fn of_object(object: ObjectRef, declaration: Declaration, discovery: &'d Discovery) -> Self {
        Self {
            resource: resource_for(declaration.api(), &object.group_kind(), discovery),
            object,
            declaration,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{second}: {object} is also declared at {first}, with different content")]
pub struct DeclaredTwice {
    object: Box<ObjectRef>,
    first: Location,
    second: Location,
}

/// Places the user's manifests, and drops repeated declarations of an object. Two declarations that differ
/// are an error, unless one is a hook. `namespace` is the default for manifests that name none.
pub fn place_all<'d>(
    manifests: impl IntoIterator<Item = Manifest>,
    discovery: &'d Discovery,
    namespace: &str,
) -> Result<Vec<DeclaredObject<'d>>, DeclaredTwice> {
    let place = |manifest: Manifest| {
        let by = Declarer::File(manifest.at.clone());
        DeclaredObject::of_manifest(manifest, by, Basis::Manifest, discovery, namespace)
    };
    let mut placed: Vec<DeclaredObject<'d>> = manifests.into_iter().map(place).collect();
    let mut kept: HashMap<&ObjectRef, (usize, &Manifest)> = HashMap::with_capacity(placed.len());
    let mut repeats = vec![false; placed.len()];
    for (index, declared) in placed.iter().enumerate() {
        // An encrypted or generated name can stand for several objects.
        let Some(second) = declared.declaration.manifest().filter(|it| it.obstacle.is_none()) else {
            continue;
        };
        match kept.entry(&declared.object) {
            Entry::Vacant(slot) => _ = slot.insert((index, second)),
            // Charts often declare an object twice: as a hook, so that it exists early, and as a regular
            // object. The regular one counts.
            Entry::Occupied(mut slot) if slot.get().1.hook => repeats[slot.insert((index, second)).0] = true,
            Entry::Occupied(slot) if second.hook || same_content(slot.get().1, second) => {
                repeats[index] = true
            }
            Entry::Occupied(slot) => {
                let (first, second) = (slot.get().1.at.clone(), second.at.clone());
                return Err(DeclaredTwice { object: Box::new(declared.object.clone()), first, second });
            }
        }
    }
    let mut repeats = repeats.into_iter();
    placed.retain(|_| repeats.next() == Some(false));
    Ok(placed)
}

/// Keeps the first declaration of each object. This is for Helm's release records, in which declaring an
/// object twice is no error.
pub fn first_of_each(mut placed: Vec<DeclaredObject<'_>>) -> Vec<DeclaredObject<'_>> {
    let mut seen = HashSet::new();
    placed.retain(|declared| seen.insert(declared.object.clone()));
    placed
}

fn resource_for<'d>(api: &ApiVersion, kind: &GroupKind, discovery: &'d Discovery) -> Lookup<&'d Resource> {
    // Any version can show whether the object exists, even if the declared one is no longer served.
    let resource = match discovery.exact(api, &kind.kind) {
        Lookup::Absent => discovery.preferred(kind),
        exact => exact,
    };
    let miscased =
        |served: &&Resource| served.api.group == kind.group && served.kind.eq_ignore_ascii_case(&kind.kind);
    match resource {
        Lookup::Absent => discovery.resources.iter().find(miscased).map_or(Lookup::Absent, |served| {
            Lookup::Unavailable(Gap::cluster_wide(
                kind,
                Reason::KindUnknown,
                format!("the kind is spelled {}", served.kind),
            ))
        }),
        served => served,
    }
}

/// Ignores the namespace, since one manifest may spell out the namespace that the other gets by default.
fn same_content(first: &Manifest, second: &Manifest) -> bool {
    let content = |manifest: &Manifest| {
        let mut object: Value = serde_json::from_str(manifest.json.get()).ok()?;
        object.get_mut("metadata")?.as_object_mut()?.remove("namespace");
        Some(object)
    };
    content(first) == content(second)
}
