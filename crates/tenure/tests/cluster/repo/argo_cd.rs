//! An Application is rendered as Argo CD's own calls of kustomize and Helm render it.

use serde_json::json;

use super::helm_releases::{ALL_VALUES, write_chart};
use super::staging::*;
use crate::cli::Tenure;
use crate::gitops::staging::annotated;

const DIFF: &str = "diff --repo repo -o json";

#[test]
fn a_directory_gives_the_files_that_its_patterns_choose() {
    let admin = checkout();
    for (path, name) in [
        ("flat/a.yaml", "a"),
        ("flat/below/x.yaml", "x"),
        ("deep/b.json", "b"),
        ("deep/more/c.yaml", "c"),
        ("deep/more/test.yaml", "y"),
        ("deep/z.yml", "z"),
    ] {
        admin.write(&format!("repo/{path}"), config_map(name).to_string());
    }
    admin.write("repo/flat/values.yaml", "replicas: 2\n");
    admin.write(
        "repo/flat/skipped.yaml",
        "# +argocd:skip-file-rendering\napiVersion: {{ x }}\nkind: A\nmetadata: {}\n",
    );
    let mut hook = annotated(config_map(""), "argocd.argoproj.io/hook", "PreSync");
    hook["metadata"]["generateName"] = "migrate-".into();
    admin.write("repo/flat/hook.yaml", hook.to_string());
    let objects = ["a", "b", "c"].map(config_map);
    sync(&admin, "flat", json!([{"path": "flat", "directory": {"recurse": false}}]), &objects[..1]);
    let directory = json!({"recurse": true, "include": "{*.yaml,*.json}", "exclude": "*test*"});
    sync(&admin, "deep", json!([{"path": "deep", "directory": directory}]), &objects[1..]);
    admin.reader().tenure(DIFF).has_in_sync(&objects);
}

#[test]
fn a_hook_that_argo_cd_holds_and_then_deletes_is_not_drift() {
    let admin = checkout();
    let mut hook = annotated(config_map("hook"), "argocd.argoproj.io/hook", "PreSync");
    admin.write("repo/apps/hook.yaml", hook.to_string());
    hook["metadata"]["finalizers"] = json!(["argocd.argoproj.io/hook-finalizer"]);
    sync(&admin, "shop", json!([{"path": "apps"}]), &[hook.clone()]);
    admin.delete(&hook);
    admin.tenure(DIFF).has_in_sync(&[hook]);
}

#[test]
fn kustomize_overrides_have_the_effects_of_kustomize_edit() {
    let admin = checkout();
    admin.write("repo/web/web.yaml", stream(&[deployment("web")]));
    admin.write(
        "repo/web/kustomization.yaml",
        "{resources: [web.yaml], images: [{name: example.invalid/app, newName: own.invalid/app}, {name: example.invalid/log, newName: own.invalid/log}]}",
    );
    admin.write("repo/web/.argocd-source.yaml", "kustomize: {nameSuffix: -z}");
    let images = ["example.invalid/app=*:2", "example.invalid/log:3"];
    let built = admin.bash(&format!(
        "cp -r repo/web edited; cd edited; edit() {{ kustomize edit \"$@\"; }}
         edit set nameprefix a-; edit set namesuffix -- -z; edit set image '{}'; edit set replicas web=5
         edit add label --without-selector --include-templates app-name:shop; edit add annotation 'note:$ARGOCD_APP_NAME'
         kustomize build",
        images.join("' '")
    ));
    let overrides = json!({
        "namePrefix": "a-", "images": images, "replicas": [{"name": "web", "count": "5"}],
        "commonLabels": {"app-name": "${ARGOCD_APP_NAME}"}, "labelWithoutSelector": true, "labelIncludeTemplates": true,
        "commonAnnotations": {"note": "$ARGOCD_APP_NAME"},
    });
    assert!(built.contains("own.invalid/app:2") && built.contains("example.invalid/log:3"), "{built}");
    sync(&admin, "shop", json!([{"path": "web", "kustomize": overrides}]), &documents(&built));
    admin.reader().tenure(DIFF).has_in_sync(&documents(&built));
}

#[test]
fn a_chart_takes_values_from_files_from_another_checkout_from_the_spec_and_from_parameters() {
    let admin = checkout();
    write_chart(&admin, "repo/chart", ALL_VALUES);
    admin.write("repo/chart/prod.yaml", "{a: own, b: own}");
    admin.write("values/shop.yaml", "{b: other, c: other}");
    admin.bash("git init --quiet values");
    let helm = json!({
        "releaseName": "named", "valueFiles": ["prod.yaml", "absent.yaml", "$values/shop.yaml"], "ignoreMissingValueFiles": true,
        "valuesObject": {"c": "object", "d": "object"},
        "parameters": [{"name": "d", "value": "x,$ARGOCD_APP_NAME"}, {"name": "e", "value": "1", "forceString": true}],
    });
    let mut named = config_map("named");
    named["data"] = json!({"a": "own", "b": "other", "c": "object", "d": "x,shop", "e": "1"});
    let other = format!("{}-values", url(&admin));
    sync(
        &admin,
        "shop",
        json!([{"path": "chart", "helm": helm}, {"repoURL": other, "ref": "values"}]),
        &[named.clone()],
    );

    assert!(
        admin
            .tenure(DIFF)
            .exits(3)
            .cause("shop")
            .starts_with("it needs another repository, git.example.invalid/")
    );
    admin.tenure(&format!("{DIFF} --repo values={other}")).has_in_sync(&[named]);
}

#[test]
fn an_application_that_the_checkout_declares_wins_over_the_live_one_and_brings_its_ignore_rules() {
    let admin = checkout();
    write_chart(&admin, "repo/chart", "  a: {{ .Values.a }}\n  b: two\n");
    let source =
        |value| json!({"repoURL": url(&admin), "path": "chart", "helm": {"valuesObject": {"a": value}}});
    let mut child = sync(&admin, "shop", json!([source("one")]), &[config_map("shop")]);
    child = json!({"apiVersion": child["apiVersion"], "kind": "Application", "metadata": {"name": "shop"}, "spec": child["spec"]});
    sync(&admin, "root", json!([{"path": "apps"}]), &[child.clone()]);
    admin.kubectl("patch configmap shop -p 'data: {b: edited}'");
    child["spec"]["sources"] = json!([source("uno")]);
    child["spec"]["ignoreDifferences"] = json!([{"kind": "ConfigMap", "jsonPointers": ["/data/b"]}]);
    admin.write("repo/apps/shop.yaml", child.to_string());
    let run = admin.tenure(&format!("{DIFF} -n {} --only app/shop", admin.namespace)).exits(1);
    assert_eq!(
        (run.origins(), &run.json()["summary"]["ignored"]),
        (vec!["ConfigMap/shop data.a source".to_owned()], &json!(1))
    );
}

#[test]
fn an_application_for_another_cluster_is_left_out_aloud_or_compared_in_the_context_that_is_mapped_to_it() {
    let (admin, other) = (checkout(), tenure_lab::Lab::shared_bare().namespace("spoke"));
    admin.write("repo/apps/conf.yaml", config_map("conf").to_string());
    other.apply("conf.yaml", &config_map("conf").to_string().replace("two", "edited"));
    let application = sync(&admin, "far", json!([{"path": "apps"}]), &[]);
    admin.patch(
        &application,
        &json!({"spec": {"destination": {"name": "prod", "namespace": other.namespace}}}),
    );
    let run = admin.tenure("diff --repo repo").exits(0);
    assert!(
        run.stdout.contains(&format!(
            "Left out: Application {}/far: it deploys to another cluster",
            admin.namespace
        )),
        "{run:?}"
    );

    admin.bash(&format!(
        "sed -E 's/\\b(lab|admin)(\"|$|,|\\}})/spoke\\2/g' {} >spoke; KUBECONFIG=$KUBECONFIG:spoke kubectl config view --flatten >both",
        other.kubeconfig().display()
    ));
    let run = admin.tenure(&format!("{DIFF} --kubeconfig both --destination prod=spoke")).exits(1);
    assert_eq!(
        run.rows("objects", &["context", "name", "verdict", "declaredBy/name"]),
        ["spoke conf drifted far"]
    );
}
