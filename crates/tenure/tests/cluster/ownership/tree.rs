//! The members in a `tree`, and its graph formats.

use serde_json::json;
use tenure_lab::{Grant, Session};

use super::labs::still_namespace;
use super::objects::{Manifest, config_map, controller, kustomization, remote, secret, stale, waiting_pod};
use super::reports::{has_gap, labels, line, lines};
use crate::cli::Tenure;

/// The Kustomization `apps`, which lists a ConfigMap that controls a crash-looping Pod.
fn failing_app() -> Session<'static> {
    let admin = still_namespace();
    let member = admin.create(&config_map("member"));
    admin.create(&waiting_pod("worker", "CrashLoopBackOff").under(controller(&member)));
    admin.create(&kustomization("apps", &admin.namespace, &["ConfigMap/member", "ConfigMap/missing"]));
    admin
}

#[test]
fn present_members_are_listed_with_their_dependents_and_missing_ones_counted() {
    let reader = failing_app().reader();
    reader.tenure("snapshot -A --include-secrets --out all.snapshot").exits(0);
    for source in ["", "--from all.snapshot"] {
        let arguments = format!("tree ks/apps -n {} -o json {source}", reader.namespace);
        let report = reader.tenure(&arguments).exits(0).json();
        assert_eq!(
            lines(&report["nodes"], &["/via", "/parent", "/health/state"]),
            [
                "ConfigMap/member member Kustomization/apps failing",
                "Pod/worker owner ConfigMap/member failing"
            ]
        );
        assert_eq!(report["list"], json!({"state": "recorded", "missing": 1, "withheld": 0, "unknown": 0}));
        assert_eq!(report["health"]["reason"], "CrashLoopBackOff");
        assert_eq!(line(&report["health"]["from"], &[]), "Pod/worker");
    }
}

#[test]
fn withheld_members_are_counted_whether_or_not_they_exist_and_never_named() {
    let admin = still_namespace();
    admin.create(&config_map("open"));
    admin.create(&secret("hidden-present"));
    let members = ["ConfigMap/open", "Secret/hidden-present", "Secret/hidden-absent"];
    admin.create(&kustomization("apps", &admin.namespace, &members));
    let user = admin.user_with(&[Grant::read(&["configmaps", "kustomizations"])]);

    let report = user.tenure("tree ks/apps -o json").exits(3).json();
    assert_eq!(labels(&report["nodes"]), ["ConfigMap/open"]);
    assert_eq!(report["list"], json!({"state": "recorded", "missing": 0, "withheld": 2, "unknown": 0}));
    for format in ["json", "text", "mermaid", "dot"] {
        let run = user.tenure(&format!("tree ks/apps -o {format}")).exits(3);
        assert!(run.stdout.contains("open") && !format!("{run:?}").contains("hidden"), "{run:?}");
    }
}

#[test]
fn a_list_of_another_cluster_has_no_members_here() {
    let admin = still_namespace();
    admin.create(&config_map("namesake"));
    admin.create(&kustomization("edge", &admin.namespace, &["ConfigMap/namesake"]).with(remote()));
    let report = admin.reader().tenure("tree ks/edge -o json").exits(0).json();
    assert_eq!(report["nodes"], json!([]));
    assert_eq!(report["list"], json!({"state": "remote", "missing": 0, "withheld": 0, "unknown": 0}));
}

#[test]
fn a_list_that_is_out_of_date_makes_the_tree_partial() {
    let admin = still_namespace();
    admin.create(&config_map("former"));
    admin.create(&kustomization("behind", &admin.namespace, &["ConfigMap/former"]).with(stale()));
    let report = admin.reader().tenure("tree ks/behind -o json").exits(3).json();
    assert_eq!(report["nodes"], json!([]));
    assert_eq!(report["list"]["state"], "unreadable");
    assert!(has_gap(&report, "Kustomization", "not-synced"), "{report}");
}

fn drawn(format: &str) -> String {
    let reader = failing_app().reader();
    reader.tenure(&format!("tree ks/apps -o {format}")).exits(0).stdout.replace(&reader.namespace, "shop")
}

#[test]
fn mermaid_has_a_dotted_edge_to_a_member_and_a_solid_one_to_a_dependent() {
    let expected = r#"flowchart LR
  n0["Kustomization shop/apps<br>failing CrashLoopBackOff"]
  style n0 stroke:#cf222e,stroke-width:2px
  n1["ConfigMap shop/member<br>failing CrashLoopBackOff"]
  style n1 stroke:#cf222e,stroke-width:2px
  n0 -.-> n1
  n2["Pod shop/worker<br>failing CrashLoopBackOff"]
  style n2 stroke:#cf222e,stroke-width:2px
  n1 --> n2
"#;
    assert_eq!(drawn("mermaid"), expected);
}

#[test]
fn dot_has_a_dashed_edge_to_a_member_and_a_solid_one_to_a_dependent() {
    let expected = r##"digraph tree {
  rankdir=LR;
  node [shape=box, style=rounded, penwidth=2];
  n0 [label="Kustomization shop/apps\nfailing CrashLoopBackOff", color="#cf222e"];
  n1 [label="ConfigMap shop/member\nfailing CrashLoopBackOff", color="#cf222e"];
  n0 -> n1 [style=dashed];
  n2 [label="Pod shop/worker\nfailing CrashLoopBackOff", color="#cf222e"];
  n1 -> n2;
}
"##;
    assert_eq!(drawn("dot"), expected);
}

#[test]
fn a_quote_in_the_cluster_s_text_does_not_end_a_label() {
    let admin = still_namespace();
    admin.create(&waiting_pod("odd", r#"Said"No"\"#));
    let drawn = |format| admin.reader().tenure(&format!("tree pod/odd -o {format}")).exits(0).stdout;
    let [mermaid, dot] = ["mermaid", "dot"].map(drawn);
    assert!(mermaid.contains(r#"failing Said#34;No#34;#92;"]"#), "{mermaid}");
    assert!(dot.contains(r#"failing Said\"No\"\\", color"#), "{dot}");
}
