//! Finds the Kubernetes programs, or installs them from conda-forge.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

/// Names a folder that holds the programs, so that nothing is installed.
pub const PROGRAMS_VARIABLE: &str = "TENURE_LAB_PROGRAMS";

const PROGRAMS: [&str; 9] = [
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubectl",
    "helm",
    "helm3",
    "kustomize",
    "flux",
];

const NEWEST: &str = "1.34.3";

const PACKAGES: [&str; 4] = ["etcd==3.4.16", "flux==2.8.8", "kubernetes-helm==4.2.0", "kustomize==5.8.1"];

/// A prefix holds one version of a package, so this has its own.
const HELM_3: &str = "kubernetes-helm==3.19.0";

/// The folder that holds the programs, or `None` where there is no way to get them.
pub fn find() -> Result<Option<PathBuf>> {
    if let Some(folder) = env::var_os(PROGRAMS_VARIABLE) {
        let folder = std::path::absolute(folder)?;
        for program in PROGRAMS {
            ensure!(
                folder.join(program).is_file(),
                "{PROGRAMS_VARIABLE}: {} has no {program}",
                folder.display()
            );
        }
        return Ok(Some(folder));
    }
    cached(NEWEST)
}

/// The programs of an earlier version of Kubernetes, such as `1.30.3`.
pub fn earlier(version: &str) -> Result<PathBuf> {
    let bin = cached(version)?
        .context("an earlier Kubernetes is installed with micromamba, mamba, conda or pixi")?;
    // The tests' scripts are written for the newest kubectl.
    let kubectl = bin.join("kubectl");
    if !kubectl.is_symlink() {
        let newest = require()?.join("kubectl");
        fs::remove_file(&kubectl)?;
        std::os::unix::fs::symlink(newest, kubectl)?;
    }
    Ok(bin)
}

/// Like [`find`], for callers that can do nothing without the programs.
pub fn require() -> Result<PathBuf> {
    find()?.with_context(advice)
}

/// What to tell someone who has no way to get the programs.
pub fn advice() -> String {
    format!(
        "a lab needs the Kubernetes programs: install micromamba, mamba, conda or pixi, \
         or set {PROGRAMS_VARIABLE} to a folder that holds {}",
        PROGRAMS.join(", ")
    )
}

fn cached(kubernetes: &str) -> Result<Option<PathBuf>> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).context("no workspace")?;
    let cache = &workspace.join("target/lab-programs");
    fs::create_dir_all(cache)?;
    let lock = fs::File::create(cache.join("lock"))?;
    lock.lock()?;

    let own = ["server", "client"].map(|part| format!("kubernetes-{part}=={kubernetes}"));
    let packages = Vec::from_iter(own.iter().map(String::as_str).chain(PACKAGES));
    let (Some(bin), Some(_)) =
        (installed(&cache.join(kubernetes), &packages)?, installed(&cache.join("helm3"), &[HELM_3])?)
    else {
        return Ok(None);
    };
    if !bin.join("helm3").is_symlink() {
        std::os::unix::fs::symlink(cache.join("helm3/env/bin/helm"), bin.join("helm3"))?;
    }
    Ok(Some(bin))
}

/// The `bin` of a prefix under `cache` that has these packages.
fn installed(cache: &Path, packages: &[&str]) -> Result<Option<PathBuf>> {
    fs::create_dir_all(cache)?;
    // The receipt is written last, so an interrupted installation is done again.
    let (prefix, receipt, bin) = (cache.join("env"), cache.join("receipt"), cache.join("env/bin"));
    let pins = packages.join(" ");
    if fs::read_to_string(&receipt).is_ok_and(|installed| installed == pins) {
        return Ok(Some(bin));
    }
    let installers = ["micromamba", "mamba", "conda", "pixi"];
    let Some(installer) = installers.into_iter().find(|name| which::which(name).is_ok()) else {
        return Ok(None);
    };
    eprintln!("Installing {pins} with {installer} into {}", prefix.display());
    if prefix.exists() {
        fs::remove_dir_all(&prefix)?;
    }
    install(installer, &prefix, packages)?;
    fs::write(receipt, pins)?;
    Ok(Some(bin))
}

fn install(installer: &str, prefix: &Path, packages: &[&str]) -> Result<()> {
    let run = |arguments: &[&str], packages: &[&str]| {
        let mut command = Command::new(installer);
        let status = command.args(arguments).arg(prefix).args(packages).stdout(io::stderr()).status()?;
        ensure!(status.success(), "`{installer} {}` failed: {status}", arguments[0]);
        Ok(())
    };
    if installer == "pixi" {
        run(&["init", "--channel", "conda-forge"], &[])?;
        run(&["add", "--manifest-path"], packages)?;
        Ok(std::os::unix::fs::symlink(".pixi/envs/default/bin", prefix.join("bin"))?)
    } else {
        run(
            &["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"],
            packages,
        )
    }
}
