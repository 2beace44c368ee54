//! From declarations to the reads that can settle them.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use serde_json::Value;
use serde_json::value::RawValue;

use super::report::Declarer;
use crate::discovery::{Discovery, Resource};
use crate::manifest::{Location, Manifest, Obstacle};
use crate::{ApiVersion, Gap, GroupKind, Lookup, ObjectRef, Reason};

#[derive(Clone)]
pub struct Declaration {
    pub manifest: Manifest,
    pub by: Declarer,
    pub basis: Basis,
}

/// What an object is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// A manifest of the user's, which may not have been applied yet.
    Manifest,
    /// Its manifest in a Helm release's record.
    Release { server_side: bool },
    /// A hook in such a record.
    Hook { should_remain: bool },
    /// Its own last-applied annotation.
    LastApplied,
    /// Nothing: its declared values are on no record, so only what people wrote is reported.
    Writers,
    /// The same, where its metadata has already shown that nobody did.
    Untouched,
}

impl Declaration {
    /// For a basis that the live object itself supplies.
    pub(crate) fn of_live(object: &ObjectRef, version: &str, by: Declarer, basis: Basis) -> Self {
        let ObjectRef { group, kind, namespace, name } = object.clone();
        let (api, at) = (ApiVersion::new(group, version), Location { file: "".into(), line: 0 });
        let json = RawValue::NULL.to_owned();
        Self {
            manifest: Manifest {
                api,
                kind,
                namespace,
                name,
                at,
                hook: false,
                obstacle: None,
                repeated_keys: Vec::new(),
                json,
            },
            by,
            basis,
        }
    }
}

impl From<Manifest> for Declaration {
    fn from(manifest: Manifest) -> Self {
        Self { by: Declarer::File(manifest.at.clone()), manifest, basis: Basis::Manifest }
    }
}

/// A declared object, placed in a cluster.
#[derive(Clone)]
pub struct Subject<'d> {
    pub object: ObjectRef,
    pub declaration: Declaration,
    /// Where to read it: absent if the cluster does not serve the kind, unavailable if no read would help.
    pub resource: Lookup<&'d Resource>,
}

impl Subject<'_> {
    /// Whether both would be judged alike.
    pub fn is_like(&self, other: &Self) -> bool {
        let [own, theirs] =
            [self, other].map(|Subject { declaration: Declaration { manifest, by, basis }, .. }| {
                (by, basis, &manifest.api, manifest.hook, manifest.json.get())
            });
        own == theirs
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{second}: {object} is also declared at {first}, with different content")]
pub struct DeclaredTwice {
    object: Box<ObjectRef>,
    first: Location,
    second: Location,
}

/// Gives each declared object once. `namespace` is for those that need one and name none.
pub fn plan<'d>(
    declarations: impl IntoIterator<Item = Declaration>,
    discovery: &'d Discovery,
    namespace: &str,
) -> Result<Vec<Subject<'d>>, DeclaredTwice> {
    let mut subjects: Vec<Subject<'d>> =
        declarations.into_iter().map(|it| place(it, discovery, namespace)).collect();
    let mut kept: HashMap<&ObjectRef, (usize, &Manifest)> = HashMap::with_capacity(subjects.len());
    let mut repeats = vec![false; subjects.len()];
    for (index, subject) in subjects.iter().enumerate() {
        let second = &subject.declaration.manifest;
        // What stands for its name may stand for that of others too.
        if second.obstacle.is_some() {
            continue;
        }
        match kept.entry(&subject.object) {
            Entry::Vacant(slot) => _ = slot.insert((index, second)),
            // Charts often declare an object once as a hook, so that it exists early, and once for good.
            Entry::Occupied(mut slot) if slot.get().1.hook => repeats[slot.insert((index, second)).0] = true,
            Entry::Occupied(slot) if second.hook || same_content(slot.get().1, second) => {
                repeats[index] = true
            }
            Entry::Occupied(slot) => {
                let (first, second) = (slot.get().1.at.clone(), second.at.clone());
                return Err(DeclaredTwice { object: Box::new(subject.object.clone()), first, second });
            }
        }
    }
    let mut repeats = repeats.into_iter();
    subjects.retain(|_| repeats.next() == Some(false));
    Ok(subjects)
}

/// For records, in which an object that is declared twice is no error: the first declaration counts.
pub fn first_of_each(mut subjects: Vec<Subject<'_>>) -> Vec<Subject<'_>> {
    let mut seen = HashSet::new();
    subjects.retain(|subject| seen.insert(subject.object.clone()));
    subjects
}

pub(crate) fn place<'d>(
    declaration: Declaration,
    discovery: &'d Discovery,
    default_namespace: &str,
) -> Subject<'d> {
    let manifest = &declaration.manifest;
    let kind = GroupKind::new(&manifest.api.group, &manifest.kind);
    // Any version can show whether the object exists, even if the declared one is no longer served.
    let resource = match discovery.exact(&manifest.api, &manifest.kind) {
        Lookup::Absent => discovery.preferred(&kind),
        exact => exact,
    };
    let miscased =
        |served: &&Resource| served.api.group == kind.group && served.kind.eq_ignore_ascii_case(&kind.kind);
    let resource = match resource {
        Lookup::Absent => discovery.resources.iter().find(miscased).map_or(Lookup::Absent, |served| {
            Lookup::Unavailable(Gap::new(
                &kind,
                "",
                Reason::KindUnknown,
                format!("the kind is spelled {}", served.kind),
            ))
        }),
        served => served,
    };
    let namespace = match &resource {
        Lookup::Present(resource) if manifest.namespace.is_empty() => resource.scope(default_namespace),
        Lookup::Present(resource) => resource.scope(&manifest.namespace),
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
    Subject { object, declaration, resource }
}

/// One may spell out the namespace that the other gets by default.
fn same_content(first: &Manifest, second: &Manifest) -> bool {
    let content = |manifest: &Manifest| {
        let mut object: Value = serde_json::from_str(manifest.json.get()).ok()?;
        object.get_mut("metadata")?.as_object_mut()?.remove("namespace");
        Some(object)
    };
    content(first) == content(second)
}
