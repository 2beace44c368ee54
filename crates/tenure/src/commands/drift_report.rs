//! What `diff` and `scan` share: getting a drift report from each chosen cluster, and printing the reports.

use jiff::Timestamp;
use tenure_core::drift::{DriftReport, FleetReport};
use tenure_core::report::Outcome;
use tenure_engine::{OpenCluster, Opening, Progress};

use crate::args::Global;
use crate::{output, progress};

pub fn run(
    global: &Global,
    openings: Vec<Opening>,
    compare: impl Fn(&OpenCluster, Progress<'_>) -> anyhow::Result<DriftReport> + Sync,
) -> anyhow::Result<Outcome> {
    let now = Timestamp::now();
    match <[Opening; 1]>::try_from(openings) {
        Ok([only]) => {
            let cluster = only.wait()?;
            let report = progress::during("Comparing", "objects", |progress| compare(&cluster, progress))?;
            let unused = Vec::from_iter(&report.unused);
            output::drift(global.output, &report, std::slice::from_ref(&report), &unused, now)?;
            Ok(report.outcome())
        }
        Err(several) => {
            let reports = progress::during("Comparing", "clusters", |progress| {
                tenure_engine::across(several, progress, |cluster| compare(cluster, &|_, _| {}))
            })?;
            let fleet = FleetReport::new(&reports);
            output::drift(global.output, &fleet, &reports, &fleet.unused, now)?;
            Ok(fleet.outcome())
        }
    }
}
