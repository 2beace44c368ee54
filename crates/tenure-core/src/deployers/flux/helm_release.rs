//! Flux's HelmRelease, which deploys by running Helm.

use serde_json::Value;

use super::{SUSPENDED, claim, inventory, labels};
use crate::deployers::{
    Applying, Claim, Deployer, Dropped, Facts, Ignored, Inventory, Mark, Method, OwnMark, TakesOver, helm,
};
use crate::metadata::Metadata;
use crate::ownership::Object;
use crate::{ObjectRef, digest};

const NO_DRIFT_DETECTION: Mark =
    Mark { key: "helm.toolkit.fluxcd.io/driftDetection", value: "disabled", is_created: true };
/// Helm allows no longer name for a release.
const LONGEST_NAME: usize = 53;

pub(in crate::deployers) struct HelmRelease;

impl Deployer for HelmRelease {
    fn facts(&self) -> &'static Facts {
        &Facts {
            kind: Some(("helm.toolkit.fluxcd.io", "HelmRelease")),
            has_inventory: true,
            labels: &["helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"],
            naming_keys: &["helm.toolkit.fluxcd.io/name"],
            marks: &[NO_DRIFT_DETECTION],
            field_manager: "helm-controller",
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

    fn marks_for(&self, id: &ObjectRef, release: &Value, _: &ObjectRef) -> Vec<OwnMark> {
        let namespace = given(&release["spec"]["targetNamespace"]).unwrap_or(&id.namespace);
        let installed = helm::release_ref(namespace, &helm_release(id, release).name);
        let of_helm = helm::required_marks(&installed).map(|(map, key, value)| (map, key, value.to_owned()));
        [labels(self.facts(), id), of_helm.to_vec()].concat()
    }

    fn inventory(&self, id: &ObjectRef, release: &Value) -> Inventory {
        let spec = &release["spec"];
        let mut inventory = inventory(id, release, &spec["driftDetection"]["ignore"]);
        // The inventory has the definitions in the chart's `crds/` folder, whether or not Flux is to install them.
        if skips_definitions(release) {
            inventory.optional = inventory.members(|_| None).into_iter().filter(is_definition).collect();
        }
        inventory.release = Some(helm_release(id, release));
        inventory.target_namespace =
            Some(given(&spec["targetNamespace"]).unwrap_or(&id.namespace).to_owned());
        inventory
    }

    /// Flux labels the HelmChart that it makes, and the definitions in a chart's `crds/` folder. Neither is part of the
    /// release.
    fn labels_without_listing(&self, object: &ObjectRef) -> bool {
        is_definition(object) || object.is("source.toolkit.fluxcd.io", "HelmChart")
    }

    fn on_delete(&self, _: &[String], spec: &Value, members: &str) -> Option<String> {
        (spec["suspend"] != true).then(|| format!("Flux uninstalls the release, and so deletes {members}"))
    }

    /// An uninstall reads `keep` from the release's manifest. It does not see an annotation that somebody added later.
    fn spares(&self, metadata: &Metadata<'_>) -> bool {
        let is_in_manifest = || {
            let mut writes = metadata.writes();
            writes
                .retain(|it| self.is_field_manager(&it.manager) || helm::Helm.is_field_manager(&it.manager));
            writes.is_empty() || writes.iter().any(|write| write.mentions(helm::RESOURCE_POLICY))
        };
        helm::Helm.spares(metadata) && is_in_manifest()
    }

    fn outlives(&self, release: &ObjectRef, _: &Value, member: &Object) -> bool {
        let is_from_crds_folder =
            is_definition(member.id()) && !member.claims.iter().any(Claim::is_plain_helm);
        member.spared_by.includes(release) || is_from_crds_folder
    }

    fn applying(&self, release: &Value, declared: &Value, was_server_side: bool) -> Option<Applying> {
        let (spec, upgrade) = (&release["spec"], &release["spec"]["upgrade"]);
        let is_server_side = given(&upgrade["serverSideApply"])
            .filter(|it| *it != "auto")
            .map_or(was_server_side, |it| it == "enabled");
        let method = match is_server_side {
            true => Method::ServerSide {
                manager: "helm-controller".to_owned(),
                forces: true,
                takes_over: TakesOver::Nobody,
            },
            false if upgrade["force"] == true => Method::Replace,
            false => Method::HelmPatch {
                is_three_way: spec["driftDetection"]["mode"] == "enabled"
                    && !NO_DRIFT_DETECTION.is_in(declared),
            },
        };
        Some(Applying {
            ignored: Ignored::WrittenWithOthers,
            may_create_namespace: spec["install"]["createNamespace"] == true,
            ..Applying::new("Flux's Helm upgrade", method)
        })
    }

    fn on_drop(&self, release: &Value, member: &Metadata<'_>) -> Dropped {
        helm::Helm.on_drop(release, member)
    }

    fn on_missing(&self, release: &Value, member: &Value) -> String {
        let is_from_crds_folder = member["kind"] == "CustomResourceDefinition"
            && member["metadata"]["annotations"][helm::NAME_ANNOTATION].is_null();
        match release["spec"]["driftDetection"]["mode"] == "enabled" && !NO_DRIFT_DETECTION.is_in(member) {
            _ if release["spec"]["suspend"] == true => SUSPENDED,
            _ if is_from_crds_folder => {
                "but it is from the chart's crds/ folder, which only `upgrade.crds` puts back"
            }
            false => "but does not correct drift, so it stays deleted until the next upgrade",
            true => "and makes it again at its next sync",
        }
        .to_owned()
    }
}

fn is_definition(object: &ObjectRef) -> bool {
    object.is("apiextensions.k8s.io", "CustomResourceDefinition")
}

fn given(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// Whether Flux was told to leave out the chart's `crds/` folder. An install has it by default, and an upgrade does not.
fn skips_definitions(release: &Value) -> bool {
    let (install, upgrade) = (&release["spec"]["install"], given(&release["spec"]["upgrade"]["crds"]));
    let is_upgraded = release["status"]["history"][0]["version"].as_u64() > Some(1);
    let install_skips =
        given(&install["crds"]).map_or(install["skipCRDs"] == true, |policy| policy == "Skip");
    match upgrade {
        Some(policy) if is_upgraded => policy == "Skip",
        _ => install_skips,
    }
}

/// The Helm release that Flux last made or, failing that, the one that it will make.
pub fn helm_release(id: &ObjectRef, release: &Value) -> ObjectRef {
    let (spec, status) = (&release["spec"], &release["status"]);
    let namespace = given(&status["storageNamespace"]).or(given(&spec["storageNamespace"]));
    let name = match (
        given(&status["history"][0]["name"]).or(given(&spec["releaseName"])),
        given(&spec["targetNamespace"]),
    ) {
        (Some(name), _) => name.to_owned(),
        (None, Some(target)) => format!("{target}-{}", id.name),
        (None, None) => id.name.clone(),
    };
    // Flux ends a name that is too long with a dash and twelve digits of its SHA-256.
    let name = match name.len() > LONGEST_NAME {
        true => format!("{name:.40}-{:.12}", digest(&name)),
        false => name,
    };
    helm::release_ref(namespace.unwrap_or(&id.namespace), &name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_helm_chart_that_flux_makes_for_a_release_is_on_no_list() {
        let is_expected = |kind| {
            HelmRelease.labels_without_listing(&ObjectRef::new("source.toolkit.fluxcd.io", kind, "a", "b"))
        };
        assert_eq!(["HelmChart", "GitRepository"].map(is_expected), [true, false]);
    }
}
