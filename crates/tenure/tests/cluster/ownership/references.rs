//! What objects use: missing references in `status`, `breaks` in `impact`, `uses` in `tree`, and `orphans --unused`.

use serde_json::{Value, json};
use tenure_lab::{Grant, Session};

use super::labs::still_namespace;
use super::objects::*;
use super::reports::{has_gap, items, label, labels, lines};
use crate::cli::Tenure;

fn reading(secret: &str, key: &str) -> Value {
    let env = json!([{"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}]);
    json!({"containers": [{"name": "app", "image": "a", "env": env}]})
}

fn ingress(service: &str, port: u16) -> Value {
    let backend = json!({"service": {"name": service, "port": {"number": port}}});
    object("networking.k8s.io/v1", "Ingress", service).with(json!({"spec": {"defaultBackend": backend}}))
}

fn verdict(user: &Session, object: &str) -> String {
    let health = &user.tenure(&format!("status {object} -o json")).json()["objects"][0]["health"];
    let parts = ["state", "reason", "message"].map(|key| health[key].as_str().unwrap());
    parts.join(" ").trim().replace(&user.namespace, "NS")
}

/// An Ingress, a Service, and a Deployment with one Pod that reads the Secret `db` and mounts the ConfigMap `conf`.
fn shop() -> Session<'static> {
    let admin = still_namespace();
    let spec = reading("db", "password").with(mounting("conf"));
    admin.create(&secret("db").with(json!({"stringData": {"password": "a"}})));
    admin.create(&config_map("conf"));
    let deployment = admin.create(&ready_deployment("web", spec.clone()));
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": spec});
    let set = object("apps/v1", "ReplicaSet", "web-1")
        .with(json!({"spec": {"selector": deployment["spec"]["selector"], "template": template}}));
    let set = admin.create(&set.under(controller(&deployment)));
    let status = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
    admin.create(&pod("web-1-a").with(template).with(status).under(controller(&set)));
    admin.create(&service("web"));
    admin.create(&ingress("web", 80));
    admin
}

#[test]
fn what_is_needed_and_absent_is_the_cause_and_what_is_optional_is_not() {
    let admin = shop();
    let optional = json!({"volumes": [{"name": "a", "secret": {"secretName": "none", "optional": true}}]});
    for (name, spec) in [
        ("typo", mounting("cnof")),
        ("key", reading("db", "pasword")),
        ("optional", optional.with(json!({"imagePullSecrets": [{"name": "none"}]}))),
        ("class", json!({"priorityClassName": "none"})),
    ] {
        admin.create(&ready_deployment(name, spec));
    }
    admin.create(&ready_deployment("resting", mounting("none")).with(json!({"spec": {"replicas": 0}})));
    admin.create(&ingress("web", 81).with(json!({"metadata": {"name": "port"}})));
    admin.reader().tenure("snapshot --out all.snapshot").exits(0);
    for (object, expected) in [
        ("deploy/web", "healthy"),
        ("deploy/typo", "failing MissingReference ConfigMap NS/cnof does not exist (did you mean conf?)"),
        ("deploy/key", "failing MissingReference Secret NS/db has no key pasword (did you mean password?)"),
        ("deploy/optional", "healthy"),
        ("deploy/class", "failing MissingReference PriorityClass none does not exist"),
        ("deploy/resting", "healthy"),
        ("ingress/web", "healthy"),
        ("ingress/port", "failing MissingReference Service NS/web has no port 81"),
    ] {
        assert_eq!(verdict(&admin.reader(), object), expected);
        assert_eq!(verdict(&admin.reader(), &format!("{object} --from all.snapshot")), expected);
    }
}

#[test]
fn a_target_that_may_not_be_read_is_never_missing() {
    let admin = still_namespace();
    admin.create(&ready_deployment("runs", reading("none", "a")));
    admin.create(
        &workload("Deployment", "waits").with(json!({"spec": {"template": {"spec": reading("none", "a")}}})),
    );
    admin.create(&service("runs"));
    let user = admin.user_with(&[Grant::read(&["deployments", "replicasets", "pods"])]);
    let report = user.tenure("status deploy/runs -o json").exits(0).json();
    assert!(report["objects"][0]["health"]["facts"][1].as_str().unwrap().ends_with("/none not checked"));
    let report = user.tenure("status deploy/waits -o json").exits(3).json();
    assert!(has_gap(&report, "Secret", "denied") && report["objects"][0]["health"]["state"] == "progressing");
    assert!(verdict(&admin.user_with(&[Grant::read(&["services"])]), "svc/runs").starts_with("unknown"));
}

#[test]
fn a_service_needs_a_pod_unless_its_workload_wants_none() {
    let admin = shop();
    admin.create(&workload("Deployment", "resting").with(json!({"spec": {"replicas": 0}})));
    for name in ["resting", "nobody"] {
        admin.create(&service(name));
    }
    admin.kubectl("patch service resting -p 'spec: {selector: {rollouts-pod-template-hash: abc}}'");
    assert_eq!(verdict(&admin, "svc/web"), "healthy");
    assert_eq!(verdict(&admin, "svc/resting"), "healthy");
    assert_eq!(verdict(&admin, "svc/nobody"), "failing NoEndpoints no Pod in NS has the labels app=nobody");
}

#[test]
fn impact_names_the_topmost_users_and_when_each_breaks() {
    let admin = shop();
    let breaks = |object: &str| {
        let report = admin.reader().tenure(&format!("impact {object} -o json")).exits(0).json();
        lines(&report["breaks"], &["/when", "/path"])
    };
    let path = "spec.template.spec.containers[name=app].env[name=PASSWORD].valueFrom.secretKeyRef.name";
    assert_eq!(breaks("secret/db"), [format!("Deployment/web next-start {path}")]);
    assert_eq!(breaks("svc/web"), ["Ingress/web now spec.defaultBackend.service.name"]);
    assert_eq!(breaks("deploy/web"), ["Service/web now spec.selector"]);
    assert!(breaks("pod/web-1-a").is_empty());
    assert!(breaks(&format!("namespace/{}", admin.namespace)).is_empty());

    let text = admin.reader().tenure("impact secret/db").stdout;
    assert!(text.lines().next().unwrap().ends_with("breaks these when a Pod next starts:"), "{text}");
    assert!(text.contains("known reference fields of CronJob, "), "{text}");
}

#[test]
fn tree_follows_references_both_ways_apart_from_ownership() {
    let admin = shop();
    let tree = |object: &str| admin.reader().tenure(&format!("tree {object} -o json")).exits(0).json();
    let report = tree("deploy/web");
    assert_eq!(labels(&report["nodes"]), ["ReplicaSet/web-1", "Pod/web-1-a"]);
    assert_eq!(labels(&report["uses"]), ["Secret/db", "ConfigMap/conf"]);
    assert_eq!(labels(&report["usedBy"]), ["Service/web", "Ingress/web"]);
    let used = ["Service/web", "Deployment/web", "Secret/db", "ConfigMap/conf", "Pod/web-1-a"];
    assert_eq!(labels(&tree("ingress/web")["uses"]), used);
    assert_eq!(labels(&tree("cm/conf")["usedBy"]), ["Deployment/web", "Service/web", "Ingress/web"]);
    assert!(admin.tenure("tree deploy/web -o mermaid").stdout.contains("n0 -. uses .-> n3"));
}

#[test]
fn unused_objects_are_advice_and_none_is_named_if_a_user_could_be_hidden() {
    let admin = shop();
    let template = json!({"volumeClaimTemplates": [volume_claim("data")], "replicas": 0});
    admin.create(&workload("StatefulSet", "db").with(json!({"spec": template})));
    for object in [
        volume_claim("data-db-3"),
        volume_claim("left"),
        config_map("old").with(json!({"data": {"a": "four"}})),
        config_map("kube-root-ca.crt"),
        volume_claim("disk"),
        object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "odd")
            .with(json!({"spec": {"disks": [{"from": "disk"}]}})),
        secret("sh.helm.release.v1.shop.v1"),
    ] {
        admin.create(&object);
    }
    assert!(admin.tenure("orphans -o json").exits(0).json().get("unused").is_none());
    let report = admin.tenure("orphans --unused -o json").exits(0).json();
    assert_eq!(
        Vec::from_iter(items(&report["unused"]).iter().map(|it| format!("{} {}", label(it), it["size"]))),
        ["ConfigMap/old 4", "PersistentVolumeClaim/left 1073741824"]
    );

    let impact = admin.tenure("impact pvc/data-db-3 -o json").json();
    assert_eq!(lines(&impact["breaks"], &["/path"]), ["StatefulSet/db spec.volumeClaimTemplates[0]"]);

    let user = admin.user_with(&[Grant::read(&["configmaps", "persistentvolumeclaims", "pods"])]);
    assert_eq!(user.tenure("orphans --unused -o json").exits(3).json()["unused"], json!([]));
}

#[test]
fn tenure_toml_adds_references_and_health_for_any_kind() {
    let admin = still_namespace();
    let spec = json!({"spec": {"login": "token", "copies": [{"to": "copy"}]}, "status": {"observedGeneration": 1, "mood": "Sour", "why": "rain"}});
    admin.create(&object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "odd").with(spec));
    admin.create(&ready_deployment("web", reading("copy", "a")));
    let health = "[[health]]\nkind = 'Kustomization'\nfield = 'status.mood'\nmessage = 'status.why'\nfailing = ['So*']\n";
    admin.write("tenure.toml", health);
    assert_eq!(verdict(&admin, "kustomization/odd"), "failing Sour rain");
    assert!(verdict(&admin, "deploy/web").starts_with("failing MissingReference"));

    let rule = |path: &str, need: &str| {
        format!("[[references]]\nkind = 'Kustomization'\npath = '{path}'\nto = 'Secret'\nneed = '{need}'\n")
    };
    admin.write("tenure.toml", rule("spec.login", "always") + &rule("spec.copies[*].to", "makes"));
    assert_eq!(
        verdict(&admin, "kustomization/odd"),
        "failing MissingReference Secret NS/token does not exist"
    );
    assert_eq!(verdict(&admin, "deploy/web"), "healthy");

    admin.create(&secret("token").with(json!({"data": {"a": "bWFyaw=="}})));
    let prying = "[[health]]\nkind = '*'\nfield = 'data.a'\nfailing = ['?*']\n[[references]]\nkind = 'Secret'\npath = 'data.*'\nto = 'Pod'";
    admin.write("tenure.toml", prying);
    assert_eq!(verdict(&admin, "secret/token"), "healthy");

    for (file, cause) in
        [(rule("spec..a", "always"), "tenure.toml:3"), (health.replace("failing", "#"), "tenure.toml:1")]
    {
        admin.write("tenure.toml", file);
        let run = admin.tenure("status deploy/web").exits(2);
        assert!(run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn serve_assesses_an_object_again_when_what_it_needs_comes_or_goes() {
    let admin = still_namespace();
    let manifests = [ready_deployment("web", mounting("conf")), service("web")];
    admin.write("all.json", json!({"apiVersion": "v1", "kind": "List", "items": manifests}).to_string());
    manifests.iter().for_each(|manifest| _ = admin.create(manifest));
    let served = admin.served("-f all.json");
    let await_reasons = |expected: [bool; 2]| {
        tenure_lab::eventually("the health follows", || {
            let rows = served.get("/api/v1/overview").json().to_string();
            (["MissingReference", "NoEndpoints"].map(|reason| rows.contains(reason)) == expected)
                .then_some(())
        })
    };
    await_reasons([true, true]);
    admin.create(&config_map("conf"));
    await_reasons([false, true]);
    admin.create(&pod("web-a").with(json!({"metadata": {"labels": {"app": "web"}}})));
    await_reasons([false, false]);
    admin.bash("kubectl delete configmap/conf pod/web-a");
    await_reasons([true, true]);
}
