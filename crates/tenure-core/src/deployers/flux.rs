//! Flux, which has two deployers: the Kustomization, and the HelmRelease that runs Helm.

use serde_json::Value;

use super::inventory::items;
use super::{Claim, Deployer, Facts, Inventory, helm};
use crate::ObjectRef;
use crate::metadata::Metadata;

const PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";

pub(super) struct Kustomization;

impl Deployer for Kustomization {
    fn facts(&self) -> &'static Facts {
        &Facts {
            kind: Some(("kustomize.toolkit.fluxcd.io", "Kustomization")),
            has_inventory: true,
            labels: &["kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"],
            // `flux reconcile` asks for a sync with the last three, on any Flux object.
            annotations: &[
                "kustomize.toolkit.fluxcd.io/checksum",
                "reconcile.fluxcd.io/forceAt",
                "reconcile.fluxcd.io/requestedAt",
                "reconcile.fluxcd.io/resetAt",
            ],
            naming_keys: &["kustomize.toolkit.fluxcd.io/name"],
            forces_conflicts: true,
            ..Facts::NONE
        }
    }

    fn is_field_manager(&self, name: &str) -> bool {
        name == "kustomize-controller"
    }

    fn claim(&self, _: &ObjectRef, metadata: &Metadata<'_>) -> Option<Claim> {
        claim(self.facts(), metadata)
    }

    fn inventory(&self, kustomization: &Value) -> Inventory {
        inventory(kustomization)
    }

    fn on_delete(&self, _: &[String], spec: &Value, members: &str) -> Option<String> {
        let prunes = match spec["deletionPolicy"].as_str() {
            Some("Delete" | "WaitForTermination") => true,
            Some("Orphan") => false,
            _ => spec["prune"] == true,
        };
        (prunes && spec["suspend"] != true)
            .then(|| format!("Flux deletes {members}, except those marked `{PRUNE}: disabled`"))
    }

    fn spares(&self, metadata: &Metadata<'_>) -> bool {
        [metadata.label(PRUNE), metadata.annotation(PRUNE)].into_iter().flatten().any(|it| it == "disabled")
    }
}

pub(super) struct HelmRelease;

impl Deployer for HelmRelease {
    fn facts(&self) -> &'static Facts {
        &Facts {
            kind: Some(("helm.toolkit.fluxcd.io", "HelmRelease")),
            has_inventory: true,
            labels: &["helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"],
            naming_keys: &["helm.toolkit.fluxcd.io/name"],
            runs_helm: true,
            forces_conflicts: true,
            ..Facts::NONE
        }
    }

    fn is_field_manager(&self, name: &str) -> bool {
        name == "helm-controller"
    }

    fn claim(&self, _: &ObjectRef, metadata: &Metadata<'_>) -> Option<Claim> {
        claim(self.facts(), metadata)
    }

    fn inventory(&self, release: &Value) -> Inventory {
        inventory(release)
    }

    /// Flux labels the definitions in a chart's `crds/` folder, which are not part of the release.
    fn labels_without_listing(&self, object: &ObjectRef) -> bool {
        object.kind == "CustomResourceDefinition"
    }

    fn on_delete(&self, _: &[String], spec: &Value, members: &str) -> Option<String> {
        (spec["suspend"] != true).then(|| format!("Flux uninstalls the release, and so deletes {members}"))
    }

    fn spares(&self, metadata: &Metadata<'_>) -> bool {
        helm::Helm.spares(metadata)
    }
}

/// Flux labels each object with the name and the namespace of the Kustomization or HelmRelease that deployed
/// it.
fn claim(facts: &Facts, metadata: &Metadata<'_>) -> Option<Claim> {
    let ((group, kind), [name, namespace]) = (facts.kind?, facts.labels) else { return None };
    let label = |key| metadata.label(key).filter(|value| !value.is_empty());
    Some(Claim::exact(ObjectRef::new(group, kind, label(namespace)?, label(name)?)))
}

/// The inventory counts only if Flux has reconciled the current spec.
fn inventory(manager: &Value) -> Inventory {
    let status = &manager["status"];
    let generation = |value: &Value| value.as_i64().unwrap_or(-1);
    let is_current =
        generation(&status["observedGeneration"]) >= generation(&manager["metadata"]["generation"]);
    let entries =
        items(&status["inventory"]["entries"]).filter(|_| status["inventory"].is_object() && is_current);
    let entries =
        entries.and_then(|entries| entries.iter().map(|entry| parse_entry(entry["id"].as_str()?)).collect());
    let mut inventory = entries.map(|entries| Inventory::new(entries, None)).unwrap_or_default();
    inventory.is_remote = !manager["spec"]["kubeConfig"].is_null();
    inventory
}

/// Reads `namespace_name_group_Kind`. Only the name can hold an underscore.
fn parse_entry(id: &str) -> Option<ObjectRef> {
    let (namespace, rest) = id.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    let name = if group == "rbac.authorization.k8s.io" { name.replace("__", ":") } else { name.to_owned() };
    (!name.is_empty() && !kind.is_empty()).then(|| ObjectRef::new(group, kind, namespace, name))
}
