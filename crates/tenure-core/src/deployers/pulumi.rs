//! Pulumi's Kubernetes provider. Its state is outside the cluster, so only its field manager name shows it.

use super::{Deployer, Facts};

pub(super) struct Pulumi;

impl Deployer for Pulumi {
    fn facts(&self) -> &'static Facts {
        &Facts { redeploy: "update", ..Facts::NONE }
    }

    /// A server-side apply adds a random suffix, as in `pulumi-kubernetes-3f2a9c1b`.
    fn may_deploy_as(&self, name: &str) -> bool {
        name.starts_with("pulumi-kubernetes")
    }
}
