//! Terraform's Kubernetes provider. Its state is outside the cluster, so only its field manager name shows it.

use super::{Deployer, Facts};

pub(super) struct Terraform;

impl Deployer for Terraform {
    fn facts(&self) -> &'static Facts {
        &Facts { redeploy: "apply", ..Facts::NONE }
    }

    fn may_deploy_as(&self, name: &str) -> bool {
        name == "Terraform"
    }
}
