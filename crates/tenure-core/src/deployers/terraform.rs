//! Terraform's Kubernetes provider. Its state is outside the cluster, so only its field manager name shows it.

use super::{Deployer, Facts};

pub(super) struct Terraform;

impl Deployer for Terraform {
    fn facts(&self) -> &'static Facts {
        &Facts { redeploy: "apply", ..Facts::NONE }
    }

    fn is_field_manager(&self, name: &str) -> bool {
        name == "Terraform"
    }
}
