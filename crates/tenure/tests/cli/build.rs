//! `tenure build`, and `check` of what a composite comes to.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::Home;

const WEB: &str =
    "{apiVersion: tenure.dev/v1, kind: WebApp, metadata: {name: web}, spec: {image: 'nginx:1.27.3'}}";
const NAMESPACE: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
const SECRET: &str = "
apiVersion: v1
kind: Secret
metadata: {name: db, labels: {app.kubernetes.io/managed-by: vault}}
stringData: {password: hunter2}
";

fn with_sources() -> Home {
    let home = Home::new();
    for (name, text) in [("web.yaml", WEB), ("namespace.yaml", NAMESPACE), ("secret.yaml", SECRET)] {
        home.write(name, text);
    }
    home
}

fn names_in(home: &Home, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(home.path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn the_same_objects_give_the_same_bytes_in_any_order_and_when_built_again() {
    let home = with_sources();
    let built = home.run("build -f web.yaml -f secret.yaml -f namespace.yaml").succeeds();
    assert_eq!(home.run("build -f namespace.yaml -f secret.yaml -f web.yaml").succeeds(), built);
    home.write("built.yaml", &built);
    assert_eq!(home.run("build -f built.yaml").succeeds(), built);
}

#[test]
fn objects_come_in_an_order_that_applies_and_are_marked_unless_they_have_a_manager() {
    let built = with_sources().run("build -f web.yaml -f secret.yaml -f namespace.yaml -o json").succeeds();
    let built: Value = serde_json::from_str(&built).unwrap();
    let row = |it: &Value| json!([it["kind"], it["metadata"]["labels"]["app.kubernetes.io/managed-by"]]);
    assert_eq!(
        Value::from_iter(built["items"].as_array().unwrap().iter().map(row)),
        json!([
            ["Namespace", "tenure"],
            ["Secret", "vault"],
            ["Service", "tenure"],
            ["Deployment", "tenure"]
        ])
    );
}

#[test]
fn out_keeps_a_secret_private_and_replaces_the_earlier_build() {
    let home = with_sources();
    home.run("build -f secret.yaml -f namespace.yaml --out built").succeeds();
    assert_eq!(names_in(&home, "built"), ["integrity.json", "namespace_shop.yaml", "secret_db.yaml"]);
    assert_eq!(home.path("built/secret_db.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    home.run("build -f namespace.yaml --out built").succeeds();
    assert_eq!(names_in(&home, "built"), ["integrity.json", "namespace_shop.yaml"]);
}

#[test]
fn out_refuses_a_folder_with_other_manifests() {
    let home = with_sources();
    home.write("deploy/mine.yaml", NAMESPACE);
    home.run("build -f web.yaml --out deploy").refuses_for(&["mine.yaml"]);
    assert_eq!(names_in(&home, "deploy"), ["mine.yaml"]);
}

#[test]
fn a_fresh_web_app_draws_a_warning_only_if_its_image_is_not_pinned() {
    let home = with_sources();
    let rules = || {
        let report = home.run("check -f web.yaml --offline -o json").succeeds();
        let report: Value = serde_json::from_str(&report).unwrap();
        Value::from_iter(report["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].clone()))
    };
    assert_eq!(rules(), json!([]));
    home.write("web.yaml", WEB.replace("1.27.3", "latest"));
    assert_eq!(rules(), json!(["unpinned-image"]));
}
