//! Flux, which has two deployers: the Kustomization, and the HelmRelease that runs Helm.

mod helm_release;
mod ignore;

use std::sync::Arc;

use serde_json::Value;

pub(super) use self::helm_release::HelmRelease;
pub use self::helm_release::helm_release;
use super::inventory::items;
use super::{
    Applying, Claim, Deployer, Dropped, Facts, Ignored, Inventory, Mark, Method, OwnMark, TakesOver,
};
use crate::ObjectRef;
use crate::metadata::Metadata;
use crate::ownership::Object;

const NO_PRUNE: Mark = Mark { key: "kustomize.toolkit.fluxcd.io/prune", value: "disabled", is_created: true };
const MARKS: [Mark; 3] = [
    Mark { key: "kustomize.toolkit.fluxcd.io/reconcile", value: "disabled", is_created: false },
    Mark { key: "kustomize.toolkit.fluxcd.io/ssa", value: "Ignore", is_created: false },
    Mark { key: "kustomize.toolkit.fluxcd.io/ssa", value: "IfNotPresent", is_created: true },
];
const FORCE: Mark = Mark { key: "kustomize.toolkit.fluxcd.io/force", value: "enabled", is_created: true };
const MERGE: Mark = Mark { key: "kustomize.toolkit.fluxcd.io/ssa", value: "Merge", is_created: true };
const SUSPENDED: &str = "but is suspended, so it stays deleted";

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
            marks: &MARKS,
            absence_note: Some("deleted, unless its manifest tells Flux not to apply it"),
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

    fn marks_for(&self, id: &ObjectRef, _: &Value, _: &ObjectRef) -> Vec<OwnMark> {
        labels(self.facts(), id)
    }

    fn inventory(&self, id: &ObjectRef, kustomization: &Value) -> Inventory {
        inventory(id, kustomization, &kustomization["spec"]["ignore"])
    }

    fn on_delete(&self, _: &[String], spec: &Value, members: &str) -> Option<String> {
        let prunes = match spec["deletionPolicy"].as_str() {
            Some("Delete" | "WaitForTermination") => true,
            Some("Orphan") => false,
            _ => spec["prune"] == true,
        };
        (prunes && spec["suspend"] != true)
            .then(|| format!("Flux deletes {members}, except those marked `{NO_PRUNE}`"))
    }

    /// Flux does not delete what it is told not to apply.
    fn spares(&self, metadata: &Metadata<'_>) -> bool {
        NO_PRUNE.is_on(metadata) || MARKS.iter().any(|mark| !mark.is_created && mark.is_on(metadata))
    }

    fn outlives(&self, kustomization: &ObjectRef, _: &Value, member: &Object) -> bool {
        member.spared_by.includes(kustomization)
            || member.claims.iter().any(|it| it.names_rival_of(kustomization))
    }

    fn applying(&self, kustomization: &Value, declared: &Value, _: bool) -> Option<Applying> {
        let takes_over = if MERGE.is_in(declared) { TakesOver::Nobody } else { TakesOver::Kubectl };
        let method =
            Method::ServerSide { manager: "kustomize-controller".to_owned(), forces: true, takes_over };
        Some(Applying {
            recreates: kustomization["spec"]["force"] == true || FORCE.is_in(declared),
            recreate_with: Some("annotate it with `kustomize.toolkit.fluxcd.io/force: enabled`"),
            ignored: Ignored::Kept,
            ..Applying::new("Flux", method)
        })
    }

    fn on_drop(&self, kustomization: &Value, member: &Metadata<'_>) -> Dropped {
        match () {
            () if self.spares(member) => Dropped::Kept("it is marked for Flux not to prune"),
            () if kustomization.is_null() => Dropped::Deleted(Some("if its Kustomization prunes")),
            () if kustomization["spec"]["prune"] == true => Dropped::Deleted(None),
            () => Dropped::Kept("its Kustomization does not prune"),
        }
    }

    fn on_missing(&self, kustomization: &Value, member: &Value) -> String {
        let mut conditions = kustomization["status"]["conditions"].as_array().into_iter().flatten();
        let mark = MARKS.iter().find(|mark| !mark.is_created && mark.is_in(member));
        match mark {
            _ if kustomization["spec"]["suspend"] == true => SUSPENDED.to_owned(),
            Some(mark) => format!("but it stays deleted if the source too marks it `{mark}`"),
            None if conditions.any(|it| it["type"] == "Ready" && it["status"] == "False") => {
                "but is not ready, so it may stay deleted until a sync succeeds".to_owned()
            }
            None => "and makes it again at its next sync".to_owned(),
        }
    }
}

/// Flux labels each object with the name and the namespace of the Kustomization or HelmRelease that deployed
/// it.
fn claim(facts: &Facts, metadata: &Metadata<'_>) -> Option<Claim> {
    let ((group, kind), [name, namespace]) = (facts.kind?, facts.labels) else { return None };
    let label = |key| metadata.label(key).filter(|value| !value.is_empty());
    Some(Claim::exact(ObjectRef::new(group, kind, label(namespace)?, label(name)?)))
}

/// The labels that [`claim`] reads.
fn labels(facts: &Facts, id: &ObjectRef) -> Vec<OwnMark> {
    facts
        .labels
        .iter()
        .zip([&id.name, &id.namespace])
        .map(|(key, value)| ("labels", *key, value.clone()))
        .collect()
}

/// The inventory counts only if Flux has reconciled the current spec, or is suspended and so will not.
fn inventory(id: &ObjectRef, manager: &Value, ignore_rules: &Value) -> Inventory {
    let status = &manager["status"];
    let generation = |value: &Value| value.as_i64().unwrap_or(-1);
    let is_current = generation(&status["observedGeneration"])
        >= generation(&manager["metadata"]["generation"])
        || manager["spec"]["suspend"] == true;
    let entries =
        items(&status["inventory"]["entries"]).filter(|_| status["inventory"].is_object() && is_current);
    let entries =
        entries.and_then(|entries| entries.iter().map(|entry| parse_entry(entry["id"].as_str()?)).collect());
    let mut inventory = entries.map(|entries| Inventory::new(entries, None)).unwrap_or_default();
    inventory.is_remote = !manager["spec"]["kubeConfig"].is_null();
    inventory.ignore_rules = ignore::rules(id, ignore_rules).into_iter().map(Arc::new).collect();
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
