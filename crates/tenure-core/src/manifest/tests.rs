use super::*;

fn outcomes(file: &str, text: &str) -> Vec<String> {
    let line = |one: Manifest| format!("{} {} {} {}/{}", one.at, one.api, one.kind, one.namespace, one.name);
    parse_stream(&file.into(), text).map(|one| one.map_or_else(|error| error.to_string(), line)).collect()
}

fn pod(rest: &str) -> Result<Manifest, ManifestError> {
    parse_stream(&"f".into(), &format!("apiVersion: v1\nkind: Pod\n{rest}")).next().unwrap()
}

#[test]
fn a_stream_skips_empty_documents_and_goes_on_after_bad_ones() {
    let text = "# c\n---\n- 1\n---\na: b: c\n---\n# c\n{apiVersion: apps/v1, kind: X, metadata: {name: a}}";
    let expected = [
        "f:3: expected a Kubernetes object, but found a list",
        "f:5: invalid YAML: mapping values are not allowed in this context",
        "f:8 apps/v1 X /a",
    ];
    assert_eq!(outcomes("f", text), expected);
}

#[test]
fn list_items_have_their_own_lines_and_inherit_a_missing_type() {
    let text = "kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: a, namespace: shop}}
- apiVersion: apps/v1
  kind: DeploymentList
  items:
  - metadata: {name: b}
  - {kind: Pod, metadata: {name: c}}
- metadata: {name: d}
---
{kind: List, items: }";
    let expected = [
        "f:3 v1 Secret shop/a",
        "f:7 apps/v1 Deployment /b",
        "f:8: the object has no `apiVersion`",
        "f:9: the object has no `kind`",
    ];
    assert_eq!(outcomes("f", text), expected);
}

#[test]
fn an_inherited_type_is_part_of_the_object() {
    let text =
        "{\"apiVersion\": \"v1\", \"kind\": \"PodList\", \"items\": [\n{\"metadata\": {\"name\": \"a\"}}]}";
    let item = parse_stream(&"f".into(), text).next().unwrap().unwrap();
    assert_eq!(item.json.get(), r#"{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}"#);
    assert_eq!(item.at.line, 2);
}

#[test]
fn unusable_metadata_is_refused_without_its_value() {
    for (metadata, problem) in [
        ("", "the object has no `metadata.name`"),
        ("hunter2", "`metadata` must be a mapping, but is text"),
        ("{name: 12}", "`metadata.name` must be text, but reads as a number; put it in quotes"),
        ("{name: ..}", "`metadata.name` may not be `.` or `..`, or contain `/` or `%`"),
        ("{name: a%2f}", "`metadata.name` may not be `.` or `..`, or contain `/` or `%`"),
        ("{name: a, namespace: a/b}", "`metadata.namespace` may not be `.` or `..`, or contain `/` or `%`"),
        ("{name: a, labels: [a]}", "`metadata.labels` must be a mapping, but is a list"),
        (
            "{name: a, annotations: {b: no}}",
            "`metadata.annotations.b` must be text, but reads as a boolean; put it in quotes",
        ),
    ] {
        assert_eq!(pod(&format!("metadata: {metadata}")).unwrap_err().to_string(), format!("f:1: {problem}"));
    }
}

#[test]
fn hooks_and_generated_names_are_marked() {
    let plain = pod("metadata: {name: a, generateName: b-}").unwrap();
    assert_eq!((plain.name.as_str(), plain.hook, plain.obstacle), ("a", false, None));
    for key in ["helm.sh/hook", "argocd.argoproj.io/hook"] {
        let hook = pod(&format!("metadata: {{generateName: b-, annotations: {{{key}: x}}}}")).unwrap();
        assert_eq!(
            (hook.name.as_str(), hook.hook, hook.obstacle),
            ("b-", true, Some(Obstacle::GeneratedName))
        );
    }
}

#[test]
fn an_encrypted_document_is_kept_even_if_its_identity_is_unreadable() {
    let partly = pod("metadata: {name: a}\nsops: {version: 3}").unwrap();
    assert_eq!((partly.name.as_str(), partly.obstacle), ("a", Some(Obstacle::Encrypted)));
    let wholly = "apiVersion: &c ENC[AES256_GCM,data:a/b/c]\nkind: *c\nmetadata: {name: *c}\nsops: {}";
    assert_eq!(outcomes("f", wholly), ["f:1 <encrypted> <encrypted> /<encrypted>"]);
}

#[test]
fn a_selector_keeps_matching_and_encrypted_labels() {
    let selected = |rest| pod(rest).unwrap().is_selected_by(&"app=web,blank=".parse().unwrap());
    assert!(selected("metadata: {name: a, labels: {app: web, blank: }}"));
    assert!(!selected("metadata: {name: a, labels: {app: db}}\nsops: {}"));
    assert!(selected("metadata: {name: a, labels: {app: 'ENC[x]'}}\nsops: {}"));
}

#[test]
fn input_for_another_tool_gets_a_hint() {
    assert_eq!(
        outcomes("app/kustomization.yaml", "resources: [a.yaml]"),
        [
            "app/kustomization.yaml:1: the object has no `kind` (this looks like a kustomization: give its folder to -k)"
        ]
    );
    let hint = |text| parse_stream(&"f".into(), text).next().unwrap().unwrap_err().hint;
    let named = "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, metadata: {name: a}}";
    assert_eq!(hint(named), Some(Hint::Kustomization));
    assert_eq!(hint("name: {{ .Release.Name }}"), Some(Hint::HelmChart));
    assert_eq!(hint("{{- if .Values.on }}\nkind: Pod\n{{- end }}"), Some(Hint::HelmChart));
    assert_eq!(hint("summary: {{ $labels.job }} is down"), None);
}
