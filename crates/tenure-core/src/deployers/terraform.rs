//! Terraform's Kubernetes and Helm providers. Their state is outside the cluster, so only a field manager name shows them.

use super::{Deployer, Facts};

pub(super) struct Terraform;

impl Deployer for Terraform {
    fn facts(&self) -> &'static Facts {
        &Facts { redeploy: "apply", ..Facts::NONE }
    }

    /// `kubernetes_manifest` applies as the first. The typed resources give no name, and their User-Agent starts with
    /// the second.
    fn may_deploy_as(&self, name: &str) -> bool {
        matches!(name, "Terraform" | "HashiCorp")
    }
}

pub(super) struct HelmProvider;

impl Deployer for HelmProvider {
    fn facts(&self) -> &'static Facts {
        &Facts { redeploy: "apply", runs_helm: true, ..Facts::NONE }
    }

    /// Helm as a library goes by the name of the program's file, such as `terraform-provider-helm_v2.13.0_x5`.
    fn is_field_manager(&self, name: &str) -> bool {
        name.starts_with("terraform-provider-helm")
    }
}
