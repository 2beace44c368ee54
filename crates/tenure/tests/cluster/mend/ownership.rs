//! After a revert, the real deployer's next apply meets no conflict, and can still drop a field.

use std::collections::BTreeSet;

use serde_json::json;
use tenure_lab::{Session, in_parallel};

use super::{WEB, namespace, settings};
use crate::cli::Tenure;

/// Each with the sources by which `revert` knows what it has deployed.
const DEPLOYERS: [(&str, &str); 5] = [
    ("helm upgrade --install shop chart", ""),
    ("helm3 upgrade --install shop chart", ""),
    ("kubectl apply -f chart/templates", "-f chart/templates"),
    ("kubectl apply --server-side -f chart/templates", "-f chart/templates"),
    (
        concat!(env!("CARGO_BIN_EXE_tenure"), " apply -f chart/templates --set shop --yes"),
        "-f chart/templates --set shop",
    ),
];

/// Deploys, lets a person `interfere`, reverts, and then deploys a release that changes or drops the same values.
fn deploy_around_a_revert(interfere: &str) {
    in_parallel(&DEPLOYERS, |(deploy, sources)| {
        let admin = namespace();
        let declare = |admin: &Session, web: &str, data| {
            admin.write("chart/templates/web.yaml", web);
            admin.write("chart/templates/settings.json", settings(data).to_string());
        };
        admin.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
        declare(&admin, WEB, json!({"only": "1"}));
        admin.bash(&format!("{deploy}; {interfere}"));
        admin.tenure(&format!("revert {sources} --recreate --yes")).exits(0);
        admin.tenure("scan").exits(0);
        assert_eq!(admin.tenure(&format!("revert {sources} -o json")).exits(0).mended(), [""; 0], "{deploy}");
        let managers = admin.kubectl("get deploy/web cm/settings -o jsonpath='{..managedFields[*].manager}'");
        assert_eq!(BTreeSet::from_iter(managers.split(' ')).len(), 1, "{deploy}: {managers}");

        let next =
            WEB.replace("replicas: 3", "replicas: 4").replace("app:1", "app:3").replace("MODE", "NEXT");
        declare(&admin, &next, json!({"other": "1"}));
        admin.bash(deploy);
        let values = admin.kubectl(
            "get deploy/web cm/settings -o jsonpath='{..spec.replicas} {..image} {..env[*].name} {..data}'",
        );
        assert_eq!(values, r#"4 example.invalid/app:3 NEXT {"other":"1"}"#, "{deploy}");
    });
}

#[test]
fn edited_values_go_back_to_the_deployer() {
    deploy_around_a_revert(
        "kubectl scale deploy/web --replicas=7; kubectl set image deploy/web app=example.invalid/app:2
         kubectl set env deploy/web MODE- DEBUG=1; kubectl patch cm/settings -p 'data: {only: edited}'",
    );
}

#[test]
fn so_do_values_that_were_put_back_by_hand() {
    deploy_around_a_revert(
        "for count in 7 3; do kubectl scale deploy/web --replicas=$count; done
         for mode in dev prod; do kubectl set env deploy/web MODE=$mode; done",
    );
}

#[test]
fn so_does_an_object_that_is_made_again() {
    // A file does not say how it was applied, so what it declares comes back as if applied client-side.
    deploy_around_a_revert("kubectl delete deploy/web cm/settings");
}

#[test]
fn a_deployer_that_has_left_no_trace_can_be_named() {
    for interfere in ["kubectl patch cm/settings -p 'data: {only: edited}'", "kubectl delete cm/settings"] {
        let admin = namespace();
        let deploy = |value: &str| {
            admin.write("settings.json", settings(json!({"only": value})).to_string());
            admin.kubectl("apply --server-side --field-manager=ci -f settings.json");
        };
        deploy("1");
        admin.bash(interfere);
        let plan = admin.tenure("revert -f settings.json --recreate --dry-run").exits(0).stdout;
        assert!(plan.contains("--field-manager"), "{plan}");
        admin.tenure("revert -f settings.json --recreate --field-manager ci --yes").exits(0);
        deploy("2");
    }
}
