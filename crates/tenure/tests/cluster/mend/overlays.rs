//! `keep` on a kustomization.

use tenure_lab::Session;

use super::{WEB, keep_all, namespace, read};
use crate::cli::Tenure;

fn overlay(kustomization: &str) -> Session<'static> {
    let admin = namespace();
    admin.write("base/web.yaml", WEB);
    admin.write("base/kustomization.yaml", "resources: [web.yaml]\n");
    admin.write("prod/kustomization.yaml", kustomization);
    admin
}

#[test]
fn images_and_replicas_are_used_where_they_fit_and_else_a_new_patch() {
    let head = "# Production.\nnamePrefix: prod-\nresources:\n  - ../base\n";
    let admin = overlay(head);
    admin.bash("kubectl apply -k prod; kubectl scale deploy/prod-web --replicas=7; kubectl set image deploy/prod-web app=example.invalid/app:2");
    keep_all(&admin, "-k prod");
    let entries =
        "replicas:\n  - name: web\n    count: 7\nimages:\n  - name: example.invalid/app\n    newTag: \"2\"\n";
    assert_eq!(read(&admin, "prod/kustomization.yaml"), format!("{head}{entries}"));

    admin.bash("kubectl set env deploy/prod-web A=1 B=2; kubectl label deploy/prod-web team=shop; kubectl scale deploy/prod-web --replicas=8");
    keep_all(&admin, "-k prod");
    let kustomization = read(&admin, "prod/kustomization.yaml");
    assert!(
        kustomization.starts_with(&format!("{head}{}patches:\n", entries.replace('7', "8"))),
        "{kustomization}"
    );
    assert_eq!(read(&admin, "base/web.yaml"), WEB);
    assert!(!admin.tenure("plan -k prod --fail-on none").exits(0).stdout.contains("restarts"));
}

#[test]
fn a_patch_that_targets_the_object_is_edited() {
    let kustomization = "resources: [../base]\npatches:\n- path: size.yaml\n";
    let admin = overlay(kustomization);
    let patch =
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 5 # for the sale\n";
    admin.write("prod/size.yaml", patch);
    admin
        .bash("kubectl apply -k prod; kubectl patch deploy/web -p 'spec: {replicas: 7, minReadySeconds: 5}'");
    keep_all(&admin, "-k prod");
    assert_eq!(read(&admin, "prod/size.yaml"), patch.replace('5', "7") + "  minReadySeconds: 5\n");
    assert_eq!(read(&admin, "prod/kustomization.yaml"), kustomization);
}

#[test]
fn an_image_that_another_workload_shares_gets_a_patch_and_an_own_resource_is_edited_in_place() {
    let admin = overlay("resources: [../base, api.yaml]\n");
    admin.write("prod/api.yaml", WEB.replace("web", "api"));
    admin.bash("kubectl apply -k prod; kubectl set image deploy/web app=example.invalid/app:2; kubectl scale deploy/api --replicas=7");
    keep_all(&admin, "-k prod");
    assert!(!read(&admin, "prod/kustomization.yaml").contains("images"));
    assert_eq!(
        read(&admin, "prod/api.yaml"),
        WEB.replace("web", "api").replace("replicas: 3", "replicas: 7")
    );
}

#[test]
fn an_edit_that_would_rename_a_generated_object_changes_no_file() {
    let kustomization = "configMapGenerator: [{name: settings, literals: [a=1]}]\n";
    let admin = overlay(kustomization);
    admin.bash("kubectl patch $(kubectl apply -k prod -o name) -p 'data: {a: two}'");
    assert!(admin.tenure("keep -k prod --write").exits(1).stdout.contains("would give it another name"));
    assert_eq!(read(&admin, "prod/kustomization.yaml"), kustomization);
}
