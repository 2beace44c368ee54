//! History with no store: from the cluster's own records, and from an audit log.

use serde_json::json;
use tenure_lab::{Lab, eventually};

use super::{apply_settings, edit, history, lines, of_source};
use crate::cli::Tenure;
use crate::findings::items;
use crate::ownership::labs::still_namespace;
use crate::ownership::objects::{Manifest, application, config_map, kustomization, workload};

#[test]
fn rollouts_and_a_rollback_come_from_the_replica_sets() {
    let admin = Lab::shared().namespace("rollouts");
    let steps = [
        "create deployment web --image=example.invalid/app:1",
        "set image deploy/web app=example.invalid/app:2",
        "rollout undo deploy/web",
    ];
    for (step, revision) in steps.into_iter().zip(["1", "2", "3"]) {
        admin.kubectl(step);
        let current = || {
            admin.kubectl(
                r"get deploy/web -o jsonpath='{.metadata.annotations.deployment\.kubernetes\.io/revision}'",
            )
        };
        eventually("the rollout", || (current() == revision).then_some(()));
    }
    let report = history(&admin.reader(), "deploy/web").exits(0).json();
    let image = |from, to| {
        format!(
            r#"spec.template.spec.containers[name=app].image "example.invalid/app:{from}">"example.invalid/app:{to}""#
        )
    };
    let expected = [
        "1".to_owned(),
        format!("2 {}", image(1, 2)),
        format!("3, a rollback to revision 1 {}", image(2, 1)),
    ];
    assert_eq!(of_source(&report, "rollout"), expected.map(|it| format!("Deployment/web revision {it}")));
    assert_eq!(report["covers"][0]["source"], "rollout");
}

#[test]
fn a_stateful_sets_rollouts_come_from_its_controller_revisions() {
    let admin = Lab::shared().namespace("rollouts");
    admin.create(&workload("StatefulSet", "db"));
    let revisions = || of_source(&history(&admin, "statefulset/db").exits(0).json(), "rollout");
    eventually("the first revision", || (revisions().len() == 1).then_some(()));
    admin.kubectl("set image statefulset/db app=example.invalid/app:2");
    assert_eq!(
        eventually("the second revision", || revisions().into_iter().nth(1)),
        r#"StatefulSet/db revision 2 spec.template.spec.containers[name=app].image "example.invalid/app:1">"example.invalid/app:2""#
    );

    // A rollback renumbers the first revision, so the record is no longer whole before the second.
    admin.kubectl("rollout undo statefulset/db");
    eventually("the rollback", || revisions().pop().filter(|it| it.contains("revision 3")));
    let report = history(&admin, "statefulset/db").json();
    let second =
        items(&report["entries"]).find(|it| it["summary"].as_str().unwrap().starts_with("revision 2"));
    assert_eq!(report["covers"][0]["from"], second.unwrap()["time"]);
}

#[test]
fn flux_and_argo_cd_tell_the_revisions_that_they_deployed() {
    let admin = still_namespace();
    let record = |revision, result, [first, last]: [u8; 2]| {
        json!({
            "firstReconciled": format!("2026-01-0{first}T10:00:05Z"),
            "lastReconciled": format!("2026-01-0{last}T10:00:05Z"),
            "lastReconciledDuration": "2.5s",
            "lastReconciledStatus": result,
            "metadata": {"revision": revision},
        })
    };
    let records =
        [record("revert", "ReconciliationSucceeded", [1, 4]), record("bad", "HealthCheckFailed", [2, 3])];
    admin.create(&kustomization("apps", &admin.namespace, &[]).with(json!({"status": {"history": records}})));
    let synced = json!({"deployedAt": "2026-01-02T10:00:00Z", "revision": "bbb", "initiatedBy": {"username": "admin"}});
    admin.create(
        &application("shop", &admin.namespace, "settings").with(json!({"status": {"history": [synced]}})),
    );
    let report = history(&admin.reader(), "").exits(0).json();
    let expected = [
        "applied the manifests of revert",
        "tried the manifests of bad: HealthCheckFailed",
        "again applied the manifests of revert",
    ];
    assert_eq!(of_source(&report, "flux"), expected.map(|it| format!("Kustomization/apps {it}")));
    assert_eq!(of_source(&report, "argo-cd"), ["Application/shop synced to bbb"]);
    let sync = items(&report["entries"]).find(|it| it["source"] == "argo-cd").unwrap();
    assert_eq!([&sync["time"], &sync["by"][0]["user"]], ["2026-01-02T10:00:00Z", "admin"]);
}

#[test]
fn a_helm_upgrade_is_one_entry_with_its_objects_under_it() {
    let admin = Lab::shared_bare().namespace("revisions");
    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    for (name, value) in [("changing", "{{ .Values.a }}"), ("steady", "1")] {
        admin.write(
            &format!("chart/templates/{name}.yaml"),
            config_map(name).with(json!({"data": {"a": value}})).to_string(),
        );
    }
    admin.helm("install shop ./chart --set a=x");
    admin.helm("upgrade shop ./chart --set a=y");
    let report = history(&admin.reader(), "").exits(0).json();
    let expected = ["1, shop-1.0.0: Install complete", "2, shop-1.0.0: Upgrade complete"];
    assert_eq!(lines(&report["entries"]), expected.map(|it| format!("Release/shop revision {it}")));
    assert_eq!(
        history(&admin, "Release.helm.sh/shop").exits(0).json()["entries"].as_array().unwrap().len(),
        2
    );
    let mut members = lines(&report["entries"][0]["objects"]);
    members.retain(|member| !member.starts_with("ConfigMap/steady"));
    assert_eq!(members, [r#"ConfigMap/changing changed data.a "x">"y""#]);
}

#[test]
fn an_empty_answer_does_not_say_that_nothing_changed() {
    let admin = Lab::shared_bare().namespace("quiet");
    let run = admin.tenure("history --since 1h").exits(0);
    assert!(
        run.stdout.starts_with("No change is on record") && run.stdout.contains("may have left no trace"),
        "{run:?}"
    );
    apply_settings(&admin, "settings");
    assert!(admin.tenure("history configmap/setings").exits(3).stdout.contains("did you mean"));
}

#[test]
fn an_audit_log_gives_the_user_of_each_write_and_delete() {
    let (lab, mut admin) = (Lab::shared_bare(), Lab::shared_bare().admin());
    admin.kubectl("create namespace audited; kubectl config set-context --current --namespace=audited");
    admin.namespace = "audited".into();
    apply_settings(&admin, "settings");
    edit(&admin, "settings", "2");
    admin.kubectl("patch configmap settings --dry-run=server -p 'data: {a: never}'");
    admin.kubectl("delete configmap settings --dry-run=server");
    admin.kubectl("delete configmap settings");
    let copy = format!(
        "grep '\"namespace\":\"audited\"' {} >audit.log; gzip -kf audit.log",
        lab.audit_log().display()
    );
    let report = eventually("the last event", || {
        admin.bash(&copy);
        Some(history(&admin, "configmap/settings --audit-log audit.log.gz audit.log").json())
            .filter(|it| it["entries"][0]["summary"] == "deleted")
    });
    let expected =
        ["created", r#"written data.a "1">"2""#, "deleted"].map(|it| format!("ConfigMap/settings {it}"));
    assert_eq!(lines(&report["entries"]), expected);
    assert!(items(&report["entries"]).all(|it| it["by"][0]["user"] == "admin"), "{report}");

    admin.bash("sed -i '1i oops' audit.log; echo oops >other.log");
    assert!(
        admin
            .tenure("history --audit-log audit.log")
            .exits(3)
            .stdout
            .contains("audit.log:1: this is not an audit event")
    );
    assert!(admin.tenure("history --audit-log other.log").exits(2).stderr.contains("no audit event"));
}
