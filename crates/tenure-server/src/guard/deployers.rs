//! Whose writes pass. Only the authenticated user counts: a field manager is the client's own claim.

use serde_json::json;

const ACCOUNT_PREFIX: &str = "system:serviceaccount:";
/// Not all of kube-system, where administrators keep accounts of their own.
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

#[derive(Clone, Debug, Default)]
pub struct ExemptUsers {
    pub users: Vec<String>,
    pub groups: Vec<String>,
}

impl ExemptUsers {
    /// The user name of `NAMESPACE/NAME`.
    pub fn account(text: &str) -> Result<String, &'static str> {
        let is_name = |part: &&str| !part.is_empty() && !part.contains([':', '/', ' ']);
        let parts = text.split_once('/').filter(|(namespace, name)| [*namespace, *name].iter().all(is_name));
        parts
            .map(|(namespace, name)| format!("{ACCOUNT_PREFIX}{namespace}:{name}"))
            .ok_or("write NAMESPACE/NAME")
    }

    pub(super) fn exempt(&self, user: &str, groups: &[String]) -> bool {
        self.all_users().any(|own| own == user)
            || user.starts_with(SYSTEM_ACCOUNTS) && user.ends_with(CONTROLLER_SUFFIX)
            || self.all_groups().any(|own| groups.iter().any(|group| group == own))
    }

    /// The opposite of [`Self::exempt`], for the API server. Exempt writes then never wait for the guard.
    pub(super) fn others_in_cel(&self) -> String {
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
