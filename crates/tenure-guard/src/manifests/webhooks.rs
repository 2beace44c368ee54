//! Webhook configurations whose rules match only the requests that the bindings need.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Workload;
use crate::admission::Route;
use crate::binding::Reaction;
use crate::module::Program;
use crate::{Error, ErrorMode, FailurePolicy, Operation};

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// Where the API server sends reviews, with the `caBundle`. A Service has no bundle if cert-manager injects it.
pub(super) enum Endpoint<'a> {
    Service(Option<String>),
    Url(&'a str, String),
}

pub(super) fn objects(
    program: &Program,
    workload: &Workload,
    endpoint: &Endpoint,
    token: Option<&str>,
) -> Result<Vec<Value>, Error> {
    let settings = &program.settings;
    // A module must be able to restart, and the control plane to work, while the module is down.
    let always_excluded = ["kube-system", "kube-node-lease", workload.namespace];
    check_excluded_namespaces(program, always_excluded)?;
    let left_out: BTreeSet<&str> =
        settings.ignored_in_admission.iter().map(String::as_str).chain(always_excluded).collect();
    let own_policies =
        settings.failure_policies.iter().filter(|(namespace, _)| !left_out.contains(namespace.as_str()));
    let policy =
        if settings.error_mode == ErrorMode::Reject { FailurePolicy::Fail } else { FailurePolicy::Ignore };

    let configuration = |route: Route| {
        let path =
            format!("/{}{}", route.as_str(), token.map(|token| format!("/{token}")).unwrap_or_default());
        let common = Webhook { program, route, client: client_config(workload, endpoint, &path) };
        let mut elsewhere = left_out.clone();
        elsewhere.extend(settings.failure_policies.keys().map(String::as_str));
        let mut webhooks =
            vec![common.named(&program.id, policy, in_namespaces(program, route, &elsewhere), "*")];
        webhooks.extend(own_policies.clone().map(|(namespace, policy)| {
            // A namespace selector matches every cluster-scoped object. The first webhook already reviews those
            // objects, so this one is limited to namespaced objects.
            common.named(
                &format!("{namespace}.{}", program.id),
                *policy,
                vec![term("In", [namespace])],
                "Namespaced",
            )
        }));

        let kind = if route == Route::Mutate {
            "MutatingWebhookConfiguration"
        } else {
            "ValidatingWebhookConfiguration"
        };
        let mut body = json!({"metadata": {"namespace": null}, "webhooks": webhooks});
        if matches!(endpoint, Endpoint::Service(None)) {
            let certificate = format!("{}/{}", workload.namespace, workload.name);
            body["metadata"]["annotations"] = json!({"cert-manager.io/inject-ca-from": certificate});
        }
        workload.object("admissionregistration.k8s.io/v1", kind, &program.id, body)
    };
    Ok(Route::BOTH
        .into_iter()
        .filter(|route| !program.admission(*route).is_empty())
        .map(configuration)
        .collect())
}

fn check_excluded_namespaces(program: &Program, always_excluded: [&str; 3]) -> Result<(), Error> {
    // A finalizer may be bound to these namespaces, since the watcher adds it where admission does not.
    let finalizes = |label: &String| {
        program
            .reactions
            .iter()
            .any(|rule| rule.label == *label && matches!(rule.action, Reaction::Finalize(..)))
    };
    for rule in
        Route::BOTH.iter().flat_map(|route| program.admission(*route)).filter(|rule| !finalizes(&rule.label))
    {
        if let Some(namespace) = rule
            .selector
            .namespaces()
            .into_iter()
            .flatten()
            .find(|own| always_excluded.contains(&own.as_str()))
        {
            let reason = "webhooks leave out kube-system, kube-node-lease and the module's own namespace";
            return Err(Error::Install(format!("{} is bound to {namespace}, but {reason}", rule.label)));
        }
    }
    Ok(())
}

fn term(operator: &str, namespaces: impl serde::Serialize) -> Value {
    json!({"key": NAME_LABEL, "operator": operator, "values": namespaces})
}

/// The terms of the namespace selector. If every binding lists its namespaces, the selector matches only those, so
/// that writes elsewhere never wait for the module.
fn in_namespaces(program: &Program, route: Route, left_out: &BTreeSet<&str>) -> Vec<Value> {
    let listed: Option<Vec<_>> =
        program.admission(route).iter().map(|rule| rule.selector.namespaces()).collect();
    let listed =
        listed.map(|lists| BTreeSet::from_iter(lists.into_iter().flatten())).filter(|all| !all.is_empty());
    [term("NotIn", left_out)].into_iter().chain(listed.map(|namespaces| term("In", namespaces))).collect()
}

fn client_config(workload: &Workload, endpoint: &Endpoint, path: &str) -> Value {
    let service = json!({"name": workload.name, "namespace": workload.namespace, "path": path});
    match endpoint {
        Endpoint::Service(None) => json!({"service": service}),
        Endpoint::Service(Some(authority)) => json!({"service": service, "caBundle": authority}),
        Endpoint::Url(url, authority) => {
            json!({"url": format!("{}{path}", url.trim_end_matches('/')), "caBundle": authority})
        }
    }
}

struct Webhook<'a> {
    program: &'a Program,
    route: Route,
    client: Value,
}

impl Webhook<'_> {
    fn named(&self, name: &str, policy: FailurePolicy, terms: Vec<Value>, scope: &str) -> Value {
        let settings = &self.program.settings;
        let mut selector = json!(settings.namespace_selector);
        let own_terms = selector["matchExpressions"].as_array().cloned().unwrap_or_default();
        selector["matchExpressions"] = [terms, own_terms].concat().into();
        let mut webhook = json!({
            "name": format!("{name}.guard.tenure.dev"),
            "admissionReviewVersions": ["v1"],
            "clientConfig": self.client,
            "failurePolicy": policy,
            "namespaceSelector": selector,
            "rules": self.rules(scope),
            "sideEffects": "NoneOnDryRun",
            "timeoutSeconds": settings.webhook_timeout.as_secs(),
        });
        if !settings.match_conditions.is_empty() {
            let conditions = settings.match_conditions.iter();
            webhook["matchConditions"] = conditions
                .map(|(name, expression)| json!({"name": name, "expression": expression}))
                .collect();
        }
        webhook
    }

    fn rules(&self, scope: &str) -> Value {
        let mut operations = BTreeMap::<_, BTreeSet<_>>::new();
        for selector in self.program.admission(self.route).iter().map(|rule| &rule.selector) {
            let kind = &selector.kind;
            for subresource in selector.subresources() {
                let resource = format!("{}/{subresource}", kind.plural).trim_end_matches('/').to_owned();
                let is_taken = |operation: &Operation| match operation {
                    Operation::Delete if self.route == Route::Mutate => false,
                    _ if subresource == "ephemeralcontainers" => *operation == Operation::Update,
                    _ => selector.events.has_operation(*operation),
                };
                let taken =
                    [Operation::Create, Operation::Update, Operation::Delete].into_iter().filter(is_taken);
                operations
                    .entry((&kind.group, &kind.version, resource))
                    .or_default()
                    .extend(taken.map(Operation::as_str));
            }
        }
        let mut rules = Vec::new();
        for ((group, version, resource), operations) in operations {
            let rule = |group: &str, resource: &str, scope: &str| {
                json!({
                    "apiGroups": [group],
                    "apiVersions": [version],
                    "resources": [resource],
                    "operations": operations,
                    "scope": scope,
                })
            };
            rules.push(rule(group, &resource, scope));
            // A Namespace is cluster-scoped, but the selector is tested on its own labels. So the first webhook skips
            // it, and this webhook needs a rule for it.
            let (plural, subresource) = resource.split_at(resource.find('/').unwrap_or(resource.len()));
            if scope != "*" && ["", "*"].contains(&group.as_str()) && ["namespaces", "*"].contains(&plural) {
                rules.push(rule("", &format!("namespaces{subresource}"), "*"));
            }
        }
        rules.into()
    }
}
