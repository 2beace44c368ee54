//! Finds the Pod templates and containers in each kind of workload.

use crate::check::field::Field;
use crate::check::object::Object;

/// The object's Pod templates, each with a Pod's `metadata` and `spec`. A Pod is its own template.
pub(super) fn templates<'o>(object: &'o Object<'_>) -> Vec<Field<'o>> {
    match object.kind() {
        ("", "Pod") => vec![Field { value: &object.value, path: Vec::new() }],
        ("", "PodTemplate") => vec![object.get("template")],
        ("", "ReplicationController")
        | ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
        | ("batch", "Job") => vec![object.get("spec.template")],
        ("batch", "CronJob") => vec![object.get("spec.jobTemplate.spec.template")],
        ("ray.io", "RayJob") => {
            [ray_templates(object), vec![object.get("spec.submitterPodTemplate")]].concat()
        }
        _ => ray_templates(object),
    }
}

pub(super) fn containers<'o>(object: &'o Object<'_>) -> impl Iterator<Item = Field<'o>> {
    let lists = |pod: Field<'o>| ["spec.initContainers", "spec.containers"].map(|list| pod.get(list));
    templates(object).into_iter().flat_map(lists).flat_map(|list| list.items())
}

pub(super) fn ray_cluster<'o>(object: &'o Object<'_>) -> Option<Field<'o>> {
    match object.kind() {
        ("ray.io", "RayCluster") => Some(object.get("spec")),
        ("ray.io", "RayJob") => Some(object.get("spec.rayClusterSpec")),
        ("ray.io", "RayService") => Some(object.get("spec.rayClusterConfig")),
        _ => None,
    }
}

pub(super) fn ray_templates<'o>(object: &'o Object<'_>) -> Vec<Field<'o>> {
    let Some(cluster) = ray_cluster(object) else { return Vec::new() };
    let groups = [cluster.get("headGroupSpec")].into_iter().chain(cluster.get("workerGroupSpecs").items());
    groups.map(|group| group.get("template")).collect()
}

/// A colon before the last slash belongs to the registry's port.
pub(super) fn image_tag(image: &str) -> Option<&str> {
    let name = image.split('@').next()?.rsplit('/').next()?;
    Some(name.split_once(':')?.1)
}
