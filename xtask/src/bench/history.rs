//! `cargo xtask bench history`

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tenure_lab::{Api, Session};

use super::fleet;
use super::measure::{measure, mebibytes, median};

const APPS: usize = 400;
const CHANGES_PER_SECOND: u32 = 200;
const WRITERS: usize = 4;
const ENTRIES: u32 = 1_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// For how many minutes to keep editing
    #[arg(long, default_value = "5")]
    minutes: u32,
}

pub fn run(admin: &Session, tenure: &Path, &Arguments { minutes }: &Arguments) -> Result<()> {
    let (api, file) = (admin.api(), admin.folder().join("history.db"));
    fleet::stage(&api, 0..APPS)?;
    let served = admin.serve(tenure, "serve --store history.db");
    std::thread::sleep(Duration::from_secs(3));
    let store = rusqlite::Connection::open(&file)?;
    let number = |query: &str| store.query_row(query, [], |row| row.get::<_, u32>(0));
    let bytes = || number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
    let (before, mut made) = (bytes()?, 0);
    for minute in 1..=minutes {
        let (start, api) = (Instant::now(), &api);
        made += std::thread::scope(|scope| {
            let writers = Vec::from_iter(
                (0..WRITERS).map(|writer| scope.spawn(move || edit_for_a_minute(api, writer, minute))),
            );
            writers
                .into_iter()
                .map(|writer| writer.join().ok().context("a writer failed")?)
                .sum::<Result<u32>>()
        })?;
        println!(
            "minute {minute}: {made} changes after {:.0} s, {:.0} MiB",
            start.elapsed().as_secs_f64(),
            mebibytes(&served, "VmRSS")?
        );
    }
    std::thread::sleep(Duration::from_secs(3));
    let all =
        measure(admin, tenure, &["history", "-A", "--store=history.db", "--limit=9999999", "-o", "json"])?
            .list("entries")?;
    let is_change =
        |it: &&serde_json::Value| it["source"] == "store" && it["fields"][0]["path"] == "data.LOG_LEVEL";
    let recorded = all.iter().filter(is_change).count();
    println!("{recorded} of {made} recorded, in {} bytes each", (bytes()? - before) / made);
    ensure!(recorded == made as usize, "changes were lost");

    // Earlier copies of the same entries fill the store.
    drop(served);
    while number("SELECT count(*) FROM entries")? < ENTRIES {
        store.execute_batch(&format!(
            "INSERT INTO entries (object, namespace, time, body)
             SELECT object, namespace, time - (SELECT max(time) - min(time) + 1 FROM entries), body FROM entries
             LIMIT {ENTRIES} - (SELECT count(*) FROM entries)"
        ))?;
    }
    let arguments = ["history", "configmap/app-0", "-n", "team-0", "-o", "json", "--store=history.db"];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..15 {
        times[0].push(measure(admin, tenure, &arguments[..6])?.seconds);
        let run = measure(admin, tenure, &arguments)?;
        ensure!(run.list("entries")?.len() == 200, "the history is not whole");
        times[1].push(run.seconds);
    }
    let [plain, stored] = times.map(|times| median(times) * 1e3);
    println!(
        "one object's history from {ENTRIES} entries: {stored:.0} ms; with no store: {plain:.0} ms; ratio {:.2}",
        stored / plain
    );
    Ok(())
}

/// Returns how many changes it made.
fn edit_for_a_minute(api: &Api, writer: usize, minute: u32) -> Result<u32> {
    let (start, count) = (Instant::now(), CHANGES_PER_SECOND * 60 / WRITERS as u32);
    for (number, app) in (0..count).zip((writer..APPS).step_by(WRITERS).cycle()) {
        let path =
            format!("{}?fieldManager=kubectl-edit", fleet::path("ConfigMap", app, &format!("app-{app}")));
        api.merge_patch(&path, &json!({"data": {"LOG_LEVEL": format!("{minute}-{number}")}}))?;
        std::thread::sleep(
            (start + Duration::from_secs(60) * number / count).saturating_duration_since(Instant::now()),
        );
    }
    Ok(count)
}
