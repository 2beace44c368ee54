//! What a plan means for the objects around those that it changes.

use serde_json::{Value, json};
use tenure_lab::{Grant, Lab, Session};

use super::{claim, declare, plan, web};
use crate::cli::Tenure;
use crate::ownership::objects::{Manifest, config_map, object, secret, workload};

fn service(selected: &str, port: u16) -> Value {
    object("v1", "Service", "web")
        .with(json!({"spec": {"selector": {"app": selected}, "ports": [{"port": port}]}}))
}

fn using(name: &str, volume: Value, container: Value) -> Value {
    let container = json!({"name": "app", "image": "example.invalid/app:1"}).with(container);
    let spec = json!({"containers": [container], "volumes": [json!({"name": "v"}).with(volume)]});
    workload("Deployment", name).with(json!({"spec": {"template": {"spec": spec}}}))
}

fn key(name: &str) -> Value {
    json!({"env": [{"name": "A", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": name}}}]})
}

fn applied(objects: &[Value]) -> Session<'static> {
    let admin = Lab::shared_bare().namespace("plan");
    declare(&admin, objects);
    admin.tenure("apply -f app.json --set shop --yes").exits(0);
    admin
}

#[test]
fn only_pods_that_read_a_changed_value_at_start_and_stay_are_stale() {
    let settings = |a| config_map("settings").with(json!({"data": {"a": a, "b": "1"}}));
    let admin = applied(&[settings("1"), web(key("a"))]);
    let (mounted, scratch) = (json!({"configMap": {"name": "settings"}}), json!({"emptyDir": {}}));
    let mount = |sub_path| json!({"volumeMounts": [{"name": "v", "mountPath": "/v", "subPath": sub_path}]});
    admin.create(&using("mounts", mounted.clone(), mount("")));
    admin.create(&using("other-key", scratch.clone(), key("b")));
    admin.create(
        &using("reloaded", scratch, key("a"))
            .with(json!({"metadata": {"annotations": {"reloader.stakater.com/auto": "true"}}})),
    );

    let run = plan(&admin, &[settings("2"), web(key("a"))], "--set shop").exits(0);
    assert_eq!(run.planned(), ["ConfigMap/settings stale data", "ConfigMap/settings update"]);
    assert!(run.detail("stale").starts_with("the Pods of Deployment web read"), "{}", run.detail("stale"));
    let rolled = [settings("2"), web(key("a").with(json!({"image": "example.invalid/app:2"})))];
    assert!(!plan(&admin, &rolled, "--set shop").stdout.contains("stale"));
    admin.create(&using("copies", mounted, mount("a")));
    assert!(
        plan(&admin, &rolled, "--set shop").detail("stale").starts_with("the Pods of Deployment copies read")
    );
}

#[test]
fn what_is_deleted_dropped_or_never_there_breaks_those_that_still_need_it() {
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let ingress =
        object("networking.k8s.io/v1", "Ingress", "web").with(json!({"spec": {"defaultBackend": backend}}));
    let settings = |data| config_map("settings").with(json!({"data": data}));
    let admin = applied(&[settings(json!({"a": "1"})), web(key("a")), service("web", 80)]);
    admin.create(&ingress);
    let breaks = |objects: &[Value]| {
        let lines = plan(&admin, objects, "--set shop").planned();
        Vec::from_iter(lines.iter().filter_map(|line| Some(line.split_once(" breaks")?.0.to_owned())))
    };
    let (same, exposed) = (settings(json!({"a": "1"})), service("web", 80));

    assert_eq!(breaks(&[web(key("a")), exposed.clone()]), ["Deployment/web"]);
    assert_eq!(breaks(&[web(json!({})), exposed.clone()]), [""; 0]);
    assert_eq!(breaks(&[settings(json!({"b": "1"})), web(key("a")), exposed.clone()]), ["Deployment/web"]);
    assert_eq!(breaks(&[settings(json!({"b": "1"})), web(key("b")), exposed.clone()]), [""; 0]);
    assert_eq!(breaks(&[same.clone(), web(key("c")), exposed.clone()]), ["Deployment/web"]);
    assert_eq!(breaks(&[same.clone(), web(key("a")), service("web", 81)]), ["Ingress/web"]);
    assert_eq!(breaks(&[same.clone(), web(key("a")), service("wbe", 80)]), ["Service/web"]);
    assert_eq!(breaks(&[same.clone(), exposed.clone()]), ["Service/web"]);
    assert_eq!(breaks(std::slice::from_ref(&same)), ["Ingress/web"]);

    let with_login = [same, web(json!({"envFrom": [{"secretRef": {"name": "login"}}]})), exposed];
    assert_eq!(breaks(&with_login), ["Deployment/web"]);
    assert_eq!(breaks(&[&with_login[..], &[secret("login")]].concat()), [""; 0]);

    // A Secret that may not be read is unknown, and not absent.
    declare(&admin, &with_login);
    let user =
        admin.user_with(&[Grant::read(&["configmaps", "deployments", "services"]).within(&admin.namespace)]);
    let run = user.tenure("plan -f app.json -o json").exits(0);
    assert_eq!(run.rows("unsearched", &["kind"]), ["Secret"]);
    assert!(user.writes().is_empty());
}

#[test]
fn a_prune_that_takes_data_says_so_and_apply_shows_the_same() {
    let inner = claim("inner");
    let admin = applied(&[config_map("stays"), claim("data"), secret("owner")]);
    let owner = crate::ownership::objects::owner(&admin.patch(&secret("owner"), &json!({})));
    admin.create(&inner.under(owner));
    admin.create(&using("db", json!({"persistentVolumeClaim": {"claimName": "data"}}), json!({})));

    let run = plan(&admin, &[config_map("stays")], "--set shop").exits(1);
    assert_eq!(
        run.planned(),
        [
            "Deployment/db breaks spec.template.spec.volumes[name=v].persistentVolumeClaim.claimName",
            "PersistentVolumeClaim/data delete",
            "PersistentVolumeClaim/data loses-data",
            "Secret/owner delete",
            "Secret/owner loses-data"
        ]
    );
    admin.tenure("plan -f app.json --set shop --fail-on rejected,conflict").exits(0);
    let effects = |run: crate::cli::Run| {
        Vec::from_iter(run.stdout.lines().take_while(|line| !line.is_empty()).map(str::to_owned))
    };
    let shown = effects(
        admin.tenure("apply -f app.json --set shop --dry-run --prune --allow-prune volumes").exits(0),
    );
    assert_eq!((shown.len(), &shown), (6, &effects(admin.tenure("plan -f app.json --set shop"))));
}

#[test]
fn only_what_has_the_rights_may_make_an_absent_secret() {
    let admin = Lab::shared_bare().namespace("plan");
    let user = web(json!({"envFrom": [{"secretRef": {"name": "typo"}}]}));
    let pod =
        json!({"restartPolicy": "Never", "containers": [{"name": "app", "image": "example.invalid/app:1"}]});
    let job = object("batch/v1", "Job", "migrate").with(json!({"spec": {"template": {"spec": pod}}}));
    assert!(plan(&admin, &[user.clone(), job], "").exits(1).detail("breaks").contains("typo"));
    let rules = json!({"rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}]});
    let role = object("rbac.authorization.k8s.io/v1", "Role", "init").with(rules);
    assert!(plan(&admin, &[user, role], "").exits(0).stdout.contains("It may be made through Role"));
}

#[test]
fn dropping_an_item_that_somebody_edited_overwrites_and_no_surge_means_downtime() {
    let lone = json!({"spec": {"replicas": 1, "strategy": {"rollingUpdate": {"maxSurge": 0}}}});
    let admin = applied(&[web(json!({"env": [{"name": "A", "value": "a"}]})).with(lone.clone())]);
    admin.kubectl("set env deploy/web A=hot");
    let run = plan(&admin, &[web(json!({})).with(lone)], "--set shop").exits(1);
    assert!(run.detail("overwrites").starts_with("it undoes an edit by kubectl-set"));
    assert!(run.detail("restarts").contains("which means downtime"));
}
