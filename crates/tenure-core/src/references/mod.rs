//! Which objects use which. `table.yaml` says which fields name or select others, and `tenure.toml` can add rules.
//!
//! [`of`] reads an object's references, and [`Offer`] what it has for those who refer to it. Neither looks at a cluster.

mod offer;
mod rule;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;
use tenure_yaml::{OwnedPath, Step};

pub use self::offer::Offer;
pub use self::rule::ReferenceRule;
use crate::discovery::{Discovery, Resource};
use crate::selector::Selector;
use crate::{GroupKind, ObjectRef};

static TABLE: LazyLock<Table> = LazyLock::new(|| crate::rules::built_in(include_str!("table.yaml")));

#[derive(Default, Deserialize)]
struct Table {
    /// The path of the Pod template, by `Kind` or `Kind.group`.
    templates: BTreeMap<String, Vec<String>>,
    pods: Vec<ReferenceRule>,
    kinds: Vec<ReferenceRule>,
}

#[derive(Clone, Debug)]
pub struct Reference {
    pub target: Target,
    /// Where it is written, as reports show it.
    pub path: String,
    pub steps: OwnedPath,
    pub need: Need,
    /// The object may well work without the target, as a Pod does without a pull secret for a public image.
    pub is_uncertain: bool,
    /// Whether it is in a Pod or in a template of one.
    pub is_of_pod: bool,
    /// Whether a Pod reads it only at start, as for a variable. A volume follows changes, unless it has a `subPath`.
    pub is_read_once: bool,
    /// The keys that it needs of a ConfigMap or Secret.
    pub keys: Vec<String>,
    /// The number or name of the port that it needs of a Service.
    pub port: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// Its namespace is empty if the referrer is cluster-scoped and names none. Until [`Reference::settle`], a
    /// cluster-scoped target has the referrer's.
    Named(ObjectRef),
    Selected {
        kind: GroupKind,
        namespace: String,
        selector: Selector,
    },
    /// A StatefulSet's claims from one template. Each name ends in the number of a Pod, which may be scaled away.
    Claims {
        namespace: String,
        prefix: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    #[default]
    Always,
    /// Only when a Pod starts.
    Start,
    Optional,
    /// The object makes the target.
    Makes,
}

impl Reference {
    pub fn named(&self) -> Option<&ObjectRef> {
        if let Target::Named(target) = &self.target { Some(target) } else { None }
    }

    pub fn is_needed(&self) -> bool {
        matches!(self.need, Need::Always | Need::Start)
    }

    /// Drops the namespace of a cluster-scoped target. Returns false if the cluster has no such kind.
    pub fn settle(&mut self, discovery: &Discovery) -> bool {
        let Target::Named(target) = &mut self.target else { return true };
        let in_any_group =
            || discovery.resources.iter().find(|it| target.group.is_empty() && it.kind == target.kind);
        let Some(resource) = discovery.preferred(&target.group_kind()).present().or_else(in_any_group) else {
            return false;
        };
        target.group.clone_from(&resource.api.group);
        target.namespace = resource.scope(&target.namespace).to_owned();
        true
    }

    /// A ClusterIssuer's Secret is in a namespace that only its controller knows, so any Secret of that name may be meant.
    pub(crate) fn may_mean(&self, object: &ObjectRef) -> bool {
        match &self.target {
            Target::Named(target) => {
                target.name == object.name
                    && target.is(&object.group, &object.kind)
                    && (target.namespace.is_empty() || target.namespace == object.namespace)
            }
            Target::Claims { namespace, prefix } => {
                object.is("", "PersistentVolumeClaim")
                    && object.namespace == *namespace
                    && object.name.strip_prefix(prefix).is_some_and(|number| number.parse::<u32>().is_ok())
            }
            Target::Selected { .. } => false,
        }
    }
}

/// The object's references, less those to what Kubernetes puts in every namespace. `own` are the user's rules.
pub fn of(own: &[ReferenceRule], id: &ObjectRef, object: &Value) -> Vec<Reference> {
    // A rule could make a Secret's value appear as a name.
    if id.is("", "Secret") {
        return Vec::new();
    }
    let mut found = Vec::new();
    if let Some(start) = template_path(&id.group, &id.kind) {
        TABLE.pods.iter().for_each(|rule| rule.find(id, object, &start, &mut found));
        found.extend(claims_of_stateful_set(id, object));
        for reference in &mut found {
            reference.is_of_pod = true;
            reference.is_read_once = is_read_once(
                &tenure_yaml::follow(object, &start)["spec"],
                reference.steps.steps().skip(start.len() + 1),
            );
        }
    }
    kind_rules(own, &id.group, &id.kind).for_each(|rule| rule.find(id, object, &[], &mut found));

    let annotations = &object["metadata"]["annotations"];
    let asks_for_certificate =
        ["cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "kubernetes.io/tls-acme"]
            .iter()
            .any(|key| annotations[key].is_string());
    found.retain_mut(|reference| match &reference.target {
        // An ExternalName Service ignores its selector, and an empty one selects nothing.
        Target::Selected { selector, .. } if id.is("", "Service") => {
            object["spec"]["type"] != "ExternalName" && !selector.is_empty()
        }
        Target::Selected { .. } | Target::Claims { .. } => true,
        Target::Named(target) => {
            // Under these policies, an ExternalSecret only adds to a Secret that exists.
            if reference.need == Need::Makes
                && ["Merge", "None"].iter().any(|it| object["spec"]["target"]["creationPolicy"] == *it)
            {
                reference.need = Need::Optional;
            }
            // cert-manager makes the Secret for an Ingress or a Gateway that asks for it.
            reference.is_uncertain |= asks_for_certificate && !reference.is_of_pod && target.is("", "Secret");
            // The AWS load balancer controller takes this port to mean an action in an annotation.
            !is_implicit(target) && reference.port.as_ref().is_none_or(|port| port != "use-annotation")
        }
    });
    found
}

/// `steps` lead from the Pod's spec to the reference.
fn is_read_once<'s>(spec: &Value, mut steps: impl Iterator<Item = Step<'s>>) -> bool {
    let (Some(Step::Key("volumes")), Some(Step::Index(index))) = (steps.next(), steps.next()) else {
        return true;
    };
    let mounts =
        spec["containers"].as_array().into_iter().flatten().filter_map(|it| it["volumeMounts"].as_array());
    let has_sub_path = |mount: &Value| {
        ["subPath", "subPathExpr"].iter().any(|key| mount[key].as_str().is_some_and(|it| !it.is_empty()))
    };
    mounts.flatten().any(|mount| mount["name"] == spec["volumes"][index]["name"] && has_sub_path(mount))
}

fn claims_of_stateful_set(id: &ObjectRef, object: &Value) -> impl Iterator<Item = Reference> {
    let templates =
        object["spec"]["volumeClaimTemplates"].as_array().filter(|_| id.is("apps", "StatefulSet"));
    templates.into_iter().flatten().enumerate().filter_map(move |(index, template)| {
        let steps = [Step::Key("spec"), Step::Key("volumeClaimTemplates"), Step::Index(index)];
        let prefix = format!("{}-{}-", template["metadata"]["name"].as_str()?, id.name);
        Some(Reference {
            target: Target::Claims { namespace: id.namespace.clone(), prefix },
            path: crate::field_query::spell(object, &steps),
            steps: OwnedPath::new(&steps),
            need: Need::Start,
            is_uncertain: false,
            is_of_pod: true,
            is_read_once: false,
            keys: Vec::new(),
            port: None,
        })
    })
}

/// Whether Kubernetes itself makes the object, and makes it again.
pub(crate) fn is_implicit(object: &ObjectRef) -> bool {
    matches!(
        (object.group.as_str(), object.kind.as_str(), object.name.as_str()),
        ("", "ServiceAccount", "default")
            | ("", "ConfigMap", "kube-root-ca.crt" | "openshift-service-ca.crt")
            | ("scheduling.k8s.io", "PriorityClass", "system-cluster-critical" | "system-node-critical")
    )
}

/// Where a kind has the template of its Pods.
pub fn template_path(group: &str, kind: &str) -> Option<Vec<Step<'static>>> {
    let is_it = |written: &str| written.split_once('.').unwrap_or((written, "")) == (kind, group);
    let (_, keys) = TABLE.templates.iter().find(|(written, _)| is_it(written))?;
    Some(keys.iter().map(|key| Step::Key(key)).collect())
}

fn kind_rules<'r>(
    own: &'r [ReferenceRule],
    group: &'r str,
    kind: &'r str,
) -> impl Iterator<Item = &'r ReferenceRule> {
    let built_in = TABLE.kinds.iter().filter(|rule| rule.is_for(group, kind, false));
    built_in.chain(own.iter().filter(|rule| rule.is_for(group, kind, true)))
}

fn rules<'r>(
    own: &'r [ReferenceRule],
    group: &'r str,
    kind: &'r str,
) -> impl Iterator<Item = &'r ReferenceRule> {
    let of_pods = template_path(group, kind).map(|_| &TABLE.pods);
    of_pods.into_iter().flatten().chain(kind_rules(own, group, kind))
}

pub(crate) fn has_rules(own: &[ReferenceRule], group: &str, kind: &str) -> bool {
    rules(own, group, kind).next().is_some()
}

pub(crate) fn can_lack_something(own: &[ReferenceRule], group: &str, kind: &str) -> bool {
    rules(own, group, kind).any(|rule| matches!(rule.need, Need::Always | Need::Start) && !rule.uncertain)
}

/// A served kind whose objects may refer to some targets.
pub(crate) struct Referrer<'d> {
    pub resource: &'d Resource,
    /// Whether it can do so from outside the target's namespace.
    pub from_anywhere: bool,
}

/// The kinds that may refer to an object of one of these kinds.
pub(crate) fn referrers<'d>(
    own: &[ReferenceRule],
    discovery: &'d Discovery,
    targets: &BTreeSet<GroupKind>,
) -> Vec<Referrer<'d>> {
    let referrer = |resource: &'d Resource| {
        let naming = rules(own, &resource.api.group, &resource.kind)
            .filter(|rule| targets.iter().any(|it| rule.may_name(it)));
        let is_across = naming.map(|rule| rule.across_namespaces).max()?;
        Some(Referrer { resource, from_anywhere: is_across || !resource.namespaced })
    };
    discovery.collectable().filter_map(referrer).collect()
}

/// The served kinds whose objects may make one of these kinds.
pub(crate) fn makers(
    own: &[ReferenceRule],
    discovery: &Discovery,
    made: &BTreeSet<GroupKind>,
) -> Vec<GroupKind> {
    let is_maker = |resource: &&Resource| {
        let mut making =
            kind_rules(own, &resource.api.group, &resource.kind).filter(|rule| rule.need == Need::Makes);
        resource.namespaced && making.any(|rule| made.iter().any(|kind| rule.may_name(kind)))
    };
    discovery.collectable().filter(is_maker).map(Resource::group_kind).collect()
}
