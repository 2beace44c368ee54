//! `serve --store`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use tenure_lab::{Fault, Grant, Lab, Passing, Served, Session, eventually};

use super::{apply_settings, edit, history, of_source, served_after};
use crate::cli::Tenure;
use crate::findings::items;
use crate::ownership::objects::{Manifest, secret};

fn recording(admin: &Session, flags: &str) -> Served {
    let served = admin.served(&format!("-n {} --store history.db {flags}", admin.namespace));
    wait_for_a_round(admin);
    served
}

fn wait_for_a_round(admin: &Session) {
    let now = jiff::Timestamp::now();
    let is_covered = |report: &Value| {
        items(&report["covers"]).any(|it| {
            it["to"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap() > now && it["source"] == "store"
        })
    };
    eventually("a round", || is_covered(&history(admin, "--store history.db").json()).then_some(()));
}

/// The report, once the store has an entry that ends so.
fn once_stored(admin: &Session, end: &str) -> Value {
    eventually(end, || {
        Some(history(admin, "--store history.db").json())
            .filter(|it| of_source(it, "store").iter().any(|line| line.contains(end)))
    })
}

fn changes(report: &Value) -> Vec<String> {
    of_source(report, "store").into_iter().filter(|line| !line.contains(" created")).collect()
}

#[test]
fn an_edit_that_was_undone_and_a_delete_stay_on_record() {
    let admin = Lab::shared_bare().namespace("store");
    apply_settings(&admin, "settings");
    let _served = recording(&admin, "");
    edit(&admin, "settings", "2");
    eventually("the verdict", || {
        (of_source(&history(&admin, "--store history.db").json(), "verdict")
            == ["ConfigMap/settings in-sync → drifted"])
        .then_some(())
    });
    edit(&admin, "settings", "1");
    admin.kubectl("delete configmap settings");
    let report = once_stored(&admin, "deleted");
    let expected = [r#"changed data.a "1">"2""#, r#"changed data.a "2">"1""#, "deleted"];
    assert_eq!(changes(&report), expected.map(|it| format!("ConfigMap/settings {it}")));
    let mut edits = items(&report["entries"]).filter(|it| it["summary"] == "changed");
    assert!(edits.all(|it| it["by"][0]["manager"] == "kubectl-patch" && it["since"].is_null()), "{report}");

    assert!(
        admin
            .tenure("serve --store history.db --listen 127.0.0.1:0")
            .exits(2)
            .stderr
            .contains("another `tenure serve`")
    );
    for file in ["history.db", "history.db-wal"] {
        assert_eq!(admin.folder().join(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn what_changed_while_the_server_was_killed_is_recorded_within_that_span() {
    let admin = Lab::shared_bare().namespace("store");
    ["edited", "gone", "steady"].into_iter().for_each(|name| apply_settings(&admin, name));
    drop(recording(&admin, ""));
    edit(&admin, "edited", "2");
    admin.kubectl("delete configmap gone");
    let _served = recording(&admin, "");
    let report = once_stored(&admin, "deleted");
    let mut found = changes(&report);
    found.sort();
    assert_eq!(found, [r#"ConfigMap/edited changed data.a "1">"2""#, "ConfigMap/gone deleted"]);
    let spans = Vec::from_iter(items(&report["covers"]).filter(|it| it["source"] == "store"));
    let deletion = items(&report["entries"]).find(|it| it["summary"] == "deleted").unwrap();
    assert_eq!([&deletion["since"], &deletion["time"]], [&spans[0]["to"], &spans[1]["from"]]);
}

/// The store's one change must have happened somewhere between its two spans.
fn assert_one_change_between_spans(report: &Value) {
    assert_eq!(changes(report), [r#"ConfigMap/settings changed data.a "1">"2""#]);
    let time = |value: &Value| value.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let spans = Vec::from_iter(items(&report["covers"]).filter(|it| it["source"] == "store"));
    let change = items(&report["entries"]).find(|it| it["summary"] == "changed").unwrap();
    let written = time(&change["by"][0]["time"]) + jiff::SignedDuration::from_secs(1);
    assert!(spans.len() >= 2 && time(&change["since"]) < written, "{report}");
}

#[test]
fn what_changed_while_a_watch_was_lost_is_recorded_within_that_span() {
    tenure_lab::in_parallel(&[403, 500], |status| lose_the_watches(Fault::Status(*status)));
}

fn lose_the_watches(fault: Fault) {
    let admin = Lab::shared_bare().namespace("store");
    apply_settings(&admin, "settings");
    let proxy = admin.proxy();
    let served = recording(&admin, &format!("--kubeconfig {}", proxy.kubeconfig().display()));
    proxy.fail(Passing::is_watch, fault, usize::MAX);
    proxy.cut_watches();
    eventually("the hole", || served.log().contains("the history may lack changes").then_some(()));
    edit(&admin, "settings", "2");
    proxy.heal();
    wait_for_a_round(&admin);
    assert_one_change_between_spans(&once_stored(&admin, "changed"));
}

#[test]
fn the_objects_of_a_deleted_definition_are_recorded_as_deleted_and_can_still_be_named() {
    let lab =
        crate::ownership::labs::lab_with_managers(tenure_lab::Options { bare: true, ..Default::default() });
    let admin = lab.namespace("store");
    admin.apply("app.yaml", "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}}");
    let _served = recording(&admin, "");
    admin.kubectl("delete crd applications.argoproj.io");
    once_stored(&admin, "Application/shop deleted");
    assert_eq!(
        changes(&history(&admin, "application/shop --store history.db").json()),
        ["Application/shop deleted"]
    );
}

#[test]
fn a_full_disk_stops_recording_says_so_and_leaves_the_answers_running() {
    let admin = Lab::shared_bare().namespace("store");
    apply_settings(&admin, "settings");
    // A limit on the size of files refuses writes as a full disk does.
    let served = served_after(&admin, "trap '' XFSZ", "--store history.db");
    wait_for_a_round(&admin);
    let limit = |bytes| admin.bash(&format!("prlimit --pid {} --fsize={bytes}:", served.process_id()));
    limit("8000");
    eventually("the log", || served.log().contains("recording has stopped").then_some(()));
    edit(&admin, "settings", "2");
    eventually("the drift", || (served.get("/api/v1/scan").json()["summary"]["drifted"] == 1).then_some(()));
    assert!(served.get("/api/v1/history").json()["gaps"].to_string().contains("recording has stopped"));

    limit("unlimited");
    wait_for_a_round(&admin);
    assert_one_change_between_spans(&once_stored(&admin, "changed"));
    assert_eq!(served.get("/api/v1/history").json()["complete"], true);
}

#[test]
fn a_secrets_change_shows_with_no_value_and_only_to_who_may_list_secrets() {
    let admin = Lab::shared_bare().namespace("store");
    apply_settings(&admin, "settings");
    admin.apply("db.json", &secret("db").with(json!({"stringData": {"pin": "swordfish"}})).to_string());
    let served = recording(&admin, "--authenticate");
    edit(&admin, "settings", "2");
    admin.kubectl("patch secret db -p 'stringData: {pin: swordfish2}'");
    once_stored(&admin, "Secret/db changed data.pin null>null");
    let stored = String::from_utf8_lossy(
        &admin.command("cat").args(["history.db", "history.db-wal"]).output().unwrap().stdout,
    )
    .into_owned();
    assert!(stored.contains("data.pin") && !stored.contains("swordfish") && !stored.contains("c3dvcmRmaXNo"));

    let caller = admin.user_with(&[Grant::read(&["configmaps"]).within(&admin.namespace)]);
    let seen = served.get_as(&caller, "/api/v1/history?since=1h").json();
    assert_eq!(changes(&seen), [r#"ConfigMap/settings changed data.a "1">"2""#]);
    assert!(items(&seen["entries"]).all(|it| it["kind"] == "ConfigMap"), "{seen}");
    assert_eq!(served.get_as(&caller, "/api/v1/history?ref=secret/db").json()["entries"], json!([]));
}

#[test]
fn the_manifests_with_a_store_run_one_writer_on_a_volume() {
    let admin = Lab::shared_bare().namespace("store");
    let printed = admin
        .tenure(&format!("serve manifests --store --notify-secret hook -n {} -o json", admin.namespace))
        .exits(0);
    admin.write("serve.json", &printed.stdout);
    admin.kubectl("apply --dry-run=server --validate=strict -f serve.json");
    let list = printed.json();
    let spec = |kind: &str| items(&list["items"]).find(|it| it["kind"] == kind).map(|it| &it["spec"]);
    let deployment = spec("Deployment").unwrap();
    assert_eq!([&deployment["replicas"], &deployment["strategy"]["type"]], [&json!(1), &json!("Recreate")]);
    assert!(spec("PersistentVolumeClaim").is_some() && spec("PodDisruptionBudget").is_none());
}

#[test]
fn a_store_of_the_first_format_is_read_with_no_cluster_and_written_further() {
    let admin = Lab::shared_bare().namespace("store");
    admin.write("history.db", include_bytes!("store-v1.db"));
    admin.write("nowhere", "");
    let report =
        history(&admin, "deploy/web -n shop --store history.db --kubeconfig nowhere").exits(3).json();
    assert_eq!(changes(&report)[0], "Deployment/web changed spec.replicas 2>5");
    apply_settings(&admin, "settings");
    let _served = recording(&admin, "--store-age 36500d");
    edit(&admin, "settings", "2");
    once_stored(&admin, "ConfigMap/settings changed");
    assert!(history(&admin, "deploy/web -n shop --store history.db").stdout.contains("spec.replicas"));
}
