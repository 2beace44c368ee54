//! ServiceAccounts and what they may do.

use serde_json::{Value, json};

use crate::composites::Error;
use crate::composites::inputs::inputs;
use crate::composites::members::Members;

const GROUP: &str = "rbac.authorization.k8s.io";
const API: &str = "rbac.authorization.k8s.io/v1";

inputs! {
    /// One rule of a Role or ClusterRole.
    pub struct RbacRule {
        required {
            /// API groups. The core group is the empty text.
            api_groups: Vec<String>,
            /// Resources, in the plural.
            resources: Vec<String>,
            /// What may be done to them.
            verbs: Vec<String>,
        }
        optional {}
    }
}

pub(crate) fn rule(group: &str, resources: &[&str], verbs: &[&str]) -> RbacRule {
    let own = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
    RbacRule::new(own(&[group]), own(resources), own(verbs))
}

pub(crate) fn service_account(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
}

impl Members<'_> {
    /// A RoleBinding's subject needs no namespace: it is then in the binding's.
    pub(crate) fn add_role(&mut self, account: &str, rules: &[RbacRule]) {
        let names = ["role", "binding"].map(|suffix| self.metadata.suffixed(suffix));
        let [role, binding] = grant("Role", names, account, self.metadata.namespace.as_deref(), rules);
        self.add("role", "rbac", role);
        self.add("roleBinding", "rbac", binding);
    }

    /// The suffixes are those of the role's name and the binding's.
    pub(crate) fn add_cluster_role(
        &mut self,
        suffixes: [&str; 2],
        account: &str,
        rules: &[RbacRule],
    ) -> Result<(), Error> {
        let names = suffixes.map(|suffix| self.metadata.suffixed(suffix));
        let namespace = self.metadata.required_namespace()?;
        let [role, binding] = grant("ClusterRole", names, account, Some(namespace), rules);
        self.add("clusterRole", "rbac", role);
        self.add("clusterRoleBinding", "rbac", binding);
        Ok(())
    }
}

fn grant(
    kind: &str,
    [role, binding]: [String; 2],
    account: &str,
    namespace: Option<&str>,
    rules: &[RbacRule],
) -> [Value; 2] {
    [
        json!({"apiVersion": API, "kind": kind, "metadata": {"name": role}, "rules": rules}),
        json!({
            "apiVersion": API,
            "kind": format!("{kind}Binding"),
            "metadata": {"name": binding},
            "roleRef": {"apiGroup": GROUP, "kind": kind, "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": namespace}],
        }),
    ]
}
