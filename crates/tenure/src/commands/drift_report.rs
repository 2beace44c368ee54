//! What `diff` and `scan` share: getting a drift report from each chosen cluster, and printing the reports.

use jiff::Timestamp;
use tenure_core::declaration::Declarer;
use tenure_core::drift::{DriftReport, FleetReport, ObjectReport, Origin, Verdict};
use tenure_core::report::Outcome;
use tenure_engine::{OpenCluster, Opening, Progress};

use crate::args::Global;
use crate::output::Format;
use crate::output::text::style;
use crate::{output, progress, terminal};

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
            if report.objects.iter().any(may_be_edited)
                && cluster.writer().is_some()
                && global.output == Format::Text
            {
                output::styled(&way_to_fix())?;
            }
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

/// An object of a file that is missing may just be new.
fn may_be_edited(object: &ObjectReport) -> bool {
    let is_deleted = object.verdict == Verdict::Missing && !matches!(object.declared_by, Declarer::File(_));
    is_deleted || object.fields.iter().any(|field| field.origin != Origin::Source)
}

/// The command that was typed, with `fix` in its place. `fix` cannot ask while manifests come from standard input.
fn way_to_fix() -> String {
    let mut words =
        Vec::from_iter(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
    words.retain(|word| {
        !["--exact", "--ignored", "--owned", "--unclassed", "--unmanaged"].contains(&word.as_str())
    });
    let is_piped = words.iter().any(|word| ["-", "-f-", "--filename=-"].contains(&word.as_str()));
    let (what, command) = if is_piped { ("revert", "revert") } else { ("revert, keep or accept", "fix") };
    words
        .iter_mut()
        .filter(|word| *word == "diff" || *word == "scan")
        .take(1)
        .for_each(|word| *word = command.to_owned());
    words.extend(is_piped.then(|| "--dry-run".to_owned()));
    style::paint(style::QUIET, &format!("To {what}: {}", terminal::command_line(words))) + "\n"
}
