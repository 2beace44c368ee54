use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use tenure_lab::{Lab, Options, Session};

use super::RELEASE;
use crate::cli::Tenure;

/// Less the keys and certificates, which are new each time, and what only Helm reads.
fn by_name(yaml: &str) -> BTreeMap<String, Value> {
    let documents = serde_yaml_ng::Deserializer::from_str(yaml).map(|it| Value::deserialize(it).unwrap());
    let named = documents.filter(Value::is_object).map(|mut object| {
        let data = object.get_mut("data").and_then(Value::as_object_mut);
        data.into_iter().flatten().for_each(|(_, value)| *value = Value::Null);
        for webhook in object.get_mut("webhooks").and_then(Value::as_array_mut).into_iter().flatten() {
            webhook["clientConfig"].get_mut("caBundle").map(Value::take);
        }
        let metadata = object["metadata"].as_object_mut().unwrap();
        metadata.retain(|_, value| value.get("helm.sh/resource-policy").is_none());
        (format!("{} {}", object["kind"], object["metadata"]["name"]), object)
    });
    named.collect()
}

fn assert_equal(admin: &Session, values: &str, [serve, guard]: [&str; 2]) {
    let rendered = by_name(
        &admin.helm(&format!("template tenure {RELEASE}/chart -n ops --set guard.enabled=true {values}")),
    );
    let printed = [("serve", serve), ("guard", guard)]
        .map(|(command, flags)| admin.tenure(&format!("{command} manifests -n ops {flags}")).exits(0).stdout);
    let printed = by_name(&printed.join("---\n"));
    assert_eq!(Vec::from_iter(rendered.keys()), Vec::from_iter(printed.keys()), "{values}");
    rendered.values().zip(printed.values()).for_each(|(rendered, printed)| assert_eq!(rendered, printed));
}

#[test]
fn the_chart_renders_what_the_commands_print() {
    let admin = Lab::shared_bare().namespace("chart");
    assert_equal(&admin, "", ["", ""]);
    let shared = "--image example.invalid/tenure:1 --cert-manager --sources declared";
    assert_equal(
        &admin,
        "--set image=example.invalid/tenure:1,certManager=true,sources=declared,serve.storeGi=3,serve.notifySecret=hook \
         --set 'guard.deployers={ci,a$b},guard.deployerGroups={ops},guard.clusterScoped=warn'",
        [
            &format!("{shared} --store 3Gi --notify-secret hook"),
            &format!("{shared} --deployer ci --deployer a$b --deployer-group ops --cluster-scoped warn"),
        ],
    );
}

#[test]
fn it_installs_keeps_its_certificates_on_upgrade_and_leaves_the_records_on_uninstall() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let admin = lab.namespace("chart");
    admin.kubectl("label namespace $NS pod-security.kubernetes.io/warn=restricted");
    let install = |size: u8| {
        let said = admin.helm(&format!(
            "upgrade --install tenure {RELEASE}/chart --set guard.enabled=true,serve.storeGi={size} 2>&1"
        ));
        assert!(!said.contains("PodSecurity"), "{said}");
        let trusted = admin.kubectl("get validatingwebhookconfiguration tenure-guard -o jsonpath={.webhooks[0].clientConfig.caBundle}");
        assert_eq!(trusted, admin.kubectl(r"get secret tenure-guard-tls -o jsonpath='{.data.ca\.crt}'"));
        trusted
    };
    assert_eq!(install(0), install(1));
    let misspelt = admin.try_bash(&format!("helm upgrade tenure {RELEASE}/chart --set serve.storeGi=10Gi"));
    assert!(misspelt.unwrap_err().contains("storeGi"));
    admin.tenure("diff --release tenure").exits(0);
    admin.helm("uninstall tenure");
    assert_eq!(admin.kubectl("get pvc/tenure-serve -o jsonpath={.metadata.deletionTimestamp}"), "");
    admin.kubectl("get editrecords");
}
