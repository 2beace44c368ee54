//! Naming an object, rightly and wrongly.

use tenure_lab::Grant;

use super::labs::still_namespace;
use super::objects::{config_map, secret, workload};
use super::reports::labels;
use crate::cli::Tenure;

const COMMANDS: [&str; 4] = ["why", "tree", "impact", "status"];

#[test]
fn an_object_is_named_as_for_kubectl() {
    let admin = still_namespace();
    admin.create(&workload("Deployment", "web"));
    for name in ["deploy/web", "Deployment/web", "deployments.apps web", "deployments.v1.apps/web"] {
        let report = admin.reader().tenure(&format!("why {name} -o json")).exits(0).json();
        assert_eq!(labels(&report["chain"]), ["Deployment/web"], "{name}");
    }
}

#[test]
fn an_unknown_type_is_bad_usage_and_gets_a_suggestion() {
    let reader = still_namespace().reader();
    for command in COMMANDS {
        let run = reader.tenure(&format!("{command} deploymnet/web")).exits(2);
        assert!(run.stderr.contains("no type `deploymnet`; did you mean `deployment`?"), "{run:?}");
    }
}

#[test]
fn an_unknown_name_is_a_finding_and_gets_a_similar_name_or_its_namespace() {
    let [admin, far] = [(); 2].map(|()| still_namespace());
    admin.create(&config_map("settings"));
    far.create(&config_map("only-far"));
    for command in COMMANDS {
        let text = admin.reader().tenure(&format!("{command} configmap/setings")).exits(1).stdout;
        assert!(text.contains("not found; did you mean settings?"), "{command}: {text}");
    }
    let text = admin.reader().tenure("why configmap/only-far").exits(1).stdout;
    assert!(text.contains(&format!("did you mean only-far -n {}?", far.namespace)), "{text}");
}

#[test]
fn a_name_that_may_not_be_listed_is_never_suggested() {
    let admin = still_namespace();
    admin.create(&secret("password"));
    let user = admin.user_with(&[Grant::new(&["get"], &["secrets"])]);
    let text = user.tenure("why secret/pasword").exits(1).stdout;
    assert!(text.contains("not found") && !text.contains("password"), "{text}");
}
