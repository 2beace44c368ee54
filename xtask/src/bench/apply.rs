//! `cargo xtask bench apply`

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tenure_lab::{Grant, Session};

use super::fleet::{self, OBJECTS_PER_APP};
use super::measure::{Measured, measure, summarize};

#[derive(clap::Args)]
pub struct Arguments {
    /// How many apps to stage, each of five objects
    #[arg(long, default_value = "400")]
    apps: NonZeroUsize,
    /// How many times to run Tenure
    #[arg(long, default_value = "5")]
    runs: NonZeroUsize,
}

pub fn run(admin: &Session, tenure: &Path, Arguments { apps, runs }: &Arguments) -> Result<()> {
    let objects = apps.get() * OBJECTS_PER_APP;
    eprintln!("Staging {objects} objects");
    fleet::make_namespaces(&admin.api(), 0..apps.get())?;
    admin.write("apps.yaml", String::from_iter((0..apps.get()).map(fleet::manifests)));
    let first = apply(admin, tenure, objects, "create")?;

    eprintln!("Running Tenure {runs} times");
    let user = admin.user_with(&[Grant::new(&["*"], &["*"])]);
    let repeats = (0..runs.get()).map(|_| apply(&user, tenure, objects, "unchanged"));
    let (median, peak) = summarize(&repeats.collect::<Result<Vec<_>>>()?);
    let writes = user.writes().len();
    eprintln!("Running kubectl");
    // Its first run makes it a manager of every object. Only its second finds nothing to store.
    admin.kubectl("apply --server-side -f apps.yaml");
    let kubectl = measure(admin, Path::new("kubectl"), &["apply", "--server-side", "-f", "apps.yaml"])?;
    ensure!(kubectl.output.status.success(), "{}", String::from_utf8_lossy(&kubectl.output.stderr));

    println!("{objects} objects, first applied in {:.2} s", first.seconds);
    println!("tenure apply, unchanged: {median:.2} s (median of {runs}), {peak:.0} MiB, {writes} writes");
    println!("kubectl apply --server-side: {:.2} s, {:.0} MiB", kubectl.seconds, kubectl.peak_mib);
    println!("ratio: {:.1}", kubectl.seconds / median);
    ensure!(writes == 0, "Tenure wrote unchanged objects, or sent dry runs of them");
    Ok(())
}

/// One run that took this action on every object.
fn apply(user: &Session, tenure: &Path, objects: usize, action: &str) -> Result<Measured> {
    let run = measure(user, tenure, &["apply", "--yes", "--set", "bench", "-f", "apps.yaml", "-o", "json"])?;
    let report: Value = serde_json::from_slice(&run.output.stdout)
        .with_context(|| String::from_utf8_lossy(&run.output.stderr).into_owned())?;
    let steps = report["objects"].as_array().context("no objects")?;
    let odd = steps.iter().find(|step| step["action"] != action || step["state"] != "done");
    ensure!(odd.is_none(), "expected `{action}`, and got {}", odd.unwrap_or(&Value::Null));
    ensure!(steps.len() == objects, "the apply has {} objects", steps.len());
    ensure!(run.output.status.success(), "the apply has gaps: {}", report["gaps"]);
    Ok(run)
}
