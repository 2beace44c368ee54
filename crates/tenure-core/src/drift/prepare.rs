//! Removes from both sides what is never compared, and rewrites a declaration as the server would.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use crate::secrets::{LAST_APPLIED, WITHHELD};
use crate::{GroupKind, ObjectRef, helm};

/// Set by the server, or part of the object's identity.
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

/// Labels with which deployers track what they applied.
const TRACKING_LABELS: [&str; 6] = [
    crate::apply::PART_OF,
    "argocd.argoproj.io/instance",
    "helm.toolkit.fluxcd.io/name",
    "helm.toolkit.fluxcd.io/namespace",
    "kustomize.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/namespace",
];

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

/// Tracking marks, counters, and requests that ask for an action without changing what is declared.
const BOOKKEEPING_ANNOTATIONS: [&str; 13] = [
    LAST_APPLIED,
    RESTARTED_AT,
    "argocd.argoproj.io/installation-id",
    "argocd.argoproj.io/refresh",
    "argocd.argoproj.io/tracking-id",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "kustomize.toolkit.fluxcd.io/checksum",
    "meta.helm.sh/release-name",
    "meta.helm.sh/release-namespace",
    "reconcile.fluxcd.io/forceAt",
    "reconcile.fluxcd.io/requestedAt",
    "reconcile.fluxcd.io/resetAt",
];

pub(crate) const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

pub(super) fn prepare(kind: &GroupKind, declared: &mut Value, live: &mut Value) {
    // Helm overwrites a chart's own value of this label, and Tenure adds it where there is none.
    let [wanted, mark] = [&*declared, &*live].map(|side| &side["metadata"]["labels"][MANAGED_BY]);
    if mark == "Helm" || (mark == "tenure" && wanted.is_null()) {
        for side in [&mut *declared, &mut *live] {
            remove(side, &["metadata", "labels"], &[MANAGED_BY]);
        }
    }
    for side in [&mut *declared, &mut *live] {
        remove(side, &[], &["apiVersion", "kind", "status"]);
        remove(side, &["metadata"], &SERVER_METADATA);
        remove(side, &["metadata", "labels"], &TRACKING_LABELS);
        remove(side, &["metadata", "annotations"], &BOOKKEEPING_ANNOTATIONS);
    }
    forget_restart(declared, live);
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("", "Secret") => fold_string_data(declared),
        ("", "Node") => [declared, live].into_iter().for_each(forget_condition_taints),
        ("", "Pod") => {
            forget_admitted_tolerations(declared, live);
            for rules in ["/spec/affinity", "/spec/topologySpreadConstraints"] {
                live.pointer_mut(rules).into_iter().for_each(forget_merged_label_keys);
            }
        }
        ("", "Service") if declared["spec"]["sessionAffinity"] != "ClientIP" => {
            remove(declared, &["spec"], &["sessionAffinityConfig"]);
        }
        _ => {}
    }
}

/// As [`prepare`], for an object of a release. Helm adds three marks to each, and relies on them.
pub(super) fn with_helms_marks(
    kind: &GroupKind,
    release: &ObjectRef,
    declared: &mut Value,
    live: &mut Value,
) {
    let marks = [
        ("labels", MANAGED_BY, "Helm"),
        ("annotations", helm::NAME_ANNOTATION, &release.name),
        ("annotations", helm::NAMESPACE_ANNOTATION, &release.namespace),
    ];
    let found = marks.map(|(map, key, _)| live["metadata"][map][key].clone());
    prepare(kind, declared, live);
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

/// Whether a manifest may declare something that is never compared, such as a restart.
pub fn declares_marks(json: &str) -> bool {
    BOOKKEEPING_ANNOTATIONS.iter().chain(&TRACKING_LABELS).any(|key| json.contains(key))
}

/// The object as a server-side apply must send it, less what an export brings along. The request names its
/// namespace.
pub(crate) fn fit_to_apply(mut object: Value) -> String {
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

/// In a custom resource an empty map is a value, so the maps that only the restart made go with it.
fn forget_restart(declared: &mut Value, live: &mut Value) {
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

/// The server writes `stringData` over `data`, and stores only `data`.
pub(crate) fn fold_string_data(secret: &mut Value) {
    let Some(secret) = secret.as_object_mut() else { return };
    let Some(Value::Object(plain)) = secret.remove("stringData") else { return };
    let mut data = match secret.remove("data") {
        Some(Value::Object(data)) => data,
        _ => Map::new(),
    };
    for (key, value) in plain {
        let encoded = match value {
            Value::String(text) if text != WITHHELD => BASE64_STANDARD.encode(text).into(),
            other => other,
        };
        data.insert(key, encoded);
    }
    secret.insert("data".to_owned(), data.into());
}

fn forget_condition_taints(node: &mut Value) {
    if let Some(Value::Array(taints)) = node.pointer_mut("/spec/taints") {
        taints
            .retain(|taint| !taint["key"].as_str().is_some_and(|key| key.starts_with("node.kubernetes.io/")));
    }
}

/// Admission appends these to a list that the applier owns as a whole, so no record tells them apart.
fn forget_admitted_tolerations(declared: &Value, live: &mut Value) {
    let declared = declared["spec"]["tolerations"].as_array().map_or(0, Vec::len);
    if let Some(Value::Array(tolerations)) = live.pointer_mut("/spec/tolerations") {
        let mut appended = tolerations.split_off(declared.min(tolerations.len()));
        appended.retain(|toleration| !is_admitted(toleration));
        tolerations.append(&mut appended);
    }
}

/// How many seconds they last is a setting of the API server.
fn is_admitted(toleration: &Value) -> bool {
    let condition = toleration["key"].as_str().and_then(|key| key.strip_prefix("node.kubernetes.io/"));
    toleration["operator"] == "Exists"
        && match (condition, toleration["effect"].as_str()) {
            (Some("not-ready" | "unreachable"), Some("NoExecute")) => {
                toleration["tolerationSeconds"].is_number()
            }
            (Some("memory-pressure"), Some("NoSchedule")) => true,
            _ => false,
        }
}

/// The server adds an expression to a Pod's selector for each key in `matchLabelKeys` and `mismatchLabelKeys`.
fn forget_merged_label_keys(rules: &mut Value) {
    let listed = ["matchLabelKeys", "mismatchLabelKeys"].map(|field| rules[field].as_array().cloned());
    let keys: Vec<Value> = listed.into_iter().flatten().flatten().collect();
    if let Some(Value::Array(expressions)) = rules.pointer_mut("/labelSelector/matchExpressions") {
        expressions.retain(|expression| !keys.contains(&expression["key"]));
    }
    match rules {
        Value::Object(fields) => fields.values_mut().for_each(forget_merged_label_keys),
        Value::Array(items) => items.iter_mut().for_each(forget_merged_label_keys),
        _ => {}
    }
}
