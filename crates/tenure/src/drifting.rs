//! What `diff`, `scan` and `accept` share: the user's policy, several clusters at once, and the report.

use std::time::Duration;

use clap::Args;
use jiff::Timestamp;
use tenure_cluster::ClusterReader;
use tenure_core::drift::{DriftReport, FleetReport, Policy};
use tenure_core::report::Outcome;
use tenure_engine::{OpenCluster, Opening, Progress};

use crate::args::{self, Global};
use crate::output::{self, Format};
use crate::{markdown, progress, text};

/// Which drift to show.
#[derive(Args, Debug)]
pub struct Narrowing {
    /// Only what was written within this time, such as `2h`. What has no time on record is kept
    #[arg(long, value_name = "DURATION", value_parser = args::duration)]
    since: Option<Duration>,

    /// Only what this field manager or recorded user wrote; `*` stands for any text. May be repeated
    #[arg(long, value_name = "MANAGER")]
    by: Vec<String>,

    /// Also list the fields added by managers that could be people or controllers
    #[arg(long)]
    unclassed: bool,
}

impl Narrowing {
    /// A snapshot's last hours are those before it was taken.
    pub fn narrow(&self, policy: &Policy, cluster: &dyn ClusterReader) -> Policy {
        let now = cluster.about().taken.unwrap_or_else(Timestamp::now);
        Policy {
            since: self.since.map(|since| now.checked_sub(since).unwrap_or(Timestamp::MIN)),
            by: self.by.iter().cloned().map(Into::into).collect(),
            list_unclassed: self.unclassed,
            ..policy.clone()
        }
    }
}

/// Asks each cluster, and prints the answer.
pub fn report(
    global: &Global,
    openings: Vec<Opening>,
    ask: impl Fn(&OpenCluster, Progress<'_>) -> anyhow::Result<DriftReport> + Sync,
) -> anyhow::Result<Outcome> {
    let now = Timestamp::now();
    let render = |reports: &[DriftReport], unused: &[&String]| match global.output {
        Format::Markdown => markdown::render(reports, unused, now),
        _ => text::drift::render_all(reports, unused, now),
    };
    match <[Opening; 1]>::try_from(openings) {
        Ok([only]) => {
            let cluster = only.wait()?;
            let report = progress::during("Comparing", "objects", |progress| ask(&cluster, progress))?;
            output::report(global.output, &report, |report| {
                render(std::slice::from_ref(report), &Vec::from_iter(&report.unused))
            })?;
            Ok(report.outcome())
        }
        Err(several) => {
            let reports = progress::during("Comparing", "clusters", |progress| {
                tenure_engine::across(several, progress, |cluster| ask(cluster, &|_, _| {}))
            })?;
            let fleet = FleetReport::new(&reports);
            output::report(global.output, &fleet, |fleet| render(&reports, &fleet.unused))?;
            Ok(fleet.outcome())
        }
    }
}
