//! A HelmRelease is rendered if its chart is in the checkout, and otherwise compared with Helm's record.

use serde_json::{Value, json};
use tenure_lab::Session;

use super::staging::*;
use crate::cli::Tenure;

const DIFF: &str = "diff --repo repo -o json";

pub fn write_chart(admin: &Session, folder: &str, data: &str) {
    admin.write(&format!("{folder}/Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}");
    admin.write(&format!("{folder}/values.yaml"), "{a: default, b: default, c: default, d: default}");
    let start = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n";
    admin.write(&format!("{folder}/templates/conf.yaml"), format!("{start}{data}"));
}

pub const ALL_VALUES: &str = "{{ toYaml .Values | indent 2 }}\n";

pub fn helm_release(admin: &Session, mut spec: Value) -> Value {
    spec["chart"]["spec"]["chart"] = "./chart".into();
    spec["chart"]["spec"]
        .as_object_mut()
        .unwrap()
        .entry("sourceRef")
        .or_insert(json!({"kind": "GitRepository", "name": "git"}));
    let metadata = json!({"name": "shop", "namespace": admin.namespace});
    json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata, "spec": spec})
}

#[test]
fn values_from_files_references_and_the_spec_are_merged_in_fluxs_order() {
    let admin = checkout();
    write_chart(&admin, "repo/chart", ALL_VALUES);
    admin.write("repo/prod.yaml", "{a: file, b: file}");
    admin.bash("kubectl create configmap values --from-literal='values.yaml={b: map, c: map}' --from-literal=tag=\"'1.0'\"");
    let from = json!([{"kind": "ConfigMap", "name": "values"}, {"kind": "ConfigMap", "name": "values", "valuesKey": "tag", "targetPath": "e"}]);
    let files = json!({"spec": {"valuesFiles": ["chart/values.yaml", "./prod.yaml"]}});
    let release = admin
        .create(&helm_release(&admin, json!({"chart": files, "valuesFrom": from, "values": {"c": "spec"}})));
    admin.helm("install shop repo/chart --set-string a=file,b=map,c=spec,e=1.0");
    assert_eq!(admin.tenure(DIFF).exits(0).declarers(), ["ConfigMap/shop from HelmRelease/shop"]);

    let patch = json!([{"op": "add", "path": "/data/f", "value": "patched"}]).to_string();
    let renderer = json!({"kustomize": {"patches": [{"patch": patch, "target": {"kind": "ConfigMap"}}]}});
    admin.patch(&release, &json!({"spec": {"postRenderers": [renderer]}}));
    admin.kubectl("patch configmap shop -p 'data: {d: edited}'");
    assert_eq!(
        admin.tenure(DIFF).exits(1).origins(),
        ["ConfigMap/shop data.d cluster", "ConfigMap/shop data.f source"]
    );
}

#[test]
fn a_random_value_is_ignored_and_a_chart_that_looks_things_up_is_compared_with_its_record() {
    let admin = checkout();
    write_chart(&admin, "repo/chart", "  token: x{{ randAlphaNum 20 }}\n  fixed: one\n");
    admin.create(&helm_release(&admin, json!({})));
    admin.helm("install shop repo/chart");
    admin.kubectl("patch configmap shop -p 'data: {fixed: two}'");
    let run = admin.tenure(DIFF).exits(1);
    assert_eq!(
        (run.origins(), &run.json()["summary"]["ignored"]),
        (vec!["ConfigMap/shop data.fixed cluster".to_owned()], &json!(1))
    );

    write_chart(
        &admin,
        "repo/chart",
        "  uid: {{ (lookup \"v1\" \"Namespace\" \"\" \"default\" | default dict).kind | quote }}\n",
    );
    admin.helm("upgrade shop repo/chart --force-conflicts");
    admin.kubectl("patch configmap shop -p 'data: {fixed: null}'");
    let run = admin.tenure(&format!("{DIFF} -n {}", admin.namespace)).exits(0);
    assert_eq!(run.rows("managers", &["name", "comparedWith"]), ["shop record"]);
}

#[test]
fn a_release_that_the_checkout_declares_from_a_chart_elsewhere_is_compared_with_its_record() {
    let admin = checkout();
    let elsewhere = json!({"chart": {"spec": {"sourceRef": {"kind": "HelmRepository", "name": "charts"}}}});
    admin.write("repo/apps/shop.yaml", stream(&[helm_release(&admin, elsewhere)]));
    reconcile(&admin, &kustomization(&admin, "apps", json!({})));
    assert!(admin.tenure(DIFF).exits(3).cause("shop").ends_with("and Helm has no record of it"));

    write_chart(&admin, "chart", ALL_VALUES);
    admin.bash("helm install shop ./chart; kubectl patch configmap shop -p 'data: {a: edited}'");
    let run = admin.tenure(DIFF).exits(1);
    assert_eq!(run.findings(), ["ConfigMap/shop data.a changed by kubectl-patch"]);
    assert_eq!(
        run.declarers(),
        ["ConfigMap/shop from HelmRelease/shop", "HelmRelease/shop from Kustomization/apps"]
    );
}

#[test]
fn an_integer_at_a_target_path_stays_an_integer() {
    let admin = checkout();
    write_chart(&admin, "repo/chart", "  id: \"{{ .Values.id }}\"\n");
    admin.bash("kubectl create configmap ids --from-literal=id=123456789012; kubectl create secret generic ids --from-literal=id=123456789012");
    let from =
        |kind| json!({"valuesFrom": [{"kind": kind, "name": "ids", "valuesKey": "id", "targetPath": "id"}]});
    let release = admin.create(&helm_release(&admin, from("ConfigMap")));
    admin.helm("install shop repo/chart --set id=123456789012");
    let compared_with = || {
        let run =
            admin.tenure(&format!("{DIFF} --only hr/shop --only helmrelease/shop -n {}", admin.namespace));
        run.exits(0).rows("managers", &["comparedWith"])
    };
    assert_eq!(compared_with(), ["checkout"]);
    admin.patch(&release, &json!({"spec": from("Secret")}));
    assert_eq!(compared_with(), ["record"]);
    admin.tenure(&format!("{DIFF} -n mistyped")).exits(2);
}
