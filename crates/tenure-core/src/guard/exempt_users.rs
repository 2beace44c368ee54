//! The users whose writes always pass: the deployers that the administrator names, and the control plane.
//!
//! Only the authenticated user counts, since a client can claim any field manager name.

use serde_json::json;

const ACCOUNT_PREFIX: &str = "system:serviceaccount:";
/// Of these accounts, only those with [`CONTROLLER_SUFFIX`] are exempt. Administrators keep their own accounts here too.
const SYSTEM_ACCOUNTS: &str = "system:serviceaccount:kube-system:";
const CONTROLLER_SUFFIX: &str = "-controller";
const CONTROL_PLANE: [&str; 14] = [
    "system:apiserver",
    "system:kube-controller-manager",
    "system:kube-scheduler",
    "system:serviceaccount:keda:keda-operator",
    "system:serviceaccount:kube-system:bootstrap-signer",
    "system:serviceaccount:kube-system:cloud-controller-manager",
    "system:serviceaccount:kube-system:cluster-autoscaler",
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:kube-system:horizontal-pod-autoscaler",
    "system:serviceaccount:kube-system:legacy-service-account-token-cleaner",
    "system:serviceaccount:kube-system:persistent-volume-binder",
    "system:serviceaccount:kube-system:pod-garbage-collector",
    "system:serviceaccount:kube-system:root-ca-cert-publisher",
    "system:serviceaccount:kube-system:token-cleaner",
];
const NODES: &str = "system:nodes";

/// The users and groups that the administrator has named. The control plane is exempt in addition.
#[derive(Clone, Debug, Default)]
pub struct ExemptUsers {
    pub users: Vec<String>,
    pub groups: Vec<String>,
}

impl ExemptUsers {
    /// The user name of the service account `NAMESPACE/NAME`.
    pub fn account(text: &str) -> Result<String, &'static str> {
        let is_name = |part: &&str| !part.is_empty() && !part.contains([':', '/', ' ']);
        let parts = text.split_once('/').filter(|(namespace, name)| [*namespace, *name].iter().all(is_name));
        parts
            .map(|(namespace, name)| format!("{ACCOUNT_PREFIX}{namespace}:{name}"))
            .ok_or("write NAMESPACE/NAME")
    }

    pub fn includes(&self, user: &str, groups: &[String]) -> bool {
        self.all_users().any(|own| own == user)
            || user.starts_with(SYSTEM_ACCOUNTS) && user.ends_with(CONTROLLER_SUFFIX)
            || self.all_groups().any(|own| groups.iter().any(|group| group == own))
    }

    /// The opposite of [`Self::includes`], as a CEL match condition for the webhook. With it the API server never calls
    /// the guard for an exempt user, so deployers do not wait for it.
    pub fn others_in_cel(&self) -> String {
        let (users, groups) =
            (json!(Vec::from_iter(self.all_users())), json!(Vec::from_iter(self.all_groups())));
        let (user, own_groups) = ("request.userInfo.username", "request.userInfo.groups");
        format!(
            "!({user} in {users} || {user}.startsWith('{SYSTEM_ACCOUNTS}') && {user}.endsWith('{CONTROLLER_SUFFIX}') \
             || has({own_groups}) && {own_groups}.exists(group, group in {groups}))"
        )
    }

    fn all_users(&self) -> impl Iterator<Item = &str> {
        self.users.iter().map(String::as_str).chain(CONTROL_PLANE)
    }

    fn all_groups(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().map(String::as_str).chain([NODES])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn named_deployers_and_the_control_plane_are_exempt_and_administrators_are_not() {
        let exempt = ExemptUsers {
            users: vec![ExemptUsers::account("ci/pipeline").unwrap()],
            groups: vec!["cd".into()],
        };
        for (user, group, is_exempt) in [
            ("system:serviceaccount:ci:pipeline", "", true),
            ("alice", "cd", true),
            ("system:node:a", "system:nodes", true),
            ("system:serviceaccount:kube-system:deployment-controller", "", true),
            ("system:serviceaccount:kube-system:boss", "", false),
            ("system:serviceaccount:shop:my-controller", "", false),
            ("admin", "system:masters", false),
        ] {
            assert_eq!(exempt.includes(user, &[group.into()]), is_exempt, "{user}");
        }
    }

    #[test]
    fn an_account_needs_a_namespace_and_a_name() {
        for text in ["pipeline", "ci/", "/pipeline", "ci/a/b", "ci/a:b"] {
            assert!(ExemptUsers::account(text).is_err(), "{text}");
        }
    }
}
