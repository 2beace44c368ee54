//! What an apply could do besides what its manifests say, and must not.

use serde_json::{Value, json};
use tenure_lab::eventually;

use super::manifests::{config, deployment, namespace, object, with, within};
use super::project::Project;

fn claim_spec() -> Value {
    json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}})
}

#[test]
fn what_would_take_a_volume_with_it_needs_the_consent_for_volumes() {
    let project = Project::new();
    let annex = format!("{}-annex", project.admin.namespace);
    let spec = json!({
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim_spec()}],
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
    });
    let database = with(deployment("db", 1), json!({"kind": "StatefulSet", "spec": spec}));
    project.declare(&[config("kept"), namespace(&annex), database]);
    project.apply("").exits(0);
    let claim = |name| with(object("v1", "PersistentVolumeClaim", name), json!({"spec": claim_spec()}));
    let by_hand = format!("/api/v1/namespaces/{annex}/persistentvolumeclaims");
    project.admin.api().create(&by_hand, &claim("by-hand")).unwrap();
    eventually("the StatefulSet to own its claim", || {
        let live = project.admin.api().get(&project.admin.path(&claim("data-db-0"))).ok()?;
        live["metadata"]["ownerReferences"].as_array().map(drop)
    });

    project.declare(&[config("kept")]);
    let actions = |consent| {
        let plan = project.run(&format!("apply --dry-run --prune --allow-prune {consent}")).exits(0);
        ["Namespace", "StatefulSet"].map(|kind| plan.entry(kind)["action"].clone())
    };
    assert_eq!(actions("namespaces"), ["keep", "keep"]);
    assert_eq!(actions("namespaces,volumes"), ["prune", "prune"]);
}

#[test]
fn an_object_that_asks_to_stay_is_not_pruned() {
    let lasting =
        with(config("lasting"), json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}));
    let project = Project::applied(&[config("a"), lasting]);
    project.declare(&[config("a")]);
    assert_eq!(
        project.apply("--prune").exits(0).steps(),
        ["ConfigMap/a unchanged done", "ConfigMap/lasting keep done"]
    );
}

#[test]
fn a_count_that_passes_to_an_autoscaler_does_not_fall_to_one() {
    let web = with(deployment("web", 4), json!({"spec": {"paused": true}}));
    let project = Project::applied(std::slice::from_ref(&web));
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"scaleTargetRef": target, "minReplicas": 1, "maxReplicas": 9});
    let autoscaler = with(object("autoscaling/v2", "HorizontalPodAutoscaler", "web"), json!({"spec": spec}));
    project.declare(&[with(web.clone(), json!({"spec": {"replicas": null}})), autoscaler]);
    project.apply("").exits(0);
    assert_eq!(project.live(&web)["spec"]["replicas"], 4);
    project.run("diff").exits(0);
}

#[test]
fn a_declared_restart_is_applied_though_it_is_never_drift() {
    let restarted = |at: &str| {
        let metadata = json!({"annotations": {"kubectl.kubernetes.io/restartedAt": at}});
        with(deployment("web", 0), json!({"spec": {"template": {"metadata": metadata}}}))
    };
    let project = Project::applied(&[restarted("1")]);
    project.declare(&[restarted("2")]);
    assert_eq!(project.apply("").exits(0).steps(), ["Deployment/web update done"]);
}

#[test]
fn an_invalid_object_in_a_new_namespace_applies_nothing() {
    let project = Project::new();
    let annex = format!("{}-annex", project.admin.namespace);
    project.declare(&[namespace(&annex), within(&annex, config("fine")), within(&annex, config("Bad_Name"))]);
    assert!(project.apply("").exits(1).steps().contains(&"ConfigMap/Bad_Name create blocked".to_owned()));
    project.assert_untouched();
}

#[test]
fn a_chart_that_makes_up_values_is_refused() {
    let project = Project::new();
    project.admin.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  pin: p{{ randAlpha 20 }}\n";
    project.admin.write("chart/templates/db.yaml", secret);
    project.set_sources("charts = [{chart = 'chart'}]");
    project.apply("").refuses_for("Secret db differs each time");
    project.assert_untouched();
}
