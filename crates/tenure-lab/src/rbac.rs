//! Giving a user rights.

use serde_json::json;

use crate::{Api, eventually};

const GROUP: &str = "rbac.authorization.k8s.io";

/// Some verbs on some resources, in any API group.
#[derive(Clone, Copy, Debug)]
pub struct Grant<'a> {
    verbs: &'a [&'a str],
    resources: &'a [&'a str],
    namespace: Option<&'a str>,
}

impl<'a> Grant<'a> {
    /// In the whole cluster. Resources are plural names, or `*`.
    pub fn new(verbs: &'a [&'a str], resources: &'a [&'a str]) -> Self {
        Self { verbs, resources, namespace: None }
    }

    /// `get` and `list`.
    pub fn read(resources: &'a [&'a str]) -> Self {
        Self::new(&["get", "list"], resources)
    }

    /// In one namespace only.
    pub fn within(self, namespace: &'a str) -> Self {
        Self { namespace: Some(namespace), ..self }
    }
}

/// Returns once the server's authorizer knows of every grant.
pub(crate) fn grant(admin: &Api, user: &str, grants: &[Grant]) {
    for (number, Grant { verbs, resources, namespace }) in grants.iter().enumerate() {
        let name = format!("lab-{user}-{number}");
        let rule = json!({"apiGroups": ["*"], "resources": resources, "verbs": verbs});
        let role = json!({"metadata": {"name": name}, "rules": [rule]});
        admin.create(&format!("/apis/{GROUP}/v1/clusterroles"), &role).unwrap();

        let bindings = match namespace {
            Some(namespace) => format!("/apis/{GROUP}/v1/namespaces/{namespace}/rolebindings"),
            None => format!("/apis/{GROUP}/v1/clusterrolebindings"),
        };
        let binding = json!({
            "metadata": {"name": name},
            "roleRef": {"apiGroup": GROUP, "kind": "ClusterRole", "name": name},
            "subjects": [{"apiGroup": GROUP, "kind": "User", "name": user}],
        });
        admin.create(&bindings, &binding).unwrap();

        let attributes = json!({"verb": verbs[0], "resource": resources[0], "namespace": namespace});
        let review = json!({"spec": {"user": user, "resourceAttributes": attributes}});
        eventually(&format!("the binding {name}"), || {
            let answer = admin.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", &review).unwrap();
            (answer["status"]["allowed"] == true).then_some(())
        });
    }
}
