//! Finds the deployer that would write an object.

use std::sync::Arc;

use serde_json::Value;

use crate::declaration::{Declaration, Declarer};
use crate::deployers::apply_set::ApplySet;
use crate::deployers::helm::Recorded;
use crate::deployers::{self, Applying, Claim, Method, argo_cd, flux, helm, kubectl};
use crate::drift::attribute::field_managers::FieldManager;
use crate::manifest::Manifest;
use crate::metadata::Metadata;
use crate::{Gap, Lookup, ObjectRef};

/// What a plan knows besides the declarations and the live objects. Only objects that differ lead to a call.
pub trait Deployments: Sync {
    fn set(&self) -> Option<(&ApplySet, SetUse)>;

    /// The field manager of the server-side apply that deploys files, if the user has named it.
    fn field_manager(&self) -> Option<&str>;
    /// The Kustomization, HelmRelease or Application that will deploy, with its full identity.
    fn manager(&self, named: &ObjectRef) -> Option<(ObjectRef, Arc<Value>)>;

    fn record(&self, release: &ObjectRef) -> Lookup<Arc<Recorded>>;

    /// The object as the base revision declares it.
    fn base(&self, object: &ObjectRef) -> Option<&Manifest>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum SetUse {
    /// The set deploys what no other deployer has deployed.
    Named,
    /// `tenure apply` is about to deploy everything.
    Applying { forces: bool },
}

/// The deployer of one object.
pub(crate) struct Chosen {
    pub applying: Applying,
    /// The Helm release, Kustomization, HelmRelease or Application, with its API object or null.
    pub deployment: Option<(ObjectRef, Arc<Value>)>,
    /// The manifest on Helm's record. It is null if the release lacks the object.
    pub recorded: Option<Value>,
    /// Why Helm's record could not be read.
    pub gap: Option<Gap>,
}

impl Chosen {
    /// The field manager under which it writes, with whether that is a server-side apply.
    pub fn field_manager(&self) -> (&str, bool) {
        let deployer = self.deployment.as_ref().and_then(|(id, _)| deployers::of(id));
        match &self.applying.method {
            Method::ServerSide { manager, .. } => (manager, true),
            _ => (deployer.map_or(kubectl::CLIENT_SIDE_APPLY, |it| it.facts().field_manager), false),
        }
    }
}

pub(crate) fn latest_applier(managers: &[FieldManager]) -> Option<&FieldManager> {
    // The keeper of the last-applied annotation only shows that a server-side apply has taken over.
    let applies = |it: &&FieldManager| {
        it.is_applier && it.entry.subresource.is_empty() && it.entry.manager != kubectl::ANNOTATION_KEEPER
    };
    managers.iter().filter(applies).max_by_key(|it| (it.entry.time, it.entry.is_apply()))
}

/// The Helm release, Kustomization, HelmRelease or Application that the object names, if that deployer's field manager
/// is among `writers` too. Labels alone may have been copied.
pub(crate) fn claimed_deployment<'w>(
    object: &ObjectRef,
    metadata: &Metadata<'_>,
    writers: impl Iterator<Item = &'w str>,
) -> Option<ObjectRef> {
    let kinds = Vec::from_iter(writers.filter_map(|name| deployers::by_field_manager(name)?.facts().kind));
    let claims = deployers::claims(object, metadata);
    let has_written = |claim: &&Claim| kinds.iter().any(|(group, kind)| claim.manager.is(group, kind));
    let by_label = argo_cd::written_for(&claims, metadata);
    claims.iter().chain(&by_label).find(has_written).map(|claim| claim.manager.clone())
}

/// `live` is the object's metadata with its field managers, if it exists.
pub(crate) fn choose(
    deployments: &dyn Deployments,
    object: &ObjectRef,
    declaration: &Declaration,
    declared: &Value,
    live: Option<(&Metadata<'_>, &[FieldManager])>,
) -> Chosen {
    let managers = live.map_or(&[][..], |live| live.1);
    let appliers = || managers.iter().filter(|it| it.is_applier && it.entry.subresource.is_empty());
    let claimed = || {
        // If people have overwritten every declared value, no field manager looks like the applier.
        let writers = managers.iter().filter(|it| it.is_applier || appliers().next().is_none());
        claimed_deployment(object, live?.0, writers.map(|it| it.entry.manager.as_str()))
    };
    let deployment = match (&declaration.by, deployments.set()) {
        (_, Some((_, SetUse::Applying { .. }))) => None,
        (Declarer::Object(deployment), _) => Some(ObjectRef::clone(deployment)),
        _ => claimed().or_else(|| declaration.installed_as.as_deref().cloned()),
    };
    let by_deployment = deployment.and_then(|deployment| {
        let (id, manager) = deployments.manager(&deployment).unwrap_or((deployment, Arc::default()));
        let release = if helm::is_release(&id) { id.clone() } else { flux::helm_release(&id, &manager) };
        let record = if deployers::runs_helm(&id) { deployments.record(&release) } else { Lookup::Absent };
        let (was_server_side, recorded, gap) = match record {
            Lookup::Present(record) => (
                record.is_server_side,
                Some(record.manifests.get(object).map(Manifest::value).unwrap_or_default()),
                None,
            ),
            unread => {
                let gap = if let Lookup::Unavailable(gap) = unread { Some(gap) } else { None };
                (managers.iter().any(|it| it.is_helm() && it.entry.is_apply()), None, gap)
            }
        };
        Some(Chosen {
            applying: deployers::of(&id)?.applying(&manager, declared, was_server_side)?,
            deployment: Some((id, manager)),
            recorded,
            gap,
        })
    });
    by_deployment.unwrap_or_else(|| {
        let applying = match (deployments.set(), latest_applier(managers)) {
            (Some((set, used)), _) => Applying::of_set(set, used == SetUse::Applying { forces: true }),
            (None, Some(applier)) if applier.entry.is_apply() => {
                Applying::server_side(&applier.entry.manager)
            }
            (None, _) => deployments.field_manager().map_or_else(Applying::kubectl, Applying::server_side),
        };
        Chosen { applying, deployment: None, recorded: None, gap: None }
    })
}
