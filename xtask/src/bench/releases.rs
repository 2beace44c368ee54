//! `cargo xtask bench releases`

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tenure_lab::{Grant, Session, helm_record, in_parallel};

use super::measure::{Measured, measure, summarize};

const CHART: &str = "xtask/chart";
const REVISIONS: usize = 10;
const OBJECTS_PER_RELEASE: usize = 4;
const EDIT_ONE_IN: usize = 40;
/// The name of the one release that Helm installs, and of its namespace. Each copy has its own instead.
const ORIGINAL: &str = "the-original";

#[derive(clap::Args)]
pub struct Arguments {
    /// How many releases to stage
    #[arg(long, default_value = "200")]
    releases: NonZeroUsize,
    /// How many times to run Tenure
    #[arg(long, default_value = "5")]
    runs: NonZeroUsize,
}

pub fn run(admin: &Session, tenure: &Path, Arguments { releases, runs }: &Arguments) -> Result<()> {
    eprintln!("Staging {releases} releases");
    let names: Vec<_> = (0..releases.get()).map(|number| format!("app-{number:05}")).collect();
    let original = Original::install(admin)?;
    in_parallel(&names, |name| original.copy(admin, name)).into_iter().collect::<Result<()>>()?;
    let edited: Vec<_> = names.iter().step_by(EDIT_ONE_IN).map(String::as_str).collect();
    for name in &edited {
        admin.kubectl(&format!("set image deployment/{name} web=example.invalid/web:hotfix -n {name}"));
    }

    eprintln!("Running Tenure {runs} times");
    let scans = (0..runs.get()).map(|_| scan(admin, tenure, names.len(), &edited));
    let scans = scans.collect::<Result<Vec<_>>>()?;
    let (median, peak) = summarize(scans.iter().map(|(run, _)| run));
    let fetches = scans.iter().map(|(_, fetches)| *fetches).max().unwrap_or_default();
    eprintln!("Running Helm and kubectl");
    let baseline = helm_and_kubectl(admin, &names, &edited)?;

    println!("{releases} releases of {REVISIONS} revisions, {} edited by hand", edited.len());
    println!("tenure scan -A: {median:.2} s (median of {runs}), {peak:.0} MiB, {fetches} record fetches");
    println!("helm get manifest | kubectl diff: {baseline:.2} s");
    println!("ratio: {:.1}", baseline / median);
    Ok(())
}

/// What real Helm wrote. Copying it takes a small part of the time that installing would.
pub struct Original {
    records: Vec<Value>,
    manifest: String,
}

impl Original {
    pub fn install(admin: &Session) -> Result<Self> {
        let chart = std::fs::canonicalize(CHART)?;
        let release = format!("{ORIGINAL} -n {ORIGINAL}");
        for _ in 0..REVISIONS {
            admin.helm(&format!("upgrade --install --create-namespace {release} '{}'", chart.display()));
        }
        let list = admin.kubectl(&format!("get secrets -n {ORIGINAL} -l owner=helm -o json"));
        let records: Vec<Value> =
            serde_json::from_value(serde_json::from_str::<Value>(&list)?["items"].take())?;
        ensure!(records.len() == REVISIONS, "Helm kept {} revisions", records.len());
        let manifest = admin.helm(&format!("get manifest {release}"));
        admin.helm(&format!("uninstall {release}"));
        Ok(Self { records, manifest })
    }

    /// Keeps the last two revisions, and passes each record through `change`.
    pub fn with_records(mut self, change: impl Fn(&mut Value)) -> Result<Self> {
        self.records.sort_by_key(|it| {
            it["metadata"]["labels"]["version"].as_str().and_then(|it| it.parse::<u32>().ok())
        });
        self.records.drain(..REVISIONS - 2);
        for stored in self.records.iter_mut().map(|it| &mut it["data"]["release"]) {
            let mut record = helm_record::from_secret(stored.as_str().context("no record")?).parse()?;
            change(&mut record);
            *stored = helm_record::to_secret(&record.to_string()).into();
        }
        Ok(self)
    }

    pub fn copy(&self, admin: &Session, name: &str) -> Result<()> {
        let (api, rename) = (admin.api(), |text: &str| text.replace(ORIGINAL, name));
        api.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}))?;
        for record in &self.records {
            let mut secret: Value = serde_json::from_str(&rename(&record.to_string()))?;
            let text = helm_record::from_secret(record["data"]["release"].as_str().context("no record")?);
            secret["data"]["release"] = helm_record::to_secret(&rename(&text)).into();
            secret["metadata"]["resourceVersion"] = Value::Null;
            api.create(&format!("/api/v1/namespaces/{name}/secrets?fieldManager=helm"), &secret)?;
        }
        for document in serde_yaml_ng::Deserializer::from_str(&rename(&self.manifest)) {
            let mut object = Value::deserialize(document)?;
            object["metadata"]["namespace"] = name.into();
            object["metadata"]["annotations"] =
                json!({"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": name});
            api.apply(&format!("{}?fieldManager=helm", admin.path(&object)), &object)?;
        }
        Ok(())
    }
}

/// One run that gave the right answer, and how many records it asked for by name.
fn scan(admin: &Session, tenure: &Path, releases: usize, edited: &[&str]) -> Result<(Measured, usize)> {
    let user = admin.user_with(&[Grant::read(&["*"])]);
    let run = measure(&user, tenure, &["scan", "-A", "-o", "json"])?;
    ensure!(run.output.status.code() == Some(1), "{}", String::from_utf8_lossy(&run.output.stderr));
    let report: Value = serde_json::from_slice(&run.output.stdout)?;
    ensure!(report["complete"] == true, "the scan has gaps: {}", report["gaps"]);
    let objects = report["objects"].as_array().context("no objects")?;
    ensure!(objects.len() == releases * OBJECTS_PER_RELEASE, "the scan has {} objects", objects.len());
    let findings = objects.iter().filter(|object| object["verdict"] != "in-sync");
    let named: Vec<_> = findings.map(|it| json!([it["kind"], it["name"], it["verdict"]])).collect();
    let expected: Vec<_> = edited.iter().map(|name| json!(["Deployment", name, "drifted"])).collect();
    ensure!(named == expected, "the scan names {}", json!(named));
    let fetches =
        user.requests().iter().filter(|request| request.uri.contains("sh.helm.release.v1.")).count();
    Ok((run, fetches))
}

/// The seconds that it takes to ask about one release after another.
fn helm_and_kubectl(admin: &Session, names: &[String], edited: &[&str]) -> Result<f64> {
    let start = Instant::now();
    for name in names {
        let script = format!("helm get manifest {name} -n {name} | kubectl diff -n {name} -f -");
        let output = admin.command("bash").args(["-o", "pipefail", "-c", &script]).output()?;
        let expected = i32::from(edited.contains(&name.as_str()));
        ensure!(output.status.code() == Some(expected), "{script}: {output:?}");
    }
    Ok(start.elapsed().as_secs_f64())
}
