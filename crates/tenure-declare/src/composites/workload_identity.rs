//! ServiceAccounts that act as an identity of a cloud.

use serde_json::{Value, json};

use super::inputs::inputs;
use super::members::{Members, merged};
use super::parts::rbac::service_account;
use super::{Defaults, Error, Metadata, RbacRule};

inputs! {
    /// A ServiceAccount that acts as a Google service account on GKE.
    pub struct GkeWorkloadIdentityServiceAccount {
        required {
            /// The Google service account's address.
            gcp_service_account_email: String,
        }
        optional {
            /// Adds a Role with these rules, bound to the account.
            rbac_rules: Vec<RbacRule>,
            /// Fields to merge over the objects, by member name.
            defaults: Defaults,
        }
    }
}

inputs! {
    /// A ServiceAccount that acts as a managed identity on AKS.
    pub struct AksWorkloadIdentityServiceAccount {
        required {
            /// The managed identity's client ID.
            client_id: String,
        }
        optional {
            /// Adds a Role with these rules, bound to the account.
            rbac_rules: Vec<RbacRule>,
            /// Fields to merge over the objects, by member name.
            defaults: Defaults,
        }
    }
}

impl GkeWorkloadIdentityServiceAccount {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        let marks =
            json!({"annotations": {"iam.gke.io/gcp-service-account": self.gcp_service_account_email}});
        account(metadata, marks, &self.rbac_rules).finish(self, &self.defaults)
    }
}

impl AksWorkloadIdentityServiceAccount {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        let marks = json!({
            "annotations": {"azure.workload.identity/client-id": self.client_id},
            "labels": {"azure.workload.identity/use": "true"},
        });
        account(metadata, marks, &self.rbac_rules).finish(self, &self.defaults)
    }
}

fn account<'a>(metadata: &'a Metadata, marks: Value, rules: &[RbacRule]) -> Members<'a> {
    let mut members = Members::of(metadata);
    let account = merged(service_account(&metadata.name), json!({"metadata": marks}));
    members.add("serviceAccount", "service-account", account);
    if !rules.is_empty() {
        members.add_role(&metadata.name, rules);
    }
    members
}
