//! What is sent for a declared object, and when.

use serde_json::Value;

use crate::deployers::MANAGED_BY;
use crate::deployers::apply_set::{ApplySet, Membership, PART_OF, TOOL};
use crate::discovery::{Discovery, Resource};
use crate::drift::without_server_metadata;
use crate::manifest::Manifest;
use crate::secrets::fold_string_data;
use crate::{ApiVersion, Lookup, ObjectRef};

/// How many waves an apply has. See [`wave`].
pub const WAVES: usize = 5;

/// The wave in which an object is applied, from 0. An object can depend on those of earlier waves, as a Pod
/// does on its Namespace and ServiceAccount. Webhooks come last, since they could otherwise reject the Pods
/// that serve them.
pub fn wave(object: &ObjectRef) -> usize {
    match (object.group.as_str(), object.kind.as_str()) {
        ("", "Namespace") | ("apiextensions.k8s.io", _) => 0,
        ("", "Pod" | "ReplicationController") => 3,
        ("", _)
        | ("node.k8s.io" | "scheduling.k8s.io" | "storage.k8s.io", _)
        | (_, "ClusterRole" | "Role" | "IngressClass") => 1,
        ("rbac.authorization.k8s.io" | "networking.k8s.io" | "policy", _) => 2,
        ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => 4,
        _ => 3,
    }
}

/// The object as `build` prints it.
pub fn built(manifest: &Manifest) -> Value {
    with_namespace_and_label(manifest, true)
}

/// The body of a dry run that asks what the server would store for the manifest.
pub fn for_dry_run(manifest: &Manifest) -> String {
    without_server_metadata(serde_json::from_str(manifest.json.get()).unwrap_or_default())
}

/// The manifest with its namespace filled in and, if `adds_label` is set, a `managed-by` label where it has
/// none.
fn with_namespace_and_label(manifest: &Manifest, adds_label: bool) -> Value {
    let mut object: Value = serde_json::from_str(manifest.json.get()).unwrap_or_default();
    // Changing an encrypted document would break SOPS's integrity check.
    if object["sops"].is_null() && object["metadata"].is_object() {
        if let Some(namespace) = manifest.written_namespace() {
            object["metadata"]["namespace"] = namespace.into();
        }
        if adds_label {
            label(&mut object, MANAGED_BY, |old| old.unwrap_or(TOOL).to_owned());
        }
    }
    object
}

fn label(object: &mut Value, key: &str, value: impl FnOnce(Option<&str>) -> String) {
    let labels = object
        .get_mut("metadata")
        .and_then(Value::as_object_mut)
        .map(|metadata| metadata.entry("labels").or_insert(Value::Null));
    if let Some(labels) = labels.filter(|labels| labels.is_null() || labels.is_object()) {
        labels[key] = value(labels[key].as_str()).into();
    }
}

impl ApplySet {
    /// The object as `apply` sends it.
    pub fn outgoing(&self, manifest: &Manifest, membership: &Membership) -> String {
        // If another tool has set `managed-by`, leave it. A conflict over a label that the user never
        // declared would help nobody.
        let mut object = with_namespace_and_label(manifest, !membership.is_marked_by_another);
        label(&mut object, PART_OF, |_| self.id.clone());
        if manifest.api.group.is_empty() && manifest.kind == "Secret" {
            // The server does not remove a key that was applied as `stringData` when a later manifest drops
            // it.
            fold_string_data(&mut object);
        }
        without_server_metadata(object)
    }
}

/// The kinds that the cluster will serve once the CustomResourceDefinitions among these manifests are
/// applied.
pub fn with_definitions(discovery: &Discovery, manifests: &[Manifest]) -> Discovery {
    let mut discovery = discovery.clone();
    for manifest in manifests
        .iter()
        .filter(|it| it.api.group == "apiextensions.k8s.io" && it.kind == "CustomResourceDefinition")
    {
        let definition: Value = serde_json::from_str(manifest.json.get()).unwrap_or_default();
        let (spec, text) =
            (&definition["spec"], |value: &Value| value.as_str().unwrap_or_default().to_owned());
        for version in
            spec["versions"].as_array().into_iter().flatten().filter(|version| version["served"] == true)
        {
            let (api, kind) =
                (ApiVersion::new(text(&spec["group"]), text(&version["name"])), text(&spec["names"]["kind"]));
            if discovery.exact(&api, &kind) == Lookup::Absent {
                discovery.resources.push(Resource {
                    api,
                    kind,
                    plural: text(&spec["names"]["plural"]),
                    singular: String::new(),
                    short_names: Vec::new(),
                    namespaced: spec["scope"] == "Namespaced",
                    verbs: Vec::new(),
                    subresources: Vec::new(),
                });
            }
        }
    }
    discovery
}
