//! What an object that is being deleted still waits for.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::Inquiry;
use super::garbage_collector::{FOREGROUND, ORPHAN, contents};
use crate::ownership::{Children, Object};
use crate::{Gap, GroupKind, Lookup, Namespaces, ObjectRef};

#[derive(Debug, Serialize)]
pub struct Awaited {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finalizer: Option<String>,
    pub message: String,
    /// The objects that must go first.
    pub objects: Vec<ObjectRef>,
}

pub(super) fn awaited(inquiry: &mut Inquiry<'_>, subject: &Object, gaps: &mut Vec<Gap>) -> Vec<Awaited> {
    let mut keep_gaps = |found: Children| {
        gaps.extend(found.gaps.into_iter().chain(found.refused));
        found.objects
    };
    let mut awaited = Vec::new();
    let mut wait = |finalizer: Option<&str>, message: &str, objects: Vec<Arc<Object>>| {
        let objects = objects.iter().map(|object| object.id().clone()).collect();
        awaited.push(Awaited {
            finalizer: finalizer.map(str::to_owned),
            message: message.to_owned(),
            objects,
        });
    };
    if let Some((_, contents)) = contents(&mut inquiry.view, subject.id()) {
        wait(None, "everything that it holds must be gone", keep_gaps(contents));
    }
    for finalizer in &subject.finalizers {
        let (message, objects) = match finalizer.as_str() {
            FOREGROUND => {
                let mut dependents = keep_gaps(inquiry.view.children_of(subject));
                dependents.retain(|dependent| {
                    dependent.references().iter().any(|it| it.uid == subject.uid() && it.block_owner_deletion)
                });
                ("the dependents that block its deletion must be gone", dependents)
            }
            ORPHAN => (
                "the garbage collector must release its dependents",
                keep_gaps(inquiry.view.children_of(subject)),
            ),
            "kubernetes.io/pvc-protection" => {
                let pods = keep_gaps(
                    inquiry.view.search(Some(&GroupKind::new("", "Pod")), Namespaces::around(subject.id())),
                );
                ("no Pod may be using the claim", pods_mounting(inquiry, pods, &subject.id().name))
            }
            "kubernetes.io/pv-protection" => ("no claim may be bound to the volume", Vec::new()),
            _ => ("the controller that added this finalizer must remove it", Vec::new()),
        };
        wait(Some(finalizer), message, objects);
    }
    if subject.id().is("", "Pod") {
        wait(None, "its Node must stop its containers", Vec::new());
    }
    awaited
}

/// The scheduled Pods that mount the PersistentVolumeClaim `claim`.
fn pods_mounting(inquiry: &Inquiry<'_>, pods: Vec<Arc<Object>>, claim: &str) -> Vec<Arc<Object>> {
    let mounts = |_: &ObjectRef, pod: &Value| {
        let mut volumes = pod["spec"]["volumes"].as_array().into_iter().flatten();
        pod["spec"]["nodeName"].is_string()
            && volumes.any(|volume| volume["persistentVolumeClaim"]["claimName"] == claim)
    };
    let uses = inquiry.extract(&pods.iter().map(|pod| pod.id()).collect::<Vec<_>>(), mounts);
    pods.into_iter()
        .zip(uses)
        .filter(|(_, uses)| *uses == Lookup::Present(true))
        .map(|(pod, _)| pod)
        .collect()
}
