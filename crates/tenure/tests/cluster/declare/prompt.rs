//! Without `--yes`, an apply asks first.

use super::manifests::config;
use super::project::Project;

#[test]
fn only_a_yes_applies_the_plan() {
    let project = Project::new();
    project.declare(&[config("a")]);
    for answer in ["n\n", "\n", "yellow\n"] {
        project.apply_answering("", || answer).refuses_for("nothing was applied");
    }
    project.apply_answering("", || "").refuses_for("add --yes");
    project.assert_untouched();

    let run = project.apply_answering("", || "y\n").exits(0);
    assert!(run.stderr.contains("to create") && run.stderr.contains("Apply this to lab?"), "{run:?}");
    assert_eq!(run.steps(), ["ConfigMap/a create done"]);
    assert!(project.admin.has(&config("a")));
}

#[test]
fn with_nothing_to_do_nothing_is_asked() {
    let run = Project::applied(&[config("a")]).run("apply").exits(0);
    assert_eq!(run.steps(), ["ConfigMap/a unchanged done"]);
    assert_eq!(run.stderr, "");
}
