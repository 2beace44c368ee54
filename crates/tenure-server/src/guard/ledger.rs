//! What is declared and which namespaces are guarded, in memory.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use tenure_cluster::{ClusterReader, Form};
use tenure_core::declaration::{Declaration, DeclaredObject, Declarer};
use tenure_core::deployers::helm;
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, GroupKind, ObjectRef};
use tenure_engine::Baseline;
use tenure_engine::edits::read_each;

use super::{LABEL, Mode, rules};
use crate::follower::ClusterState;

#[derive(Default)]
pub(super) struct Ledger {
    /// Whether an object's own annotation and managed fields declare it, as they do for `scan`.
    pub trusts_objects: bool,
    pub declared: HashMap<ObjectRef, Declared>,
    /// The kinds that have a `scale`, by group and plural.
    pub scalable_kinds: HashMap<(String, String), String>,
    pub records: Records,
    pub schemas: HashMap<ApiVersion, Arc<Schemas>>,
    /// The guarded namespaces, by name.
    pub namespaces: HashMap<String, GuardedNamespace>,
    /// The sources cannot be read, so `declared` comes from an earlier version of them.
    pub is_outdated: bool,
}

pub(super) struct Declared {
    pub declaration: Declaration,
    /// The stored object, if its kind has a `scale`: that request does not carry it.
    pub scalable: Option<Box<RawValue>>,
}

/// The objects that hold declarations.
#[derive(Default)]
pub(super) struct Records {
    /// Each with whom it speaks for.
    pub objects: HashMap<ObjectRef, Declarer>,
    pub deployed_releases: HashSet<ObjectRef>,
}

pub(super) struct GuardedNamespace {
    pub mode: Mode,
    pub is_terminating: bool,
}

#[derive(Deserialize)]
pub(super) struct Head {
    pub metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub labels: HashMap<String, String>,
    pub deletion_timestamp: Option<String>,
    pub managed_fields: Vec<Written>,
}

#[derive(Deserialize)]
pub(super) struct Written {
    pub time: Option<jiff::Timestamp>,
}

impl Metadata {
    pub fn of(object: &RawValue) -> Self {
        serde_json::from_str(object.get()).map(|Head { metadata }| metadata).unwrap_or_default()
    }
}

impl Declared {
    pub fn of(
        source: &dyn ClusterReader,
        DeclaredObject { object, declaration, resource }: &DeclaredObject<'_>,
    ) -> Option<(ObjectRef, Self)> {
        // A hook comes and goes by design.
        let resource = resource.as_ref().present().filter(|_| !declaration.is_hook())?;
        let stored = || source.get(resource, &object.namespace, &object.name, Form::Whole).present();
        Some((
            object.clone(),
            Self {
                declaration: declaration.clone(),
                scalable: rules::has_scale(resource).then(stored).flatten(),
            },
        ))
    }
}

impl Records {
    pub fn of(ClusterState { drift, .. }: &ClusterState<'_>) -> Self {
        let mut records = Self::default();
        for release in drift.releases() {
            records
                .objects
                .insert(release.record.clone(), Declarer::Object(Arc::new(release.release.clone())));
            if release.healthy || release.compared_revision != release.revision {
                records.deployed_releases.insert(release.release.clone());
            }
        }
        for subject in drift.declared() {
            if let by @ Declarer::Object(manager) = &subject.declaration.by
                && !helm::is_release(manager)
                && !records.objects.contains_key(&**manager)
            {
                records.objects.insert(ObjectRef::clone(manager), by.clone());
            }
        }
        records
            .objects
            .extend(drift.set().map(|set| (set.parent.clone(), Declarer::Object(Arc::new(set.parent)))));
        records
    }
}

/// None while Namespaces cannot be listed, so that every write passes.
pub(super) fn guarded_namespaces(source: &dyn ClusterReader) -> HashMap<String, GuardedNamespace> {
    let namespaces = read_each(source, &GroupKind::new("", "Namespace"), Form::Metadata)
        .inspect_err(|gap| tracing::warn!(reason = gap.detail, "no namespace is guarded for now"));
    let guarded = namespaces.into_iter().flatten().filter_map(|Head { metadata }| {
        let mode = metadata.labels.get(LABEL)?.parse().ok()?;
        Some((
            metadata.name,
            GuardedNamespace { mode, is_terminating: metadata.deletion_timestamp.is_some() },
        ))
    });
    guarded.collect()
}

impl Ledger {
    pub fn of(state: &ClusterState<'_>) -> Self {
        let ClusterState { source, baseline, drift, .. } = state;
        let apis = drift
            .declared()
            .iter()
            .map(|subject| subject.declaration.api().clone())
            .chain(rules::common_apis());
        let scalable = source.discovery().resources.iter().filter(|resource| rules::has_scale(resource));
        Self {
            trusts_objects: matches!(***baseline, Baseline::Records { .. }),
            declared: drift.declared().iter().filter_map(|subject| Declared::of(*source, subject)).collect(),
            scalable_kinds: scalable
                .map(|it| ((it.api.group.clone(), it.plural.clone()), it.kind.clone()))
                .collect(),
            records: Records::of(state),
            schemas: schemas(*source, apis),
            namespaces: guarded_namespaces(*source),
            is_outdated: state.outdated.is_some(),
        }
    }
}

pub(super) fn schemas(
    source: &dyn ClusterReader,
    apis: impl Iterator<Item = ApiVersion>,
) -> HashMap<ApiVersion, Arc<Schemas>> {
    let apis: HashSet<_> = apis.collect();
    let read = |api: ApiVersion| {
        let unguarded =
            |gap: &Gap| tracing::warn!(%api, reason = gap.detail, "kinds without a schema are not guarded");
        let schemas = source.schemas(&api).inspect_err(unguarded).ok()?;
        Some((api, schemas))
    };
    apis.into_iter().filter_map(read).collect()
}
