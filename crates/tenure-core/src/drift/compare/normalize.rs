//! Removes from both sides what is never compared, and rewrites a declaration as the server would.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::pod_admission;
use crate::GroupKind;
use crate::deployers::kubectl::{LAST_APPLIED, RESTARTED_AT};
use crate::deployers::{self, MANAGED_BY};
use crate::secrets::fold_string_data;

/// The fields of `metadata` that the server sets, or that are part of the object's identity.
const SERVER_METADATA: [&str; 11] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generateName",
    "generation",
    "managedFields",
    "name",
    "namespace",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// Counters that Kubernetes' own controllers keep in annotations.
const COUNTERS: [&str; 2] = ["deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"];

static TRACKING_LABELS: LazyLock<Vec<&str>> =
    LazyLock::new(|| deployers::keys(|facts| facts.labels).collect());
static BOOKKEEPING_ANNOTATIONS: LazyLock<Vec<&str>> =
    LazyLock::new(|| deployers::keys(|facts| facts.annotations).chain(COUNTERS).collect());

pub(crate) fn normalize(kind: &GroupKind, declared: &mut Value, live: &mut Value) {
    deployers::other_tools::remove_marks(declared, live);
    let [wanted, mark] = [&*declared, &*live].map(|side| &side["metadata"]["labels"][MANAGED_BY]);
    if deployers::set_managed_by(wanted, mark) {
        for side in [&mut *declared, &mut *live] {
            remove(side, &["metadata", "labels"], &[MANAGED_BY]);
        }
    }
    for side in [&mut *declared, &mut *live] {
        remove(side, &[], &["apiVersion", "kind", "status"]);
        remove(side, &[], deployers::request_field(kind).as_slice());
        remove(side, &["metadata"], &SERVER_METADATA);
        remove(side, &["metadata", "labels"], &TRACKING_LABELS);
        remove(side, &["metadata", "annotations"], &BOOKKEEPING_ANNOTATIONS);
        if let Some(Value::Array(finalizers)) =
            side.get_mut("metadata").and_then(|it| it.get_mut("finalizers"))
        {
            finalizers.retain(|finalizer| finalizer != deployers::argo_cd::HOOK_FINALIZER);
        }
    }
    remove_restart_annotation(declared, live);
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("", "Secret") => fold_string_data(declared),
        ("", "Node") => [declared, live].into_iter().for_each(remove_condition_taints),
        ("", "Pod") => pod_admission::remove_admitted(declared, live),
        ("", "Service") if declared["spec"]["sessionAffinity"] != "ClientIP" => {
            remove(declared, &["spec"], &["sessionAffinityConfig"]);
        }
        _ => {}
    }
}

/// As [`normalize`], but these labels and annotations of a deployer count as declared, so losing one is
/// drift. Each is given as the map in `metadata`, the key and the value.
pub(crate) fn normalize_with_marks<const N: usize>(
    kind: &GroupKind,
    marks: [(&str, &str, &str); N],
    declared: &mut Value,
    live: &mut Value,
) {
    let found = marks.map(|(map, key, _)| live["metadata"][map][key].clone());
    normalize(kind, declared, live);
    for ((map, key, mark), found) in
        marks.into_iter().zip(found).filter(|((_, _, mark), found)| found != mark)
    {
        for (side, value) in [(&mut *declared, mark.into()), (&mut *live, found)] {
            let Some(entries) =
                map_at(side, &["metadata"]).map(|metadata| metadata.entry(map).or_insert(Value::Null))
            else {
                continue;
            };
            if entries.is_null() || entries.is_object() {
                entries[key] = value;
            }
        }
    }
}

/// Whether a manifest may declare a label or annotation that is never compared, such as kubectl's
/// `restartedAt`. This only searches the text.
pub fn declares_marks(json: &str) -> bool {
    BOOKKEEPING_ANNOTATIONS.iter().chain(&*TRACKING_LABELS).any(|key| json.contains(key))
        || deployers::other_tools::may_be_marked(json)
}

/// The object as a server-side apply must send it, without the server's metadata and the last-applied
/// annotation that an exported object has. The namespace goes too, since the request's URL names it.
pub(crate) fn without_server_metadata(mut object: Value) -> String {
    if let Some(metadata) = map_at(&mut object, &["metadata"]) {
        metadata.retain(|key, _| key == "name" || !SERVER_METADATA.contains(&key.as_str()));
    }
    remove(&mut object, &["metadata", "annotations"], &[LAST_APPLIED]);
    object.to_string()
}

fn map_at<'v>(object: &'v mut Value, path: &[&str]) -> Option<&'v mut Map<String, Value>> {
    path.iter().try_fold(object, |value, key| value.get_mut(key))?.as_object_mut()
}

fn remove(object: &mut Value, path: &[&str], keys: &[&str]) {
    if let Some(map) = map_at(object, path) {
        map.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

/// Removes the annotation that `kubectl rollout restart` adds to a Pod template. The maps that held only that
/// annotation go too, since in a custom resource an empty map counts as a value.
fn remove_restart_annotation(declared: &mut Value, live: &mut Value) {
    const ANNOTATIONS: [&str; 4] = ["spec", "template", "metadata", "annotations"];
    for side in [&mut *declared, &mut *live] {
        if map_at(side, &ANNOTATIONS).and_then(|annotations| annotations.remove(RESTARTED_AT)).is_none() {
            continue;
        }
        for depth in [3, 2] {
            if map_at(side, &ANNOTATIONS[..=depth]).is_some_and(|map| map.is_empty()) {
                remove(side, &ANNOTATIONS[..depth], &[ANNOTATIONS[depth]]);
            }
        }
    }
    for depth in [3, 2] {
        if map_at(declared, &ANNOTATIONS[..=depth]).is_some_and(|map| map.is_empty())
            && map_at(live, &ANNOTATIONS[..=depth]).is_none()
        {
            remove(declared, &ANNOTATIONS[..depth], &[ANNOTATIONS[depth]]);
        }
    }
}

/// Removes the taints that Kubernetes itself puts on a Node, such as `node.kubernetes.io/not-ready`.
fn remove_condition_taints(node: &mut Value) {
    if let Some(Value::Array(taints)) = node.pointer_mut("/spec/taints") {
        taints
            .retain(|taint| !taint["key"].as_str().is_some_and(|key| key.starts_with("node.kubernetes.io/")));
    }
}
