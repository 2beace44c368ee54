//! Drift as a comment for a pull request.

use jiff::Timestamp;
use serde_json::Value;
use tenure_core::drift::{Change, DriftReport, Field, ObjectReport, Verdict};

use super::{LONGEST_COMMENT, code};
use crate::output::text::{drift, field, words};

const LONGEST_VALUE: usize = 200;

pub fn render(reports: &[DriftReport], unused: &[&String], now: Timestamp) -> String {
    let share = LONGEST_COMMENT / reports.len().max(1);
    let mut text: String = reports.iter().map(|report| cluster(report, share, now)).collect();
    if !unused.is_empty() {
        let unused: Vec<String> = unused.iter().map(|unused| code(unused)).collect();
        text += &format!("Matched nothing: {}\n", words::some_of(&unused));
    }
    text
}

fn cluster(report: &DriftReport, room: usize, now: Timestamp) -> String {
    let counts = drift::counts(&report.summary).into_iter().filter(|(count, ..)| *count > 0);
    let counts: Vec<String> = counts.map(|(count, label, _)| format!("{count} {label}")).collect();
    let counts = if counts.is_empty() { "no objects".to_owned() } else { counts.join(", ") };
    let partial = if report.coverage.complete { "" } else { " (incomplete)" };
    let mut text = format!("### Tenure, in {}: {counts}{partial}\n\n", code(&report.cluster.context));

    let unhealthy = report.releases.iter().filter(|release| !release.healthy);
    let stuck = unhealthy.map(|it| {
        format!(
            "- {} is {} at revision {}: {}\n",
            code(&it.release.to_string()),
            code(&it.status),
            it.revision,
            code(&it.description)
        )
    });
    let rows = drift::findings(report).into_iter().flat_map(|object| rows(object, now));
    let gaps = report.coverage.gaps.iter().map(|gap| format!("- Not observed: {}\n", code(&gap.detail)));
    let unmanaged = report.unmanaged.iter().flatten().map(|it| {
        format!(
            "- Made by hand: {}, by {}\n",
            code(&it.object.to_string()),
            code(&field::writers(&it.by, now))
        )
    });
    let unread = report.unread_rules.iter().map(|rule| format!("- Ignore rule not read: {}\n", code(rule)));
    let notes = field::held_notes(report, now).map(|note| format!("- Note: {}\n", code(&note)));
    let remarks = tenure_core::checkout::remarks(&report.managers);
    let sections: [(&str, Vec<String>); 3] = [
        ("", remarks.iter().map(|remark| format!("- {}\n", code(remark))).chain(stuck).collect()),
        (
            "| Object | Field | Change | Declared | Live | Cause |\n| --- | --- | --- | --- | --- | --- |\n",
            rows.collect(),
        ),
        ("", gaps.chain(unread).chain(notes).chain(unmanaged).collect()),
    ];
    let mut left_out = 0;
    for (header, lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        text += header;
        for line in lines {
            if text.len() + line.len() < room { text += &line } else { left_out += 1 }
        }
        text.push('\n');
    }
    let cut = (left_out > 0)
        .then(|| format!("{} did not fit; `-o json` has them all", words::count(left_out, "line")));
    text.extend(cut.into_iter().chain(drift::uncounted(report)).map(|remark| remark + "\n\n"));
    text
}

fn rows(object: &ObjectReport, now: Timestamp) -> Vec<String> {
    let name =
        format!("{}<br>{}", code(&object.object.to_string()), code(&drift::declarer(&object.declared_by)));
    let row = |change: &str, field: &Field| {
        let value = |value: &Option<Value>| match value {
            _ if field.masked => "secret".to_owned(),
            Some(value) => code(&words::shorten(&value.to_string(), LONGEST_VALUE)),
            None => String::new(),
        };
        let cause = Vec::from_iter(field::cause(field, now).into_iter().map(|(_, phrase)| phrase)).join("; ");
        format!(
            "| {name} | {} | {change} | {} | {} | {} |\n",
            code(&field.path.to_string()),
            value(&field.declared),
            value(&field.live),
            code(&cause)
        )
    };
    let word = |field: &Field| match field.change {
        Change::Changed => "changed",
        Change::Removed => "removed",
        Change::Added => "added",
        Change::Edited => "edited",
    };
    let fields = object.fields.iter().map(|field| row(word(field), field));
    let fields = fields.chain(object.ignored_fields.iter().map(|field| row("ignored", field)));
    let rows: Vec<String> =
        fields.chain(object.unclassed.iter().map(|field| row("unclassed", field))).collect();
    let verdict = match object.verdict {
        Verdict::Extra => "extra",
        Verdict::Missing => "missing",
        _ => object.note.unwrap_or_default(),
    };
    if rows.is_empty() { vec![format!("| {name} | | **{verdict}** | | | |\n")] } else { rows }
}
