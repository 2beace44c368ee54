//! The warnings of `impact`: what controllers other than the garbage collector would do after a deletion.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::Inquiry;
use super::deployed_by::{Evidence, find_deployer};
use super::pruning::on_delete;
use crate::ownership::{Object, Outcome};
use crate::{Lookup, ObjectRef, deployers};

/// The kinds whose consequences depend on their spec, besides those of Flux and Argo CD.
const BY_SPEC: [(&str, &str); 3] =
    [("", "PersistentVolumeClaim"), ("", "Service"), ("apiextensions.k8s.io", "CustomResourceDefinition")];

#[derive(Debug, Serialize)]
pub struct Consequence {
    /// The deleted object that has this consequence.
    #[serde(flatten)]
    pub object: ObjectRef,
    pub message: String,
}

/// The consequences of deleting `subject`. `deleted` has all the objects that would be deleted, the subject
/// included.
pub(super) fn of(inquiry: &mut Inquiry<'_>, subject: &Object, deleted: &[Arc<Object>]) -> Vec<Consequence> {
    let ids: HashSet<&ObjectRef> = deleted.iter().map(|object| object.id()).collect();
    let about = |object: &Object, message| Consequence { object: object.id().clone(), message };
    let mut consequences =
        Vec::from_iter(recreation_warning(inquiry, subject, &ids).map(|message| about(subject, message)));
    consequences.extend(deleted.iter().filter_map(|object| Some(about(object, by_metadata(object)?))));
    for account in deleted.iter().filter(|object| object.id().is("", "ServiceAccount")) {
        let tokens = super::cascade::tokens(&mut inquiry.view, account.id());
        let tokens = tokens.iter().filter(|token| !ids.contains(token.id()));
        consequences
            .extend(tokens.map(|token| about(account, format!("its token, {}, is deleted", token.id()))));
    }

    let has_spec = |object: &&Arc<Object>| {
        object.inventory.is_some() || BY_SPEC.iter().any(|(group, kind)| object.id().is(group, kind))
    };
    let objects: Vec<&Arc<Object>> = deleted.iter().filter(has_spec).collect();
    let specs = inquiry.extract(&objects.iter().map(|object| object.id()).collect::<Vec<_>>(), |_, body| {
        without_schemas(&body["spec"])
    });
    let volumes = specs.iter().filter_map(|spec| spec.as_ref().present()?["volumeName"].as_str());
    inquiry.view.prefetch(volumes.map(|name| ObjectRef::new("", "PersistentVolume", "", name)));
    for (object, spec) in objects.into_iter().zip(specs) {
        let message = match spec {
            Lookup::Present(spec) => by_spec(inquiry, object, &spec, &ids),
            Lookup::Absent => None,
            Lookup::Unavailable(gap) => Some(format!("what follows from it is not known: {}", gap.detail)),
        };
        consequences.extend(message.map(|message| about(object, message)));
    }
    consequences
}

/// A spec without `versions`. A CustomResourceDefinition's schemas are large, and are not needed here.
fn without_schemas(spec: &Value) -> Value {
    let entries = spec.as_object().into_iter().flatten().filter(|(key, _)| *key != "versions");
    entries.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Whether a controller or a deployer would create the subject again.
fn recreation_warning(
    inquiry: &mut Inquiry<'_>,
    subject: &Object,
    deleted: &HashSet<&ObjectRef>,
) -> Option<String> {
    let view = &mut inquiry.view;
    let controller = subject.controller().map(|reference| view.resolve(subject, reference).outcome);
    if let Some(Outcome::Found(controller)) = controller
        && !controller.terminating
        && !deleted.contains(controller.id())
    {
        return Some(format!("its controller, {}, may replace it", controller.id()));
    }
    let manager = find_deployer(view, subject)
        .manager
        .filter(|manager| manager.evidence == Evidence::Recorded && !deleted.contains(&manager.manager))?
        .manager;
    let deployer = deployers::of(&manager)?;
    let reaction = match deployer.facts().has_inventory {
        false => deployer.on_missing(&Value::Null, &Value::Null),
        true => {
            match <[_; 2]>::try_from(inquiry.extract(&[&manager, subject.id()], |_, body| body.clone())) {
                Ok([Lookup::Present(manager), Lookup::Present(subject)]) => {
                    deployer.on_missing(&manager, &subject)
                }
                _ => "and may restore it".to_owned(),
            }
        }
    };
    Some(format!("{manager} lists it, {reaction}"))
}

fn by_metadata(object: &Object) -> Option<String> {
    let id = object.id();
    match (id.group.as_str(), id.kind.as_str()) {
        ("", "Node") => Some("the Pods that are bound to it are deleted".to_owned()),
        ("", "Namespace") if ["default", "kube-public", "kube-system"].contains(&id.name.as_str()) => {
            Some("the API server refuses to delete this namespace".to_owned())
        }
        _ => None,
    }
}

fn by_spec(
    inquiry: &mut Inquiry<'_>,
    object: &Object,
    spec: &Value,
    deleted: &HashSet<&ObjectRef>,
) -> Option<String> {
    let id = object.id();
    match (id.group.as_str(), id.kind.as_str()) {
        _ if object.inventory.is_some() => on_delete(object, spec),
        (_, "Service") if spec["type"] == "LoadBalancer" => {
            Some("its Endpoints and its load balancer are deleted".to_owned())
        }
        (_, "Service") => {
            let endpoints = ObjectRef::new("", "Endpoints", &id.namespace, &id.name);
            (!deleted.contains(&endpoints) && spec["type"] != "ExternalName")
                .then(|| "its Endpoints are deleted".to_owned())
        }
        (_, "PersistentVolumeClaim") => {
            reclaim(inquiry, spec["volumeName"].as_str().filter(|name| !name.is_empty())?)
        }
        _ => Some(format!(
            "the APIServices of {} go too, unless another definition needs them",
            spec["group"].as_str()?
        )),
    }
}

pub(super) fn reclaim(inquiry: &mut Inquiry<'_>, name: &str) -> Option<String> {
    let volume = ObjectRef::new("", "PersistentVolume", "", name);
    let readable = Vec::from_iter(inquiry.view.read(&volume).object().map(|_| &volume));
    let policy = inquiry
        .extract(&readable, |_, body| body["spec"]["persistentVolumeReclaimPolicy"].clone())
        .pop()
        .and_then(Lookup::present);
    Some(match policy.as_ref().and_then(Value::as_str) {
        Some("Delete") => format!("{volume} is deleted with its data, as its reclaim policy is Delete"),
        Some("Recycle") => format!("{volume} is wiped, as its reclaim policy is Recycle"),
        Some(_) => format!("{volume} is released and keeps its data, as its reclaim policy is Retain"),
        None => format!("{volume} may be deleted with its data; its reclaim policy could not be read"),
    })
}
