//! The deploy tools of which Tenure knows only the field manager names and the marks that they leave: Cloud Deploy,
//! Config Sync, EKS add-ons, Fleet, kapp, Kluctl, kpt, Skaffold, Spinnaker, Tilt and werf.
//!
//! Unlike Helm, Flux and Argo CD, several of them also mark Pod templates, and kapp marks selectors.

use serde_json::{Map, Value};

use super::{Deployer, Facts, MANAGED_BY};

/// The keys of their labels and annotations. A final `*` stands for any text.
const MARKS: [&str; 26] = [
    "artifact.spinnaker.io/*",
    "ci.werf.io/*",
    "config.k8s.io/owning-inventory",
    "configmanagement.gke.io/cluster-name",
    "configmanagement.gke.io/managed",
    "configmanagement.gke.io/source-path",
    "configmanagement.gke.io/token",
    "configsync.gke.io/declared-*",
    "configsync.gke.io/git-context",
    "configsync.gke.io/manager",
    "configsync.gke.io/resource-id",
    "deploy.cloud.google.com/*",
    "kapp.k14s.io/app",
    "kapp.k14s.io/association",
    "kapp.k14s.io/identity",
    "kapp.k14s.io/nonce",
    "kapp.k14s.io/original*",
    "kluctl.io/deployment-item-dir",
    "kluctl.io/discriminator",
    "kluctl.io/tag-*",
    "moniker.spinnaker.io/*",
    "objectset.rio.cattle.io/*",
    "project.werf.io/*",
    "skaffold.dev/run-id",
    "tilt.dev/pod-template-hash",
    "werf.io/version",
];

/// What they write into the [`MANAGED_BY`] label.
const NAMES: [&str; 5] = ["configmanagement.gke.io", "google-cloud-deploy", "skaffold", "spinnaker", "tilt"];

/// kapp adds this label to the selector of a workload or a Service.
const SELECTING_LABEL: &str = "kapp.k14s.io/app";

/// Spinnaker copies the name of its application from this annotation to the label, unless the manifest has the label.
const APPLICATION: (&str, &str) = ("moniker.spinnaker.io/application", "app.kubernetes.io/name");

pub(super) struct OtherTools;

impl Deployer for OtherTools {
    fn facts(&self) -> &'static Facts {
        &Facts { redeploy: "deploy", ..Facts::NONE }
    }

    /// Skaffold and Spinnaker run kubectl or Helm, and werf goes by Helm's name.
    fn is_field_manager(&self, name: &str) -> bool {
        matches!(name, "configsync.gke.io" | "kapp" | "kluctl" | "tilt")
    }

    fn may_deploy_as(&self, name: &str) -> bool {
        self.is_field_manager(name) || matches!(name, "eks" | "fleetagent")
    }
}

/// Whether a manifest may have one of the marks. This only searches the text.
pub(crate) fn may_be_marked(json: &str) -> bool {
    MARKS.iter().any(|mark| json.contains(mark.trim_end_matches('*')))
}

/// Removes the marks from both sides, at any depth. Each tool also marks the object's own metadata, so an object that
/// has none there is not searched.
pub(crate) fn remove_marks(declared: &mut Value, live: &mut Value) {
    if is_marked(&live["metadata"]) || is_marked(&declared["metadata"]) {
        remove_within("", declared, live);
    }
}

fn is_mark(key: &str) -> bool {
    MARKS.iter().any(|mark| mark.strip_suffix('*').map_or(*mark == key, |prefix| key.starts_with(prefix)))
}

fn names_a_tool(metadata: &Value) -> bool {
    NAMES.iter().any(|name| metadata["labels"][MANAGED_BY] == *name)
}

fn is_marked(metadata: &Value) -> bool {
    let maps = ["labels", "annotations"].into_iter().filter_map(|map| metadata[map].as_object());
    names_a_tool(metadata) || maps.flat_map(Map::keys).any(|key| is_mark(key))
}

/// Removes the marks under the two values of `field`. A side that lacks the field is null.
fn remove_within(field: &str, declared: &mut Value, live: &mut Value) {
    match (field, declared, live) {
        ("metadata", declared, live) => remove_from_metadata(declared, live),
        ("selector" | "matchLabels", declared, live) if live.get(SELECTING_LABEL).is_some() => {
            remove_keys([declared, live], |key| key == SELECTING_LABEL);
        }
        (_, Value::Array(declared), Value::Array(live)) => {
            declared.iter_mut().zip(live).for_each(|(declared, live)| remove_within("", declared, live));
        }
        (_, declared, live) => {
            let nested =
                live.as_object().into_iter().flatten().filter(|(_, it)| it.is_object() || it.is_array());
            for field in Vec::from_iter(nested.map(|(field, _)| field.clone())) {
                in_field(&field, declared, live, |declared, live| remove_within(&field, declared, live));
            }
        }
    }
}

fn remove_from_metadata(declared: &mut Value, live: &mut Value) {
    let (annotation, label) = APPLICATION;
    let is_copied =
        declared["labels"][label].is_null() && live["labels"][label] == live["annotations"][annotation];
    let is_named = names_a_tool(live);
    in_field("labels", declared, live, |declared, live| {
        remove_keys([declared, live], |key| {
            is_mark(key) || (is_named && key == MANAGED_BY) || (is_copied && key == label)
        });
    });
    in_field("annotations", declared, live, |declared, live| remove_keys([declared, live], is_mark));
}

/// Runs `remove` on a field of both sides. If that empties a map which the other side lacks, the map goes too, since in
/// a custom resource an empty map counts as a value.
fn in_field(
    field: &str,
    declared: &mut Value,
    live: &mut Value,
    remove: impl FnOnce(&mut Value, &mut Value),
) {
    let is_empty = |side: &Value| side[field].as_object().is_some_and(Map::is_empty);
    let were_empty = [is_empty(declared), is_empty(live)];
    let is_one_sided = declared[field].is_null() || live[field].is_null();
    let (mut undeclared, mut absent) = (Value::Null, Value::Null);
    remove(declared.get_mut(field).unwrap_or(&mut undeclared), live.get_mut(field).unwrap_or(&mut absent));
    for (side, was_empty) in [declared, live].into_iter().zip(were_empty) {
        if is_one_sided && !was_empty && is_empty(side) {
            remove_keys([side], |key| key == field);
        }
    }
}

fn remove_keys<const N: usize>(sides: [&mut Value; N], is_removed: impl Fn(&str) -> bool) {
    sides.into_iter().filter_map(Value::as_object_mut).for_each(|map| map.retain(|key, _| !is_removed(key)));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_map_that_held_only_marks_goes_with_them_unless_it_is_declared() {
        let marks =
            json!({"labels": {"kapp.k14s.io/app": "1"}, "annotations": {"kapp.k14s.io/identity": "x"}});
        let mut declared = json!({"metadata": {}, "spec": {"b": {"metadata": {"labels": {}}}}});
        let mut live =
            json!({"metadata": marks, "spec": {"a": {"metadata": marks}, "b": {"metadata": marks}}});
        remove_marks(&mut declared, &mut live);
        assert_eq!(live, declared);
    }

    #[test]
    fn what_a_user_tells_a_tool_is_no_mark() {
        assert!(is_mark("kluctl.io/tag-12") && is_mark("kapp.k14s.io/app"));
        assert!(!is_mark("kluctl.io/skip-delete") && !is_mark("kapp.k14s.io/apply-strategy"));
    }
}
