//! `tenure compare`.

use serde_json::json;
use tenure_lab::{Grant, Lab, Session, eventually};

use super::{claim, declare, web};
use crate::cli::{Run, Tenure};
use crate::findings::{items, label, words};
use crate::ownership::objects::{Manifest, config_map, object, secret};

/// The same application, as far as its namespace allows. Controllers add their own objects and values to it.
fn installed() -> Session<'static> {
    let admin = Lab::shared().namespace("side");
    let own = &admin.namespace;
    let pod =
        json!({"restartPolicy": "Never", "containers": [{"name": "app", "image": "example.invalid/app:1"}]});
    let subjects = json!([{"kind": "ServiceAccount", "name": "default", "namespace": own}]);
    declare(
        &admin,
        &[
            web(json!({"env": [{"name": "DB", "value": format!("db.{own}.svc")}]})),
            object("v1", "Service", "web").with(
                json!({"spec": {"type": "NodePort", "selector": {"app": "web"}, "ports": [{"port": 80}]}}),
            ),
            object("batch/v1", "Job", "once").with(json!({"spec": {"template": {"spec": pod}}})),
            object("v1", "Pod", "bare").with(json!({"spec": pod})),
            object("rbac.authorization.k8s.io/v1", "RoleBinding", "view")
                .with(json!({"subjects": subjects, "roleRef": {"kind": "ClusterRole", "name": "view"}})),
            config_map(&format!("of-{own}")),
            secret("login").with(json!({"stringData": {"password": "one"}})),
            claim("data"),
        ],
    );
    admin.kubectl("apply -f app.json");
    eventually("the Pods", || (admin.kubectl("get pods -o name").lines().count() == 5).then_some(()));
    admin
}

fn unlike(run: &Run) -> Vec<String> {
    let report = run.json();
    let line = |it: &serde_json::Value| {
        let fields = items(&it["fields"]).map(|field| format!(" {}", words(field, &["path", "a", "b"])));
        format!("{} {}{}", label(it), words(it, &["verdict"]), String::from_iter(fields))
    };
    items(&report["objects"]).filter(|it| it["verdict"] != "same").map(line).collect()
}

#[test]
fn two_namespaces_differ_only_in_what_somebody_made_differ() {
    let (a, b) = (installed(), installed());
    let compare = |user: &Session| {
        user.tenure(&format!("compare context:lab/{} context:lab/{} -o json", a.namespace, b.namespace))
    };
    assert_eq!(compare(&a.reader()).exits(0).json()["summary"]["same"], 8);

    b.bash("kubectl scale deploy/web --replicas=1; kubectl set image deploy/web app=example.invalid/app:2; kubectl create configmap extra");
    b.bash("kubectl patch secret login -p 'stringData: {password: two}'; kubectl delete rolebinding view");
    b.kubectl("patch serviceaccount default -p 'automountServiceAccountToken: false'");
    let image = "spec.template.spec.containers[name=app].image example.invalid/app:1 example.invalid/app:2";
    assert_eq!(
        unlike(&compare(&a.reader()).exits(1)),
        [
            "ConfigMap/extra only-b",
            "Secret/login differs",
            "ServiceAccount/default differs automountServiceAccountToken null false",
            &format!("Deployment/web differs {image} spec.replicas 3 1"),
            "RoleBinding/view only-a",
        ]
    );

    let half = a.user_with(&[Grant::read(&["*"]).within(&a.namespace)]);
    let run = compare(&half).exits(3);
    // The ninth is this user's own RoleBinding.
    assert_eq!(run.rows("objects", &["verdict", "reason"]), ["unobserved denied"; 9]);
}

#[test]
fn a_snapshot_is_compared_as_far_as_it_reaches() {
    let admin = installed();
    admin.tenure("snapshot --out night.snapshot").exits(0);
    admin.kubectl("delete service web");
    let from_elsewhere = Lab::shared().admin().reader();
    let run = from_elsewhere
        .tenure(&format!("compare {}/night.snapshot context:lab -o json", admin.folder().display()))
        .exits(1);
    assert_eq!(unlike(&run), ["Secret/login unobserved", "Service/web only-a"]);

    admin.bash("kubectl config set-cluster down --server https://127.0.0.1:1; kubectl config set-context a/b --cluster down --user admin");
    let run = admin.tenure("compare night.snapshot context:a/b -o json").exits(3);
    assert_eq!(run.rows("objects", &["verdict"]), ["unobserved"; 8]);
    admin.tenure("compare night.snapshot context:nowhere").exits(2);
}

#[test]
fn a_namespace_that_does_not_exist_is_not_observed() {
    let admin = Lab::shared_bare().namespace("side");
    admin.create(&config_map("settings"));
    let run = admin.tenure(&format!("compare context:lab/{} context:lab/misspelt -o json", admin.namespace));
    assert_eq!(unlike(&run.exits(3)), ["ConfigMap/settings unobserved"]);
}
