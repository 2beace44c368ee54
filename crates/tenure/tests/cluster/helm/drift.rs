//! A release is compared with its own record.

use tenure_lab::Session;

use super::staging::{releases, staged};
use crate::cli::Tenure;

const EDITS: &str = r#"
kubectl set image deployment/web web=example.invalid/web:hotfix
kubectl set env deployment/web DEBUG=1
kubectl delete configmap notes hook-before --wait=false
kubectl patch secret login -p 'stringData: {password: edited}'
kubectl patch beacon $NS --type merge -p 'spec: {color: red}'
kubectl patch configmap cache -p 'data: {size: "128"}'
kubectl patch configmap hook-default -p 'data: {step: two}'
kubectl patch configmap $NS -n kube-public -p 'data: {color: red}'
"#;

const WITHHELD_SECRET: &str = "Secret/login unobserved not-collected";

/// Sorted lines, in which `$NS` stands for the namespace.
fn lines(admin: &Session, lines: &[&str]) -> Vec<String> {
    let mut lines: Vec<_> = lines.iter().map(|line| line.replace("$NS", &admin.namespace)).collect();
    lines.sort();
    lines
}

fn is_in_sync_until_edited(helm: &str, storage: &str) {
    let admin = staged(&format!("{helm} install app ./chart --set extras=true,hooks=true"));
    let reader = admin.reader();
    let untouched = reader.tenure("scan -o json").exits(0);
    let objects = "Beacon/$NS ClusterRole/$NS ConfigMap/$NS ConfigMap/cache ConfigMap/hook-before \
        ConfigMap/hook-default ConfigMap/hook-failed ConfigMap/kept ConfigMap/listed ConfigMap/notes \
        ConfigMap/settings Deployment/web Secret/login Service/web ServiceAccount/listed";
    let declared: Vec<_> = objects.split(' ').map(|object| format!("{object} from Release/app")).collect();
    assert_eq!(untouched.declarers(), lines(&admin, &Vec::from_iter(declared.iter().map(String::as_str))));
    assert_eq!(
        untouched.rows("releases", &["status", "chart", "appVersion", "record/kind"]),
        [format!("deployed sample-1.2.3 4.5 {storage}")]
    );
    reader.tenure("snapshot --out untouched.snapshot").exits(0);
    let elsewhere = "ConfigMap/$NS unobserved not-collected";
    let recorded = reader.tenure("scan --from untouched.snapshot -o json").exits(3);
    assert_eq!(recorded.findings(), lines(&admin, &[elsewhere, WITHHELD_SECRET]));
    assert_eq!(recorded.declarers(), untouched.declarers());

    admin.bash(EDITS);
    let in_both = [
        "Beacon/$NS spec.color changed by kubectl-patch",
        "ConfigMap/cache data.size changed by kubectl-patch",
        "ConfigMap/hook-default data.step changed by kubectl-patch",
        "ConfigMap/notes missing",
        "Deployment/web spec.template.spec.containers[name=web].env[name=DEBUG] added by kubectl-set",
        "Deployment/web spec.template.spec.containers[name=web].image changed by kubectl-set",
    ];
    let only_live = [
        "ConfigMap/$NS data.color changed by kubectl-patch",
        "Secret/login data.password changed by kubectl-patch",
    ];
    assert_eq!(
        reader.tenure("scan -o json").exits(1).findings(),
        lines(&admin, &[&in_both[..], &only_live].concat())
    );
    reader.tenure("snapshot --out edited.snapshot").exits(0);
    assert_eq!(
        reader.tenure("scan --from edited.snapshot -o json").exits(1).findings(),
        lines(&admin, &[&in_both[..], &[elsewhere, WITHHELD_SECRET]].concat())
    );
}

#[test]
fn a_helm_3_release_is_in_sync_until_edited() {
    is_in_sync_until_edited("helm3", "Secret");
}

#[test]
fn a_helm_4_release_is_in_sync_until_edited() {
    is_in_sync_until_edited("helm", "Secret");
}

#[test]
fn a_release_in_config_maps_is_in_sync_until_edited() {
    is_in_sync_until_edited("HELM_DRIVER=configmap helm", "ConfigMap");
}

#[test]
fn a_rollback_compares_the_restored_manifest_but_not_its_old_hooks() {
    for helm in ["helm3", "helm"] {
        let admin = staged(&format!(
            "{helm} install app ./chart --set hooks=true
            {helm} upgrade app ./chart --set hooks=true,color=green,notes=false
            kubectl patch configmap hook-default -p 'data: {{step: two}}'
            {helm} rollback app 1"
        ));
        let run = admin.tenure("scan -o json").exits(0);
        assert_eq!(releases(&run), ["app deployed 3 3 true"]);
        let objects =
            ["ConfigMap/notes", "ConfigMap/settings", "Deployment/web", "Secret/login", "Service/web"];
        assert_eq!(run.verdicts(), objects.map(|object| format!("{object} in-sync")), "{helm}");
    }
}
