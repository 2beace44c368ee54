//! The ServiceAccount, roles and bindings that grant a module exactly the rights that it uses.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Workload;
use crate::module::Program;
use crate::{Kind, store, watch};

const GROUP: &str = "rbac.authorization.k8s.io";

/// Group, resource and the names that a rule is confined to.
type Target = (String, String, Vec<String>);

/// The verbs for each target, by namespace. `None` is the whole cluster.
#[derive(Default)]
struct Rights(BTreeMap<Option<String>, BTreeMap<Target, BTreeSet<String>>>);

impl Rights {
    fn grant(&mut self, namespace: Option<&str>, kind: &Kind, names: &[String], verbs: &[impl ToString]) {
        let rules = self.0.entry(namespace.map(Into::into)).or_default();
        let target = (kind.group.clone(), kind.plural.clone(), names.to_vec());
        rules.entry(target).or_default().extend(verbs.iter().map(ToString::to_string));
    }

    fn of(program: &Program, own_namespace: &str) -> Self {
        let mut rights = Self::default();
        for watch in watch::plan(program) {
            let verbs: &[_] =
                if watch.finalizes() { &["get", "list", "patch", "watch"] } else { &["list", "watch"] };
            rights.grant(watch.namespace.as_deref(), &watch.kind, &[], verbs);
        }
        for need in &program.needs {
            let namespaces = need.namespaces.iter().map(|namespace| Some(namespace.as_str()));
            for namespace in namespaces.chain(need.namespaces.is_empty().then_some(None)) {
                rights.grant(namespace, &need.kind, &need.names, &need.verbs);
            }
        }
        // `create` cannot be confined to a name.
        if !program.stores.is_empty() {
            let names: Vec<_> = program.stores.iter().map(|(name, _)| name.clone()).collect();
            rights.grant(Some(own_namespace), &store::kind(), &[], &["create"]);
            rights.grant(Some(own_namespace), &store::kind(), &names, &["list", "patch", "watch"]);
        }
        if program.has_leader() {
            let lease = Kind::of::<k8s_openapi::api::coordination::v1::Lease>();
            rights.grant(Some(own_namespace), &lease, &[], &["create"]);
            rights.grant(Some(own_namespace), &lease, std::slice::from_ref(&program.id), &["get", "update"]);
        }
        rights
    }
}

pub(super) fn objects(program: &Program, workload: &Workload) -> Vec<Value> {
    let Rights(rights) = Rights::of(program, workload.namespace);
    let mut objects = vec![workload.account(!rights.is_empty())];
    for (namespace, rules) in rights {
        let rules = rules.into_iter().map(|((group, resource, names), verbs)| {
            let mut rule = json!({"apiGroups": [group], "resources": [resource], "verbs": verbs});
            if !names.is_empty() {
                rule["resourceNames"] = names.into();
            }
            rule
        });
        objects.extend(workload.role(namespace.as_deref(), rules.collect()));
    }
    objects
}

#[allow(missing_docs)]
impl Workload<'_> {
    pub fn account(&self, has_rights: bool) -> Value {
        self.object("v1", "ServiceAccount", self.name, json!({"automountServiceAccountToken": has_rights}))
    }

    /// A role and its binding to the program's account, in a namespace or in the whole cluster.
    pub fn role(&self, namespace: Option<&str>, rules: Value) -> [Value; 2] {
        let kind = if namespace.is_some() { "Role" } else { "ClusterRole" };
        // The prefix keeps a module named `view` or `admin` from replacing the cluster's own role.
        let name = format!("tenure.dev:{}", self.name);
        let (api_version, metadata) = (format!("{GROUP}/v1"), json!({"namespace": namespace}));
        let binding = json!({
            "metadata": metadata,
            "roleRef": {"apiGroup": GROUP, "kind": kind, "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": self.name, "namespace": self.namespace}],
        });
        [
            self.object(&api_version, kind, &name, json!({"metadata": metadata, "rules": rules})),
            self.object(&api_version, &format!("{kind}Binding"), &name, binding),
        ]
    }
}
