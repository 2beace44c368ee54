//! Each caller learns what they may read, and nothing else.

use tenure_lab::{Fault, Grant, Lab, Served, Session, eventually};

use super::WEB;
use crate::cli::{Run, Tenure};
use crate::helm::staging::with_chart;

const ROUTES: [&str; 4] = ["/api/v1/scan", "/api/v1/overview", "/api/v1/orphans", "/metrics"];

fn everything(served: &Served, caller: &Session) -> String {
    let answers = ROUTES.map(|route| served.get_as(caller, route));
    assert!(answers.iter().all(|answer| answer.status == 200));
    answers.map(|answer| answer.text).concat()
}

#[test]
fn two_callers_get_their_own_answers_over_tls_and_a_stranger_gets_none() {
    let (shop, vault) = (with_chart(), Lab::shared().namespace("vault"));
    shop.helm("install shop ./chart");
    shop.apply("own.yaml", &WEB.replace("web", "own"));
    shop.kubectl("delete cm -l app.kubernetes.io/managed-by=Helm");
    vault.apply("web.yaml", &WEB.replace("web", "hidden"));
    shop.make_certificate();
    let served = shop.served("--authenticate --tls-cert tls.crt --tls-key tls.key");
    let owner = shop.user_with(&[Grant::read(&["*"]).within(&shop.namespace)]);
    let viewer = shop.user_with(&[Grant::read(&["deployments", "configmaps"]).within(&shop.namespace)]);

    assert!(served.url.starts_with("https://"));
    for route in ROUTES.into_iter().chain(["/api/v1/changes", "/api/v1/why?ref=deploy/web"]) {
        assert_eq!(
            [served.get(route).status, served.get_with(route, &[("Authorization", "Bearer no")]).status],
            [401; 2]
        );
    }
    assert_eq!([served.get("/").status, served.get("/healthz").status], [200; 2]);

    // Only the release's record tells that a ConfigMap is missing, and the viewer may not read Secrets.
    for (caller, knows_of_missing) in [(&owner, true), (&viewer, false)] {
        let verdicts = Run::from(served.get_as(caller, "/api/v1/scan")).verdicts();
        assert_eq!(verdicts, caller.tenure("scan -o json").verdicts());
        assert_eq!(verdicts.iter().any(|verdict| verdict.ends_with("missing")), knows_of_missing);
        let told = everything(&served, caller);
        assert!(!told.contains(&vault.namespace) && !told.contains("hidden"), "{told}");
    }
    assert!(everything(&served, &shop.reader()).contains("hidden"));
    let why = |name: &str| {
        served.get_as(&owner, &format!("/api/v1/why?ref=deploy/{name}&namespace={}", vault.namespace)).text
    };
    assert_eq!(why("hidden"), why("absent").replace("absent", "hidden"));

    let events = served.events(&viewer, "/api/v1/changes");
    vault.kubectl("scale deploy/hidden --replicas=0");
    shop.kubectl("label deploy/own edited=yes");
    let is_the_edit = |event: &serde_json::Value| {
        assert!(!["hidden", &vault.namespace].iter().any(|word| event.to_string().contains(word)));
        event["changed"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|row| row["name"] == "own" && row["verdict"] == "drifted")
    };
    assert!(events.take(30).any(|event| is_the_edit(&event)));

    shop.kubectl(&format!("delete rolebinding lab-{}-0", viewer.user));
    eventually("the revocation", || {
        Run::from(served.get_as(&viewer, "/api/v1/scan")).verdicts().is_empty().then_some(())
    });
}

#[test]
fn the_servers_sources_and_counts_are_shown_only_within_a_callers_rights() {
    let admin = Lab::shared().namespace("counts");
    admin.apply("deploy/web.yaml", WEB);
    admin.write(
        "deploy/db.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: hidden}, stringData: {key: hunter2}}",
    );
    let served = admin.served("--authenticate -f deploy");
    let [viewer, scraper] = [&["deployments"], &["nothing"]]
        .map(|kinds| admin.user_with(&[Grant::read(kinds).within(&admin.namespace)]));

    let report = served.get_as(&viewer, "/api/v1/scan").json();
    assert_eq!((&report["summary"]["objects"], &report["complete"]), (&1.into(), &false.into()));
    let told = everything(&served, &viewer);
    assert!(!told.contains("hidden") && told.contains("tenure_objects{verdict=\"missing\"} 0"), "{told}");

    admin.kubectl("create clusterrole $NS --verb=get --non-resource-url=/tenure/metrics");
    admin.kubectl(&format!("create clusterrolebinding $NS --clusterrole=$NS --user={}", scraper.user));
    eventually("the counts", || {
        served
            .get_as(&scraper, "/metrics")
            .text
            .contains("tenure_objects{verdict=\"missing\"} 1")
            .then_some(())
    });
    admin.kubectl("create secret generic hidden --from-literal=key=hunter3");
    let drift = eventually("the drift", || {
        Some(served.get_as(&admin, "/api/v1/drift?ref=secret/hidden").text)
            .filter(|text| text.contains("masked"))
    });
    assert!(!(drift + &everything(&served, &admin) + &served.log()).contains("hunter"));
}

#[test]
fn a_failed_list_of_namespaces_does_not_pass_for_a_lack_of_rights() {
    let admin = Lab::shared().namespace("unlisted");
    admin.apply("web.yaml", WEB);
    admin.write(
        "placed.yaml",
        WEB.replace("{name: web}", &format!("{{name: web, namespace: {}}}", admin.namespace)),
    );
    let caller = admin.user_with(&[Grant::read(&["deployments"]).within(&admin.namespace)]);
    let proxy = Lab::shared().admin().proxy();
    proxy.fail(|request| request.uri.starts_with("/api/v1/namespaces?"), Fault::Status(500), usize::MAX);
    let served =
        admin.served(&format!("--authenticate -f placed.yaml --kubeconfig {}", proxy.kubeconfig().display()));
    let answer = served.get_as(&caller, "/api/v1/scan");
    assert!(answer.status == 503 && answer.text.contains("cannot list namespaces"), "{}", answer.text);

    proxy.heal();
    let answer =
        eventually("the list", || Some(served.get_as(&caller, "/api/v1/scan")).filter(|it| it.status == 200));
    assert_eq!(Run::from(answer).verdicts(), ["Deployment/web in-sync"]);
}
