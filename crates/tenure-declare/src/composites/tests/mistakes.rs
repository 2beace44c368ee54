use super::{document, read};

fn mistake(kind: &str, spec: &str) -> String {
    read(&document(kind, spec)).unwrap_err()
}

#[test]
fn a_mistake_gives_its_line_and_never_its_value() {
    let cases = [
        ("replcas: 2", "6: `spec.replcas` is not an input; did you mean `replicas`?"),
        ("cpuLimt: 2", "6: `spec.cpuLimt` is not an input; did you mean `cpuLimit`?"),
        ("env:\n  - name: A\n    vlaue: b", "8: `spec.env[0].vlaue` is not an input; did you mean `value`?"),
        ("env:\n  - value: b", "7: `spec.env[0].name` is required"),
        (
            "env: [{name: A, value: 1}]",
            "6: `spec.env[0].value` must be text, not a whole number; put it in quotes",
        ),
        ("port: hunter2", "6: `spec.port` must be a whole number, not text"),
        ("port: 70000", "6: `spec.port` must be at most 65535"),
        ("replicas: -1", "6: `spec.replicas` must be at least 0"),
        ("memoryLimit: 1GB", "6: `spec.memoryLimit` must be a quantity, such as 500m or 1Gi"),
        ("ingressTlsSecret: s", "4: `spec.ingressHost` is required by the other inputs of the Ingress"),
        (
            "ingressPaths: [{path: /, pathType: prefix}]",
            "6: `spec.ingressPaths[0].pathType` is not a known choice; did you mean `Prefix`?",
        ),
        (
            "defaults:\n    deploymnt: {}",
            "7: `spec.defaults.deploymnt` is not an object that these inputs give; did you mean `deployment`?",
        ),
        ("defaults: {service: {kind: 1}}", "6: `spec.defaults` breaks an object's type or metadata"),
    ];
    for (input, message) in cases {
        assert_eq!(mistake("WebApp", &format!("\n  image: i:1\n  {input}")), format!("app.yaml:{message}"));
    }
}

#[test]
fn a_misspelt_required_input_is_not_called_missing() {
    assert_eq!(
        mistake("WebApp", "{imag: i}"),
        "app.yaml:4: `spec.imag` is not an input; did you mean `image`?"
    );
    assert_eq!(mistake("WebApp", "{}"), "app.yaml:4: `spec.image` is required");
}

#[test]
fn an_unknown_kind_or_version_in_the_group_is_refused() {
    assert_eq!(mistake("Webapp", "{}"), "app.yaml:2: `kind` is not a composite; did you mean `WebApp`?");
    let error = read(&document("WebApp", "{image: i}").replace("/v1", "/v2")).unwrap_err();
    assert_eq!(error, "app.yaml:1: `apiVersion` must be tenure.dev/v1");
}

#[test]
fn a_composite_that_needs_its_namespace_asks_for_it() {
    let ray = "{cluster: {image: i, head: {resources: {cpu: 1, memory: 4Gi}}, workerGroups: []}}";
    for (kind, spec) in [("NodeAgent", "{image: i, rbacRules: []}"), ("RayCluster", ray)] {
        let error = read(&document(kind, spec).replace(", namespace: demo", "")).unwrap_err();
        assert!(error.starts_with("app.yaml:3: `metadata.namespace` is required"), "{error}");
    }
}

#[test]
fn a_mistake_in_a_list_has_its_own_line() {
    let item = document("WebApp", "{}").replace('\n', "\n  ");
    let error = read(&format!("apiVersion: v1\nkind: List\nitems:\n- {item}")).unwrap_err();
    assert_eq!(error, "app.yaml:7: `spec.image` is required");
}

#[test]
fn a_mistake_that_kustomize_passed_on_is_traced_to_its_source() {
    let (file, text) = (tempfile::NamedTempFile::new().unwrap(), document("WebApp", "{}"));
    std::fs::write(&file, format!("{text}---\n{text}")).unwrap();
    let name = file.path().to_string_lossy();
    let built = crate::stream::load_unexpanded(&name, file.as_file()).unwrap().split_off(1);
    let error = crate::composites::document::expand(built, None).unwrap_err();
    assert_eq!(error.to_string(), format!("{name}:9: `spec.image` is required"));
}

#[test]
fn inputs_built_in_rust_are_checked_as_those_in_yaml_are() {
    let mut app = crate::composites::WebApp::new("nginx:1");
    app.replicas = Some(u32::MAX);
    let error = app.objects(&crate::composites::Metadata::new("shop")).unwrap_err();
    assert_eq!(error.to_string(), "`spec.replicas` must be at most 2147483647");
}
