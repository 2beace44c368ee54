//! A user gets every answer that their rights allow, and what they may not read is never called missing.

use tenure_lab::{Grant, Lab, Session};

use crate::cli::Tenure;

const APP: &str = "
{apiVersion: v1, kind: ConfigMap, metadata: {name: edited}, data: {level: info}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: deleted}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: untouched}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {user: demo}}
";

const WHOLE_ANSWER: [&str; 4] = [
    "ConfigMap/deleted missing",
    "ConfigMap/edited drifted",
    "ConfigMap/untouched in-sync",
    "Secret/db in-sync",
];

fn drifted_app() -> Session<'static> {
    let admin = Lab::shared().namespace("access");
    admin.apply("app.yaml", APP);
    admin.kubectl(r#"patch configmap edited -p '{"data": {"level": "debug"}}'"#);
    admin.kubectl("delete configmap deleted");
    admin
}

/// Enough objects that a list would be cheaper than a get for each.
fn many_config_maps(namespace: &str) -> String {
    let one = |n| {
        format!(
            "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{n}, namespace: {namespace}}}}}\n"
        )
    };
    (0..40).map(one).collect()
}

#[test]
fn a_user_who_may_only_get_has_the_whole_answer() {
    let admin = drifted_app();
    let user = admin.user_with(&[Grant::new(&["get"], &["*"])]);
    let run = user.tenure("diff -f app.yaml -o json").exits(1);
    assert_eq!(run.verdicts(), WHOLE_ANSWER);
    assert_eq!(run.json()["complete"], true);

    admin.apply("many.yaml", &many_config_maps(&admin.namespace));
    assert_eq!(user.tenure("diff -f many.yaml -o json").exits(0).objects().len(), 40);
}

#[test]
fn a_user_who_may_only_list_has_the_whole_answer() {
    let user = drifted_app().user_with(&[Grant::new(&["list"], &["*"])]);
    let run = user.tenure("diff -f app.yaml -o json").exits(1);
    assert_eq!(run.verdicts(), WHOLE_ANSWER);
    assert_eq!(run.json()["complete"], true);
}

#[test]
fn a_user_with_some_namespaces_has_the_answers_in_those() {
    let [first, second, closed] = [(); 3].map(|()| Lab::shared().namespace("access"));
    first.apply(
        "all.yaml",
        &[&first, &second, &closed].map(|each| many_config_maps(&each.namespace)).concat(),
    );
    let user = first.user_with(&[&first, &second].map(|open| Grant::read(&["*"]).within(&open.namespace)));

    let report = user.tenure("diff -f all.yaml -o json").exits(3).json();
    let objects = report["objects"].as_array().unwrap();
    assert_eq!(objects.len(), 120);
    for object in objects {
        let is_closed = object["namespace"] == closed.namespace;
        assert_eq!(object["verdict"], if is_closed { "unobserved" } else { "in-sync" }, "{object}");
    }
    let [gap] = &report["gaps"].as_array().unwrap()[..] else { panic!("{}", report["gaps"]) };
    assert_eq!([&gap["kind"], &gap["namespace"], &gap["reason"]], ["ConfigMap", &closed.namespace, "denied"]);
}

#[test]
fn a_forbidden_secret_is_unobserved_whether_or_not_it_exists() {
    let admin = Lab::shared().namespace("access");
    admin.apply("app.yaml", APP);
    let user = admin.user_with(&[Grant::read(&["configmaps"])]);
    let present = user.tenure("diff -f app.yaml -o json").exits(3);
    admin.kubectl("delete secret db");
    let absent = user.tenure("diff -f app.yaml -o json").exits(3);

    for run in [present, absent] {
        let config_maps = ["deleted", "edited", "untouched"].map(|name| format!("ConfigMap/{name} in-sync"));
        assert_eq!(run.verdicts(), [&config_maps[..], &["Secret/db unobserved denied".into()]].concat());
        assert_eq!(run.json()["complete"], false);
    }
}

#[test]
fn findings_outrank_gaps_in_the_exit_code() {
    let user = drifted_app().user_with(&[Grant::read(&["configmaps"])]);
    assert_eq!(user.tenure("diff -f app.yaml -o json").exits(1).json()["complete"], false);
}

#[test]
fn a_snapshot_remembers_what_its_user_could_not_read() {
    let admin = drifted_app();
    let user = admin.user_with(&[Grant::read(&["configmaps"])]);
    user.tenure("snapshot --include-secrets --out app.snapshot").exits(3);
    let run = admin.tenure("diff -f app.yaml --from app.snapshot -o json").exits(1);
    assert_eq!(run.verdicts(), [&WHOLE_ANSWER[..3], &["Secret/db unobserved denied"]].concat());
}

#[test]
fn as_reads_with_the_rights_of_the_named_user() {
    let admin = drifted_app();
    let user = admin.user_with(&[Grant::read(&["configmaps"])]).user;
    assert_eq!(admin.tenure("diff -f app.yaml -o json").verdicts(), WHOLE_ANSWER);
    let run = admin.tenure(&format!("--as {user} diff -f app.yaml -o json"));
    assert_eq!(run.verdicts(), [&WHOLE_ANSWER[..3], &["Secret/db unobserved denied"]].concat());
}
