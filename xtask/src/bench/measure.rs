//! The time and memory of one run.

use std::fs;
use std::path::Path;
use std::process::Output;
use std::time::Instant;

use anyhow::{Context, Result};
use tenure_lab::Session;

pub struct Measured {
    pub output: Output,
    pub seconds: f64,
    pub peak_mib: f64,
}

pub fn measure(session: &Session, program: &Path, arguments: &[&str]) -> Result<Measured> {
    let mut time = session.command("time");
    time.args(["--quiet", "--format=%M", "--output=peak-kib"]).arg(program).args(arguments);
    let start = Instant::now();
    let output = time.output().context("the benchmark needs GNU time")?;
    let seconds = start.elapsed().as_secs_f64();
    let peak_kib: f64 = fs::read_to_string(session.folder().join("peak-kib"))?.trim().parse()?;
    Ok(Measured { output, seconds, peak_mib: peak_kib / 1024.0 })
}
