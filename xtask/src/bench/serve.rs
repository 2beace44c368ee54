//! `cargo xtask bench serve`

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use serde_json::Value;
use tenure_lab::{Api, Served, Session};

use super::fleet::{self, make_child, namespace, path};
use super::measure::{measure, mebibytes, median, summarize};

const EDITS_PER_SECOND: u32 = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many apps to stage, each of five objects, a ReplicaSet and three Pods
    #[arg(long, default_value = "4000")]
    apps: NonZeroUsize,
    /// For how many minutes to keep editing
    #[arg(long, default_value = "10")]
    minutes: u32,
}

pub fn run(admin: &Session, tenure: &Path, Arguments { apps, minutes }: &Arguments) -> Result<()> {
    let (api, apps) = (admin.api(), apps.get());
    fleet::stage(&api, 0..apps)?;

    let scans =
        (0..3).map(|_| measure(admin, tenure, &["scan", "-A", "-o", "json"])).collect::<Result<Vec<_>>>()?;
    let (scan, _) = summarize(&scans);
    let start = Instant::now();
    let served = admin.serve(tenure, "serve");
    let ready = start.elapsed().as_secs_f64();
    let report = served.get("/api/v1/scan").json();
    ensure!(report == serde_json::from_slice::<Value>(&scans[0].output.stdout)?, "serve and scan differ");
    println!("{} declared objects", report["summary"]["objects"]);
    println!("scan -A: {scan:.2} s (median of 3); serve ready: {ready:.2} s; ratio {:.1}", ready / scan);

    let gets =
        (0..15).map(|_| measure(admin, Path::new("kubectl"), &["get", "pod", "app-0-rs-0", "-n", "team-0"]));
    let (kubectl, _) = summarize(&gets.collect::<Result<Vec<_>>>()?);
    let why = median((0..201).map(|number| time_why(&served, number * 17 % apps)).collect::<Result<_>>()?);
    println!(
        "why: {:.2} ms (median of 201); kubectl get: {:.0} ms; ratio {:.0}",
        why * 1e3,
        kubectl * 1e3,
        kubectl / why
    );
    println!("memory before the churn: {:.0} MiB", mebibytes(&served, "VmRSS")?);
    churn(admin, &served, apps, *minutes)?;
    println!("peak memory: {:.0} MiB", mebibytes(&served, "VmHWM")?);
    Ok(())
}

fn time_why(served: &Served, app: usize) -> Result<f64> {
    let start = Instant::now();
    let answer = served.get(&format!("/api/v1/why?ref=pod/app-{app}-rs-0&namespace={}", namespace(app)));
    let seconds = start.elapsed().as_secs_f64();
    ensure!(answer.json()["chain"][2]["kind"] == "Deployment", "a wrong chain: {}", answer.text);
    Ok(seconds)
}

/// Edits Deployments and replaces Pods, while a client follows the stream and another times its own edits.
fn churn(admin: &Session, served: &Served, apps: usize, minutes: u32) -> Result<()> {
    let (api, mut delays) = (admin.api(), Vec::new());
    let events = served.events(admin, "/api/v1/changes");
    std::thread::spawn(|| events.count());
    for minute in 1..=minutes {
        let end = Instant::now() + Duration::from_secs(60);
        let edits = std::thread::scope(|threads| {
            let editor = threads.spawn(|| edit_until(&api, apps, end));
            while Instant::now() < end {
                delays.push(time_edit(&api, served, delays.len() + 10)?);
                std::thread::sleep(Duration::from_secs(2));
            }
            editor.join().ok().context("the editor failed")?
        })?;
        println!("minute {minute}: {edits} writes, {:.0} MiB", mebibytes(served, "VmRSS")?);
    }
    let longest = delays.iter().copied().fold(0.0, f64::max);
    println!(
        "from an edit to the API: {:.2} s (median of {}), at most {longest:.2} s",
        median(delays.clone()),
        delays.len()
    );
    Ok(())
}

fn edit_until(api: &Api, apps: usize, end: Instant) -> Result<u32> {
    let (start, mut writes) = (Instant::now(), 0);
    for app in (1..apps).cycle().step_by(37).take_while(|_| Instant::now() < end) {
        fleet::edit(api, app, writes as usize + 3)?;
        let pod = api.delete(&path("Pod", app, &format!("app-{app}-rs-2")))?;
        let set = api.get(&path("ReplicaSet", app, &format!("app-{app}-rs")))?;
        make_child(api, app, &set, ("v1", "Pod"), "rs-2", &pod["spec"])?;
        writes += 3;
        std::thread::sleep(
            (start + Duration::from_secs(1) * writes / EDITS_PER_SECOND)
                .saturating_duration_since(Instant::now()),
        );
    }
    Ok(writes)
}

fn time_edit(api: &Api, served: &Served, replicas: usize) -> Result<f64> {
    fleet::edit(api, 0, replicas)?;
    let start = Instant::now();
    while served.get("/api/v1/drift?ref=deploy/app-0&namespace=team-0").json()["objects"][0]["fields"][0]["live"]
        != replicas
    {
        ensure!(start.elapsed() < Duration::from_secs(60), "the edit never arrived");
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(start.elapsed().as_secs_f64())
}
