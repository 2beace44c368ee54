//! The overview says what the commands say, to an administrator and to the viewer of one namespace.

use serde_json::{Value, json};
use tenure_lab::{Grant, Session, eventually};

use crate::cli::Tenure;
use crate::helm::staging::staged;

/// The release `shop`, whose Service is missing and whose Deployment was edited twice and fails.
fn broken_release() -> Session<'static> {
    let admin = staged(
        "helm install shop ./chart; kubectl delete svc web; kubectl scale deploy/web --replicas=2
         kubectl label deploy/web edited=yes",
    );
    let pods = format!("/api/v1/namespaces/{}/pods", admin.namespace);
    let name = eventually("a Pod", || {
        Some(admin.api().get(&pods).unwrap()["items"][0]["metadata"]["name"].as_str()?.to_owned())
    });
    let state = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    let container = json!({"name": "web", "image": "a", "imageID": "", "ready": false, "restartCount": 3, "state": state});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}});
    admin.set_status(&pod, &json!({"containerStatuses": [container]}));
    admin
}

fn row(overview: &Value, kind: &str) -> Value {
    overview["objects"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["kind"] == kind)
        .cloned()
        .unwrap_or_default()
}

#[test]
fn a_release_is_as_bad_as_its_worst_object_and_says_why_an_upgrade_failed() {
    let admin = broken_release();
    let served = admin.served(&format!("-n {}", admin.namespace));
    let overview = served.get("/api/v1/overview").json();
    let release = row(&overview, "Release");
    assert_eq!(
        [&release["verdict"], &release["health"]["reason"], &release["health"]["from"]["name"]],
        ["missing", "CrashLoopBackOff", "web"]
    );
    let summary = admin.tenure("scan -o json").json()["summary"].take();
    assert_eq!([&overview["summary"], &release["members"]], [&summary, &summary["objects"]]);

    let web = row(&overview, "Deployment");
    assert_eq!([&web["by"]["manager"], &web["alsoBy"][0]["subresource"]], ["kubectl-label", "scale"]);
    let deployments = json!({"group": "apps", "kind": "Deployment", "names": ["deployments", "deploy"]});
    assert!(overview["kinds"].as_array().unwrap().contains(&deployments), "{overview}");

    admin.try_bash("helm upgrade shop ./chart --set replicas=-1").unwrap_err();
    let release = eventually("the failure", || {
        Some(row(&served.get("/api/v1/overview").json(), "Release")["release"].take())
            .filter(|release| release["status"] == "failed")
    });
    let scanned = admin.tenure("scan -o json").json()["releases"][0].take();
    for key in ["description", "revision", "comparedRevision", "chart"] {
        assert_eq!(release[key], scanned[key]);
    }
}

#[test]
fn a_viewer_is_named_sees_what_fails_and_learns_which_right_they_lack() {
    let admin = broken_release();
    let served = admin.served("--authenticate");
    let with = |kinds: &[&str]| admin.user_with(&[Grant::read(kinds).within(&admin.namespace)]);
    let viewer = with(&["deployments", "replicasets", "pods", "configmaps"]);
    let keeper = with(&["deployments", "secrets"]);

    let overview = served.get_as(&viewer, "/api/v1/overview").json();
    let web = row(&overview, "Deployment");
    let no_secrets = format!("you may not read secrets in {}", admin.namespace);
    assert_eq!(
        [&overview["user"], &web["health"]["state"], &web["detail"]],
        [viewer.user.as_str(), "failing", &no_secrets]
    );
    for route in ["overview", "orphans", "undeclared", "status?ref=deploy"] {
        let gaps = served.get_as(&viewer, &format!("/api/v1/{route}")).json()["gaps"].to_string();
        assert!(!gaps.contains("across all") && gaps.contains(&admin.namespace), "{route}: {gaps}");
        assert!(!gaps.contains("read configmaps"), "{route}: {gaps}");
    }
    assert_ne!(served.get_as(&viewer, "/api/v1/orphans").json()["examined"], 0);
    let gaps = served.get_as(&keeper, "/api/v1/overview").json()["gaps"].to_string();
    assert!(gaps.contains("may not read pods in") && !gaps.contains("secrets"), "{gaps}");

    for (caller, question) in [(&viewer, "status"), (&viewer, "why"), (&keeper, "why"), (&keeper, "status")] {
        let route = format!("/api/v1/{question}?ref=deploy/web&namespace={}", admin.namespace);
        let answer = served.get_as(caller, &route).json();
        let printed = caller.tenure(&format!("{question} deploy/web -o json")).json();
        for key in ["complete", "manager"] {
            assert_eq!(answer[key], printed[key], "{question}: {answer}");
        }
        assert_eq!(answer["complete"], answer["gaps"] == json!([]), "{question}: {answer}");
    }

    let found = |caller, text: &str| served.get_as(caller, &format!("/api/v1/undeclared?q={text}")).json();
    assert_eq!(found(&viewer, "po/web")["objects"][0]["namespace"], admin.namespace.as_str());
    assert_eq!([&found(&keeper, "po/web")["total"], &found(&viewer, "deploy/web")["total"]], [0, 0]);
}
