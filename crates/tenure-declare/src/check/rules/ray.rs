//! Rules about the cluster of a RayCluster, RayJob or RayService.

use serde_json::Value;
use tenure_core::drift::Quantity;

use super::Hits;
use super::pods::{image_tag, ray_cluster, ray_templates};
use crate::check::declared::Declared;
use crate::check::object::Object;

pub(super) fn shm_over_memory<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let mut hits = Vec::new();
    for pod in ray_templates(object) {
        for container in pod.get("spec.containers").items() {
            let mut mounts = container.get("volumeMounts").items();
            let Some(mount) = mounts.find(|mount| mount.value["mountPath"] == "/dev/shm") else { continue };
            let mut volumes = pod.get("spec.volumes").items();
            let Some(volume) = volumes.find(|it| it.value["name"] == mount.value["name"]) else { continue };
            let size = volume.get("emptyDir.sizeLimit");
            if volume.get("emptyDir.medium").text() == "Memory"
                && let Some((shm, shm_text)) = quantity(size.value)
                && let Some((limit, limit_text)) = quantity(container.get("resources.limits.memory").value)
                && shm > limit
            {
                hits.push((
                    size,
                    format!("/dev/shm may hold {shm_text}, but the memory limit is {limit_text}"),
                ));
            }
        }
    }
    hits
}

fn quantity(value: &Value) -> Option<(Quantity, String)> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Some((Quantity::parse(&text)?, text))
}

pub(super) fn version_mismatch<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let declared = ray_cluster(object).map(|cluster| cluster.get("rayVersion").text());
    let Some(declared) = declared.and_then(release) else { return Vec::new() };
    // Ray runs in the first container of a Pod.
    let containers =
        ray_templates(object).into_iter().filter_map(|pod| pod.get("spec.containers").items().next());
    containers
        .filter_map(|container| {
            let image = container.get("image");
            let tagged = release(image_tag(image.text())?).filter(|tagged| *tagged != declared)?;
            Some((image, format!("the image is tagged {tagged}, but `rayVersion` is {declared}")))
        })
        .collect()
}

/// The X.Y.Z that the text starts with.
fn release(text: &str) -> Option<String> {
    let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let parts: Vec<&str> = numbers.split('.').take(3).filter(|part| !part.is_empty()).collect();
    (parts.len() == 3).then(|| parts.join("."))
}
