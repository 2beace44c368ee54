//! `apply` verifies a built folder before it looks for a cluster.

use std::fs;

use crate::{Home, Run};

/// Version 1 of the format, which later releases must still verify. Its digests are from `sha256sum`.
const INTEGRITY: &str = include_str!("fixtures/built-v1/integrity.json");
const A: &str = include_str!("fixtures/built-v1/configmap_a.yaml");
const B: &str = include_str!("fixtures/built-v1/configmap_b.yaml");

fn with_build() -> Home {
    let home = Home::new();
    for (name, text) in [("integrity.json", INTEGRITY), ("configmap_a.yaml", A), ("configmap_b.yaml", B)] {
        home.write(&format!("built/{name}"), text);
    }
    home
}

fn apply(home: &Home, input: &str) -> Run {
    home.run(&format!("apply --yes --set shop {input}"))
}

#[test]
fn an_intact_build_gets_as_far_as_needing_a_cluster() {
    apply(&with_build(), "-f built").refuses_for(&["no cluster is configured"]);
}

#[test]
fn a_build_writes_version_1() {
    let home = with_build();
    home.run("build -f built --out again").succeeds();
    assert_eq!(fs::read_to_string(home.path("again/integrity.json")).unwrap(), INTEGRITY);
}

#[test]
fn every_manifest_that_changed_vanished_or_is_new_is_named_however_the_folder_is_reached() {
    let home = with_build();
    home.write("built/configmap_a.yaml", A.replace("name: a", "name: z"));
    fs::remove_file(home.path("built/configmap_b.yaml")).unwrap();
    home.write("built/c.yaml", B);
    let faults = ["configmap_a.yaml has changed", "configmap_b.yaml has vanished", "c.yaml is new"];
    for input in ["-f built", "-f built/configmap_a.yaml", "-R -f ."] {
        apply(&home, input).refuses_for(&faults);
    }
    crate::finish(
        home.command("apply --yes --set shop -f configmap_a.yaml").current_dir(home.path("built")),
        "",
    )
    .refuses_for(&faults);
}

#[test]
fn a_list_of_digests_that_was_edited_or_cannot_be_understood_is_refused() {
    for (from, to, cause) in [
        (r#""composite": ""#, r#""composite": "0"#, "integrity.json has changed"),
        (r#""version": 1"#, r#""version": 2"#, "newer Tenure"),
        ("sha256", "md5", "damaged"),
        ("}", "", "damaged"),
    ] {
        let home = with_build();
        home.write("built/integrity.json", INTEGRITY.replace(from, to));
        apply(&home, "-f built").refuses_for(&[cause]);
    }
}

#[test]
fn part_of_a_build_prunes_nothing_and_a_digest_pins_the_whole() {
    let home = with_build();
    apply(&home, "-f built/configmap_a.yaml --prune").refuses_for(&["--prune needs the whole set"]);
    let integrity: serde_json::Value = serde_json::from_str(INTEGRITY).unwrap();
    let pinned = format!("-f built --digest {}", integrity["composite"].as_str().unwrap());
    apply(&home, &pinned).refuses_for(&["no cluster is configured"]);
    home.write("unreviewed.yaml", A.replace("name: a", "name: z"));
    apply(&home, &format!("{pinned} -f unreviewed.yaml")).refuses_for(&["not the one build"]);
    fs::remove_file(home.path("built/integrity.json")).unwrap();
    apply(&home, &pinned).refuses_for(&["not the one build"]);
}
