//! Nothing is taken from another manager or another set unasked.

use serde_json::json;

use super::manifests::{config, with};
use super::project::{PART_OF, Project};
use crate::cli::Tenure;

#[test]
fn a_conflict_is_named_and_blocks_everything_until_it_is_forced() {
    let project = Project::applied(&[config("a")]);
    project.admin.kubectl(r#"patch configmap a --field-manager=hotfix -p '{"data": {"colour": "blue"}}'"#);
    project.declare(&[config("a"), config("b")]);
    let writes = project.real_writes();

    let run = project.apply("").exits(1);
    assert_eq!(run.steps(), ["ConfigMap/a update blocked", "ConfigMap/b create planned"]);
    assert_eq!(run.entry("ConfigMap")["conflicts"], json!([{"manager": "hotfix", "path": "data.colour"}]));
    let text = project.user.tenure("apply -e dev --yes").exits(1).stdout;
    assert!(text.contains("data.colour is owned by hotfix"), "{text}");
    assert_eq!(project.real_writes(), writes);

    let run = project.apply("--force-conflicts").exits(0);
    assert_eq!(run.steps(), ["ConfigMap/a update done", "ConfigMap/b create done"]);
    assert_eq!(project.live(&config("a"))["data"], json!({"colour": "red"}));
}

#[test]
fn a_takeover_from_client_side_apply_forces_no_other_manager() {
    let project = Project::new();
    project.declare(&[config("a")]);
    project.admin.kubectl("apply -f deploy");
    project.admin.kubectl(r#"patch configmap a --field-manager=hotfix -p '{"data": {"size": "L"}}'"#);
    project.declare(&[with(config("a"), json!({"data": {"colour": "blue", "size": "S"}}))]);

    let conflicts = project.apply("").exits(1).entry("ConfigMap")["conflicts"].take();
    assert_eq!(conflicts, json!([{"manager": "hotfix", "path": "data.size"}]));
    project.assert_untouched();
}

#[test]
fn a_member_of_another_set_is_taken_only_by_force_and_its_old_set_then_spares_it() {
    let project = Project::applied(&[config("a")]);
    let label = || project.live(&config("a"))["metadata"]["labels"][PART_OF].take();

    assert_eq!(project.apply("--set rival").exits(1).steps(), ["ConfigMap/a update blocked"]);
    assert_eq!(label(), project.set_id());
    assert_eq!(project.apply("--set rival --force-conflicts").exits(0).steps(), ["ConfigMap/a update done"]);
    assert_ne!(label(), project.set_id());

    project.declare(&[config("b")]);
    assert_eq!(project.apply("--prune").exits(0).steps(), ["ConfigMap/b create done"]);
    assert!(project.admin.has(&config("a")));
}
