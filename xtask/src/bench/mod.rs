//! `cargo xtask bench`

mod apply;
mod guard;
mod measure;
mod releases;
mod serve;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tenure_lab::{Lab, Options, programs};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    benchmark: Benchmark,
    /// Measure this file, named from the root of the workspace, instead of the release build
    #[arg(long, global = true)]
    binary: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Benchmark {
    /// `scan -A` on many Helm releases, beside `helm get manifest | kubectl diff` for each
    Releases(releases::Arguments),
    /// `apply` of many unchanged objects, beside `kubectl apply --server-side`
    Apply(apply::Arguments),
    /// `serve` on a large fleet: its start beside `scan`, its memory under churn, and `why` beside `kubectl get`
    Serve(serve::Arguments),
    /// Writes in a guarded namespace, beside the same writes in one that is not
    Guard,
}

pub fn run(Arguments { benchmark, binary }: &Arguments) -> Result<()> {
    let binary = binary.clone().map_or_else(build_release, Ok)?;
    let tenure = fs::canonicalize(&binary).with_context(|| binary.display().to_string())?;
    let lab = Lab::start(programs::require()?, Options { bare: true, ..Options::default() })?;
    match benchmark {
        Benchmark::Releases(arguments) => releases::run(&lab.admin(), &tenure, arguments),
        Benchmark::Guard => guard::run(&lab.admin(), &tenure),
        Benchmark::Serve(arguments) => serve::run(&lab.admin(), &tenure, arguments),
        Benchmark::Apply(arguments) => apply::run(&lab.admin(), &tenure, arguments),
    }
}

fn build_release() -> Result<PathBuf> {
    let built = crate::cargo::command().args(["build", "--release", "--package", "tenure"]).status()?;
    ensure!(built.success(), "tenure does not build");
    Ok(env::current_exe()?.parent().context("no target folder")?.with_file_name("release").join("tenure"))
}
