//! Everything that may go when several objects are deleted together: what the garbage collector deletes, what Flux
//! and Argo CD delete with their own objects, and what Kubernetes' own controllers clean up: a claim's volume, a
//! Service's Endpoints and a ServiceAccount's tokens.

use std::collections::HashSet;
use std::sync::Arc;

use super::Inquiry;
use super::collector::Collector;
use super::consequences::on_delete;
use crate::ownership::{ListState, Object, View};
use crate::{Gap, GroupKind, Lookup, ObjectRef};

const CLEANED_UP_AFTER: [&str; 3] = ["PersistentVolumeClaim", "Service", "ServiceAccount"];

pub(crate) struct Cascade {
    /// Without the objects that were deleted directly.
    pub losses: Vec<Loss>,
    /// The Flux and Argo CD objects that delete members which could not all be seen.
    pub unseen_members: Vec<Loss>,
    pub gaps: Vec<Gap>,
}

pub(crate) struct Loss {
    pub object: Arc<Object>,
    /// The directly deleted object that it goes with.
    pub root: Arc<Object>,
}

pub(crate) fn cascade(inquiry: &mut Inquiry<'_>, subjects: &[Arc<Object>]) -> Cascade {
    let mut collector = Collector::cautious();
    collector.delete(&mut inquiry.view, subjects);
    let (mut followed, mut unseen_members) = (HashSet::new(), Vec::new());
    loop {
        let has_controller =
            |it: &Object| it.inventory.is_some() || CLEANED_UP_AFTER.iter().any(|kind| it.id().is("", kind));
        let doomed = collector.doomed.values().filter(|it| has_controller(&it.object));
        let next = doomed.filter(|it| followed.insert(it.object.id().clone()));
        let next = Vec::from_iter(
            next.map(|it| Loss { object: Arc::clone(&it.object), root: Arc::clone(&it.root) }),
        );
        if next.is_empty() {
            break;
        }
        let specs = inquiry
            .extract(&Vec::from_iter(next.iter().map(|it| it.object.id())), |_, body| body["spec"].clone());
        for (loss, spec) in next.into_iter().zip(specs) {
            let object = Arc::clone(&loss.object);
            let following = match spec {
                _ if object.id().is("", "ServiceAccount") => tokens(&mut inquiry.view, object.id()),
                _ if object.id().is("", "Service") => {
                    let endpoints = ObjectRef { kind: "Endpoints".to_owned(), ..object.id().clone() };
                    Vec::from_iter(inquiry.view.read(&endpoints).object().cloned())
                }
                Lookup::Present(spec) if object.inventory.is_none() => {
                    reclaimed(inquiry, spec["volumeName"].as_str())
                }
                Lookup::Present(spec) if on_delete(&object, &spec).is_none() => continue,
                Lookup::Absent => continue,
                _ => {
                    let mut members = inquiry.view.members_of(&object);
                    let is_whole =
                        members.list == Some(ListState::Recorded) && members.withheld + members.unknown == 0;
                    unseen_members.extend((!is_whole && object.inventory.is_some()).then_some(loss));
                    members.objects.retain(|member| !member.spared_by.includes(object.id()));
                    members.objects
                }
            };
            collector.delete_with(&mut inquiry.view, object.id(), following);
        }
    }
    let losses = collector.doomed.into_values().filter(|it| it.cause.is_some());
    Cascade {
        losses: losses.map(|it| Loss { object: it.object, root: it.root }).collect(),
        unseen_members,
        gaps: collector.gaps.into_iter().collect(),
    }
}

/// The claim's volume, unless its reclaim policy is known to keep it.
fn reclaimed(inquiry: &mut Inquiry<'_>, volume: Option<&str>) -> Vec<Arc<Object>> {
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
    let mut secrets = view.search(Some(&GroupKind::new("", "Secret")), &account.namespace).objects;
    secrets.retain(|secret| secret.token_of.as_deref() == Some(&account.name));
    secrets
}
