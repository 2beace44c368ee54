//! `tenure orphans --unused`: the ConfigMaps, Secrets, claims and service accounts that no known reference names.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::Inquiry;
use super::users::{Candidates, named_uses};
use crate::deployers::helm;
use crate::ownership::Object;
use crate::{Gap, GroupKind, Lookup, Namespaces, ObjectRef, references};

const KINDS: [&str; 4] = ["ConfigMap", "PersistentVolumeClaim", "Secret", "ServiceAccount"];
/// Kubernetes reads objects in these by their names.
const SYSTEM_NAMESPACES: [&str; 3] = ["kube-node-lease", "kube-public", "kube-system"];
const IMPLICIT_SECRET_TYPES: [&str; 3] =
    ["bootstrap.kubernetes.io/token", "helm.sh/release.v1", "kubernetes.io/service-account-token"];
/// Labels and annotations by which a program finds an object, or which show that one keeps its state there.
const MARKS_OF_USE: [&str; 7] = [
    "applyset.kubernetes.io/id",
    "argocd.argoproj.io/secret-type",
    "control-plane.alpha.kubernetes.io/leader",
    "grafana_dashboard",
    "grafana_datasource",
    "sealedsecrets.bitnami.com/sealed-secrets-key",
    "cert-manager.io/allow-direct-injection",
];

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unused {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub creation_timestamp: Option<jiff::Timestamp>,
    /// In bytes: the data of a ConfigMap or Secret, or the storage of a claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
}

/// An object is left out if anything that could use it in its namespace cannot be read.
pub(super) fn find(
    inquiry: &mut Inquiry<'_>,
    found: &[Arc<Object>],
    gaps: &mut Vec<Gap>,
) -> (Vec<Unused>, Vec<Gap>) {
    let mut suspects = Vec::from_iter(found.iter().filter(|it| is_suspect(it)).cloned());
    let Candidates { objects, gaps: unread, unsearched, .. } = inquiry.candidates(&suspects);
    // An old ReplicaSet counts, since a rollback needs what it names.
    let used: HashSet<ObjectRef> = named_uses(&objects, &suspects).into_iter().map(|it| it.target).collect();
    let in_doubt = KINDS.map(|kind| {
        let referrers = references::referrers(
            &inquiry.rules.references,
            inquiry.discovery,
            &BTreeSet::from([GroupKind::new("", kind)]),
        );
        let hides_users =
            |gap: &&Gap| referrers.iter().any(|it| it.resource.group_kind().is(&gap.group, &gap.kind));
        (kind, Vec::from_iter(unread.iter().filter(hides_users).map(Gap::namespaces)))
    });
    let is_in_doubt = |id: &ObjectRef| {
        in_doubt.iter().any(|(kind, places)| {
            *kind == id.kind && places.iter().any(|place: &Namespaces<'_>| place.holds(id))
        })
    };
    suspects.retain(|it| !used.contains(it.id()) && !is_in_doubt(it.id()));
    let mentioned = mentioned(inquiry, found, &suspects, gaps);
    suspects.retain(|it| !mentioned.contains(it.id()));

    let mut unused = Vec::new();
    for described in inquiry.extract(&Vec::from_iter(suspects.iter().map(|it| it.id())), describe) {
        match described {
            Lookup::Present(described) => unused.extend(described),
            Lookup::Unavailable(gap) => gaps.push(gap),
            Lookup::Absent => {}
        }
    }
    gaps.extend(unread);
    (unused, unsearched)
}

/// No table knows every field of every operator. So a suspect counts as used if its name stands anywhere in the spec of a custom
/// resource beside it, in an Ingress's or a Service's annotations, or in a cluster-scoped object that was searched.
fn mentioned(
    inquiry: &mut Inquiry<'_>,
    found: &[Arc<Object>],
    suspects: &[Arc<Object>],
    gaps: &mut Vec<Gap>,
) -> HashSet<ObjectRef> {
    let names: HashSet<&str> = suspects.iter().map(|it| it.id().name.as_str()).collect();
    let namespaces: HashSet<&str> =
        suspects.iter().map(|it| it.id().namespace.as_str()).chain([""]).collect();
    let classes =
        inquiry.view.search(Some(&GroupKind::new("storage.k8s.io", "StorageClass")), Namespaces::All).objects;
    let may_mention = |id: &&ObjectRef| {
        let is_custom = !crate::discovery::is_built_in(&id.group);
        namespaces.contains(id.namespace.as_str())
            && (is_custom
                || ["Ingress", "PodTemplate", "Service", "StorageClass"].contains(&id.kind.as_str()))
    };
    let holders = Vec::from_iter(found.iter().chain(&classes).map(|it| it.id()).filter(may_mention));
    let words = inquiry.extract(&holders, |id, body| {
        let mut parts = vec![&body["template"], &body["parameters"]];
        parts.extend((!crate::discovery::is_built_in(&id.group)).then(|| &body["spec"]));
        let annotations = body["metadata"]["annotations"].as_object().into_iter().flatten();
        parts.extend(annotations.filter(|(key, _)| !is_bookkeeping(key)).map(|(_, value)| value));
        let mut words = Vec::new();
        while let Some(part) = parts.pop() {
            match part {
                Value::Array(items) => parts.extend(items),
                Value::Object(fields) => parts.extend(
                    fields
                        .iter()
                        .filter(|(key, _)| !["labels", "matchLabels"].contains(&key.as_str()))
                        .map(|it| it.1),
                ),
                Value::String(text) => words.extend(
                    text.split(['/', ',', '=', ':', ' ']).filter(|it| names.contains(it)).map(str::to_owned),
                ),
                _ => {}
            }
        }
        words
    });
    let mut by_namespace = HashSet::new();
    for (holder, words) in holders.iter().zip(words) {
        match words {
            Lookup::Present(words) => {
                by_namespace.extend(words.into_iter().map(|word| (holder.namespace.as_str(), word)))
            }
            Lookup::Unavailable(gap) => gaps.push(gap),
            Lookup::Absent => {}
        }
    }
    let is_mentioned = |id: &&ObjectRef| {
        ["", &id.namespace].iter().any(|place| by_namespace.contains(&(*place, id.name.clone())))
    };
    suspects.iter().map(|it| it.id()).filter(is_mentioned).cloned().collect()
}

/// These annotations repeat the object, or name what deployed it.
fn is_bookkeeping(annotation: &str) -> bool {
    ["kubectl.kubernetes.io/", "meta.helm.sh/", "argocd.argoproj.io/"]
        .iter()
        .any(|prefix| annotation.starts_with(prefix))
}

fn is_suspect(object: &Object) -> bool {
    let id = object.id();
    KINDS.iter().any(|kind| id.is("", kind))
        && !SYSTEM_NAMESPACES.contains(&id.namespace.as_str())
        && object.references().is_empty()
        // An Alertmanager finds its configuration by this name.
        && !(id.kind == "Secret" && id.name.starts_with("alertmanager-"))
        && !(object.terminating || object.is_hook || helm::is_record(id) || references::is_implicit(id))
}

/// `None` if the object turns out to be used without a reference.
fn describe(id: &ObjectRef, body: &Value) -> Option<Unused> {
    let (metadata, labels) = (&body["metadata"], &body["metadata"]["labels"]);
    let is_marked =
        MARKS_OF_USE.iter().any(|key| labels[key].is_string() || metadata["annotations"][key].is_string());
    if is_marked
        || labels["app.kubernetes.io/part-of"] == "argocd"
        || IMPLICIT_SECRET_TYPES.iter().any(|it| body["type"] == *it)
    {
        return None;
    }
    let values =
        |key: &str| body[key].as_object().into_iter().flat_map(|map| map.values()).filter_map(Value::as_str);
    let plain = |key| values(key).map(|text| text.len() as u64).sum::<u64>();
    let encoded = |key| {
        values(key).map(|text| Some(crate::secrets::decode_base64(text)?.len() as u64)).sum::<Option<u64>>()
    };
    let size = match id.kind.as_str() {
        "ConfigMap" => encoded("binaryData").map(|binary| binary + plain("data")),
        // A snapshot has no values to measure.
        "Secret" if values("data").any(|text| text.contains(crate::secrets::WITHHELD)) => None,
        "Secret" => encoded("data"),
        _ => [&body["status"]["capacity"], &body["spec"]["resources"]["requests"]]
            .into_iter()
            .find_map(|it| crate::drift::amount(&it["storage"]))
            .map(|bytes| bytes as u64),
    };
    let creation_timestamp = metadata["creationTimestamp"].as_str().and_then(|time| time.parse().ok());
    Some(Unused { object: id.clone(), creation_timestamp, size })
}
