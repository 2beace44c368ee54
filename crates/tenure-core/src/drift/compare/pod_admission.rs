//! What admission writes into the atomic values of a bare Pod. The applier owns such a value as a whole, so the managed
//! fields cannot tell admission's part from the declared one. All else that admission adds has no field manager.

use serde_json::Value;

use super::walk::Sides;
use crate::path::{self, Step};

/// Removes from the live Pod what is recognisably admission's.
pub(super) fn remove_admitted(declared: &Value, live: &mut Value) {
    remove_admitted_tolerations(declared, live);
    for rules in ["/spec/affinity", "/spec/topologySpreadConstraints"] {
        live.pointer_mut(rules).into_iter().for_each(remove_merged_label_keys);
    }
}

impl Sides<'_> {
    /// Whether admission may add to the value at this path, from a class or from the Pod's namespace.
    pub(crate) fn admission_may_extend(&self, path: &[Step<'_>]) -> bool {
        self.object.is("", "Pod")
            && matches!(
                path,
                [Step::Field("spec"), Step::Field("nodeSelector" | "tolerations" | "priorityClassName")]
            )
    }

    /// Whether a class of the Pod may add to the value at this path. The class itself is not read: it may have changed
    /// since, and few users may read it.
    pub(crate) fn class_may_extend(&self, path: &[Step<'_>]) -> bool {
        self.admission_may_extend(path)
            && (path::ends_with(path, &["priorityClassName"])
                || self.live["spec"]["runtimeClassName"].is_string())
    }

    /// Whether these may be the declared tolerations merged with a RuntimeClass's. The merge drops each toleration that
    /// another one covers.
    pub(super) fn are_merged_tolerations(
        &self,
        path: &[Step<'_>],
        declared: &[Value],
        live: &[Value],
    ) -> bool {
        self.class_may_extend(path)
            && declared.iter().all(|narrow| live.iter().any(|wide| covers(wide, narrow)))
    }
}

fn text<'v>(toleration: &'v Value, field: &str) -> &'v str {
    toleration[field].as_str().unwrap_or_default()
}

/// Whether one toleration tolerates every taint that the other does, for at least as long.
fn covers(wide: &Value, narrow: &Value) -> bool {
    let same = |field| text(wide, field) == text(narrow, field);
    let takes_any_value = |toleration| text(toleration, "operator") == "Exists";
    let seconds = |toleration: &Value| toleration["tolerationSeconds"].as_i64().unwrap_or(i64::MAX);
    ["key", "effect"].into_iter().all(|field| same(field) || text(wide, field).is_empty())
        && (takes_any_value(wide) || (same("value") && !takes_any_value(narrow)))
        && seconds(wide) >= seconds(narrow)
}

fn remove_admitted_tolerations(declared: &Value, live: &mut Value) {
    let spec = &declared["spec"];
    let count = spec["tolerations"].as_array().map_or(0, Vec::len);
    if let Some(Value::Array(tolerations)) = live.pointer_mut("/spec/tolerations") {
        let mut appended = tolerations.split_off(count.min(tolerations.len()));
        appended.retain(|toleration| !is_admitted(toleration, spec));
        tolerations.append(&mut appended);
    }
}

/// Whether admission adds such a toleration. Any `tolerationSeconds` matches, since that is a setting of the
/// API server.
fn is_admitted(toleration: &Value, spec: &Value) -> bool {
    let key = text(toleration, "key");
    toleration["operator"] == "Exists"
        && match (key.strip_prefix("node.kubernetes.io/"), text(toleration, "effect")) {
            (Some("not-ready" | "unreachable"), "NoExecute") => toleration["tolerationSeconds"].is_number(),
            (Some("memory-pressure"), "NoSchedule") => true,
            (None, "NoSchedule") => asks_for_extended_resource(spec, key),
            _ => false,
        }
}

/// Whether a container asks for this resource, such as `nvidia.com/gpu`. Its limit is its request too.
fn asks_for_extended_resource(spec: &Value, name: &str) -> bool {
    let containers = ["containers", "initContainers"].into_iter().filter_map(|list| spec[list].as_array());
    name.contains('/')
        && containers.flatten().any(|container| !container["resources"]["limits"][name].is_null())
}

/// The server adds an expression to a Pod's selector for each key in `matchLabelKeys` and `mismatchLabelKeys`.
fn remove_merged_label_keys(rules: &mut Value) {
    let listed = ["matchLabelKeys", "mismatchLabelKeys"].map(|field| rules[field].as_array().cloned());
    let keys: Vec<Value> = listed.into_iter().flatten().flatten().collect();
    if let Some(Value::Array(expressions)) = rules.pointer_mut("/labelSelector/matchExpressions") {
        expressions.retain(|expression| !keys.contains(&expression["key"]));
    }
    match rules {
        Value::Object(fields) => fields.values_mut().for_each(remove_merged_label_keys),
        Value::Array(items) => items.iter_mut().for_each(remove_merged_label_keys),
        _ => {}
    }
}
