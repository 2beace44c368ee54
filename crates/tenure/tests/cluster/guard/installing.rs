//! The printed manifests, and `suggest`.

use serde_json::json;
use tenure_lab::{Grant, Lab, Options, eventually};

use crate::cli::{Run, Tenure};
use crate::serve::WEB;

#[test]
fn the_manifests_are_valid_their_pods_restricted_and_serve_works_under_its_rights() {
    let lab = Lab::private(Options::default());
    let admin = lab.namespace("install");
    for (name, flags) in [("guard", "--deployer-group ci --sources shop"), ("serve", "")] {
        let issued = admin.tenure(&format!("{name} manifests --cert-manager")).exits(0).stdout;
        assert!(issued.contains("kind: Certificate\n") && !issued.contains("kind: Secret\n"));
        admin.write("plain.yaml", admin.tenure(&format!("{name} manifests {flags}")).exits(0).stdout);
        admin.tenure("check -f plain.yaml").exits(0);
        assert!(!admin.kubectl("apply --validate=strict -f plain.yaml 2>&1").contains("Warning"));
        let count = |kind| admin.kubectl(&format!("get {kind} -n tenure-{name} -o name")).lines().count();
        eventually("two Pods and a budget", || (["pods", "pdb"].map(count) == [2, 1]).then_some(()));
    }
    let webhooks = admin.kubectl("get validatingwebhookconfiguration tenure-guard -o jsonpath='{..failurePolicy} {..timeoutSeconds} {..resources}'");
    assert!(webhooks.starts_with("Ignore Ignore Ignore 3 3 3") && !webhooks.contains('*'), "{webhooks}");

    admin.apply("web.yaml", WEB);
    let account = admin.service_account("tenure-serve", "tenure-serve");
    let served = account.served("--authenticate");
    assert_eq!(served.get_as(&admin, "/api/v1/scan").json()["complete"], true);
    let viewer = admin.user_with(&[Grant::read(&["*"]).within(&admin.namespace)]);
    assert_eq!(Run::from(served.get_as(&viewer, "/api/v1/scan")).verdicts(), ["Deployment/web in-sync"]);
    assert!(account.try_bash("kubectl create cm a").unwrap_err().contains("forbidden"));
}

#[test]
fn suggest_tells_deployers_from_other_controllers() {
    let admin = Lab::shared().namespace("suggest");
    for (name, image) in [
        ("sync", "example.invalid/fluxcd/kustomize-controller:v1"),
        ("db", "example.invalid/db-operator@sha256:0"),
        ("app", "app"),
    ] {
        let mut workload: serde_json::Value = serde_yaml_ng::from_str(&WEB.replace("web", name)).unwrap();
        workload["spec"]["replicas"] = 0.into();
        workload["spec"]["template"]["spec"] =
            json!({"serviceAccountName": name, "containers": [{"name": "a", "image": image}]});
        admin.create(&workload);
    }
    let report = admin.reader().tenure("guard suggest -o json").exits(0).json();
    let prefix = format!("system:serviceaccount:{}:", admin.namespace);
    let accounts = |list: &str| {
        let users = report[list].as_array().unwrap().iter().map(|it| it["user"].as_str().unwrap());
        Vec::from_iter(users.filter_map(|user| user.strip_prefix(&prefix)))
    };
    assert_eq!([accounts("deployers"), accounts("candidates")], [["sync"], ["db"]]);
    assert!(admin.reader().tenure("guard suggest").stdout.contains(&format!("--deployer={prefix}sync")));
}
