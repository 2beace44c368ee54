//! The rules of Kubernetes' own validation that no schema states, and that an edit is likely to break.

use tenure_core::drift::Quantity;

use super::Hits;
use super::pods::templates;
use crate::check::declared::Declared;
use crate::check::field::Field;
use crate::check::object::Object;

/// The Pod specs that the server validates as they are written. Admission may complete a bare Pod's, and a
/// StatefulSet's is validated only once a Pod is made from it.
fn validated_specs<'o>(object: &'o Object<'_>) -> impl Iterator<Item = Field<'o>> {
    let is_validated =
        matches!(object.kind(), ("apps", "DaemonSet" | "Deployment" | "ReplicaSet") | ("batch", _));
    templates(object).into_iter().filter(move |_| is_validated).map(|template| template.get("spec"))
}

fn containers_of<'o>(spec: &Field<'o>) -> impl Iterator<Item = Field<'o>> + use<'o> {
    spec.get("initContainers").items().chain(spec.get("containers").items())
}

pub(super) fn unknown_volume<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let unknown = |spec: Field<'o>| {
        let mounts = containers_of(&spec).flat_map(|container| container.get("volumeMounts").items());
        mounts.map(|mount| mount.get("name")).filter(move |name| {
            name.is_set() && !spec.get("volumes").items().any(|volume| volume.value["name"] == *name.value)
        })
    };
    let hit = |name: Field<'o>| {
        let message = format!("the Pod has no volume `{}`", name.text());
        (name, message)
    };
    validated_specs(object).flat_map(unknown).map(hit).collect()
}

pub(super) fn restart_policy<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let is_job = object.kind().0 == "batch";
    let is_wrong = |spec: &Field<'_>| {
        spec.get("containers").is_set()
            && is_job != matches!(spec.get("restartPolicy").text(), "Never" | "OnFailure")
    };
    let message = if is_job {
        "a Job's Pods must not always restart"
    } else {
        "this workload's Pods must always restart"
    };
    validated_specs(object).filter(is_wrong).map(|spec| (spec, message.to_owned())).collect()
}

pub(super) fn request_over_limit<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let amount = |value: &serde_json::Value| {
        value.as_f64().or_else(|| Some(Quantity::parse(value.as_str()?)?.in_units()))
    };
    let mut hits = Vec::new();
    for resources in
        validated_specs(object).flat_map(|spec| containers_of(&spec)).map(|it| it.get("resources"))
    {
        for (name, request) in resources.get("requests").entries() {
            let amounts = amount(request.value).zip(amount(&resources.value["limits"][name]));
            if amounts.is_some_and(|(request, limit)| request > limit) {
                hits.push((request, "the request is above the limit".to_owned()));
            }
        }
    }
    hits
}

pub(super) fn unnamed_port<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let ports = object.get("spec.ports");
    let needs_names = object.kind() == ("", "Service") && ports.items().count() > 1;
    let unnamed = ports.items().filter(|port| needs_names && port.get("name").text().is_empty());
    unnamed.map(|port| (port, "one of several ports has no name".to_owned())).collect()
}
