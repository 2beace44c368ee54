//! A set is a standard ApplySet, which `diff` and `status` can ask about.

use serde_json::json;

use super::manifests::{config, deployment};
use super::project::{PART_OF, Project, parent};

const KUBECTL_APPLY: &str = "KUBECTL_APPLYSET=true kubectl apply --prune --applyset=shop -n $NS -f deploy";

#[test]
fn kubectl_and_tenure_write_the_same_parent_and_each_refuses_the_other_s() {
    let project = Project::new();
    project.declare(&[config("a"), deployment("web", 0)]);
    project.admin.bash(KUBECTL_APPLY);
    let (id, kinds) = (project.set_id(), project.recorded("contains-group-kinds"));
    project.apply("").refuses_for("kubectl/v");
    project.assert_untouched();

    project.admin.kubectl("delete secret/shop configmap/a deployment/web");
    project.apply("").exits(0);
    assert_eq!(project.set_id(), id);
    assert_eq!(project.recorded("contains-group-kinds"), kinds);
    let metadata = project.live(&config("a"))["metadata"].take();
    assert_eq!(metadata["labels"], json!({PART_OF: id, "app.kubernetes.io/managed-by": "tenure"}));
    assert_eq!(metadata["managedFields"][0]["manager"], "tenure:shop");
    let refusal = project.admin.try_bash(KUBECTL_APPLY).unwrap_err();
    assert!(refusal.contains("tenure"), "{refusal}");
}

#[test]
fn a_secret_that_has_the_name_of_the_set_is_not_made_its_parent() {
    let project = Project::new();
    project.admin.create(&parent());
    project.declare(&[config("a")]);
    project.apply("--force-conflicts").refuses_for("is not the parent");
    project.declare(&[parent()]);
    project.apply("").refuses_for("the set's own parent");
    project.assert_untouched();
}

#[test]
fn a_member_that_is_no_longer_declared_is_extra() {
    let project = Project::applied(&[config("a"), config("old")]);
    project.admin.create(&config("stranger"));
    project.declare(&[config("a")]);
    assert_eq!(project.run("diff").exits(1).verdicts(), ["ConfigMap/a in-sync", "ConfigMap/old extra"]);
}

#[test]
fn owned_makes_an_object_without_the_label_unobserved_and_never_missing() {
    let project = Project::applied(&[config("a")]);
    project.admin.create(&config("foreign"));
    project.declare(&[config("a"), config("foreign")]);

    assert_eq!(project.run("diff").exits(0).verdicts(), ["ConfigMap/a in-sync", "ConfigMap/foreign in-sync"]);
    let verdicts = project.run("diff --owned").exits(3).verdicts();
    assert_eq!(verdicts, ["ConfigMap/a in-sync", "ConfigMap/foreign unobserved filtered"]);

    let reads = |command, code| project.run(command).exits(code).rows("objects", &["name", "read"]);
    assert_eq!(reads("status", 0), ["a present", "foreign present"]);
    assert_eq!(reads("status --owned", 3), ["a present", "foreign unobserved"]);
}
