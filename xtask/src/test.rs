//! `cargo xtask test`

use std::process::Command;
use std::{env, thread};

use anyhow::{Result, ensure};
use tenure_lab::{Lab, Options, programs};

/// The tests of drift, and the oldest Kubernetes that each can run on. The oracle's fixtures and the tests of
/// `--exact` use fields and kinds that 1.30 lacks.
const DRIFT_TESTS: [(&str, &[&str]); 2] = [
    ("1.30.3", &["drift_cases::", "helm::", "scan::", "--skip=scan::exact"]),
    (
        "1.33.4",
        &["oracle::", "scan::exact", "--skip=every_kind_that_can_be_stored", "--skip=oracle::planning"],
    ),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the tests of drift, on the oldest Kubernetes that is supported
    #[arg(long)]
    oldest: bool,
    /// For each test binary: parts of test names, or flags such as --nocapture
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

/// Many tests mostly wait, for a server or a deadline, so one thread for each core would leave the machine idle.
fn cargo_with_threads() -> Command {
    let (mut cargo, cores) =
        (crate::cargo::command(), thread::available_parallelism().map_or(1, usize::from));
    if env::var_os("RUST_TEST_THREADS").is_none() {
        cargo.env("RUST_TEST_THREADS", (cores + 2).to_string());
    }
    cargo
}

pub fn run(Arguments { oldest, arguments }: &Arguments) -> Result<()> {
    let cargo_test = |targets: &[&str], lab: Option<&Lab>| {
        let mut cargo = cargo_with_threads();
        cargo.args(["test", "--workspace", "--no-fail-fast"]).args(targets).arg("--").args(arguments);
        cargo.envs(lab.into_iter().flat_map(Lab::variables)).status().map(|status| status.success())
    };

    if *oldest {
        for (version, tests) in DRIFT_TESTS {
            let lab = Lab::start(programs::earlier(version)?, Options::default())?;
            let mut cargo = cargo_with_threads();
            cargo.args(["test", "--workspace", "--test", "cluster", "--"]).args(tests).args(arguments);
            ensure!(cargo.envs(lab.variables()).status()?.success(), "drift tests failed on {version}");
        }
        return Ok(());
    }

    let Some(programs) = programs::find()? else {
        ensure!(!env::var("CI").is_ok_and(|ci| ci == "true"), "{}", programs::advice());
        let passed = cargo_test(&[], None)?;
        eprintln!("LEFT OUT: every test in crates/*/tests/cluster, since {}.", programs::advice());
        ensure!(passed, "tests failed");
        return Ok(());
    };

    let lab = Lab::start(programs, Options::default())?;
    let plain_passed = cargo_test(&[], Some(&lab))?;
    // Cluster tests run the examples, and `cargo test` builds one that has tests of its own only as a test.
    let built = crate::cargo::command().args(["build", "--workspace", "--examples"]).status()?;
    ensure!(built.success(), "the examples do not build");
    // Cargo runs this target only when it is named, so that plain `cargo test` needs no cluster.
    let cluster_passed = cargo_test(&["--test", "cluster"], Some(&lab))?;
    ensure!(plain_passed, "tests that need no cluster failed, further up");
    ensure!(cluster_passed, "cluster tests failed");
    Ok(())
}
