//! A guard that compares with files, and not with what the cluster has on record.

use tenure_lab::{Lab, Options};

use super::{EDIT, Guarded, denied, objects_to, passes, wait_for_warning};
use crate::serve::WEB;

#[test]
fn files_and_ignore_rules_say_what_is_declared_and_unreadable_files_only_warn() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let (home, source) = (lab.admin(), WEB.replace("{name: web}", "{name: web, namespace: guarded-0}"));
    home.write("web.yaml", &source);
    home.write("tenure.toml", "version = 1\n[[ignore]]\npath = 'metadata.labels*'\n");
    let guarded = Guarded::start(&lab, "-f web.yaml");
    let (admin, deployer) = guarded.namespace("deny");
    denied(&admin, "kubectl scale deploy/web --replicas=2", "drifts from web.yaml:2");
    passes(&admin, "kubectl label deploy/web free=yes");
    deployer.apply("db.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: db}}");
    passes(&admin, "kubectl delete secret db");

    home.write("web.yaml", "a: [");
    wait_for_warning(&admin, "cannot read its latest sources");
    home.write("web.yaml", &source);
    assert!(objects_to(&admin, EDIT).contains("denied"));
}
