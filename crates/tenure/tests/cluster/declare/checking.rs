//! What a cluster adds to `check`.

use serde_json::json;

use super::manifests::{config, deployment, namespace, with, within};
use super::project::Project;

const MISTAKES: &str = "\
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selektor: {app: web}
  ports:
    - port: eighty
---
apiVersion: nowhere.example.com/v1
kind: Gadget
metadata: {name: g}
";

#[test]
fn the_cluster_s_schemas_find_unknown_fields_and_kinds_and_wrong_types() {
    let project = Project::new();
    project.admin.write("deploy/web.yaml", MISTAKES);
    let run = project.run("check").exits(1);
    assert_eq!(
        run.rows("findings", &["rule", "line"]),
        ["unknown-field 5", "wrong-type 7", "unknown-kind 10"]
    );
    assert_eq!(project.run("check --offline").exits(0).json()["findings"], json!([]));
    assert_eq!(project.user.writes().len(), 0);
}

#[test]
fn only_server_finds_what_validation_refuses_and_it_stores_nothing() {
    let project = Project::new();
    let new = format!("{}-new", project.admin.namespace);
    let invalid = with(deployment("web", 1), json!({"spec": {"replicas": -1}}));
    project.declare(&[config("a"), invalid, namespace(&new), within(&new, config("b"))]);

    assert_eq!(project.run("check").exits(0).json()["findings"], json!([]));
    let run = project.run("check --server").exits(1);
    assert_eq!(run.rows("findings", &["rule"]), ["server"]);
    assert_eq!(run.json()["findings"][0]["object"]["name"], "web");
    project.assert_untouched();
}
