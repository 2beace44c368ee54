use serde_json::json;
use tenure_core::discovery::Resource;
use tenure_core::manifest::parse_stream;
use tenure_core::report::Outcome;
use tenure_core::{GroupKind, Reason};

use super::*;

fn manifests(text: &str) -> Vec<Manifest> {
    parse_stream(&Arc::from("app.yaml"), text).collect::<Result<_, _>>().unwrap()
}

fn with<T>(text: &str, cluster: Option<Cluster<'_>>, ask: impl Fn(&[Manifest], &Context<'_>) -> T) -> T {
    let text_of = |_: &str| Some(text.to_owned());
    ask(
        &manifests(text),
        &Context { cluster, namespace: "shop", disabled: &[], references: &[], text_of: &text_of },
    )
}

fn summary(report: &CheckReport) -> Vec<String> {
    report.findings.iter().map(|finding| format!("{} {}", finding.rule, finding.path)).collect()
}

/// Asserts that `text` has exactly this finding, and none once `from` is replaced by any of `near_misses`.
#[track_caller]
fn fires(expected: &str, text: &str, from: &str, near_misses: &[&str]) {
    assert_eq!(summary(&with(text, None, run)), [expected]);
    for to in near_misses {
        assert_eq!(summary(&with(&text.replace(from, to), None, run)), [""; 0], "{to}");
    }
}

fn object(api: &str, kind: &str, name: &str, rest: &str) -> String {
    format!("---\napiVersion: {api}\nkind: {kind}\nmetadata: {{name: {name}}}\n{rest}\n")
}

fn pod(container: &str) -> String {
    object("v1", "Pod", "web", &format!("spec: {{containers: [{{name: app, {container}}}]}}"))
}

fn argo(kind: &str, spec: &str) -> String {
    object("argoproj.io/v1alpha1", kind, "web", &format!("spec: {{{spec}}}"))
}

fn flux(group: &str, kind: &str, name: &str, spec: &str) -> String {
    object(&format!("{group}.toolkit.fluxcd.io/v1"), kind, name, &format!("spec: {{{spec}}}"))
}

fn widget(spec: &str) -> String {
    let crd = "spec:
  group: example.com
  names: {kind: Widget}
  versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer}
              port: {x-kubernetes-int-or-string: true}
              cpu: {x-kubernetes-int-or-string: true, pattern: '[KMGTPE]i'}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              inner: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object}}}";
    object("example.com/v1", "Widget", "w", &format!("spec: {{{spec}}}"))
        + &object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", crd)
}

fn on_cluster(text: &str, schemas: Result<Schemas, Gap>) -> CheckReport {
    let resource = json!({"api": {"group": "", "version": "v1"}, "kind": "Secret", "plural": "secrets",
        "singular": "secret", "shortNames": [], "namespaced": true, "verbs": [], "subresources": []});
    let resource: Resource = serde_json::from_value(resource).unwrap();
    let discovery = Discovery { resources: vec![resource], unanswered: Vec::new() };
    let schemas = |_: &ApiVersion| schemas.clone().map(Arc::new);
    with(text, Some(Cluster { discovery: &discovery, schemas: &schemas }), against_schemas)
}

#[test]
fn unknown_field() {
    let quiet = ["size: 1", "free: {any: 1}", "inner: {apiVersion: v1, kind: Pod, metadata: {name: a}}"];
    fires("unknown-field spec.szie", &widget("szie: 1"), "szie: 1", &quiet);
    let misspelt = widget("").replace("{name: w}", "{name: w, lables: {}}");
    let finding = &with(&misspelt, None, run).findings[0];
    assert_eq!((finding.line, finding.column, finding.hint.as_str()), (4, 21, "did you mean `labels`?"));
}

#[test]
fn wrong_type() {
    fires("wrong-type spec.size", &widget("size: '1'"), "size: '1'", &["port: 80", "port: http"]);
    fires("misplaced-null spec.size", &widget("size: null"), "null", &["1"]);
    fires("wrong-type spec.port", &widget("port: [80]"), "[80]", &[]);
    fires("wrong-type spec.cpu", &widget("cpu: 0.5"), "0.5", &["'0.5'", "2", "500m"]);
    fires("wrong-type spec.cpu", &widget("cpu: 1GB"), "1GB", &["1G"]);
}

#[test]
fn a_wrong_type_in_a_secret_does_not_show_the_value() {
    let bytes = json!({"type": "object", "additionalProperties": {"type": "string", "format": "byte"}});
    let schemas = Schemas::of_custom_resource("Secret", &json!({"properties": {"data": bytes}})).unwrap();
    let report = on_cluster(&object("v1", "Secret", "db", "data: {a: plain-words, b: YQ==}"), Ok(schemas));
    assert_eq!(summary(&report), ["wrong-type data.a"]);
    assert_eq!(report.findings[0].message, "expected base64, but found text");
}

#[test]
fn unknown_kind() {
    fires("unknown-kind apiVersion", &widget("").replace("com/v1", "com/v2"), "com/v2", &["com/v1"]);
    let text = object("v1", "Secert", "a", "") + &object("v2", "Secret", "b", "");
    let hints: Vec<_> =
        on_cluster(&text, Ok(Schemas::default())).findings.into_iter().map(|it| it.hint).collect();
    assert_eq!(hints, ["did you mean `Secret`?", "it serves Secret in v1"]);
}

#[test]
fn no_cluster_is_no_gap_but_a_withheld_schema_is() {
    let text = object("v1", "Secret", "a", "") + &object("v1", "Secret", "b", "sops: {version: 3}");
    let offline = with(&text, None, run);
    assert_eq!((offline.outcome(), offline.objects), (Outcome::Clean, 1));
    let schemas =
        "the fields and types of 1 object, as there is no cluster or snapshot to give their schemas";
    assert_eq!(offline.left_out, [schemas, "the object at app.yaml:7, which is encrypted"]);
    let denied = Gap::new(&GroupKind::default(), "", Reason::Denied, "no");
    assert_eq!(on_cluster(&text, Err(denied)).outcome(), Outcome::Incomplete);
}

#[test]
fn literal_secret() {
    let (text, at) = (pod("env: [{name: DB_PASSWORD, value: plain-words}]"), "spec.containers[name=app].env");
    let expected = format!("literal-secret {at}[name=DB_PASSWORD].value");
    fires(
        &expected,
        &text,
        "plain-words",
        &["''", "'true'", "$(OTHER)", "/run/db", "'vault:kv/db#password'"],
    );
    fires(
        &expected,
        &text,
        "DB_PASSWORD",
        &["DB_PASSWORD_FILE", "PASSWORD_PATH", "SECRET_NAME", "TLS_SECRET"],
    );
    let generated = "a1".repeat(8);
    let text = pod(&format!("env: [{{name: TOKEN, value: {generated}}}]"));
    fires(&format!("literal-secret {at}[name=TOKEN].value"), &text, &generated, &["oauth2-proxy-k8s"]);
}

#[test]
fn api_key_in_env() {
    let tail = "abcDEF123".repeat(4);
    let text = pod(&format!("env: [{{name: TOKEN, value: {}_{tail}}}]", "ghp"));
    fires("api-key-in-env spec.containers[name=app].env[name=TOKEN].value", &text, &tail, &[&"X".repeat(36)]);
    assert!(!serde_json::to_string(&with(&text, None, run)).unwrap().contains(&tail));
}

#[test]
fn private_key_in_configmap() {
    let (label, body) = ("PRIVATE KEY", "A".repeat(64));
    let data = format!("data: {{tls.key: \"-----BEGIN {label}-----\\n{body}\\n-----END {label}-----\"}}");
    let text = object("v1", "ConfigMap", "tls", &data);
    fires("private-key-in-configmap data[\"tls.key\"]", &text, label, &["CERTIFICATE"]);
    fires("private-key-in-configmap data[\"tls.key\"]", &text, &body, &["..."]);
}

#[test]
fn selector_mismatch() {
    let text = |selector: &str| {
        let spec =
            format!("spec: {{selector: {{{selector}}}, template: {{metadata: {{labels: {{app: web}}}}}}}}");
        object("apps/v1", "Deployment", "web", &spec)
    };
    fires("selector-mismatch spec.selector.matchLabels.app", &text("matchLabels: {app: db}"), "db", &["web"]);
    let expression = text("matchExpressions: [{key: app, operator: In, values: [db]}]");
    fires("selector-mismatch spec.selector.matchExpressions[0]", &expression, "In", &["NotIn", "Exists"]);
}

#[test]
fn unnamed_container() {
    let spec = "spec: {jobTemplate: {spec: {template: {spec: {initContainers: [{tty: true}]}}}}}";
    let expected = "unnamed-container spec.jobTemplate.spec.template.spec.initContainers[0]";
    fires(expected, &object("batch/v1", "CronJob", "a", spec), "tty: true", &["name: a"]);
}

#[test]
fn command_is_flag() {
    fires("command-is-flag spec.containers[name=app].command", &pod("command: [-v]"), "command", &["args"]);
}

#[test]
fn unpinned_image() {
    let expected = "unpinned-image spec.containers[name=app].image";
    fires(expected, &pod("image: 'localhost:5000/app'"), "/app", &["/app:1", "/app@sha256:0"]);
    fires(expected, &pod("image: 'app:latest'"), "latest", &["latest@sha256:0"]);
}

#[test]
fn privileged_container() {
    let expected = "privileged-container spec.containers[name=app].securityContext.privileged";
    let text = pod("securityContext: {privileged: true}");
    fires(expected, &text, "true", &["false"]);
    assert_eq!(with(&text, None, run).outcome(), Outcome::Clean);
}

#[test]
fn replicas_with_autoscaler() {
    let target = "spec: {scaleTargetRef: {kind: Deployment, name: web}}";
    let text = object("apps/v1", "Deployment", "web", "spec: {replicas: 2}")
        + &object("autoscaling/v2", "HorizontalPodAutoscaler", "scaler", target);
    fires("replicas-with-autoscaler spec.replicas", &text, "scaler}", &["scaler, namespace: other}"]);
}

#[test]
fn ingress_port_missing() {
    let backend = "spec: {defaultBackend: {service: {name: web, port: {number: 8080}}}}";
    let text = object("networking.k8s.io/v1", "Ingress", "web", backend)
        + &object("v1", "Service", "web", "spec: {ports: [{name: http, port: 80, targetPort: 8080}]}");
    let expected = "ingress-port-missing spec.defaultBackend.service.port.number";
    fires(expected, &text, "number: 8080", &["number: 80", "name: http"]);
}

fn ray_service(shm: &str, tag: &str) -> String {
    let pod = json!({"spec": {
        "containers": [{"name": "ray", "image": format!("ray:{tag}"), "resources": {"limits": {"memory": "2Gi"}},
            "volumeMounts": [{"name": "dshm", "mountPath": "/dev/shm"}]}],
        "volumes": [{"name": "dshm", "emptyDir": {"medium": "Memory", "sizeLimit": shm}}],
    }});
    let cluster = json!({"rayVersion": "2.9.0", "workerGroupSpecs": [{"template": pod}]});
    object("ray.io/v1", "RayService", "a", &format!("spec: {{rayClusterConfig: {cluster}}}"))
}

const RAY_POD: &str = "spec.rayClusterConfig.workerGroupSpecs[0].template.spec";

#[test]
fn ray_shm_over_memory() {
    let expected = format!("ray-shm-over-memory {RAY_POD}.volumes[name=dshm].emptyDir.sizeLimit");
    fires(&expected, &ray_service("3Gi", "2.9.0"), "3Gi", &["2048Mi"]);
}

#[test]
fn ray_version_mismatch() {
    let expected = format!("ray-version-mismatch {RAY_POD}.containers[name=ray].image");
    fires(&expected, &ray_service("1Gi", "2.9.1"), "2.9.1", &["2.9.0-py310", "nightly"]);
}

#[test]
fn argo_appset_single_project() {
    let expected = "argo-appset-single-project spec.template.spec.project";
    fires(
        expected,
        &argo("ApplicationSet", "template: {spec: {project: '{{team}}'}}"),
        "{{team}}",
        &["default"],
    );
    fires(expected, &argo("ApplicationSet", "template: {spec: {}}"), "{spec: {}}", &["{}"]);
}

#[test]
fn argo_prod_auto_prune() {
    let text =
        argo("Application", "destination: {namespace: eu-Prod}, syncPolicy: {automated: {prune: true}}");
    let expected = "argo-prod-auto-prune spec.syncPolicy.automated.prune";
    fires(expected, &text, "eu-Prod", &["staging"]);
    fires(expected, &text, "name: web", &["name: web, annotations: {tenure.dev/allow-prune: 'true'}"]);
}

#[test]
fn argo_undeclared_project() {
    let text = argo("Application", "project: team") + &argo("AppProject", "");
    fires("argo-undeclared-project spec.project", &text, "team", &["web", "default"]);
}

#[test]
fn argo_undeclared_cluster() {
    let secret =
        object("v1", "Secret", "a, labels: {argocd.argoproj.io/secret-type: cluster}", "data: {name: ZXU=}");
    let text = argo("Application", "destination: {name: asia}") + &secret;
    fires("argo-undeclared-cluster spec.destination.name", &text, "asia", &["eu", "in-cluster"]);
}

#[test]
fn flux_git_without_ref() {
    let text = flux("source", "GitRepository", "a", "interval: 1m");
    fires("flux-git-without-ref spec.ref", &text, "interval: 1m", &["ref: {branch: main}"]);
}

#[test]
fn flux_undeclared_source() {
    let text = flux("kustomize", "Kustomization", "a", "sourceRef: {kind: Bucket, name: lost}")
        + &flux("source", "Bucket", "kept", "");
    fires("flux-undeclared-source spec.sourceRef.name", &text, "lost", &["kept", "flux-system"]);
}

#[test]
fn flux_undeclared_dependency() {
    let text = flux("helm", "HelmRelease", "a", "dependsOn: [{name: lost}]")
        + &flux("helm", "HelmRelease", "kept", "");
    fires("flux-undeclared-dependency spec.dependsOn[name=lost].name", &text, "lost", &["kept"]);
}

#[test]
fn a_rule_is_suppressed_by_an_annotation_or_by_the_settings() {
    let text = pod("image: app, command: [-v]")
        .replace("name: web", "name: web, annotations: {tenure.dev/skip-checks: 'server, command-is-flag'}");
    let disabled = ["unpinned-image".to_owned()];
    let context = Context {
        cluster: None,
        namespace: "shop",
        disabled: &disabled,
        references: &[],
        text_of: &|_| panic!(),
    };
    let mut report = run(&manifests(&text), &context);
    report.add_rejection(&manifests(&text)[0], "no".to_owned(), &context);
    assert_eq!((report.findings.len(), report.suppressed), (0, 3));
}

#[test]
fn a_repeated_key_is_an_error_if_it_hides_an_object_and_else_a_warning() {
    let found = |text: &str| {
        let report = with(text, None, run);
        let repeats = report.findings.iter().filter(|finding| finding.rule == "repeated-key");
        Vec::from_iter(repeats.map(|finding| (finding.line, finding.severity)))
    };
    let (error, warning) = (Severity::Error, Severity::Warning);
    let map = |name: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n");
    assert_eq!(found(&(map("a") + &map("b"))), [(5, warning), (6, error), (7, error)]);
    assert_eq!(found(&(map("a") + "data:\n  kind: x\n  kind: z\n")), [(7, warning)]);
    assert_eq!(found(&(map("a") + "data:\n  <<: {a: x}\n  <<: {b: x}\n  a: z\n")), []);
    assert_eq!(found(&(map("a") + "data: {x: a, x: b}\n")), [(5, warning)]);
    let item = r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a\":"}"#;
    let list = |more| format!("{{\"kind\": \"List\", \"items\": [\n{item}{more}}}]}}");
    assert_eq!(found(&list("")), []);
    assert_eq!(found(&list(",\n\"metadata\": {\"name\": \"b\"}")), [(3, error)]);
}

#[test]
fn a_finding_is_at_its_key_unless_the_object_was_generated() {
    let text = "apiVersion: v1
kind: PodList
items:
- metadata: {name: a}
- metadata: {name: b}
  spec:
    containers:
    - name: app
      image: app
";
    let position = |file: String| {
        let text_of = |_: &str| Some(file.clone());
        let report = run(
            &manifests(text),
            &Context { cluster: None, namespace: "", disabled: &[], references: &[], text_of: &text_of },
        );
        (report.findings[0].line, report.findings[0].column)
    };
    assert_eq!(position(text.to_owned()), (9, 7));
    assert_eq!(position(text.replace("image: app", "image: before-patch")), (5, 1));
    assert_eq!(position(object("tenure.dev/v1", "WebApp", "b", "spec: {}")), (5, 1));
}
