//! Everything that may be deleted when several objects are deleted together. `apply` asks this before it
//! prunes.
//!
//! That is what the garbage collector deletes, what Flux and Argo CD delete along with their own objects, and
//! what Kubernetes' controllers clean up: a PersistentVolumeClaim's volume, a Service's Endpoints and a
//! ServiceAccount's tokens.

use std::collections::HashSet;
use std::sync::Arc;

use super::Inquiry;
use super::garbage_collector::GarbageCollector;
use super::pruning::Pruning;
use crate::ownership::{Object, View};
use crate::{Gap, GroupKind, Lookup, Namespaces, ObjectRef};

/// The core kinds whose deletion makes a controller delete something else.
const KINDS_WITH_CLEANUP: [&str; 3] = ["PersistentVolumeClaim", "Service", "ServiceAccount"];

pub(crate) struct Cascade {
    /// The objects that are deleted as a result, without those that were deleted directly.
    pub deletions: Vec<CascadedDeletion>,
    /// The Flux and Argo CD objects that would delete their members, where not all the members could be read.
    pub with_unread_members: Vec<CascadedDeletion>,
    pub gaps: Vec<Gap>,
}

pub(crate) struct CascadedDeletion {
    pub object: Arc<Object>,
    /// The directly deleted object that causes this deletion.
    pub root: Arc<Object>,
}

pub(crate) fn cascade(inquiry: &mut Inquiry<'_>, deleted: &[Arc<Object>]) -> Cascade {
    let mut collector = GarbageCollector::cautious();
    collector.delete(&mut inquiry.view, deleted);
    let (mut followed, mut pruning) = (HashSet::new(), Pruning::default());
    loop {
        pruning.follow(inquiry, &mut collector);
        let triggers_cleanup = |it: &&Arc<Object>| KINDS_WITH_CLEANUP.iter().any(|kind| it.id().is("", kind));
        let deletions = collector.deletions.values().map(|it| &it.object).filter(triggers_cleanup);
        let next = Vec::from_iter(deletions.filter(|it| followed.insert(it.id().clone())).cloned());
        if next.is_empty() {
            break;
        }
        let volumes = inquiry.extract(&Vec::from_iter(next.iter().map(|it| it.id())), |_, body| {
            body["spec"]["volumeName"].clone()
        });
        for (object, volume) in next.iter().zip(volumes) {
            let deleted_with_it = match object.id().kind.as_str() {
                "ServiceAccount" => tokens(&mut inquiry.view, object.id()),
                "Service" => {
                    let endpoints = ObjectRef { kind: "Endpoints".to_owned(), ..object.id().clone() };
                    Vec::from_iter(inquiry.view.read(&endpoints).object().cloned())
                }
                _ => reclaimed_volume(inquiry, volume.present().as_ref().and_then(|name| name.as_str())),
            };
            collector.delete_with(&mut inquiry.view, object.id(), deleted_with_it);
        }
    }
    let with_unread_members = pruning.with_unread_members.iter().filter_map(|id| collector.deletions.get(id));
    let with_unread_members = with_unread_members
        .map(|it| CascadedDeletion { object: Arc::clone(&it.object), root: Arc::clone(&it.root) })
        .collect();
    let deletions = collector.deletions.into_values().filter(|it| it.cause.is_some());
    Cascade {
        deletions: deletions.map(|it| CascadedDeletion { object: it.object, root: it.root }).collect(),
        with_unread_members,
        gaps: collector.gaps.into_iter().collect(),
    }
}

/// The PersistentVolume of a deleted claim, unless its reclaim policy is known to be `Retain`.
fn reclaimed_volume(inquiry: &mut Inquiry<'_>, volume: Option<&str>) -> Vec<Arc<Object>> {
    let volume =
        volume.filter(|name| !name.is_empty()).map(|name| ObjectRef::new("", "PersistentVolume", "", name));
    let mut volumes = Vec::from_iter(volume.and_then(|volume| inquiry.view.read(&volume).object().cloned()));
    volumes.retain(|volume| {
        let is_retained = inquiry
            .extract(&[volume.id()], |_, body| body["spec"]["persistentVolumeReclaimPolicy"] == "Retain");
        is_retained != [Lookup::Present(true)]
    });
    volumes
}

/// The Secrets that the token controller deletes with this ServiceAccount.
pub(super) fn tokens(view: &mut View<'_>, account: &ObjectRef) -> Vec<Arc<Object>> {
    let mut secrets = view.search(Some(&GroupKind::new("", "Secret")), Namespaces::around(account)).objects;
    secrets.retain(|secret| secret.token_of.as_deref() == Some(&account.name));
    secrets
}
