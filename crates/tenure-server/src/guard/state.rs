//! What the guard keeps in memory, so that it can answer a review without calling the API server.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::value::RawValue;
use tenure_cluster::{ClusterReader, Form};
use tenure_core::declaration::{Declaration, DeclaredObject};
use tenure_core::guard::{DeclarationIndex, DeclaringObjects, GuardedNamespaces, Unobserved};
use tenure_core::metadata::Metadata;
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, GroupKind, ObjectRef};
use tenure_engine::Baseline;
use tenure_engine::edits::for_each_object;

use super::webhook_rules::{common_apis, has_scale};
use crate::follower::ClusterState;

/// The default guards nothing.
#[derive(Default)]
pub(super) struct GuardState {
    pub declarations: DeclarationIndex,
    pub declaring_objects: DeclaringObjects,
    pub namespaces: GuardedNamespaces,
    pub schemas: HashMap<ApiVersion, Arc<Schemas>>,
    /// The kinds that have a `scale` subresource, by group and plural.
    pub scalable_kinds: HashMap<(String, String), String>,
    /// The declared objects of those kinds, as stored. A request to `scale` does not carry the object.
    pub scalable_objects: HashMap<ObjectRef, Box<RawValue>>,
    /// The latest sources cannot be read, so the declarations come from an earlier version of them.
    pub are_sources_outdated: bool,
}

/// New declarations for a [`GuardState`]. Reading them takes time, so it is done before the state is locked.
pub(super) struct DeclarationsUpdate {
    declared: Vec<(ObjectRef, Declaration)>,
    scalable_objects: Vec<(ObjectRef, Box<RawValue>)>,
    schemas: HashMap<ApiVersion, Arc<Schemas>>,
    declaring_objects: DeclaringObjects,
    unobserved: Unobserved,
}

impl DeclarationsUpdate {
    /// Reads what reviews need to know of those declared objects that are wanted.
    pub fn read(cluster: &ClusterState<'_>, is_wanted: impl Fn(&ObjectRef) -> bool) -> Self {
        let (reader, drift) = (cluster.reader, cluster.drift);
        let wanted = || drift.declared().iter().filter(|declared| is_wanted(&declared.object));
        let (mut declared, mut scalable_objects) = (Vec::new(), Vec::new());
        // A hook comes and goes by design.
        for DeclaredObject { object, declaration, resource } in
            wanted().filter(|it| !it.declaration.is_hook())
        {
            let Some(resource) = resource.as_ref().present() else { continue };
            declared.push((object.clone(), declaration.clone()));
            if has_scale(resource) {
                let stored = reader.get(resource, &object.namespace, &object.name, Form::Whole).present();
                scalable_objects.extend(stored.map(|stored| (object.clone(), stored)));
            }
        }
        let declarers = drift.declared().iter().map(|declared| &declared.declaration.by);
        let set_parent = drift.set().map(|set| set.parent);
        Self {
            declared,
            scalable_objects,
            schemas: read_schemas(reader, wanted().map(|declared| declared.declaration.api().clone())),
            declaring_objects: DeclaringObjects::new(drift.releases(), declarers, set_parent.as_ref()),
            unobserved: Unobserved::new(drift.unjudged(), drift.gaps()),
        }
    }
}

impl GuardState {
    pub fn read(cluster: &ClusterState<'_>) -> Self {
        let reader = cluster.reader;
        let scalable = reader.discovery().resources.iter().filter(|resource| has_scale(resource));
        let mut state = Self {
            namespaces: read_namespaces(reader),
            schemas: read_schemas(reader, common_apis()),
            scalable_kinds: scalable
                .map(|it| ((it.api.group.clone(), it.plural.clone()), it.kind.clone()))
                .collect(),
            are_sources_outdated: cluster.outdated.is_some(),
            ..Self::default()
        };
        state.declarations.trusts_live_objects = matches!(**cluster.baseline, Baseline::Records { .. });
        state.update(&HashSet::new(), DeclarationsUpdate::read(cluster, |_| true));
        state
    }

    /// Forgets the `stale` objects, and then takes in the update.
    pub fn update(&mut self, stale: &HashSet<ObjectRef>, update: DeclarationsUpdate) {
        for object in stale {
            self.declarations.by_object.remove(object);
            self.scalable_objects.remove(object);
        }
        self.declarations.by_object.extend(update.declared);
        self.declarations.unobserved = update.unobserved;
        self.scalable_objects.extend(update.scalable_objects);
        self.schemas.extend(update.schemas);
        self.declaring_objects = update.declaring_objects;
    }
}

/// While Namespaces cannot be listed, none counts as guarded, so that every write passes.
pub(super) fn read_namespaces(reader: &dyn ClusterReader) -> GuardedNamespaces {
    let mut namespaces = GuardedNamespaces::default();
    let listed = for_each_object(reader, &GroupKind::new("", "Namespace"), Form::Metadata, |json| {
        if let Ok(metadata) = Metadata::of(json) {
            namespaces.add(&metadata);
        }
    });
    let unguarded = |gap: &Gap| tracing::warn!(reason = gap.detail, "no namespace is guarded for now");
    listed.inspect_err(unguarded).map(|()| namespaces).unwrap_or_default()
}

fn read_schemas(
    reader: &dyn ClusterReader,
    apis: impl Iterator<Item = ApiVersion>,
) -> HashMap<ApiVersion, Arc<Schemas>> {
    let apis: HashSet<_> = apis.collect();
    let read = |api: ApiVersion| {
        let unguarded =
            |gap: &Gap| tracing::warn!(%api, reason = gap.detail, "kinds without a schema are not guarded");
        let schemas = reader.schemas(&api).inspect_err(unguarded).ok()?;
        Some((api, schemas))
    };
    apis.into_iter().filter_map(read).collect()
}
