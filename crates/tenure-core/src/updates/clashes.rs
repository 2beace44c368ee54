//! When the server refuses the mix of a manifest and what stays of the live object. No schema has these rules, so they
//! are those of Kubernetes' validation that a merge is likely to run into.

use serde_json::Value;

use super::Edit;
use super::level::{Level, items};
use crate::path::Step;
use crate::schema::is_zero;

/// Whether the server itself drops an added value, because the upgrade puts back the type of its Service.
pub(crate) fn is_dropped(levels: &[Level<'_>]) -> bool {
    let ([_, spec, ..], Some(last)) = (levels, levels.last()) else { return false };
    match (restored_service_type(spec), last.field()) {
        (Some(_), "allocateLoadBalancerNodePorts" | "healthCheckNodePort" | "loadBalancerClass") => true,
        (Some(restored), "externalTrafficPolicy" | "nodePort") => restored == "ClusterIP",
        _ => false,
    }
}

fn restored_service_type<'a>(spec: &Level<'a>) -> Option<&'a str> {
    let declared = spec.declared["type"].as_str().filter(|_| spec.type_name() == "ServiceSpec");
    declared.filter(|declared| spec.live["type"] != *declared)
}

/// Whether the path leads to one of two values, a declared one that comes back and an added one that stays, which the
/// server does not accept side by side.
pub(crate) fn clashes(level: &Level<'_>, edit: &Edit<'_>) -> bool {
    match level.type_name() {
        _ if level.ty.is_list() => clashes_in_list(level),
        "ResourceRequirements" => {
            let [.., Step::Field(resource)] = edit.path else { return false };
            let [request, limit] = ["requests", "limits"].map(|map| {
                let declared = &level.declared[map][resource];
                (edit.amount)(if declared.is_null() { &level.live[map][resource] } else { declared })
            });
            request.zip(limit).is_some_and(|(request, limit)| request > limit)
        }
        "ServiceSpec" => {
            level.field() == "loadBalancerSourceRanges"
                && restored_service_type(level).is_some_and(|restored| restored != "LoadBalancer")
        }
        _ => has_two_choices(level) || breaks_a_pair(level),
    }
}

/// Whether a patch would leave an Ingress's port with both a name and a number. Newer schemas have the port as one value.
pub(crate) fn merges_ports(level: &Level<'_>) -> bool {
    let is_named = |backend: &Value| backend["port"]["name"].is_string();
    (level.type_name(), level.field()) == ("IngressServiceBackend", "port")
        && is_named(level.declared) != is_named(level.live)
}

/// The rules that bind two fields of one struct.
fn breaks_a_pair(level: &Level<'_>) -> bool {
    let after = |field: &str| {
        if level.declared[field].is_null() { &level.live[field] } else { &level.declared[field] }
    };
    let (pair, is_broken) = match level.type_name() {
        "SecurityContext" => (
            ["privileged", "allowPrivilegeEscalation"],
            after("privileged") == true && after("allowPrivilegeEscalation") == false,
        ),
        "HorizontalPodAutoscalerSpec" => {
            (["minReplicas", "maxReplicas"], after("minReplicas").as_i64() > after("maxReplicas").as_i64())
        }
        "DeploymentStrategy" => {
            (["type", "rollingUpdate"], after("type") == "Recreate" && !after("rollingUpdate").is_null())
        }
        "StatefulSetUpdateStrategy" => {
            (["type", "rollingUpdate"], after("type") == "OnDelete" && !after("rollingUpdate").is_null())
        }
        "AppArmorProfile" | "SeccompProfile" => (
            ["type", "localhostProfile"],
            after("type") != "Localhost" && !after("localhostProfile").is_null(),
        ),
        _ => return false,
    };
    is_broken && pair.contains(&level.field())
}

fn clashes_in_list(level: &Level<'_>) -> bool {
    let name = level.type_name();
    match level.declared_child().zip(level.live_child()) {
        // The item gets back a name that an added one has taken.
        Some((declared, _)) => {
            matches!(name, "ContainerPort" | "ServicePort")
                && level.added_items().into_iter().any(|added| share(declared, added, "name"))
        }
        None => level.counterparts().into_iter().any(|(declared, live)| items_clash(name, declared, live)),
    }
}

fn has_two_choices(level: &Level<'_>) -> bool {
    let name = level.type_name();
    let has = |side: &Value, field: &str| !side[field].is_null() && side[field] != "";
    let has_own_choice = |side: &Value, other: &Value| {
        let mut fields = side.as_object().into_iter().flat_map(|fields| fields.keys());
        fields.any(|field| is_choice(name, field) && has(side, field) && !has(other, field))
    };
    is_choice(name, level.field())
        && has_own_choice(level.declared, level.live)
        && has_own_choice(level.live, level.declared)
}

/// Whether the field is one of several of which the struct may have only one.
fn is_choice(type_name: &str, field: &str) -> bool {
    match type_name {
        "EnvVar" | "PodResourceClaim" | "Volume" => field != "name",
        "DeploymentStrategy" | "EnvVarSource" | "IngressBackend" | "LifecycleHandler"
        | "ServiceBackendPort" => true,
        "PodDisruptionBudgetSpec" => matches!(field, "maxUnavailable" | "minAvailable"),
        "Probe" => matches!(field, "exec" | "grpc" | "httpGet" | "tcpSocket"),
        _ => false,
    }
}

fn items_clash(type_name: &str, declared: &Value, live: &Value) -> bool {
    match type_name {
        // Where a Service has several ports, each needs a name.
        "ServicePort" => {
            [declared, live].iter().any(|port| port["name"].as_str().is_none_or(str::is_empty))
                || share(declared, live, "name")
                || share_port(declared, live, "nodePort")
        }
        "ContainerPort" => share(declared, live, "name") || share_port(declared, live, "hostPort"),
        "Container" => items(&declared["ports"])
            .any(|own| items(&live["ports"]).any(|other| share_port(own, other, "hostPort"))),
        "VolumeDevice" => share(declared, live, "name"),
        "OwnerReference" => share(declared, live, "controller"),
        _ => false,
    }
}

/// Whether both items set the field, to the same value.
fn share(one: &Value, other: &Value, field: &str) -> bool {
    one.get(field).is_some_and(|value| !value.is_null() && !is_zero(value) && *value == other[field])
}

fn share_port(one: &Value, other: &Value, field: &str) -> bool {
    let [own, theirs] = [one, other].map(|port| port["protocol"].as_str().unwrap_or("TCP"));
    own == theirs && share(one, other, field)
}
