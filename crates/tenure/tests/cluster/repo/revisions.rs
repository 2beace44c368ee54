//! The report says what was compared, and tells a commit from an edit.

use serde_json::json;

use super::staging::*;
use crate::cli::Tenure;

#[test]
fn what_the_commits_explain_comes_from_the_source_and_the_rest_from_the_cluster() {
    let admin = checkout();
    admin.write("repo/apps/conf.yaml", stream(&[config_map("conf")]));
    admin.write("repo/apps/others.yaml", stream(&["dropped", "pruned"].map(config_map)));
    admin.write("repo/apps/deleted.yaml", stream(&[config_map("deleted")]));
    let apps = kustomization(&admin, "apps", json!({}));
    reconcile(&admin, &apps);
    let applied = admin.bash("git -C repo rev-parse --short=7 HEAD");
    assert!(!admin.tenure("diff --repo repo").exits(0).stdout.contains("The checkout"));

    admin.bash(r#"sed -i 's/"a":/"new":"x","a":/' repo/apps/conf.yaml"#);
    admin.write("repo/apps/others.yaml", stream(&[config_map("fresh")]));
    let head = commit(&admin);
    admin.bash("kubectl patch configmap conf -p 'data: {b: null}'; kubectl delete configmap deleted pruned");
    admin.patch(&apps, &json!({"spec": {"suspend": true}}));

    // Neither field has a field manager, so only git can tell them apart.
    let run = admin.reader().tenure("diff --repo repo -o json").exits(1);
    assert_eq!(run.origins(), ["ConfigMap/conf data.b cluster", "ConfigMap/conf data.new source"]);
    assert_eq!(
        run.rows("objects", &["name", "verdict", "note"]),
        [
            "conf drifted",
            "deleted missing",
            "dropped extra",
            "fresh missing new in the checkout, and not applied yet"
        ]
    );
    let (text, name) =
        (admin.tenure("diff --repo repo").stdout, format!("Kustomization {}/apps", admin.namespace));
    let start = format!(
        "The checkout repo is at {head:.7}, but {name} last applied {}.\nSuspended: {name}.\n",
        applied.trim()
    );
    assert!(text.starts_with(&start), "{text}");

    admin.set_status(&apps, &json!({"lastAppliedRevision": format!("main@sha1:{}", "f".repeat(40))}));
    let run = admin.tenure("diff --repo repo -o json").exits(1);
    assert_eq!(run.origins(), ["ConfigMap/conf data.b unknown", "ConfigMap/conf data.new unknown"]);
}

#[test]
fn the_cache_spares_kustomize_and_never_changes_an_answer() {
    let admin = checkout();
    admin.write("repo/base/conf.yaml", stream(&[config_map("conf")]));
    admin.write("repo/apps/kustomization.yaml", "resources: [../base/conf.yaml]");
    reconcile(&admin, &kustomization(&admin, "apps", json!({})));
    admin.bash("mkdir bin; printf '#!/bin/sh\\necho $1 >>calls; exec %s \"$@\"' $(command -v kustomize) >bin/kustomize; chmod +x bin/kustomize");
    let diff = || {
        let tenure = env!("CARGO_BIN_EXE_tenure");
        admin.bash(&format!("PATH=$PWD/bin:$PATH {tenure} diff --repo repo >/dev/null && code=0 || code=$?; echo $code $(grep -c build calls)"))
    };
    assert_eq!([diff(), diff()], ["0 1\n", "0 1\n"]);
    // The same size and time, so that only the content tells.
    admin.bash("cd repo/base; touch -r conf.yaml ../../time; sed -i s/one/uno/ conf.yaml; touch -r ../../time conf.yaml");
    assert_eq!(diff(), "1 2\n");
    admin.bash("truncate --size=-1 ~/.cache/tenure/renders/*");
    assert_eq!(diff(), "1 4\n");
}
