//! `--repo` with the other commands, with narrow rights, and where it finds nothing.

use serde_json::json;
use tenure_lab::{Grant, Session, eventually};

use super::staging::*;
use crate::cli::{Run, Tenure};

fn deployed() -> Session<'static> {
    let admin = checkout();
    admin.write("repo/apps/all.yaml", stream(&[config_map("conf"), deployment("web")]));
    reconcile(&admin, &kustomization(&admin, "apps", json!({})));
    admin
}

#[test]
fn init_in_a_checkout_writes_an_environment_for_diff_status_and_accept() {
    let admin = deployed();
    let tenure = env!("CARGO_BIN_EXE_tenure");
    admin.bash(&format!(
        "cd repo; {tenure} init; {tenure} diff -e dev; kubectl scale deploy/web --replicas=3"
    ));
    let run = |command: &str| admin.tenure(&format!("{command} -e dev --config repo/tenure.toml"));
    assert_eq!(run("diff -o json").exits(1).origins(), ["Deployment/web spec.replicas cluster"]);
    assert_eq!(
        run("status -o json").rows("objects", &["name", "health/state"]),
        ["conf healthy", "web progressing"]
    );
    run("accept --reason known").exits(0);
    run("diff").exits(0);
    assert!(run("build").exits(2).stderr.contains("only `repos`"));
}

#[test]
fn a_user_with_rights_in_one_namespace_and_a_snapshot_get_the_same_answer() {
    let admin = deployed();
    admin.kubectl("scale deploy/web --replicas=3");
    let (namespace, expected) = (&admin.namespace, ["Deployment/web spec.replicas cluster"]);
    let tenant = admin.user_with(&[Grant::read(&["*"]).within(namespace)]);
    assert_eq!(tenant.tenure("diff --repo repo -o json").exits(1).origins(), expected);
    assert_eq!(
        tenant.tenure(&format!("diff --repo repo -n {namespace} --only ks/apps -o json")).json()["complete"],
        true
    );
    assert!(tenant.writes().is_empty(), "{:#?}", tenant.writes());
    admin.tenure("snapshot --out own.snapshot").exits(0);
    assert_eq!(admin.tenure("diff --repo repo --from own.snapshot -o json").exits(1).origins(), expected);

    let blind =
        admin.user_with(&[Grant::read(&["kustomizations", "configmaps", "deployments"]).within(namespace)]);
    assert!(
        blind
            .tenure("diff --repo repo -o json")
            .exits(3)
            .cause("apps")
            .contains("you may not read gitrepositories")
    );
    assert_eq!(
        blind.tenure(&format!("diff --repo repo=GitRepository/{namespace}/git -o json")).exits(1).origins(),
        expected
    );
}

#[test]
fn serve_follows_the_cluster_the_managers_and_the_checkout() {
    let admin = deployed();
    let served = admin.served("--repo repo");
    let shows = |expected: &[&str]| {
        eventually(&format!("{expected:?}"), || {
            (Run::from(served.get("/api/v1/scan")).origins() == expected).then_some(())
        })
    };
    admin.kubectl("scale deploy/web --replicas=3");
    shows(&["Deployment/web spec.replicas cluster"]);
    let patch = json!({"patch": r#"[{"op": "replace", "path": "/spec/replicas", "value": 3}]"#, "target": {"kind": "Deployment"}});
    admin.patch(&kustomization(&admin, "apps", json!({})), &json!({"spec": {"patches": [patch]}}));
    shows(&[]);
    admin.bash("sed -i s/one/uno/ repo/apps/all.yaml");
    shows(&["ConfigMap/conf data.a source"]);
    assert!(served.get("/api/v1/overview").text.contains("has uncommitted changes"));
}

#[test]
fn a_checkout_that_nothing_deploys_is_an_error_that_names_the_cause() {
    let admin = deployed();
    admin.bash("git -C repo remote set-url origin https://bot:hunter2@git.example.invalid/fork; mkdir plain");
    let namespace = &admin.namespace;
    for (arguments, cause) in [
        ("--repo repo", "nothing in the cluster deploys from this checkout: it is git.example.invalid/fork"),
        ("--repo plain", "plain: --repo needs a git checkout"),
        ("--repo repo --only ks/absent", "--only ks/absent names no Kustomization"),
        ("-f repo/apps --only ks/apps", "need --repo"),
    ] {
        let run = admin.tenure(&format!("diff -n {namespace} {arguments}")).exits(2);
        assert!(run.stderr.contains(cause), "{run:?}");
    }
    admin.tenure(&format!("diff --repo repo={}", url(&admin))).exits(0);
}
