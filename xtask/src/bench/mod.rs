//! `cargo xtask bench`

mod measure;
mod releases;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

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
}

pub fn run(Arguments { benchmark, binary }: &Arguments) -> Result<()> {
    let binary = binary.clone().map_or_else(build_release, Ok)?;
    let tenure = fs::canonicalize(&binary).with_context(|| binary.display().to_string())?;
    match benchmark {
        Benchmark::Releases(arguments) => releases::run(&tenure, arguments),
    }
}

fn build_release() -> Result<PathBuf> {
    let built = Command::new(env!("CARGO")).args(["build", "--release", "--package", "tenure"]).status()?;
    ensure!(built.success(), "tenure does not build");
    Ok(env::current_exe()?.parent().context("no target folder")?.with_file_name("release").join("tenure"))
}
