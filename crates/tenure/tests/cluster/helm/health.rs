//! A release whose newest revision is not deployed is a finding.

use super::staging::{interrupt, releases, staged, with_chart};
use crate::cli::Tenure;

#[test]
fn a_failed_upgrade_is_described_and_compared_with_the_deployed_revision() {
    let admin = staged("helm install app ./chart");
    admin.try_bash("helm upgrade app ./chart --set color=green,replicas=-1").unwrap_err();
    let run = admin.tenure("scan -o json").exits(1);
    assert_eq!(releases(&run), ["app failed 2 1 false"]);
    assert_eq!(run.findings(), ["ConfigMap/settings data.color changed by helm"]);
    let cause = "must be greater than or equal to 0";
    assert!(run.rows("releases", &["description"])[0].contains(cause), "{run:?}");

    let text = admin.tenure("scan").exits(1).stdout;
    assert!(text.find(cause).unwrap() < text.find("data.color").unwrap(), "{text}");
    let status = admin.tenure(&format!("status --release {}/app -o json", admin.namespace));
    assert_eq!(
        status.exits(1).rows("objects", &["kind", "health/state", "health/reason"])[0],
        "Release failing failed"
    );
}

#[test]
fn a_failed_install_is_compared_with_itself() {
    let admin = with_chart();
    admin.try_bash("helm3 install app ./chart --set replicas=-1").unwrap_err();
    let run = admin.tenure("scan -o json").exits(1);
    assert_eq!(releases(&run), ["app failed 1 1 false"]);
    assert_eq!(run.findings(), ["Deployment/web missing"]);
}

#[test]
fn a_pending_release_is_a_finding_even_with_no_drift() {
    let admin = staged("helm3 install app ./chart");
    interrupt(&admin, "helm3 upgrade app ./chart --set color=green,stall=pre-upgrade");
    let run = admin.tenure("scan -o json").exits(1);
    assert_eq!(releases(&run), ["app pending-upgrade 2 1 false"]);
    assert_eq!(run.rows("releases", &["description"]), ["Preparing upgrade"]);
    assert_eq!(run.findings(), [""; 0]);
    assert_eq!(run.json()["summary"]["unhealthyReleases"], 1);
}

#[test]
fn an_uninstalled_release_is_left_out_with_what_it_kept() {
    let admin =
        staged("helm3 install app ./chart --set extras=true,hooks=true; helm3 uninstall app --keep-history");
    admin.kubectl("get configmap kept hook-default");
    let run = admin.tenure("scan -o json").exits(0);
    assert_eq!([releases(&run), run.verdicts()].concat(), [""; 0]);
}
