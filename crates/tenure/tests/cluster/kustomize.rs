//! `-k` compares what kustomize builds.

use tenure_lab::Lab;

use crate::cli::Tenure;

#[test]
fn an_overlay_is_compared_as_built() {
    let admin = Lab::shared().namespace("kustomize");
    admin.write("base/settings.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n");
    admin.write("base/kustomization.yaml", "resources: [settings.yaml]");
    admin.write(
        "prod/kustomization.yaml",
        "resources: [../base]\nnamePrefix: prod-\nlabels: [{pairs: {tier: prod}}]",
    );
    admin.kubectl("apply -k prod");
    let reader = admin.reader();
    assert_eq!(
        reader.tenure("diff -k prod -o json").exits(0).verdicts(),
        ["ConfigMap/prod-settings in-sync"]
    );

    admin.kubectl("label configmap prod-settings --overwrite tier=test");
    let field = reader.tenure("diff -k prod -o json").exits(1).json()["objects"][0]["fields"][0].take();
    assert_eq!(
        [&field["path"], &field["declared"], &field["live"], &field["by"][0]["manager"]],
        ["metadata.labels.tier", "prod", "test", "kubectl-label"]
    );
}
