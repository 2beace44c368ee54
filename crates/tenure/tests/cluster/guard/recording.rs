//! Who really made an edit, and the break-glass.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use tenure_lab::{Grant, Lab, Options, Session, eventually};

use super::{Guarded, denied, launch, objects_to, wait_for_warning};
use crate::cli::Tenure;

/// The user of each differing field of `web`, as `scan` reports it.
fn users(reader: &Session) -> Vec<String> {
    let report = reader.tenure("scan -o json").json();
    let web =
        report["objects"].as_array().unwrap().iter().find(|object| object["kind"] == "Deployment").unwrap();
    let user = |field: &Value| field["by"][0]["user"].as_str().unwrap_or("nobody").to_owned();
    web["fields"].as_array().unwrap().iter().map(user).collect()
}

#[track_caller]
fn wait_for_users(reader: &Session, expected: &[&str]) {
    eventually(&expected.join(" "), || (users(reader) == expected).then_some(()));
}

fn records(admin: &Session) -> Vec<Value> {
    let all = admin.api().get("/apis/guard.tenure.dev/v1/editrecords").unwrap();
    let specs = all["items"].as_array().unwrap().iter().map(|record| record["spec"].clone());
    specs.filter(|spec| spec["object"]["namespace"] == admin.namespace).collect()
}

#[test]
fn only_stored_edits_are_recorded_and_reports_name_the_user_whatever_manager_they_claim() {
    let (admin, deployer) = Guarded::shared().namespace("warn");
    let editor = admin.user_with(&[Grant::new(&["*"], &["*"])]);
    let served = admin.served(&format!("-n {}", admin.namespace));
    editor.kubectl("set env deploy/web TRIED=1 --dry-run=server");
    // Admitted, and then refused by a later step.
    admin.kubectl("create quota none --hard=services.nodeports=0");
    deployer.apply(
        "service.yaml",
        "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}",
    );
    assert!(
        editor
            .try_bash(r#"kubectl patch svc web -p '{"spec":{"type":"NodePort"}}'"#)
            .unwrap_err()
            .contains("quota")
    );

    let said = editor.kubectl("set image deploy/web app=example.invalid/app:2 --field-manager=helm 2>&1");
    assert!(said.starts_with("Warning: Deployment") && said.contains("edit will be recorded"), "{said}");
    admin.kubectl("scale deploy/web --replicas=2");
    eventually("two records", || (records(&admin).len() == 2).then_some(()));
    let diff = admin.reader().tenure("diff -f web.yaml").exits(1).stdout;
    assert!(
        diff.contains(&format!("{} with helm, just now", editor.user))
            && diff.contains("admin with kubectl scale"),
        "{diff}"
    );
    eventually("the page's row", || {
        served.get("/api/v1/overview").text.contains(r#""user":"admin""#).then_some(())
    });

    let name = admin.kubectl("get editrecords -o name").lines().next().unwrap().to_owned();
    denied(&editor, &format!("kubectl delete {name}"), "only the drift guard");
    denied(
        &editor,
        &format!(r#"kubectl patch {name} --type=merge -p '{{"spec":{{"user":"other"}}}}'"#),
        "only the drift guard",
    );

    editor.kubectl("delete deploy/web");
    let deleted = format!("missing: deleted by {}", editor.user);
    eventually("the delete", || {
        admin.reader().tenure("diff -f web.yaml").stdout.contains(&deleted).then_some(())
    });
    assert_eq!(records(&admin).len(), 3);
}

#[test]
fn a_break_glass_needs_its_right_covers_one_user_and_is_recorded_with_its_reason() {
    let (admin, _) = Guarded::shared().namespace("deny");
    let editor = admin
        .user_with(&[Grant::new(&["*"], &["deployments", "deployments/scale"]).within(&admin.namespace)]);
    editor.write(
        "break-glass.yaml",
        editor
            .tenure(&format!("guard break-glass --user {} --reason outage --for 30m", editor.user))
            .exits(0)
            .stdout,
    );
    assert!(editor.try_bash("kubectl create -f break-glass.yaml").unwrap_err().contains("forbidden"));
    admin.kubectl(&format!(
        "create rolebinding oncall --clusterrole=tenure.dev:break-glass --user={}",
        editor.user
    ));
    eventually("the right", || editor.try_bash("kubectl create -f break-glass.yaml").ok());

    let said =
        eventually("the break-glass", || editor.try_bash("kubectl scale deploy/web --replicas=4 2>&1").ok());
    assert!(said.contains("let through by a break-glass that lasts until"), "{said}");
    denied(&admin, "kubectl scale deploy/web --replicas=5", "break-glass");
    let longer =
        r#"kubectl patch $(kubectl get breakglass -o name) --type=merge -p '{"spec":{"minutes":60}}'"#;
    assert!(admin.try_bash(longer).unwrap_err().contains("cannot be changed"));
    wait_for_users(&admin, &[&editor.user]);
    assert_eq!(records(&admin)[0]["reason"], "outage");
}

#[test]
fn a_killed_guard_locks_nothing_and_its_edits_have_no_user() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let guarded = Guarded::start(&lab, "");
    let (admin, deployer) = guarded.namespace("warn");
    admin.kubectl("scale deploy/web --replicas=5");
    wait_for_users(&admin, &["admin"]);
    deployer.kubectl("apply -f web.yaml");
    eventually("the edit to be undone", || (records(&admin)[0]["undone"] == true).then_some(()));
    deployer.kubectl("label namespace $NS --overwrite tenure.dev/guard=deny");

    let Guarded { guard, flags, .. } = guarded;
    drop(guard);
    admin.kubectl("scale deploy/web --replicas=5");
    assert_eq!(users(&admin), ["nobody"]);

    // The first stored formats: a record that is shown, one that has expired, and a break-glass of one minute.
    admin.kubectl("scale deploy/web --replicas=7");
    admin.write("records.yaml", include_str!("records-v1.yaml"));
    let uid = admin.kubectl("get deploy/web -o jsonpath={.metadata.uid}");
    admin.bash(&format!(r#"sed "s/\$NS/$NS/; s/\$UID/{uid}/; s/\$NOW/'$(date -u +%FT%TZ)'/" records.yaml | kubectl create -f -"#));
    assert_eq!(users(&admin), ["carol"]);
    for (command, list) in
        [("blame deploy/web --path spec.replicas", "fields"), ("history deploy/web", "entries")]
    {
        let report = admin.tenure(&format!("{command} -o json")).exits(0).json();
        assert!(crate::findings::items(&report[list]).any(|it| it["by"][0]["user"] == "carol"), "{report}");
    }
    let _guard = launch(&lab, &flags);
    let created = admin.kubectl("get breakglass first-format -o jsonpath={.metadata.creationTimestamp}");
    let expiry = created.trim().parse::<Timestamp>().unwrap() + SignedDuration::from_mins(1);
    wait_for_warning(&admin, &format!("a break-glass that lasts until {expiry}"));
    eventually("the old record to go", || (records(&admin).len() == 2).then_some(()));
    admin.kubectl("delete breakglass first-format");
    assert!(objects_to(&admin, "kubectl scale deploy/web --replicas=8").contains("denied"));
}

#[test]
fn the_guard_starts_before_its_manifests_and_decides_with_no_api_call() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let admin = lab.namespace("early");
    admin.make_certificate();
    admin.apply("web.yaml", crate::serve::WEB);
    admin.kubectl("label namespace $NS tenure.dev/guard=deny");
    let account = admin.user_with(&[Grant::new(&["*"], &["*"])]);
    let guard = account.serve(env!("CARGO_BIN_EXE_tenure"), "guard --tls-cert tls.crt --tls-key tls.key");
    super::install(&admin, &guard.url);
    objects_to(&admin, "kubectl scale deploy/web --replicas=9");

    // For some seconds after new definitions are installed, the guard still reads discovery.
    let calls = || account.requests().iter().filter(|request| request.verb != "watch").count();
    eventually("a decision with no call", || {
        let before = calls();
        denied(&admin, "kubectl scale deploy/web --replicas=9", "replicas");
        denied(&admin, "kubectl set env deploy/web A=1", "env");
        (calls() == before).then_some(())
    });
}

#[test]
fn a_delete_that_a_finalizer_holds_up_keeps_its_user() {
    let (admin, deployer) = Guarded::shared().namespace("warn");
    deployer.apply(
        "held.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [a.example/a, a.example/b]}}",
    );
    admin.kubectl("delete cm held --wait=false");
    eventually("the record", || (records(&admin).len() == 1).then_some(()));
    deployer.kubectl(r#"patch cm held --type=merge -p '{"metadata":{"finalizers":["a.example/b"]}}'"#);
    admin.kubectl("scale deploy/web --replicas=2");
    eventually("a later record", || (records(&admin).len() == 2).then_some(()));
    deployer.kubectl(r#"patch cm held --type=merge -p '{"metadata":{"finalizers":null}}'"#);
    assert!(admin.tenure("diff -f held.yaml").stdout.contains("missing: deleted by admin"));
}

#[test]
fn a_second_edit_of_an_added_value_names_the_second_user() {
    let (admin, _) = Guarded::shared().namespace("warn");
    let editor = admin.user_with(&[Grant::new(&["*"], &["*"])]);
    admin.kubectl("set env deploy/web B=1");
    wait_for_users(&admin, &["admin"]);
    assert!(editor.kubectl("set env deploy/web B=2 2>&1").contains("Warning"));
    wait_for_users(&admin, &[&editor.user]);
}
