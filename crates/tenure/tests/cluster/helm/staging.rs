//! Installing the sample chart.

use std::process::Stdio;
use std::sync::Once;

use serde_json::json;
use tenure_lab::{Lab, Session, eventually};

use crate::cli::Run;

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cluster/helm/chart");

/// A new namespace whose folder has the chart as `./chart`.
pub fn with_chart() -> Session<'static> {
    // Two Helms that both find the definition absent would race to create it.
    static DEFINED: Once = Once::new();
    let admin = Lab::shared().namespace("helm");
    std::os::unix::fs::symlink(CHART, admin.folder().join("chart")).unwrap();
    DEFINED.call_once(|| {
        admin.kubectl("apply --server-side -f chart/crds");
        eventually("the kind Beacon", || admin.try_bash("kubectl get beacons").ok());
    });
    admin
}

pub fn staged(script: &str) -> Session<'static> {
    let admin = with_chart();
    admin.bash(script);
    admin
}

/// Kills a Helm command once it waits for the Job of `stall`, which leaves the release pending.
pub fn interrupt(admin: &Session, command: &str) {
    let mut shell = admin.command("bash");
    let mut helm = shell.args(["-c", &format!("exec {command}")]).stdout(Stdio::null()).spawn().unwrap();
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "hook-stall"}});
    eventually("the hook", || {
        assert_eq!(helm.try_wait().unwrap(), None, "{command}");
        admin.has(&job).then_some(())
    });
    helm.kill().unwrap();
    helm.wait().unwrap();
}

/// A line for each release: its name, status, revision, compared revision and whether it is healthy.
pub fn releases(run: &Run) -> Vec<String> {
    run.rows("releases", &["name", "status", "revision", "comparedRevision", "healthy"])
}
