//! Everything that may be deleted when several objects are deleted together. `apply` asks this before it
//! prunes.
//!
//! That is what the garbage collector deletes, what Flux and Argo CD delete along with their own objects, and
//! what Kubernetes' controllers clean up: a PersistentVolumeClaim's volume, a Service's Endpoints and a
//! ServiceAccount's tokens.

use std::collections::HashSet;
use std::sync::Arc;

use super::Inquiry;
use super::consequences::on_delete;
use super::garbage_collector::GarbageCollector;
use crate::ownership::{ListState, Object, View};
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
    let (mut followed, mut with_unread_members) = (HashSet::new(), Vec::new());
    loop {
        let triggers_cleanup = |it: &Object| {
            it.inventory.is_some() || KINDS_WITH_CLEANUP.iter().any(|kind| it.id().is("", kind))
        };
        let deletions = collector.deletions.values().filter(|it| triggers_cleanup(&it.object));
        let next = deletions.filter(|it| followed.insert(it.object.id().clone()));
        let next = Vec::from_iter(
            next.map(|it| CascadedDeletion { object: Arc::clone(&it.object), root: Arc::clone(&it.root) }),
        );
        if next.is_empty() {
            break;
        }
        let specs = inquiry
            .extract(&Vec::from_iter(next.iter().map(|it| it.object.id())), |_, body| body["spec"].clone());
        for (deletion, spec) in next.into_iter().zip(specs) {
            let object = Arc::clone(&deletion.object);
            let deleted_with_it = match spec {
                _ if object.id().is("", "ServiceAccount") => tokens(&mut inquiry.view, object.id()),
                _ if object.id().is("", "Service") => {
                    let endpoints = ObjectRef { kind: "Endpoints".to_owned(), ..object.id().clone() };
                    Vec::from_iter(inquiry.view.read(&endpoints).object().cloned())
                }
                Lookup::Present(spec) if object.inventory.is_none() => {
                    reclaimed_volume(inquiry, spec["volumeName"].as_str())
                }
                Lookup::Present(spec) if on_delete(&object, &spec).is_none() => continue,
                Lookup::Absent => continue,
                _ => {
                    let mut members = inquiry.view.members_of(&object);
                    let is_whole =
                        members.list == Some(ListState::Recorded) && members.withheld + members.unknown == 0;
                    with_unread_members.extend((!is_whole && object.inventory.is_some()).then_some(deletion));
                    members.objects.retain(|member| !member.spared_by.includes(object.id()));
                    members.objects
                }
            };
            collector.delete_with(&mut inquiry.view, object.id(), deleted_with_it);
        }
    }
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
