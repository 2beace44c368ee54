//! Defaults that no table can hold, because they depend on other fields or are allocated.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::defaults::Defaults;
use super::walk::Sides;
use crate::path::{self, Step};
use crate::schema::Type;

const JOB_LABELS: [&str; 4] =
    ["batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name", "controller-uid", "job-name"];

/// A field with all that surrounds it.
pub(crate) struct Place<'p, 'a> {
    pub whole: Sides<'p>,
    /// Ends with the field.
    pub path: &'p [Step<'a>],
    pub parent: Type<'a>,
    pub field: &'a str,
    /// The two sides of the struct that holds the field.
    pub declared: &'p Map<String, Value>,
    pub live: &'p Map<String, Value>,
}

impl Place<'_, '_> {
    fn live(&self, field: &str) -> &Value {
        self.live.get(field).unwrap_or(&Value::Null)
    }

    fn declares(&self, field: &str) -> bool {
        self.declared.get(field).is_some_and(|value| !value.is_null() && value != "")
    }

    /// A default outlives an edit of the neighbour that caused it, so either side's neighbour may explain it.
    fn by_either_side(&self, default: impl Fn(&Map<String, Value>) -> Option<Value>) -> Defaults<'static> {
        Defaults::OneOf([self.declared, self.live].into_iter().filter_map(default).map(Cow::Owned).collect())
    }

    fn copy_of(&self, neighbour: &str) -> Defaults<'static> {
        self.by_either_side(|side| side.get(neighbour).cloned())
    }

    fn in_a_pod(&self) -> bool {
        self.whole.object.is("", "Pod")
    }
}

fn just(value: impl Into<Value>) -> Defaults<'static> {
    Defaults::OneOf(vec![Cow::Owned(value.into())])
}

/// `None` where the field's default is a constant, or where it has none.
pub(crate) fn defaults(place: &Place<'_, '_>) -> Option<Defaults<'static>> {
    let parent = place.parent.name().rsplit('.').next()?;
    match parent {
        "Container"
        | "EphemeralContainer"
        | "ContainerPort"
        | "ImageVolumeSource"
        | "PodSpec"
        | "ResourceRequirements" => pod(parent, place),
        "ServiceSpec" | "ServicePort" => service(place),
        "JobSpec" => job(place),
        "ObjectMeta" if place.field == "labels" => labels(place),
        _ => other(parent, place),
    }
}

fn pod(parent: &str, place: &Place<'_, '_>) -> Option<Defaults<'static>> {
    let pull_policy_for =
        |image: &str| place.by_either_side(|side| Some(pull_policy(side.get(image)?.as_str()?).into()));
    Some(match (parent, place.field) {
        (_, "imagePullPolicy") if place.live("image").is_string() => pull_policy_for("image"),
        (_, "pullPolicy") if place.live("reference").is_string() => pull_policy_for("reference"),
        (_, "hostPort") if place.in_a_pod() && place.whole.live["spec"]["hostNetwork"] == true => {
            place.copy_of("containerPort")
        }
        (_, "requests") if place.in_a_pod() => place.copy_of("limits"),
        // The deprecated twin always mirrors the other, which alone is reported.
        (_, "serviceAccount") => Defaults::Any,
        (_, "serviceAccountName") if place.declares("serviceAccount") => Defaults::Any,
        (_, "serviceAccountName") if place.in_a_pod() => just("default"),
        // An empty value leaves the choice to the scheduler.
        (_, "nodeName") if place.in_a_pod() && place.declared.contains_key(place.field) => Defaults::Any,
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

fn service(place: &Place<'_, '_>) -> Option<Defaults<'static>> {
    let headless = place.live("clusterIP") == "None";
    Some(match place.field {
        "targetPort" => place.copy_of("port"),
        "clusterIP" if headless => Defaults::NONE,
        "clusterIP" | "clusterIPs" | "ipFamilies" => Defaults::Any,
        "ipFamilyPolicy" if headless && place.live("selector").is_null() => just("RequireDualStack"),
        "ipFamilyPolicy" => just("SingleStack"),
        // A zero asks for any port. An undeclared one is drift if somebody chose it, which its owner shows.
        "nodePort" | "healthCheckNodePort" if place.declared.contains_key(place.field) => Defaults::Any,
        _ => return None,
    })
}

fn job(place: &Place<'_, '_>) -> Option<Defaults<'static>> {
    let has = |field| !place.live(field).is_null();
    Some(match place.field {
        "selector" if place.live("manualSelector") != true => Defaults::Any,
        "backoffLimit" => just(if has("backoffLimitPerIndex") { i32::MAX } else { 6 }),
        "podReplacementPolicy" => {
            just(if has("podFailurePolicy") { "Failed" } else { "TerminatingOrFailed" })
        }
        _ => return None,
    })
}

fn labels(place: &Place<'_, '_>) -> Option<Defaults<'static>> {
    let object = place.whole.object;
    let on_object = path::is(place.path, &["metadata", "labels"]);
    let on_template = path::is(place.path, &["spec", "template", "metadata", "labels"]);
    let unlabelled = place.declared.get("labels").and_then(Value::as_object).is_none_or(Map::is_empty);
    Some(match (object.group.as_str(), object.kind.as_str()) {
        ("", "Namespace") if on_object => just(json!({"kubernetes.io/metadata.name": object.name})),
        ("batch", "Job") | ("", "ReplicationController") if on_object && unlabelled => template_labels(place),
        ("batch", "Job") if on_object || on_template => {
            let generated = JOB_LABELS.map(|key| (key.to_owned(), place.live("labels")[key].clone()));
            just(Map::from_iter(generated))
        }
        _ => return None,
    })
}

fn template_labels(place: &Place<'_, '_>) -> Defaults<'static> {
    let sides = [place.whole.declared, place.whole.live];
    Defaults::OneOf(
        sides.map(|side| Cow::Owned(side["spec"]["template"]["metadata"]["labels"].clone())).into(),
    )
}

fn other(parent: &str, place: &Place<'_, '_>) -> Option<Defaults<'static>> {
    let kind = place.live("kind").as_str().unwrap_or_default();
    Some(match (parent, place.field) {
        ("CustomResourceDefinitionNames", "listKind") => just(format!("{kind}List")),
        ("CustomResourceDefinitionNames", "singular") => just(kind.to_lowercase()),
        ("HPAScalingRules", "stabilizationWindowSeconds") => {
            if path::ends_with(place.path, &["scaleUp", place.field]) { just(0) } else { Defaults::NONE }
        }
        ("LimitRangeItem", "default") if place.live("type") == "Container" => merged(place, &["max"]),
        ("LimitRangeItem", "defaultRequest") if place.live("type") == "Container" => {
            merged(place, &["min", "default"])
        }
        ("NamespaceSpec", "finalizers") => just(json!(["kubernetes"])),
        ("NetworkPolicySpec", "policyTypes") => place.by_either_side(|side| {
            let egress = side.get("egress").and_then(Value::as_array).is_some_and(|rules| !rules.is_empty());
            Some(if egress { json!(["Ingress", "Egress"]) } else { json!(["Ingress"]) })
        }),
        ("NodeSpec", "podCIDR") if place.declares("podCIDRs") => just(place.live("podCIDRs")[0].clone()),
        ("NodeSpec", "podCIDRs") => just(json!([place.live("podCIDR")])),
        ("PersistentVolumeClaimSpec", "volumeName")
            if place.declared.contains_key("volumeName") && path::is(place.path, &["spec", "volumeName"]) =>
        {
            Defaults::Any
        }
        ("ReplicationControllerSpec", "selector") => template_labels(place),
        ("Subject", "apiGroup") if kind == "ServiceAccount" => Defaults::NONE,
        ("Subject", "apiGroup") => just("rbac.authorization.k8s.io"),
        ("Volume", "emptyDir")
            if place.declared.keys().any(|field| field != "name" && place.declares(field)) =>
        {
            Defaults::NONE
        }
        _ => return None,
    })
}

/// The live maps in these fields, each written over the one before.
fn merged(place: &Place<'_, '_>, fields: &[&str]) -> Defaults<'static> {
    let entries = fields.iter().filter_map(|field| place.live(field).as_object()).flatten();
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
