//! The developer's commands: `cargo xtask --help`.

mod bench;
mod cargo;
mod demo;
mod dist;
mod lab;
mod tables;
mod test;

use std::path::Path;

use anyhow::Result;
use clap::Parser;

/// The developer's commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every test, those against a real control plane too
    Test(test::Arguments),
    /// Keep a control plane up, to rerun single tests against it
    Lab,
    /// Generate the tables of built-in defaults, immutable fields and required fields from a real server
    Tables,
    /// Record the cluster that `tenure demo` shows
    Demo,
    /// Build the release archives into target/dist
    Dist(dist::Arguments),
    /// Measure the release build against a real control plane: `diff` and `tree`, beside `kubectl diff` and the floor
    Bench(bench::Arguments),
}

fn main() -> Result<()> {
    // Every task names files from the root of the workspace.
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    match Task::parse() {
        Task::Test(arguments) => test::run(&arguments),
        Task::Lab => lab::run(),
        Task::Tables => tables::run(),
        Task::Demo => demo::run(),
        Task::Dist(arguments) => dist::run(&arguments),
        Task::Bench(arguments) => bench::run(&arguments),
    }
}
