//! A user with rights in a few namespaces gets the same answers live, from a snapshot and from `serve`.

use serde_json::{Value, json};
use tenure_lab::{Grant, Lab, Session, eventually};

use crate::cli::Tenure;

const WATCHER: [&str; 3] = ["get", "list", "watch"];

/// Has a ServiceAccount that has drifted and whose owner is gone. No probe would find a right to that kind alone.
fn team() -> Session<'static> {
    let admin = Lab::shared_bare().namespace("narrow");
    let owner = json!({"apiVersion": "v1", "kind": "ServiceAccount", "name": "gone", "uid": "1"});
    let metadata = json!({"name": "app", "labels": {"tier": "web"}, "ownerReferences": [owner]});
    admin.apply(
        "app.json",
        &json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}).to_string(),
    );
    admin.kubectl("label serviceaccount/app tier=db --overwrite");
    admin
}

fn accounts_in<'s>(team: &'s Session) -> Grant<'s> {
    Grant::new(&WATCHER, &["serviceaccounts"]).within(&team.namespace)
}

fn namespaces(report: &Value) -> Vec<&str> {
    report["objects"].as_array().unwrap().iter().map(|object| object["namespace"].as_str().unwrap()).collect()
}

fn sorted<'s>(teams: &[&'s Session]) -> Vec<&'s str> {
    let mut names = Vec::from_iter(teams.iter().map(|team| team.namespace.as_str()));
    names.sort_unstable();
    names
}

#[test]
fn a_snapshot_lists_only_where_it_may_and_then_answers_as_the_cluster_does() {
    let [first, second, closed] = [(); 3].map(|()| team());
    let user = first.user_with(&[Grant::read(&["namespaces"]), accounts_in(&first), accounts_in(&second)]);
    user.tenure("snapshot -A --out all.snapshot").exits(3);
    let mut lists = user.requests();
    lists.retain(|request| request.uri.contains("/namespaces/"));
    assert_eq!(lists.len(), 2, "{lists:#?}");
    assert!(user.writes().is_empty(), "{:#?}", user.writes());

    let both = sorted(&[&first, &second]);
    for (question, expected) in [
        ("scan -A".to_owned(), &both[..]),
        ("orphans -A".to_owned(), &both),
        ("status serviceaccounts -A".to_owned(), &both),
        ("status -A".to_owned(), &[]),
        (format!("scan -n {}", second.namespace), &[&second.namespace]),
        (format!("scan -n {}", closed.namespace), &[]),
    ] {
        let live = user.tenure(&format!("{question} -o json")).json();
        assert_eq!((namespaces(&live), &live["complete"]), (expected.to_vec(), &json!(false)), "{question}");
        let mut recorded = user.tenure(&format!("{question} --from all.snapshot -o json")).json();
        recorded.as_object_mut().unwrap().remove("snapshotTime");
        // Other tests make namespaces meanwhile, and those are examined too.
        if live.get("examined").is_some() {
            recorded["examined"] = live["examined"].clone();
        }
        assert_eq!(recorded, live, "{question}");
    }
}

#[test]
fn serve_watches_each_allowed_namespace_and_one_that_comes_later() {
    let first = team();
    let user = first.user_with(&[Grant::new(&WATCHER, &["namespaces"]), accounts_in(&first)]);
    let served = user.served("");
    assert_eq!(served.get("/api/v1/scan").json(), user.tenure("scan -A -o json").exits(1).json());

    let second = team();
    second.kubectl("create role accounts --verb=get,list,watch --resource=serviceaccounts");
    second.kubectl(&format!("create rolebinding accounts --role=accounts --user={}", user.user));
    let both = sorted(&[&first, &second]);
    eventually("the new namespace", || {
        (namespaces(&served.get("/api/v1/scan").json()) == both).then_some(())
    });
    assert_eq!(namespaces(&served.get("/api/v1/orphans").json()), both);

    second.kubectl("label serviceaccount/app tier=web --overwrite");
    eventually("the repair", || (served.get("/api/v1/scan").json()["summary"]["drifted"] == 1).then_some(()));
}

#[test]
fn serve_finds_the_namespaces_of_a_user_who_may_list_them_but_not_watch_them() {
    let [first, second] = [(); 2].map(|()| team());
    let user = first.user_with(&[Grant::read(&["namespaces"]), accounts_in(&first), accounts_in(&second)]);
    assert_eq!(namespaces(&user.served("").get("/api/v1/scan").json()), sorted(&[&first, &second]));
}

#[test]
fn a_release_that_is_gone_from_a_namespace_that_may_be_read_is_no_gap_of_its_objects() {
    let admin = Lab::shared_bare().namespace("narrow");
    let marks =
        json!({"meta.helm.sh/release-name": "gone", "meta.helm.sh/release-namespace": admin.namespace});
    let metadata =
        json!({"name": "left", "annotations": marks, "labels": {"app.kubernetes.io/managed-by": "Helm"}});
    admin.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}));
    let scan = |kinds| {
        admin.user_with(&[Grant::read(kinds).within(&admin.namespace)]).tenure("scan -A -o json").verdicts()
    };
    assert_eq!(scan(&["configmaps"]), ["ConfigMap/left unobserved denied"]);
    assert_eq!(scan(&["configmaps", "secrets"]), [""; 0]);
}
