//! `tenure init`

use std::fs;

use crate::Home;

const KUBECONFIG: &str = r#"
current-context: 'a "quoted" name'
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]
users: [{name: u, user: {}}]
contexts: [{name: 'a "quoted" name', context: {cluster: c, user: u, namespace: shop}}]
"#;

#[test]
fn the_starter_binds_dev_to_the_current_context_and_builds() {
    let home = Home::new();
    home.write(".kube/config", KUBECONFIG);
    home.run("init").succeeds();
    let starter = fs::read_to_string(home.path("tenure.toml")).unwrap();
    assert!(starter.contains("context = \"a \\\"quoted\\\" name\"\nnamespace = \"shop\"\n"), "{starter}");

    home.write("deploy/below/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    assert!(home.run("build -e dev").succeeds().contains("kind: ConfigMap"));
}

#[test]
fn with_no_kubeconfig_the_starter_names_no_real_context() {
    let home = Home::new();
    home.run("init").succeeds();
    home.write(".kube/config", KUBECONFIG);
    home.run("scan -e dev").refuses_for(&["name-your-context-here", "quoted"]);
}

#[test]
fn an_existing_file_is_left_as_it_is() {
    let home = Home::new();
    home.write("tenure.toml", "# mine\n");
    home.run("init").refuses_for(&["exists already"]);
    assert_eq!(fs::read_to_string(home.path("tenure.toml")).unwrap(), "# mine\n");
}
