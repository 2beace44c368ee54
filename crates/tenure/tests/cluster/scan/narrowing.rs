//! `--since` and `--by`.

use serde_json::json;
use tenure_lab::Lab;

use crate::cli::Tenure;

#[test]
fn since_and_by_keep_only_the_matching_writes() {
    let admin = Lab::shared().namespace("narrowing");
    admin.apply(
        "app.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {old: a, new: a, gone: a}}",
    );
    admin.kubectl("patch configmap app -p 'data: {old: b}' --field-manager draft");
    let path = format!("/api/v1/namespaces/{}/configmaps/app", admin.namespace);
    let mut entries = admin.api().get(&path).unwrap()["metadata"]["managedFields"].take();
    // The server drops a write that changes only times, so the entry is renamed too.
    let entry = entries.as_array_mut().unwrap().iter_mut().find(|entry| entry["manager"] == "draft").unwrap();
    entry["manager"] = "kubectl-edit".into();
    entry["time"] = "2020-01-01T00:00:00Z".into();
    admin.api().merge_patch(&path, &json!({"metadata": {"managedFields": entries}})).unwrap();
    admin.kubectl("patch configmap app -p 'data: {new: b, gone: null}'");

    let gone = "ConfigMap/app data.gone removed";
    let new = "ConfigMap/app data.new changed by kubectl-patch";
    let old = "ConfigMap/app data.old changed by kubectl-edit";
    for command in ["scan", "diff -f app.yaml"] {
        let ask = |flags| admin.tenure(&format!("{command} {flags} -o json"));
        assert_eq!(ask("").exits(1).findings(), [gone, new, old]);
        assert_eq!(ask("--since 2h").exits(1).findings(), [gone, new]);
        assert_eq!(ask("--by kubectl-edit").exits(1).findings(), [old]);
        assert_eq!(ask("--by kubectl-*").exits(1).findings(), [new, old]);
        assert_eq!(ask("--by kubectl-edit --since 2h").exits(0).json()["summary"]["filtered"], 3);
    }
}
