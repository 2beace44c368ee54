//! `--prune` is refused where an object may be undeclared by accident.

use super::manifests::config;
use super::project::Project;
use crate::cli::{Run, Tenure};

fn yaml(name: &str) -> String {
    serde_yaml_ng::to_string(&config(name)).unwrap()
}

/// The set has `kept`, which `kept.yaml` declares, and `old`.
fn with_leftover() -> Project<'static> {
    let project = Project::applied(&[config("kept"), config("old")]);
    project.admin.write("kept.yaml", yaml("kept"));
    project
}

fn prune(project: &Project, sources: &str) -> Run {
    project.user.tenure(&format!("apply --set shop --prune --dry-run -o json {sources}"))
}

#[test]
fn a_source_that_yields_nothing_is_named_with_the_flag_that_allows_it() {
    let project = with_leftover();
    let files = [
        ("empty.yaml", ""),
        ("mixed/comment.yaml", "# soon\n---\n"),
        ("mixed/kept.yaml", &yaml("kept")),
        ("hollow/README.md", "none"),
        ("bare/kustomization.yaml", "resources: []"),
        ("overlay/kustomization.yaml", "resources: [kept.yaml, ../bare]"),
        ("overlay/kept.yaml", &yaml("kept")),
        ("gutted/kustomization.yaml", "resources: [kept.yaml, old.yaml]"),
        ("gutted/kept.yaml", &yaml("kept")),
        ("gutted/old.yaml", ""),
        ("composed/kustomization.yaml", "{resources: [kept.yaml], components: [part]}"),
        ("composed/kept.yaml", &yaml("kept")),
        (
            "composed/part/kustomization.yaml",
            "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [old.yaml]}",
        ),
        ("composed/part/old.yaml", ""),
        ("unmounted/kept.yaml", &yaml("kept")),
        ("submodule/kept.yaml", &yaml("kept")),
        ("nested/kept.yaml", &yaml("kept")),
        ("nested/more/old.yaml", &yaml("old")),
        ("linked/kept.yaml", &yaml("kept")),
    ];
    files.iter().for_each(|(name, text)| project.admin.write(name, text));
    project
        .admin
        .bash("ln -s ../nested/more linked/more; ln -s ../nowhere unmounted/more; mkdir submodule/more");
    for (sources, culprit) in [
        ("-f kept.yaml -f -", "-"),
        ("-f kept.yaml -f empty.yaml", "empty.yaml"),
        ("-f mixed", "mixed/comment.yaml"),
        ("-f kept.yaml -f hollow", "hollow"),
        ("-f kept.yaml -k bare", "bare"),
        ("-k overlay", "overlay/../bare"),
        ("-k gutted", "gutted/old.yaml"),
        ("-k composed", "composed/part/old.yaml"),
        ("-Rf unmounted", "unmounted/more"),
        ("-Rf submodule", "submodule/more"),
        ("-f nested", "nested/more"),
        ("-Rf linked", "linked/more"),
    ] {
        let flag = format!("--allow-empty {culprit}");
        prune(&project, sources).refuses_for(&flag);
        prune(&project, &format!("{sources} --allow-empty kept.yaml")).refuses_for(&flag);
        let steps = prune(&project, &format!("{sources} {flag}")).exits(0).steps();
        assert_eq!(steps, ["ConfigMap/kept unchanged done", "ConfigMap/old prune planned"], "{sources}");
    }
}

#[test]
fn what_hides_nothing_stops_no_prune() {
    let project = with_leftover();
    project.admin.write("tree/.github/ci.yml", "jobs: {}");
    project.admin.write("tree/kept.yaml", yaml("kept"));
    project.admin.write("tree/more/new.yaml", yaml("new"));
    assert_eq!(prune(&project, "-f tree -f tree/more").exits(0).steps().len(), 3);
    // With nothing to delete, an empty file can do no harm.
    project.admin.write("deploy/empty.yaml", "");
    project.apply("--prune").exits(0);
}

#[test]
fn two_documents_that_lost_their_separator_prune_nothing() {
    let project = with_leftover();
    let joined = yaml("old") + &yaml("kept");
    project.admin.write("joined.yaml", &joined);
    prune(&project, "-f joined.yaml")
        .refuses_for("joined.yaml:10: a second `kind` hides the object above it");
    project.admin.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    project.admin.write("chart/templates/all.yaml", &joined);
    project.set_sources("charts = [{chart = 'chart'}]");
    project.apply("--prune").refuses_for("a second `kind`");
    assert!(project.admin.has(&config("old")));
}

#[test]
fn a_build_remembers_that_its_sources_were_incomplete() {
    let project = with_leftover();
    project.admin.write("empty.yaml", "");
    let build = |flags: &str| {
        project.user.tenure(&format!("build -f kept.yaml -f empty.yaml --out built {flags}")).exits(0)
    };
    assert!(build("").stderr.starts_with("warning: empty.yaml declares no object"));
    prune(&project, "-f built")
        .refuses_for("built must be built again. When it was built, empty.yaml declares no object");
    assert_eq!(build("--allow-empty empty.yaml").stderr, "");
    assert_eq!(prune(&project, "-f built").exits(0).steps().len(), 2);
}
