use serde_json::json;
use tenure_core::path::Key;
use tenure_core::path::Step::{Field, Item, Member};

use super::*;

const POD: &str = "apiVersion: v1
kind: Pod
metadata:
  name: web
  finalizers: [a/one, 'a/two']
spec:
  containers:
  - name: proxy
    image: &image proxy:1
  - name: app # the shop
    image: \"shöp:2\"  # pinned
    ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53}]
    env: [{name: A, value: x}, {name: A, value: z}]
  - {name: again, image: *image}
";

fn load(text: &str) -> Vec<Manifest> {
    crate::stream::load("app.yaml", text.as_bytes()).unwrap()
}

fn value_in<'t>(text: &'t str, manifest: &Manifest, path: &FieldPath) -> Result<&'t str, LocateError> {
    Ok(&text[Locator::new(text).spans(manifest, path)?.value.bytes])
}

fn in_container(name: &str, rest: &[path::Step<'_>]) -> FieldPath {
    let name = json!(name);
    let container = [Field("spec"), Field("containers"), Item(vec![Key { name: "name", value: &name }])];
    FieldPath::new(&[&container, rest].concat())
}

#[test]
fn a_value_and_its_key_are_found_in_a_later_document_whatever_the_encoding() {
    let text = format!("# é\n---\n{}---\n{POD}", POD.replace("web", "other"));
    for text in [text.replace('\n', "\r\n"), format!("\u{FEFF}{text}"), text] {
        let spans =
            Locator::new(&text).spans(&load(&text)[1], &in_container("app", &[Field("image")])).unwrap();
        assert_eq!((&text[spans.key.unwrap().bytes], &text[spans.value.bytes]), ("image", "\"shöp:2\""));
        let (start, end) = (Position { line: 28, column: 12 }, Position { line: 28, column: 20 });
        assert_eq!((spans.value.start, spans.value.end), (start, end));
    }
}

#[test]
fn a_list_item_is_found_by_its_value_or_by_keys_that_may_be_defaulted() {
    let (pod, number, two) = (&load(POD)[0], json!(53), json!("a/two"));
    let port = |protocol: Value| {
        let keys =
            vec![Key { name: "containerPort", value: &number }, Key { name: "protocol", value: &protocol }];
        value_in(POD, pod, &in_container("app", &[Field("ports"), Item(keys)]))
    };
    assert_eq!(port(json!("UDP")), Ok("{containerPort: 53, protocol: UDP}"));
    assert_eq!(port(json!("TCP")), Ok("{containerPort: 53}"));
    let finalizer = FieldPath::new(&[Field("metadata"), Field("finalizers"), Member(&two)]);
    assert_eq!(value_in(POD, pod, &finalizer), Ok("'a/two'"));
}

#[test]
fn objects_are_told_apart_in_lists_and_on_one_line() {
    let map = |namespace: &str, value: &str| {
        let metadata = json!({"name": "a", "namespace": namespace});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"k": value}})
    };
    let (first, second) = (map("one", "1"), map("two", "2"));
    let list = json!({"kind": "List", "items": [first, {"kind": "List", "items": [second]}]});
    let typed = "apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n  data: {k: \"1\"}\n\
                 - metadata: {name: b}\n  data: {k: \"2\"}\n";
    let texts = [
        format!("\u{FEFF}{list}"),
        format!("{list:#}"),
        tenure_yaml::to_yaml(&list),
        format!("{first}{second}"),
    ];
    for text in texts.iter().map(String::as_str).chain([typed]) {
        let (mut locator, path) = (Locator::new(text), FieldPath::of_fields(&["data", "k"]));
        let value = |manifest| &text[locator.spans(manifest, &path).unwrap().value.bytes];
        assert_eq!(Vec::from_iter(load(text).iter().map(value)), ["\"1\"", "\"2\""], "{text}");
    }
}

#[test]
fn what_is_not_written_in_one_place_has_a_reason_and_no_span() {
    let (pod, name) = (&load(POD)[0], json!("A"));
    let refusal = |path| value_in(POD, pod, &path).unwrap_err().to_string();
    assert_eq!(
        refusal(in_container("again", &[Field("image")])),
        "the value comes from the alias on line 14"
    );
    assert_eq!(refusal(in_container("app", &[Field("args")])), "the value is not written in the file");
    assert_eq!(refusal(in_container("gone", &[])), "the value is not written in the file");
    let variable = in_container("app", &[Field("env"), Item(vec![Key { name: "name", value: &name }])]);
    assert_eq!(refusal(variable), "more than one list item or object fits");
}

#[test]
fn a_patched_value_or_a_generated_object_has_no_span() {
    let patched = &load(&POD.replace("shöp:2", "shöp:3"))[0];
    assert_eq!(value_in(POD, patched, &in_container("app", &[Field("image")])), Err(LocateError::Differs));
    assert_eq!(value_in(POD, patched, &in_container("app", &[Field("name")])), Ok("app"));

    let composite =
        "apiVersion: tenure.dev/v1\nkind: WebApp\nmetadata: {name: a}\nspec: {image: i, replicas: 3}\n";
    let replicas = FieldPath::of_fields(&["spec", "replicas"]);
    assert_eq!(value_in(composite, &load(composite)[0], &replicas), Err(LocateError::NoObject));
}
