//! What goes along with the deleted objects, and which of it holds data.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Aftermath, Found};
use crate::ObjectRef;
use crate::apply::ProtectedKind;
use crate::ownership::Object;
use crate::questions::cascade::{CascadedDeletion, cascade};
use crate::questions::{Inquiry, consequences};

/// Each object that goes, with the deleted object that causes that.
pub(super) type Gone = BTreeMap<ObjectRef, (Arc<Object>, ObjectRef)>;

pub(super) fn find(inquiry: &mut Inquiry<'_>, deleted: &[ObjectRef], aftermath: &mut Aftermath) -> Gone {
    inquiry.view.prefetch(deleted.iter().cloned());
    let reads = Vec::from_iter(deleted.iter().map(|id| (id, inquiry.view.read(id))));
    aftermath.gaps.extend(reads.iter().filter_map(|(id, read)| inquiry.view.gap_of_read(id, read)));
    let roots = Vec::from_iter(reads.iter().filter_map(|(_, read)| read.object().cloned()));
    let mut gone =
        Gone::from_iter(roots.iter().map(|it| (it.id().clone(), (Arc::clone(it), it.id().clone()))));
    let cascade = cascade(inquiry, &roots);
    let (of_claims, of_others): (Vec<_>, Vec<_>) =
        cascade.gaps.into_iter().partition(|gap| gap.kind == "PersistentVolumeClaim");
    let is_known = of_claims.is_empty() && of_others.is_empty();
    aftermath.gaps.extend(of_claims);
    aftermath.add_optional(of_others);

    for root in deleted {
        let along = Vec::from_iter(
            cascade.deletions.iter().filter(|it| it.root.id() == root).map(|it| it.object.id()),
        );
        let has_unread = cascade.with_unread_members.iter().any(|it| it.root.id() == root);
        let detail = match ProtectedKind::of(&root.group, &root.kind) {
            Some(ProtectedKind::Volumes) => Some(of_volume(inquiry, root)),
            Some(ProtectedKind::Namespaces) => {
                Some(format!("all that is in it is deleted: {}", describe(&along)))
            }
            Some(ProtectedKind::Definitions) if along.is_empty() => {
                (!is_known).then(|| "any objects of its kind are deleted; not all could be listed".to_owned())
            }
            Some(ProtectedKind::Definitions) => {
                Some(format!("every object of its kind is deleted: {}", describe(&along)))
            }
            None if along.iter().any(|it| ProtectedKind::of(&it.group, &it.kind).is_some()) => {
                Some(format!("it takes with it {}", describe(&along)))
            }
            None => has_unread.then(|| {
                "it takes with it what it deployed, which could not be seen and may hold claims".to_owned()
            }),
        };
        aftermath.losses.extend(detail.map(|detail| Found {
            object: root.clone(),
            cause: root.clone(),
            path: String::new(),
            detail,
        }));
    }
    for CascadedDeletion { object, root } in cascade.deletions {
        aftermath.also_deleted.push((root.id().clone(), object.id().clone()));
        gone.insert(object.id().clone(), (object, root.id().clone()));
    }
    gone
}

fn of_volume(inquiry: &mut Inquiry<'_>, id: &ObjectRef) -> String {
    if id.kind == "PersistentVolume" {
        return "the volume is deleted, and its storage may be too".to_owned();
    }
    let bound = inquiry.extract(&[id], |_, body| {
        body["spec"]["volumeName"].as_str().filter(|it| !it.is_empty()).map(str::to_owned)
    });
    let fate = bound.into_iter().find_map(|name| consequences::reclaim(inquiry, &name.present()??));
    format!("the claim is deleted{}", fate.map(|fate| format!("; {fate}")).unwrap_or_default())
}

/// Names the first few objects that hold data, and counts the rest.
fn describe(objects: &[&ObjectRef]) -> String {
    let named = objects.iter().filter(|it| ProtectedKind::of(&it.group, &it.kind).is_some()).take(3);
    let named = Vec::from_iter(named.map(ToString::to_string));
    let rest = objects.len() - named.len();
    let noun = if rest == 1 { "object" } else { "objects" };
    match (named.is_empty(), rest) {
        (true, _) => format!("{rest} {noun}"),
        (false, 0) => named.join(", "),
        (false, _) => format!("{} and {rest} other {noun}", named.join(", ")),
    }
}
