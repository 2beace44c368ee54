//! The objects that install `tenure guard` and `tenure serve` in a cluster.

use serde_json::{Value, json};
use tenure_guard::internal::Workload;
use tenure_guard::k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use tenure_guard::{Certificates, Install, Kind, Verdict};

use crate::Error;
use crate::guard::{self, DECLARED_WEBHOOK, Settings};

const SERVE: &str = "tenure-serve";
const SOURCES: &str = "/etc/tenure/sources";
const STORE: &str = "/var/lib/tenure";
/// The verbs that are granted on every kind. Any object may turn out to be declared, and Helm keeps its release
/// records in Secrets.
const READ: [&str; 3] = ["get", "list", "watch"];

pub struct Pods {
    pub image: String,
    /// An existing namespace to install in. If `None`, a Namespace is printed too.
    pub namespace: Option<String>,
    pub cert_manager: bool,
    /// The name of a ConfigMap of manifests to compare with, instead of the cluster's release records and
    /// last-applied annotations.
    pub sources: Option<String>,
}

impl Pods {
    fn certificates(&self) -> Certificates {
        if self.cert_manager { Certificates::CertManager } else { Certificates::Generated }
    }

    fn arguments(&self, command: &str) -> Vec<String> {
        let listening =
            [command, "--listen=$(ADDR)", "--tls-cert=$(TLS_CERT)", "--tls-key=$(TLS_KEY)"].map(String::from);
        listening.into_iter().chain(self.sources.as_ref().map(|_| format!("--filename={SOURCES}"))).collect()
    }

    fn mount_sources(&self, objects: &mut [Value]) {
        let Some(name) = &self.sources else { return };
        for deployment in objects.iter_mut().filter(|object| object["kind"] == "Deployment") {
            let pod = &mut deployment["spec"]["template"]["spec"];
            push(&mut pod["volumes"], json!({"name": "sources", "configMap": {"name": name}}));
            push(
                &mut pod["containers"][0]["volumeMounts"],
                json!({"name": "sources", "mountPath": SOURCES, "readOnly": true}),
            );
        }
    }
}

fn push(list: &mut Value, item: Value) {
    if let Some(list) = list.as_array_mut() {
        list.push(item);
    }
}

/// The objects that install the guard. For a guard that runs outside the cluster, `outside` holds its URL and its CA
/// certificate.
pub fn guard(
    pods: &Pods,
    outside: Option<(String, Vec<u8>)>,
    settings: &Settings,
) -> Result<Vec<Value>, Error> {
    let mut capability = guard::capability(&guard::common_kinds(), |_| Verdict::allow());
    capability.needs(Kind::any(), READ);
    capability.needs(guard::records_kind(), ["create", "delete", "patch"]);
    capability.needs_named(Kind::of::<ValidatingWebhookConfiguration>(), [guard::ID], ["patch"]);

    let users = settings.deployers.users.iter().map(|user| format!("--deployer={user}"));
    let groups = settings.deployers.groups.iter().map(|group| format!("--deployer-group={group}"));
    let scope = settings.cluster_scoped.map(|mode| format!("--cluster-scoped={}", mode.as_str()));
    // The kubelet expands `$(NAME)` in arguments.
    let flags = users.chain(groups).chain(scope).map(|flag| flag.replace('$', "$$"));
    let mut install = match outside {
        Some((url, authority)) => Install::at_url(url, authority),
        None => Install::from_image(&pods.image).arguments(pods.arguments("guard").into_iter().chain(flags)),
    };
    if let Some(namespace) = &pods.namespace {
        install = install.namespace(namespace);
    }
    let mut objects =
        guard::module(settings, capability).manifests(&install.certificates(pods.certificates()))?;
    pods.mount_sources(&mut objects);

    let is_configuration = |object: &mut Value| object["kind"] == "ValidatingWebhookConfiguration";
    let mut configuration = objects.extract_if(.., is_configuration).next().unwrap_or_default();
    let common = configuration["webhooks"][0].clone();
    let mut declared = common.clone();
    declared["name"] = DECLARED_WEBHOOK.into();
    declared.as_object_mut().map(|webhook| webhook.remove("rules"));
    push(&mut configuration["webhooks"], declared);
    push(&mut configuration["webhooks"], for_unlabelling(common));
    objects.extend(serde_json::from_str::<Vec<Value>>(include_str!("definitions.json")).unwrap_or_default());
    objects.push(configuration);
    Ok(objects)
}

/// A webhook for the update that removes the guard's label from a Namespace. A namespace selector tests the
/// Namespace's new labels and would miss that update, while an object selector tests the old labels too.
fn for_unlabelling(mut webhook: Value) -> Value {
    webhook["name"] = "unlabelling.tenure-guard.guard.tenure.dev".into();
    webhook["rules"] = json!([{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["namespaces"], "operations": ["UPDATE"]}]);
    let terms = webhook["namespaceSelector"]["matchExpressions"].as_array_mut();
    webhook["objectSelector"] = json!({"matchExpressions": [terms.and_then(|terms| terms.extract_if(.., |term| term["key"] == guard::LABEL).next())]});
    webhook
}

/// Makes the server one Pod that records on a claim of this size, since a store has one writer.
fn add_store(objects: &mut Vec<Value>, workload: &Workload<'_>, bytes: u64, notify: Option<&str>) {
    objects.retain(|object| object["kind"] != "PodDisruptionBudget");
    for deployment in objects.iter_mut().filter(|object| object["kind"] == "Deployment") {
        let spec = &mut deployment["spec"];
        (spec["replicas"], spec["strategy"]) = (1.into(), json!({"type": "Recreate"}));
        let pod = &mut spec["template"]["spec"];
        pod["securityContext"]["fsGroup"] = pod["securityContext"]["runAsGroup"].clone();
        // Otherwise each mount would make the file readable by the group.
        pod["securityContext"]["fsGroupChangePolicy"] = "OnRootMismatch".into();
        push(&mut pod["volumes"], json!({"name": "store", "persistentVolumeClaim": {"claimName": SERVE}}));
        let container = &mut pod["containers"][0];
        push(&mut container["volumeMounts"], json!({"name": "store", "mountPath": STORE}));
        push(&mut container["args"], format!("--store={STORE}/history.db").into());
        // The rest is for the write-ahead log, and for what comes in between two prunings.
        push(&mut container["args"], format!("--store-size={}Mi", (bytes / 2) >> 20).into());
        if let Some(secret) = notify {
            container["envFrom"] = json!([{"secretRef": {"name": secret}}]);
            push(&mut container["args"], "--notify=env:TENURE_NOTIFY_URL".into());
        }
    }
    let claim = json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": format!("{}Mi", bytes >> 20)}}}});
    objects.push(workload.object("v1", "PersistentVolumeClaim", SERVE, claim));
}

/// `store` is the size of the volume for history, if there is to be one. `notify` names a Secret with a URL.
pub fn serve(pods: &Pods, store: Option<u64>, notify: Option<&str>) -> Result<Vec<Value>, Error> {
    let namespace = pods.namespace.as_deref().unwrap_or(SERVE);
    let workload = Workload { name: SERVE, namespace, image: &pods.image, certificates: pods.certificates() };
    let rules = json!([
        {"apiGroups": ["*"], "resources": ["*"], "verbs": READ},
        {"apiGroups": ["authentication.k8s.io"], "resources": ["tokenreviews"], "verbs": ["create"]},
        {"apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"], "verbs": ["create"]},
    ]);
    let scraping = json!({"metadata": {"namespace": null}, "rules": [{"nonResourceURLs": [crate::access::METRICS_PATH], "verbs": ["get"]}]});

    let mut objects = Vec::from_iter(pods.namespace.is_none().then(|| workload.own_namespace()));
    objects.push(workload.account(true));
    objects.extend(workload.role(None, rules));
    objects.push(workload.object(
        "rbac.authorization.k8s.io/v1",
        "ClusterRole",
        "tenure.dev:metrics",
        scraping,
    ));
    objects.extend(workload.certificate()?.0);
    let [mut deployment, budget] =
        workload.replicated("server", &json!({"args": pods.arguments("serve")}), ["/readyz", "/healthz"]);
    // Left to its default, nobody would own this. It would then stay, and the server would refuse a store's `Recreate`.
    deployment["spec"]["strategy"] = json!({"rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}});
    objects.extend([deployment, budget]);
    objects.push(workload.service("server"));
    store.into_iter().for_each(|bytes| add_store(&mut objects, &workload, bytes, notify));
    pods.mount_sources(&mut objects);
    Ok(objects)
}
