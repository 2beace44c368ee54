//! Each deployer's plan is held to what that deployer then does.

use serde_json::{Value, json};
use tenure_lab::{Lab, Session};

use super::{claim, declare, plan, web};
use crate::cli::Tenure;
use crate::findings::{items, words};
use crate::ownership::objects::{Manifest, config_map};
use crate::repo::staging as repo;

const IMAGE: &str = "spec.template.spec.containers[name=app].image";

fn settings(data: Value) -> Value {
    config_map("settings").with(json!({"data": data}))
}

fn fields(report: &Value) -> Vec<String> {
    items(&report["objects"])
        .flat_map(|it| items(&it["fields"]))
        .map(|it| words(it, &["action", "path", "before", "after"]))
        .collect()
}

fn chart(admin: &Session, objects: &[Value]) {
    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    admin.write(
        "chart/templates/all.yaml",
        String::from_iter(objects.iter().map(|it| format!("---\n{it}\n"))),
    );
    admin.write(
        "tenure.toml",
        format!(
            "[environments.dev]\ncontext = 'lab'\nnamespace = '{}'\ncharts = [{{chart = 'chart'}}]",
            admin.namespace
        ),
    );
}

#[test]
fn a_dropped_field_goes_an_added_one_stays_and_an_edit_is_undone_or_conflicts() {
    for (deploy, source, effect) in [
        ("kubectl apply -f app.json", "-f app.json", "overwrites"),
        ("kubectl apply --server-side -f app.json", "-f app.json", "conflict"),
        ("helm3 upgrade --install shop chart", "-e dev", "overwrites"),
        ("helm upgrade --install shop chart", "-e dev", "conflict"),
        (
            concat!(env!("CARGO_BIN_EXE_tenure"), " apply --yes --set shop -f app.json"),
            "--set shop -f app.json",
            "conflict",
        ),
    ] {
        let admin = Lab::shared_bare().namespace("plan");
        let write = |data| {
            (declare(&admin, &[settings(Value::clone(data))]), chart(&admin, &[settings(Value::clone(data))]))
        };
        let (first, second) = (json!({"dropped": "1", "edited": "1"}), json!({"edited": "1", "new": "1"}));
        write(&first);
        admin.bash(deploy);
        admin.kubectl("patch configmap settings -p 'data: {added: x, edited: hotfix}'");
        write(&second);

        let run = admin.reader().tenure(&format!("plan {source} -o json")).exits(1);
        assert_eq!(
            run.planned(),
            [format!("ConfigMap/settings {effect} data.edited"), "ConfigMap/settings update".into()],
            "{deploy}"
        );
        assert_eq!(
            fields(&run.json()),
            ["change data.edited hotfix 1", "add data.new 1", "remove data.dropped 1"],
            "{deploy}"
        );
        assert!(run.detail(effect).contains("kubectl-patch (last write 2"), "{}", run.detail(effect));
        assert_eq!(admin.try_bash(deploy).is_err(), effect == "conflict", "{deploy}");
        if effect == "conflict" {
            admin.bash(&format!("{deploy} --force-conflicts"));
        }
        assert_eq!(
            admin.kubectl("get configmap settings -o jsonpath={.data}"),
            r#"{"added":"x","edited":"1","new":"1"}"#
        );
        assert_eq!(
            admin.reader().tenure(&format!("plan {source} -o json")).exits(0).planned(),
            [""; 0],
            "{deploy}"
        );
    }
}

#[test]
fn what_a_chart_drops_is_deleted_and_what_it_makes_at_random_is_no_change() {
    let admin = Lab::shared_bare().namespace("plan");
    let kept = claim("kept").with(json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}));
    let random = settings(json!({"token": "{{ randAlpha 12 }}"}));
    chart(&admin, &[random.clone(), config_map("optional"), claim("data"), kept]);
    admin.helm("install shop chart");
    admin.create(&config_map("foreign"));
    chart(&admin, &[random.clone(), config_map("foreign")]);

    let run = admin.reader().tenure("plan -e dev -o json").exits(1);
    let deletions = [
        "ConfigMap/optional delete",
        "PersistentVolumeClaim/data delete",
        "PersistentVolumeClaim/data loses-data",
    ];
    assert_eq!(
        run.planned(),
        [&["ConfigMap/foreign rejected", "ConfigMap/foreign update"][..], &deletions].concat()
    );
    let listed = run.rows("objects", &["name", "fields/0/random", "declaredBy/name"]);
    assert!(listed.contains(&"settings true chart/templates/all.yaml".to_owned()), "{listed:?}");
    assert!(admin.try_bash("helm upgrade shop chart").unwrap_err().contains("cannot be imported"));

    chart(
        &admin,
        &[settings(json!({"token": admin.kubectl("get configmap settings -o jsonpath={.data.token}")}))],
    );
    admin.bash("helm template shop chart > piped.yaml");
    assert_eq!(admin.reader().tenure("plan -f piped.yaml -o json").planned(), deletions);
    admin.helm("upgrade shop chart");
    assert!(!admin.has(&config_map("optional")) && admin.has(&claim("kept")));
}

#[test]
fn helm_3_leaves_an_edit_of_a_custom_resource_unless_the_chart_changes_that_value() {
    let admin = repo::checkout();
    let source = |url: &str, branch: &str| {
        repo::git_repository("charted", url).with(json!({"spec": {"branch": branch}}))
    };
    chart(&admin, &[source("one", "main")]);
    admin.bash(
        "helm3 install shop chart; kubectl patch gitrepository charted --type merge -p 'spec: {url: edited}'",
    );
    chart(&admin, &[source("one", "next")]);
    assert_eq!(
        fields(&admin.reader().tenure("plan -e dev -o json").exits(0).json()),
        ["change spec.branch main next"]
    );
    admin.bash("helm3 upgrade shop chart");
    assert_eq!(admin.kubectl("get gitrepository charted -o jsonpath={.spec.url}"), "edited");
}

#[test]
fn flux_undoes_what_kubectl_added_and_prunes_only_if_told() {
    let admin = repo::checkout();
    let kustomization = repo::kustomization(&admin, "apps", json!({"prune": true}));
    let spared = config_map("spared")
        .with(json!({"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}}}));
    admin.write("repo/apps/web.yaml", repo::stream(&[web(json!({}))]));
    admin.write("repo/apps/old.yaml", repo::stream(&[claim("data"), spared]));
    repo::reconcile(&admin, &kustomization);
    admin.bash("kubectl set env deploy/web DEBUG=1; rm repo/apps/old.yaml");
    let plan = || admin.reader().tenure("plan --repo repo --base HEAD -o json");

    let variable = "spec.template.spec.containers[name=app].env[name=DEBUG]";
    let edit = [
        format!("Deployment/web overwrites {variable}"),
        format!("Deployment/web restarts {variable}"),
        "Deployment/web update".into(),
    ];
    let run = plan().exits(1);
    assert_eq!(
        run.planned(),
        [
            &edit[..],
            &["PersistentVolumeClaim/data delete".into(), "PersistentVolumeClaim/data loses-data".into()]
        ]
        .concat()
    );
    assert_eq!(run.rows("objects", &["name", "already"]), ["spared", "data", "web true"]);
    assert!(admin.reader().tenure("plan --repo repo -o sarif").stdout.contains(r#""uri": "apps/web.yaml""#));
    admin.patch(&kustomization, &json!({"spec": {"interval": "2h"}}));
    assert_eq!(plan().planned(), run.planned(), "the inventory is older than the spec");
    admin.patch(&kustomization, &json!({"spec": {"prune": false}}));
    admin.set_status(&kustomization, &json!({"observedGeneration": 3}));
    assert_eq!(plan().planned(), edit);

    let reselected = json!({"spec": {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}}}}});
    admin.write("repo/apps/web.yaml", repo::stream(&[web(json!({})).with(reselected)]));
    assert!(
        plan()
            .detail("rejected")
            .ends_with("or annotate it with `kustomize.toolkit.fluxcd.io/force: enabled`")
    );
    admin.patch(&kustomization, &json!({"spec": {"force": true}}));
    admin.set_status(&kustomization, &json!({"observedGeneration": 3}));
    assert!(plan().detail("restarts").starts_with("3 Pods are replaced all at once"));
}

#[test]
fn argo_cd_writes_an_ignored_field_along_with_a_change_unless_it_respects_the_rule() {
    let admin = repo::checkout();
    admin.write("repo/apps/web.yaml", repo::stream(&[web(json!({}))]));
    let application =
        repo::sync(&admin, "apps", json!([{"path": "apps"}]), &[web(json!({})), config_map("old")]);
    let ignored = json!([{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]);
    admin.patch(
        &application,
        &json!({"spec": {"ignoreDifferences": ignored, "syncPolicy": {"automated": {}}}}),
    );
    admin.kubectl("scale deploy/web --replicas=9");
    let plan = || admin.reader().tenure("plan --repo repo -o json").exits(0);
    assert_eq!(plan().planned(), [""; 0]);

    admin.write("repo/apps/web.yaml", repo::stream(&[web(json!({"image": "example.invalid/app:2"}))]));
    let image = format!("change {IMAGE} example.invalid/app:1 example.invalid/app:2");
    assert_eq!(fields(&plan().json()), ["change spec.replicas 9 3", &image]);
    let policy = json!({"automated": {"prune": true}, "syncOptions": ["RespectIgnoreDifferences=true"]});
    admin.patch(&application, &json!({"spec": {"syncPolicy": policy}}));
    assert_eq!(fields(&plan().json()), [image]);
    assert_eq!(plan().planned()[0], "ConfigMap/old delete");
}

#[test]
fn a_rollout_is_foretold_with_its_pods_and_its_downtime() {
    let admin = Lab::shared_bare().namespace("plan");
    let variables =
        |names: [&str; 2]| web(json!({"env": names.map(|name| json!({"name": name, "value": "1"}))}));
    declare(&admin, &[variables(["A", "B"])]);
    admin.kubectl("apply -f app.json");
    let reordered = variables(["B", "A"]);
    let restarts = |spec: Value| plan(&admin, &[reordered.clone().with(json!({"spec": spec}))], "").exits(0);
    assert_eq!(
        restarts(json!({})).detail("restarts"),
        "3 Pods are replaced in a rolling update, with no downtime"
    );
    assert!(
        restarts(json!({"strategy": {"type": "Recreate"}})).detail("restarts").contains("means downtime")
    );
    assert_eq!(restarts(json!({"paused": true})).planned(), ["Deployment/web update"]);
    plan(&admin, &[reordered], "--fail-on restarts").exits(1);

    let restarted = json!({"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}}}}});
    assert_eq!(plan(&admin, &[variables(["A", "B"]).with(restarted)], "").planned().len(), 2);
}

#[test]
fn a_random_value_in_a_pod_template_restarts_it_so_that_nothing_is_stale() {
    let admin = Lab::shared_bare().namespace("plan");
    let rolling = json!({"spec": {"template": {"metadata": {"annotations": {"roll": "{{ randAlpha 9 }}"}}}}});
    let web = web(json!({"envFrom": [{"configMapRef": {"name": "settings"}}]})).with(rolling);
    chart(&admin, &[web.clone(), settings(json!({"a": "1"}))]);
    admin.helm("install shop chart");
    chart(&admin, &[web, settings(json!({"a": "2"}))]);
    assert_eq!(
        admin.reader().tenure("plan -e dev -o json").exits(0).planned(),
        ["ConfigMap/settings update", "Deployment/web restarts spec.template.metadata.annotations.roll"]
    );
}
