//! Argo CD, whose deployments are Applications.

use serde_json::Value;

use super::inventory::items;
use super::{Claim, Deployer, Facts, Inventory, helm};
use crate::ObjectRef;
use crate::metadata::Metadata;

pub(crate) const APPLICATION: (&str, &str) = ("argoproj.io", "Application");

const HOOK: &str = "argocd.argoproj.io/hook";
const INSTANCE_LABEL: &str = "argocd.argoproj.io/instance";
const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
/// Argo CD truncates an Application's name to this length to fit it into a label.
const LABEL_LENGTH: usize = 63;

pub(super) struct ArgoCd;

impl Deployer for ArgoCd {
    fn facts(&self) -> &'static Facts {
        &Facts {
            kind: Some(APPLICATION),
            has_inventory: true,
            labels: &[INSTANCE_LABEL],
            annotations: &["argocd.argoproj.io/installation-id", "argocd.argoproj.io/refresh", TRACKING_ID],
            naming_keys: &[INSTANCE_LABEL, TRACKING_ID],
            non_secret_annotations: &[HOOK, TRACKING_ID],
            hook_annotation: Some(HOOK),
            overwritten_label: Some("app.kubernetes.io/instance"),
            forces_conflicts: true,
            ..Facts::NONE
        }
    }

    fn is_field_manager(&self, name: &str) -> bool {
        matches!(name, "argocd-application-controller" | "argocd-controller")
    }

    fn claim(&self, object: &ObjectRef, metadata: &Metadata<'_>) -> Option<Claim> {
        let tracked =
            metadata.annotation(TRACKING_ID).and_then(|id| Some(application(tracked_by(&id, object)?)));
        tracked.map(Claim::exact).or_else(|| {
            let instance = metadata.label(INSTANCE_LABEL).filter(|value| !value.is_empty())?;
            Some(Claim { manager: application(&instance), may_be_truncated: instance.len() >= LABEL_LENGTH })
        })
    }

    fn inventory(&self, application: &Value) -> Inventory {
        let status = &application["status"];
        let is_set =
            |destination: &&Value| ["server", "name"].iter().any(|key| !text(&destination[key]).is_empty());
        let destinations =
            [&status["sync"]["comparedTo"]["destination"], &application["spec"]["destination"]];
        let Some(destination) = destinations.into_iter().find(is_set) else { return Inventory::default() };
        let is_local = text(&destination["server"]).trim_end_matches('/') == "https://kubernetes.default.svc"
            || destination["name"] == "in-cluster";
        let entry = |entry: &Value| {
            let [group, kind, namespace, name] =
                ["group", "kind", "namespace", "name"].map(|key| text(&entry[key]));
            (!name.is_empty() && !kind.is_empty()).then(|| ObjectRef::new(group, kind, namespace, name))
        };
        // Argo CD omits an empty list, so a missing list means "no resources" only once the Application has
        // been reconciled.
        let entries = items(&status["resources"])
            .filter(|entries| !entries.is_empty() || status["reconciledAt"].is_string());
        let entries = entries.and_then(|entries| entries.iter().map(entry).collect());
        let inventory = entries.map(|entries| Inventory::new(entries, destination["namespace"].as_str()));
        let hooks = items(&status["resources"]).into_iter().flatten().filter(|entry| entry["hook"] == true);
        let mut inventory = inventory.unwrap_or_default();
        (inventory.hooks, inventory.is_remote) = (hooks.filter_map(entry).collect(), !is_local);
        inventory
    }

    fn on_delete(&self, finalizers: &[String], _: &Value, members: &str) -> Option<String> {
        let cascades = finalizers.iter().any(|it| it.starts_with("resources-finalizer.argocd.argoproj.io"));
        cascades.then(|| format!("Argo CD deletes {members}"))
    }

    fn spares(&self, metadata: &Metadata<'_>) -> bool {
        let options = metadata.annotation("argocd.argoproj.io/sync-options").unwrap_or_default();
        options.split(',').any(|option| option.trim() == "Delete=false") || helm::Helm.spares(metadata)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The Application that a tracking id names. The id is `APP:group/Kind:namespace/name`. `None` if the id
/// describes another object than this one, which means that it was copied.
fn tracked_by<'i>(id: &'i str, object: &ObjectRef) -> Option<&'i str> {
    let (application, rest) = id.split_once(':')?;
    let (kind, place) = rest.split_once(':')?;
    let ((group, kind), (namespace, name)) = (kind.split_once('/')?, place.split_once('/')?);
    let here = object.in_namespace().is_none_or(|own| own == namespace);
    (object.is(group, kind) && here && object.name == name && !application.is_empty()).then_some(application)
}

/// Reads `NAME` or `NAMESPACE_NAME`. A bare name is in Argo CD's own namespace, which is not known here.
fn application(instance: &str) -> ObjectRef {
    let (namespace, name) = instance.split_once('_').unwrap_or(("", instance));
    ObjectRef::new(APPLICATION.0, APPLICATION.1, namespace, name)
}
