//! Which kinds the API server asks the guard about.
//!
//! `tenure guard manifests` prints one webhook with the kinds that nearly everybody declares, and a second with no
//! rules. The running guard adds each further kind to the second, once an object of it is declared in a guarded
//! namespace. The API server sends a write to each webhook in just one version, so having two also lets the guard see a
//! common kind in another version, such as an `autoscaling/v1` HorizontalPodAutoscaler.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tenure_cluster::{ClusterReader, ClusterWriter, Form, Live, Write};
use tenure_core::discovery::Resource;
use tenure_core::{ApiVersion, GroupKind, ObjectRef};
use tenure_guard::Kind;

use super::recorder::FIELD_MANAGER;
use super::{Guard, ID};
use crate::follower::ClusterState;

pub(crate) const DECLARED_WEBHOOK: &str = "declared.tenure-guard.guard.tenure.dev";
const CONFIGURATION: (&str, &str) = ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration");
const RETRY: Duration = Duration::from_secs(5);

/// The kinds of the first webhook: API version, kind, plural, and whether it has a `scale`.
const COMMON: [(&str, &str, &str, bool); 16] = [
    ("apps/v1", "DaemonSet", "daemonsets", false),
    ("apps/v1", "Deployment", "deployments", true),
    ("apps/v1", "StatefulSet", "statefulsets", true),
    ("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", false),
    ("batch/v1", "CronJob", "cronjobs", false),
    ("networking.k8s.io/v1", "Ingress", "ingresses", false),
    ("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", false),
    ("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", false),
    ("rbac.authorization.k8s.io/v1", "Role", "roles", false),
    ("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", false),
    ("v1", "ConfigMap", "configmaps", false),
    ("v1", "Namespace", "namespaces", false),
    ("v1", "PersistentVolumeClaim", "persistentvolumeclaims", false),
    ("v1", "Secret", "secrets", false),
    ("v1", "Service", "services", false),
    ("v1", "ServiceAccount", "serviceaccounts", false),
];

pub(crate) fn records_kind() -> Kind {
    Kind::new("guard.tenure.dev/v1", "EditRecord", "editrecords").cluster_scoped()
}

pub(crate) fn common_kinds() -> Vec<(Kind, bool)> {
    let common = COMMON.map(|(api, kind, plural, has_scale)| (Kind::new(api, kind, plural), has_scale));
    common.into_iter().chain([(records_kind(), false)]).collect()
}

pub(super) fn common_apis() -> impl Iterator<Item = ApiVersion> {
    COMMON.into_iter().filter_map(|(api, ..)| ApiVersion::parse(api))
}

pub(super) fn has_scale(resource: &Resource) -> bool {
    resource.subresources.iter().any(|subresource| subresource == "scale")
}

#[derive(Default)]
pub(super) struct WebhookRules {
    /// Something has changed that may call for a new rule.
    pub are_due: bool,
    failed_at: Option<Instant>,
}

impl WebhookRules {
    /// Whether a change of this object may call for a new rule.
    pub fn depend_on(object: &ObjectRef) -> bool {
        object.is("", "Namespace") || object.is(CONFIGURATION.0, CONFIGURATION.1)
    }

    /// Adds the missing rules to the webhook. It never removes one, since a kind may only seem undeclared during a gap.
    pub fn extend(&mut self, guard: &Guard, cluster: &ClusterState<'_>, live: &Live) {
        if !self.are_due || self.failed_at.is_some_and(|at| at.elapsed() < RETRY) {
            return;
        }
        self.are_due = false;
        let id = ObjectRef::new(CONFIGURATION.0, CONFIGURATION.1, "", ID);
        let Some(resource) = cluster.reader.discovery().preferred(&id.group_kind()).present() else { return };
        let Some((version, mut rules)) = installed(cluster.reader, resource) else { return };
        let mut new: Vec<Value> = wanted(guard, cluster).into_iter().map(rule).collect();
        new.retain(|rule| !rules.contains(rule));
        if new.is_empty() {
            return;
        }
        rules.extend(new);
        let object = json!({
            "apiVersion": resource.api.to_string(),
            "kind": resource.kind,
            "metadata": {"name": ID, "resourceVersion": version},
            "webhooks": [{"name": DECLARED_WEBHOOK, "rules": rules}],
        });
        let write =
            Write::Apply { object: &object.to_string(), manager: FIELD_MANAGER, force: true, dry_run: false };
        // A conflict needs no retry: the watch will show the other writer's change, which makes the rules due again.
        if let Some(rejection) =
            live.write(resource, &id, write).err().filter(|rejection| rejection.code != Some(409))
        {
            tracing::warn!(reason = rejection.summary, "cannot add newly declared kinds to the webhook");
            (self.are_due, self.failed_at) = (true, Some(Instant::now()));
        }
    }
}

/// The configuration's resource version and the second webhook's rules. `None` until the manifests are applied.
fn installed(reader: &dyn ClusterReader, resource: &Resource) -> Option<(Value, Vec<Value>)> {
    let stored: Value =
        serde_json::from_str(reader.get(resource, "", ID, Form::Whole).present()?.get()).ok()?;
    let webhook =
        stored["webhooks"].as_array()?.iter().find(|webhook| webhook["name"] == DECLARED_WEBHOOK)?;
    Some((
        stored["metadata"]["resourceVersion"].clone(),
        webhook["rules"].as_array().cloned().unwrap_or_default(),
    ))
}

/// The resources that need a rule in the second webhook.
fn wanted<'m>(guard: &Guard, cluster: &ClusterState<'m>) -> Vec<&'m Resource> {
    let state = guard.state.read();
    let is_guarded = |object: &ObjectRef| {
        state.namespaces.mode_for(object, false, guard.settings.cluster_scoped).is_some()
    };
    let declared = cluster
        .drift
        .declared()
        .iter()
        .filter(|declared| is_guarded(&declared.object) && !declared.declaration.is_hook());
    let declared = declared.filter_map(|declared| declared.resource.as_ref().present().copied());
    let declaring: BTreeSet<GroupKind> = state
        .declaring_objects
        .iter()
        .filter(|object| is_guarded(object))
        .map(ObjectRef::group_kind)
        .collect();
    let declaring = declaring.iter().filter_map(|kind| cluster.reader.discovery().preferred(kind).present());
    let is_common = |resource: &Resource| {
        COMMON.iter().any(|(api, kind, ..)| resource.kind == *kind && resource.api.to_string() == *api)
    };
    let mut seen = BTreeSet::new();
    declared
        .chain(declaring)
        .filter(|resource| seen.insert((&resource.api, &resource.kind)) && !is_common(resource))
        .collect()
}

/// The rule for a resource. It spells out the defaults, so that it equals the rule that the API server stores.
fn rule(resource: &Resource) -> Value {
    let scale = has_scale(resource).then(|| format!("{}/scale", resource.plural));
    json!({
        "apiGroups": [resource.api.group],
        "apiVersions": [resource.api.version],
        "operations": ["CREATE", "UPDATE", "DELETE"],
        "resources": Vec::from_iter([resource.plural.clone()].into_iter().chain(scale)),
        "scope": "*",
    })
}
