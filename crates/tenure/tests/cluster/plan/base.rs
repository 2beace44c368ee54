//! `--base`.

use serde_json::json;
use tenure_lab::Lab;

use crate::cli::Tenure;
use crate::findings::{items, words};
use crate::ownership::objects::{Manifest, config_map};
use crate::repo::staging::commit;

#[test]
fn the_base_sets_this_change_apart_and_the_work_tree_stays_as_it_is() {
    let admin = Lab::shared_bare().namespace("plan");
    let write = |name: &str, data| {
        admin.write(
            &format!("repo/base/{name}.yaml"),
            config_map(name).with(json!({"data": data})).to_string(),
        )
    };
    let list = |names: &str| admin.write("repo/base/kustomization.yaml", format!("resources: [{names}]"));
    admin.write("repo/prod/kustomization.yaml", "resources: [../base]");
    write("settings", json!({"a": "1", "b": "1"}));
    write("old", json!({}));
    list("settings.yaml, old.yaml");
    admin.bash("git init --quiet repo; kubectl apply -k repo/prod; kubectl patch configmap settings -p 'data: {b: hotfix}'");
    commit(&admin);
    write("settings", json!({"a": "2", "b": "1"}));
    write("new", json!({}));
    list("settings.yaml, new.yaml");
    admin.bash("rm repo/base/old.yaml");
    let state = || admin.bash("cd repo; git status --porcelain; git stash list; sha256sum .git/index base/*");
    let before = state();

    for source in
        ["-k repo/prod", "-f repo/base/settings.yaml -f repo/base/new.yaml", "-f repo/base/[nso]*.yaml"]
    {
        let run = admin.reader().tenure(&format!("plan {source} --base HEAD -o json")).exits(1);
        assert_eq!(
            run.planned(),
            ["ConfigMap/new create", "ConfigMap/settings overwrites data.b", "ConfigMap/settings update"]
        );
        let report = run.json();
        let fields = items(&report["objects"])
            .flat_map(|it| items(&it["fields"]))
            .map(|it| words(it, &["path", "already"]));
        assert_eq!(Vec::from_iter(fields), ["data.a", "data.b true"]);
        assert_eq!(
            run.stdout.contains("it stays: kubectl apply does not prune"),
            !source.contains("new.yaml"),
            "{source}"
        );
    }
    assert_eq!(state(), before);
    assert!(
        admin
            .tenure("plan -k repo/prod --base nowhere")
            .exits(2)
            .stderr
            .contains("--base nowhere: git has no such commit")
    );
}

#[test]
fn an_environment_is_taken_as_the_base_has_it_and_a_broken_base_stops_nothing() {
    let admin = Lab::shared_bare().namespace("plan");
    let configure = |values: &str| {
        let binding = format!("[environments.dev]\ncontext = 'lab'\nnamespace = '{}'", admin.namespace);
        admin.write(
            "repo/tenure.toml",
            format!("{binding}\ncharts = [{{chart = 'chart', values = [{values}]}}]"),
        );
    };
    let template =
        config_map("settings").with(json!({"data": {"a": "{{ .Values.a }}", "b": "{{ .Values.b }}"}}));
    admin.write("repo/chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    admin.write("repo/chart/templates/all.yaml", "{{ broken");
    admin.bash("cd repo; git init --quiet; echo local.yaml > .gitignore; echo 'a: one' > local.yaml; echo 'b: two' > more.yaml");
    configure("'local.yaml'");
    let broken = commit(&admin);
    admin.write("repo/chart/templates/all.yaml", template.to_string());
    commit(&admin);
    admin.helm("install shop repo/chart");
    configure("'local.yaml', 'more.yaml'");

    let plan = |base: &str| {
        admin
            .reader()
            .tenure(&format!("plan -e dev --config repo/tenure.toml --base {base} -o json"))
            .exits(0)
    };
    let fields = |base| {
        plan(base)
            .rows("objects", &["fields/0/path", "fields/0/already", "fields/1/path", "fields/1/already"])
    };
    assert_eq!(fields("HEAD"), ["data.a true data.b"]);
    assert_eq!(fields(&broken), ["data.a data.b"]);
    assert!(plan(&broken).stdout.contains("cannot be rendered"));
}

#[test]
fn a_change_may_remove_every_manifest() {
    let admin = Lab::shared_bare().namespace("plan");
    admin.write("repo/app/last.yaml", config_map("last").to_string());
    admin.bash("git init --quiet repo");
    admin.tenure("apply -f repo/app --set shop --yes").exits(0);
    commit(&admin);
    admin.bash("rm repo/app/last.yaml");
    assert_eq!(admin.tenure("plan -f repo/app --base HEAD -o json").planned(), ["ConfigMap/last delete"]);
}
