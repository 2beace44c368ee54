//! `--repo` under each fault. It needs the kinds of Flux, and so a lab of its own.

use serde_json::json;
use tenure_lab::{Lab, Options};

use super::server::objections;
use crate::cli::assert_no_faults;
use crate::repo::staging::*;

#[test]
fn a_checkout_gives_the_right_answer_or_a_named_gap() {
    let lab = Lab::private_serving(Options { bare: true, previews: false }, &definitions());
    let admin = checkout_in(&lab);
    admin.kubectl("create secret generic vars --from-literal=word=given");
    admin.write(
        "repo/apps/all.yaml",
        stream(&Vec::from_iter((0..8).map(|it| config_map(&format!("conf-{it}")))))
            .replace("one", "${word:=default}"),
    );
    admin.write("repo/apps/dropped.yaml", stream(&[config_map("dropped"), config_map("pruned")]));
    let from = json!([{"kind": "Secret", "name": "vars", "optional": true}]);
    reconcile(&admin, &kustomization(&admin, "apps", json!({"postBuild": {"substituteFrom": from}})));
    admin.bash("rm repo/apps/dropped.yaml; kubectl delete configmap pruned; kubectl patch configmap conf-7 -p 'data: {b: edited}'");
    assert_no_faults(&objections(&admin.reader(), &["diff --repo repo"]).1);
}
