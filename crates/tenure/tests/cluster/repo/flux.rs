//! A Kustomization is rendered as `flux build` renders it.

use serde_json::{Value, json};

use super::staging::*;
use crate::cli::Tenure;
use crate::gitops::staging::annotated;

const DIFF: &str = "diff --repo repo -o json";

#[test]
fn a_folder_with_no_kustomization_gives_its_files_and_its_subfolders_kustomizations() {
    let admin = checkout();
    for (path, name) in [
        ("a.yaml", "a"),
        ("deep/b.yml", "b"),
        ("own/c.yaml", "c"),
        ("own/unlisted.yaml", "unlisted"),
        ("d.json", "d"),
        ("draft.yaml", "draft"),
    ] {
        admin.write(&format!("repo/apps/{path}"), stream(&[config_map(name)]));
    }
    admin.write("repo/apps/own/kustomization.yaml", "{resources: [c.yaml], namePrefix: own-}");
    admin.write("repo/apps/.sourceignore", "draft.*\n");
    let objects = reconcile(&admin, &kustomization(&admin, "apps", json!({})));
    assert_eq!(objects.len(), 3);
    admin.write("repo/.gitignore", "local/\n");
    admin.write("repo/apps/local/e.yaml", stream(&[config_map("e")]));
    admin.reader().tenure(DIFF).has_in_sync(&objects);
}

#[test]
fn every_override_of_the_spec_is_merged_into_the_folders_own_and_hand_edits_show_exactly() {
    let admin = checkout();
    admin.write("repo/base/web.yaml", stream(&[deployment("web")]));
    admin.write("repo/base/kustomization.yaml", "resources: [web.yaml]");
    admin.write("repo/shared/web.ini", "workers = 4\n");
    admin.write(
        "repo/apps/kustomization.yaml",
        "\u{feff}resources: [../base]\r\nnamespace: replaced\r\nnamePrefix: replaced-\r\n\
         images: [{name: example.invalid/app, newName: example.invalid/own, newTag: '2'}]\r\n\
         configMapGenerator: [{name: settings, files: [../shared/web.ini]}]\r\n",
    );
    admin.write(
        "repo/paused/kustomization.yaml",
        "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, commonAnnotations: {by: component}}",
    );
    let patch = json!([{"op": "replace", "path": "/spec/replicas", "value": 4}]).to_string();
    let spec = json!({
        "namePrefix": "a-", "nameSuffix": "-z",
        "patches": [{"patch": patch, "target": {"kind": "Deployment"}}],
        "images": [{"name": "example.invalid/app", "newTag": "3"}, {"name": "example.invalid/log", "newName": "example.invalid/other"}],
        "components": ["../paused", "../absent"], "ignoreMissingComponents": true,
        "commonMetadata": {"labels": {"team": "blue"}, "annotations": {"owner": "blue"}},
    });
    let objects = reconcile(&admin, &kustomization(&admin, "apps", spec));
    assert!(stream(&objects).contains("example.invalid/app:3"));
    admin.reader().tenure(DIFF).has_in_sync(&objects);

    admin.bash("kubectl scale deploy/a-web-z --replicas=7; kubectl label deploy/a-web-z team- debug=on");
    let run = admin.reader().tenure(DIFF).exits(1);
    let paths = ["metadata.labels.debug", "metadata.labels.team", "spec.replicas"];
    let mut origins = run.origins();
    origins.sort();
    assert_eq!(origins, paths.map(|path| format!("Deployment/a-web-z {path} cluster")));
    assert!(run.declarers().iter().all(|line| line.ends_with("from Kustomization/apps")));
}

#[test]
fn variables_are_substituted_in_every_form_unless_an_object_opts_out() {
    let admin = checkout();
    let forms = [
        "${host}",
        "$host",
        "$${host}",
        "$$$${host}",
        "${#host}",
        "${host^}",
        "${host^^}",
        "${UP,}",
        "${UP,,}",
        "x${unset}",
        "${unset:=a b}",
        "${unset:-${host}}",
        "${host:+x}",
        "${unset=x}",
        "${host:4}",
        "${host:0:3}",
        "${host:x}",
        "${host:99}",
        "${host#*.}",
        "${host##*.}",
        "${host%.*}",
        "${host%%.*}",
        "${host#[u-x]}",
        "${host/./-}",
        "${host//./-}",
        "${host//./}",
        "${host/#www/app}",
        "${host/%com/org}",
        "${host/#www/}",
        r"${path//\//-}",
        "${path##*/}",
        "${lines}",
        "${later}",
    ];
    let mut all = config_map("forms");
    all["data"] = Value::from_iter(
        forms.iter().enumerate().map(|(index, form)| (index.to_string(), format!("is {form}."))),
    );
    let mut kept = annotated(config_map("script"), "kustomize.toolkit.fluxcd.io/substitute", "disabled");
    kept["data"]["a"] = "${host} ${".into();
    let mut web = deployment("web");
    web["spec"]["replicas"] = "${count}".into();
    admin.write("repo/apps/all.yaml", stream(&[all, kept, web]));
    admin.bash("kubectl create configmap vars --from-literal=host=www.example.com --from-literal=later=a --from-literal=lines=$'a\nb'");
    let from = json!([{"kind": "ConfigMap", "name": "vars"}, {"kind": "Secret", "name": "absent", "optional": true}]);
    let post_build = json!({"substituteFrom": from, "substitute": {"UP": "ABC", "path": "a/b/c", "count": "3", "later": "b"}});
    let objects = reconcile(&admin, &kustomization(&admin, "apps", json!({"postBuild": post_build})));
    admin.reader().tenure(DIFF).has_in_sync(&objects);
    assert!(admin.tenure("diff --repo repo").stdout.contains("no value is set for ${unset}"));
}

#[test]
fn the_checkouts_version_of_a_kustomization_and_of_its_variables_wins() {
    let admin = checkout();
    let mut conf = config_map("conf");
    conf["data"] = json!({"a": "${inline}", "b": "${a}"});
    admin.write("repo/apps/conf.yaml", stream(&[conf]));
    let post_build =
        json!({"substitute": {"inline": "first"}, "substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]});
    let apps = kustomization(&admin, "apps", json!({"postBuild": post_build}));
    admin.write("repo/root/all.yaml", stream(&[apps.clone(), config_map("vars")]));
    let objects =
        [reconcile(&admin, &kustomization(&admin, "root", json!({}))), reconcile(&admin, &apps)].concat();
    admin.tenure(DIFF).has_in_sync(&objects);

    admin.bash("sed -i 's/first/second/; s/one/uno/' repo/root/all.yaml");
    admin.write("repo/root/new.yaml", stream(&[kustomization(&admin, "new", json!({}))]));
    admin.write("repo/new/fresh.yaml", stream(&[config_map("fresh")]));
    let run = admin.tenure(DIFF).exits(1);
    let in_apps = ["ConfigMap/conf data.a source", "ConfigMap/conf data.b source"];
    assert_eq!(
        run.origins(),
        [
            &in_apps[..],
            &["ConfigMap/vars data.a source", "Kustomization/apps spec.postBuild.substitute.inline source"]
        ]
        .concat()
    );
    assert!(run.findings().contains(&"ConfigMap/fresh missing".to_owned()), "{run:?}");
    assert_eq!(admin.tenure(&format!("{DIFF} -n {} --only ks/apps", admin.namespace)).origins(), in_apps);
    assert_eq!(
        admin.tenure(&format!("{DIFF} -n {} --only ks/new", admin.namespace)).verdicts(),
        ["ConfigMap/fresh missing"]
    );
}

#[test]
fn an_artifact_that_a_generator_copies_together_is_rendered_from_the_checkout() {
    let admin = checkout();
    admin.write("repo/apps/base/conf.yaml", stream(&[config_map("conf")]));
    admin.write("repo/apps/prod/kustomization.yaml", "{resources: [../base/conf.yaml], namePrefix: prod-}");
    let objects = reconcile(&admin, &kustomization(&admin, "apps", json!({"path": "apps/prod"})));
    let copy = ["base", "prod"]
        .map(|it| json!({"from": format!("@mono/apps/{it}/**"), "to": format!("@artifact/{it}/")}));
    admin.create(&json!({
        "apiVersion": "source.extensions.fluxcd.io/v1beta1", "kind": "ArtifactGenerator", "metadata": {"name": "split"},
        "spec": {"sources": [{"alias": "mono", "kind": "GitRepository", "name": "git"}], "artifacts": [{"name": "part", "copy": copy}]},
    }));
    let spec = json!({"spec": {"path": "./prod", "sourceRef": {"kind": "ExternalArtifact", "name": "part"}}});
    admin.patch(&kustomization(&admin, "apps", json!({})), &spec);
    admin.tenure(DIFF).has_in_sync(&objects);
}
