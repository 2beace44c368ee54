//! `cargo xtask bench status`

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;
use tenure_lab::{Api, Grant, Session, in_parallel};

use super::fleet::{self, OBJECTS_PER_APP};
use super::measure::{measure, summarize};

const BROKEN_EVERY: usize = 100;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many apps of five objects to stage
    #[arg(long, default_value = "4000")]
    apps: usize,
    /// How many times to run each command, after one warm-up
    #[arg(long, default_value = "9")]
    runs: NonZeroUsize,
}

pub fn run(admin: &Session, tenure: &Path, &Arguments { apps, runs }: &Arguments) -> Result<()> {
    let (api, user) = (admin.api(), admin.user_with(&[Grant::read(&["*"])]));
    fleet::stage(&api, 0..apps)?;
    in_parallel(&Vec::from_iter(0..apps), |app| make_ready(&api, *app))
        .into_iter()
        .collect::<Result<()>>()?;
    let broken = Vec::from_iter((0..apps).step_by(BROKEN_EVERY));
    for app in &broken {
        admin.kubectl(&format!("delete configmap app-{app} -n {}", fleet::namespace(*app)));
    }

    let (mut scans, mut statuses) = (Vec::new(), Vec::new());
    for _ in 0..=runs.get() {
        scans.push(measure(&user, tenure, &["scan", "-A", "-o", "json"])?);
        let status = measure(&user, tenure, &["status", "-A", "-o", "json"])?;
        let found =
            status.list("causes")?.iter().filter(|cause| cause["reason"] == "MissingReference").count();
        ensure!(found == broken.len(), "status names {found} missing ConfigMaps");
        statuses.push(status);
    }
    let [scan, status] = [&scans, &statuses].map(|runs| summarize(runs.iter().skip(1)));
    println!(
        "{} declared objects, {} ConfigMaps deleted, medians of {runs}",
        apps * OBJECTS_PER_APP,
        broken.len()
    );
    println!("scan -A: {:.2} s, {:.0} MiB", scan.0, scan.1);
    println!("status -A: {:.2} s, {:.0} MiB, {:.2} times scan", status.0, status.1, status.0 / scan.0);
    Ok(())
}

/// Writes what the controllers and a kubelet would.
fn make_ready(api: &Api, app: usize) -> Result<()> {
    let counts = |count: u8| json!({"observedGeneration": 1, "replicas": count, "readyReplicas": count, "availableReplicas": count, "updatedReplicas": count});
    let running = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    let pods = ["-rs-0", "-rs-1", "-rs-2"].map(|suffix| ("Pod", suffix, running.clone()));
    for (kind, suffix, status) in
        [("Deployment", "", counts(2)), ("ReplicaSet", "-rs", counts(1))].into_iter().chain(pods)
    {
        let path = fleet::path(kind, app, &format!("app-{app}{suffix}/status?fieldManager=kubelet"));
        api.merge_patch(&path, &json!({"status": status}))?;
    }
    Ok(())
}
