//! Defaults that the server computes: from other fields, as `imagePullPolicy` from the image's tag, or by
//! allocation, as a Service's `clusterIP`. The generated table holds only constants, so these are written by
//! hand.
//!
//! To add a rule, add an arm for the Go struct and the field to [`other`], or to the function for that
//! struct.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::defaults::Defaults;
use super::walk::Sides;
use crate::path::{self, Step};
use crate::schema::Type;

const JOB_LABELS: [&str; 4] =
    ["batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name", "controller-uid", "job-name"];

/// A field whose default is wanted, with everything that the default can depend on.
pub(crate) struct FieldContext<'p, 'a> {
    pub whole: Sides<'p>,
    /// The path from the object's root, ending with the field itself.
    pub path: &'p [Step<'a>],
    pub parent: Type<'a>,
    pub field: &'a str,
    /// The declared side of the struct that holds the field. `live` is the other side.
    pub declared: &'p Map<String, Value>,
    pub live: &'p Map<String, Value>,
}

impl FieldContext<'_, '_> {
    fn live(&self, field: &str) -> &Value {
        self.live.get(field).unwrap_or(&Value::Null)
    }

    fn declares(&self, field: &str) -> bool {
        self.declared.get(field).is_some_and(|value| !value.is_null() && value != "")
    }

    /// Computes the default from each side of the struct, and accepts both. When somebody edits the field
    /// that a default was computed from, the server keeps the old default, so either side may explain the
    /// live value.
    fn by_either_side(&self, default: impl Fn(&Map<String, Value>) -> Option<Value>) -> Defaults<'static> {
        Defaults::OneOf([self.declared, self.live].into_iter().filter_map(default).map(Cow::Owned).collect())
    }

    /// A default that is the value of another field of the same struct.
    fn copy_of(&self, sibling: &str) -> Defaults<'static> {
        self.by_either_side(|side| side.get(sibling).cloned())
    }

    fn in_a_pod(&self) -> bool {
        self.whole.object.is("", "Pod")
    }
}

fn just(value: impl Into<Value>) -> Defaults<'static> {
    Defaults::OneOf(vec![Cow::Owned(value.into())])
}

/// The computed defaults of a field. `None` if its default is a constant, or if it has none.
pub(crate) fn defaults(context: &FieldContext<'_, '_>) -> Option<Defaults<'static>> {
    let parent = context.parent.name().rsplit('.').next()?;
    match parent {
        "Container"
        | "EphemeralContainer"
        | "ContainerPort"
        | "ImageVolumeSource"
        | "PodSpec"
        | "ResourceRequirements" => pod(parent, context),
        "ServiceSpec" | "ServicePort" => service(context),
        "JobSpec" => job(context),
        "ObjectMeta" if context.field == "labels" => labels(context),
        _ => other(parent, context),
    }
}

fn pod(parent: &str, context: &FieldContext<'_, '_>) -> Option<Defaults<'static>> {
    let pull_policy_for =
        |image: &str| context.by_either_side(|side| Some(pull_policy(side.get(image)?.as_str()?).into()));
    Some(match (parent, context.field) {
        (_, "imagePullPolicy") if context.live("image").is_string() => pull_policy_for("image"),
        (_, "pullPolicy") if context.live("reference").is_string() => pull_policy_for("reference"),
        (_, "hostPort") if context.in_a_pod() && context.whole.live["spec"]["hostNetwork"] == true => {
            context.copy_of("containerPort")
        }
        // A Pod's own requests are filled in from the sum of its containers' requests, or from its limits.
        (_, "requests")
            if context.in_a_pod() && path::is(context.path, &["spec", "resources", "requests"]) =>
        {
            just(context.live("requests").clone())
        }
        (_, "requests") if context.in_a_pod() => context.copy_of("limits"),
        // The server copies `serviceAccountName` to the deprecated `serviceAccount`, so only the former is
        // reported.
        (_, "serviceAccount") => Defaults::Any,
        (_, "serviceAccountName") if context.declares("serviceAccount") => Defaults::Any,
        (_, "serviceAccountName") if context.in_a_pod() => just("default"),
        // An empty value leaves the choice to the scheduler.
        (_, "nodeName") if context.in_a_pod() && context.declared.contains_key(context.field) => {
            Defaults::Any
        }
        _ => return None,
    })
}

fn pull_policy(image: &str) -> &'static str {
    let (named, digest) = image.split_once('@').map_or((image, false), |(named, _)| (named, true));
    let tag = named.rsplit('/').next().and_then(|last| last.split_once(':')).map(|(_, tag)| tag);
    // The server gives up on a reference that does not parse, such as an unfilled placeholder.
    let repository = named.split_once('/').map_or(named, |(_, rest)| rest);
    let repository = repository.split(':').next().unwrap_or_default();
    let valid = !repository.is_empty()
        && repository.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "._-/".contains(c));
    if valid && tag.map_or(!digest, |tag| tag == "latest") { "Always" } else { "IfNotPresent" }
}

fn service(context: &FieldContext<'_, '_>) -> Option<Defaults<'static>> {
    let headless = context.live("clusterIP") == "None";
    Some(match context.field {
        "targetPort" => context.copy_of("port"),
        "clusterIP" if headless => Defaults::NONE,
        "clusterIP" | "clusterIPs" | "ipFamilies" => Defaults::Any,
        "ipFamilyPolicy" if headless && context.live("selector").is_null() => just("RequireDualStack"),
        "ipFamilyPolicy" => just("SingleStack"),
        // A declared zero asks for any port. An undeclared port is drift if somebody chose it, which the
        // managed fields show later.
        "nodePort" | "healthCheckNodePort" if context.declared.contains_key(context.field) => Defaults::Any,
        _ => return None,
    })
}

fn job(context: &FieldContext<'_, '_>) -> Option<Defaults<'static>> {
    let has = |field| !context.live(field).is_null();
    Some(match context.field {
        "selector" if context.live("manualSelector") != true => Defaults::Any,
        "backoffLimit" => just(if has("backoffLimitPerIndex") { i32::MAX } else { 6 }),
        "podReplacementPolicy" => {
            just(if has("podFailurePolicy") { "Failed" } else { "TerminatingOrFailed" })
        }
        _ => return None,
    })
}

fn labels(context: &FieldContext<'_, '_>) -> Option<Defaults<'static>> {
    let object = context.whole.object;
    let on_object = path::is(context.path, &["metadata", "labels"]);
    let on_template = path::is(context.path, &["spec", "template", "metadata", "labels"]);
    let unlabelled = context.declared.get("labels").and_then(Value::as_object).is_none_or(Map::is_empty);
    Some(match (object.group.as_str(), object.kind.as_str()) {
        ("", "Namespace") if on_object => just(json!({"kubernetes.io/metadata.name": object.name})),
        ("batch", "Job") | ("", "ReplicationController") if on_object && unlabelled => {
            template_labels(context)
        }
        ("batch", "Job") if on_object || on_template => {
            let generated = JOB_LABELS.map(|key| (key.to_owned(), context.live("labels")[key].clone()));
            just(Map::from_iter(generated))
        }
        _ => return None,
    })
}

fn template_labels(context: &FieldContext<'_, '_>) -> Defaults<'static> {
    let sides = [context.whole.declared, context.whole.live];
    Defaults::OneOf(
        sides.map(|side| Cow::Owned(side["spec"]["template"]["metadata"]["labels"].clone())).into(),
    )
}

fn other(parent: &str, context: &FieldContext<'_, '_>) -> Option<Defaults<'static>> {
    let kind = context.live("kind").as_str().unwrap_or_default();
    Some(match (parent, context.field) {
        ("CustomResourceDefinitionNames", "listKind") => just(format!("{kind}List")),
        ("CustomResourceDefinitionNames", "singular") => just(kind.to_lowercase()),
        ("DeviceTaint", "timeAdded") => Defaults::Any,
        ("HPAScalingRules", "stabilizationWindowSeconds") => {
            if path::ends_with(context.path, &["scaleUp", context.field]) { just(0) } else { Defaults::NONE }
        }
        ("LimitRangeItem", "default") if context.live("type") == "Container" => merged(context, &["max"]),
        ("LimitRangeItem", "defaultRequest") if context.live("type") == "Container" => {
            merged(context, &["min", "default"])
        }
        ("NamespaceSpec", "finalizers") => just(json!(["kubernetes"])),
        ("NetworkPolicySpec", "policyTypes") => context.by_either_side(|side| {
            let egress = side.get("egress").and_then(Value::as_array).is_some_and(|rules| !rules.is_empty());
            Some(if egress { json!(["Ingress", "Egress"]) } else { json!(["Ingress"]) })
        }),
        ("NodeSpec", "podCIDR") if context.declares("podCIDRs") => just(context.live("podCIDRs")[0].clone()),
        ("NodeSpec", "podCIDRs") => just(json!([context.live("podCIDR")])),
        ("PersistentVolumeClaimSpec", "volumeName")
            if context.declared.contains_key("volumeName")
                && path::is(context.path, &["spec", "volumeName"]) =>
        {
            Defaults::Any
        }
        // Admission takes these from the group's priority class.
        ("CompositePodGroupSpec" | "PodGroupSpec", "preemptionPolicy" | "priority") => Defaults::Any,
        ("ReplicationControllerSpec", "selector") => template_labels(context),
        ("Subject", "apiGroup") if kind == "ServiceAccount" => Defaults::NONE,
        ("Subject", "apiGroup") => just("rbac.authorization.k8s.io"),
        ("Volume", "emptyDir")
            if context.declared.keys().any(|field| field != "name" && context.declares(field)) =>
        {
            Defaults::NONE
        }
        _ => return None,
    })
}

/// Merges the live maps in these fields. A later field overrides an earlier one.
fn merged(context: &FieldContext<'_, '_>, fields: &[&str]) -> Defaults<'static> {
    let entries = fields.iter().filter_map(|field| context.live(field).as_object()).flatten();
    just(entries.map(|(key, value)| (key.clone(), value.clone())).collect::<Map<_, _>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_latest_or_bare_image_is_always_pulled() {
        for image in ["app", "app:latest", "registry:5000/app", "Registry.example/a/b:latest@sha256:0a"] {
            assert_eq!(pull_policy(image), "Always", "{image}");
        }
        for image in ["app:1", "registry:5000/app:1", "app@sha256:0a", "IMAGE", "${IMAGE}", ""] {
            assert_eq!(pull_policy(image), "IfNotPresent", "{image}");
        }
    }
}
