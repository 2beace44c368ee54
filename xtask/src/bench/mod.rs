//! `cargo xtask bench`

mod apply;
mod crowded;
mod diff;
mod fleet;
mod growth;
mod guard;
mod history;
mod measure;
mod plan;
mod releases;
mod repo;
mod revert;
mod serve;
mod status;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tenure_lab::{Lab, Options, programs};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    benchmark: Option<Benchmark>,
    #[command(flatten)]
    diff: diff::Arguments,
    /// Measure this file, named from the root of the workspace, instead of the release build
    #[arg(long, global = true)]
    binary: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Benchmark {
    /// `diff` and `tree` as one file, one object or one owner grows, and as the cluster around five objects does
    Growth,
    /// `scan -A` on many Helm releases, beside `helm get manifest | kubectl diff` for each
    Releases(releases::Arguments),
    /// `diff --repo` on many Kustomizations, beside `flux diff kustomization` for each and a plain `diff`
    Repo(repo::Arguments),
    /// `plan` and `compare`, beside `diff`
    Plan(plan::Arguments),
    /// `revert` of 40 edited objects among 2,000, beside their `diff`
    Revert,
    /// `apply` of many unchanged objects, beside `kubectl apply --server-side`
    Apply(apply::Arguments),
    /// `serve` on a large fleet: its start beside `scan`, its memory under churn, and `why` beside `kubectl get`
    Serve(serve::Arguments),
    /// The memory and threads of `scan`, `serve` and the guard, among 300 CRDs and 60 large releases
    Crowded,
    /// `serve --store` under 200 changes a second, and `history` from a million entries
    History(history::Arguments),
    /// `status -A` on a large fleet, beside `scan -A`
    Status(status::Arguments),
    /// Writes in a guarded namespace, beside the same writes in one that is not
    Guard,
}

pub fn run(Arguments { benchmark, diff, binary }: &Arguments) -> Result<()> {
    let binary = binary.clone().map_or_else(build_release, Ok)?;
    let tenure = fs::canonicalize(&binary).with_context(|| binary.display().to_string())?;
    let lab = Lab::start(programs::require()?, Options { bare: true, ..Options::default() })?;
    let Some(benchmark) = benchmark else { return diff::run(&lab.admin(), &tenure, diff) };
    match benchmark {
        Benchmark::Growth => growth::run(&lab, &tenure),
        Benchmark::Releases(arguments) => releases::run(&lab.admin(), &tenure, arguments),
        Benchmark::Repo(arguments) => repo::run(&lab.admin(), &tenure, arguments),
        Benchmark::Status(arguments) => status::run(&lab.admin(), &tenure, arguments),
        Benchmark::Plan(arguments) => plan::run(&lab.admin(), &tenure, arguments),
        Benchmark::History(arguments) => history::run(&lab.admin(), &tenure, arguments),
        Benchmark::Crowded => crowded::run(&lab.admin(), &tenure),
        Benchmark::Revert => revert::run(&lab.admin(), &tenure),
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
