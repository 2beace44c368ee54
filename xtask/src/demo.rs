//! `cargo xtask demo`

use std::{env, fs};

use anyhow::{Result, ensure};
use tenure_lab::{Grant, Lab, Options, programs};

const FOLDER: &str = "crates/tenure/demo";

/// The user who records may read only these, which keeps the recording small and the lab's keys out of it.
const RECORDED: [&str; 10] = [
    "configmaps",
    "daemonsets",
    "deployments",
    "endpointslices",
    "events",
    "pods",
    "replicasets",
    "serviceaccounts",
    "services",
    "statefulsets",
];

pub fn run() -> Result<()> {
    let built = crate::cargo::command().args(["build", "--package", "tenure"]).status()?;
    ensure!(built.success(), "tenure does not build");
    let tenure = env::current_exe()?.with_file_name("tenure");
    let folder = fs::canonicalize(FOLDER)?;

    let lab = Lab::start(programs::require()?, Options::default())?;
    let admin = lab.admin();
    let staged = admin.command("bash").arg(folder.join("stage.sh")).status()?;
    ensure!(staged.success(), "the shop could not be staged");

    let engineer = admin.user_with(&[Grant::read(&RECORDED).within("shop")]);
    engineer.kubectl("config rename-context lab prod");
    let recording = folder.join("shop.snapshot");
    let recorded = engineer
        .command(tenure)
        .args(["snapshot", "-n", "shop", "--include-secrets", "--out"])
        .arg(recording)
        .status()?;
    ensure!(recorded.code() == Some(3), "the recording should have gaps, and nothing worse");
    Ok(())
}
