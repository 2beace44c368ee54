//! The time and memory of one run.

use std::fs;
use std::path::Path;
use std::process::Output;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::Value;
use tenure_lab::{Served, Session};

pub struct Measured {
    pub output: Output,
    pub seconds: f64,
    pub peak_mib: f64,
}

impl Measured {
    /// A list of the JSON that it printed, such as `objects/0/fields`.
    pub fn list(&self, path: &str) -> Result<Vec<Value>> {
        let complaint = || String::from_utf8_lossy(&self.output.stderr).into_owned();
        let mut report: Value = serde_json::from_slice(&self.output.stdout).with_context(complaint)?;
        Ok(serde_json::from_value(report.pointer_mut(&format!("/{path}")).with_context(complaint)?.take())?)
    }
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

/// The median of the seconds, and the highest peak in MiB.
pub fn summarize<'m>(runs: impl IntoIterator<Item = &'m Measured>) -> (f64, f64) {
    let mut runs = Vec::from_iter(runs);
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    (runs[runs.len() / 2].seconds, runs.iter().map(|run| run.peak_mib).fold(0.0, f64::max))
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// A number of `/proc/PID/status`.
pub fn process_status(served: &Served, key: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", served.process_id()))?;
    let line = status.lines().find(|line| line.starts_with(key)).context("the benchmark needs Linux")?;
    Ok(line.split_whitespace().nth(1).unwrap_or_default().parse()?)
}

pub fn mebibytes(served: &Served, key: &str) -> Result<f64> {
    Ok(process_status(served, key)? / 1024.0)
}
