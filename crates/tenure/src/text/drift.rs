//! A drift report as text: only what differs, the worst first.

use std::collections::BTreeMap;

use jiff::Timestamp;
use tenure_core::drift::{Declarer, DriftReport, ObjectReport, Verdict};

use super::style::{BAD, CAUTION, GOOD, QUIET, STRONG, paint, plain};
use super::{field, words};

/// More objects than this with the same gap share a line.
const UNOBSERVED_LISTED: usize = 5;

pub fn render(report: &DriftReport, now: Timestamp) -> String {
    let mut findings: Vec<&ObjectReport> =
        report.objects.iter().filter(|object| has_findings(object)).collect();
    findings.sort_by_key(|object| (object.verdict, &object.object.namespace));
    let mut text: String = findings.into_iter().map(|object| finding(object, now)).collect();
    text += &unobserved(&report.objects);
    if !text.is_empty() {
        text.push('\n');
    }
    text + &summary(report)
}

fn has_findings(object: &ObjectReport) -> bool {
    matches!(object.verdict, Verdict::Drifted | Verdict::Missing) || !object.unclassed.is_empty()
}

fn finding(object: &ObjectReport, now: Timestamp) -> String {
    let verdict = match object.verdict {
        Verdict::Drifted => paint(CAUTION, "drifted"),
        Verdict::Missing => paint(BAD, "missing"),
        Verdict::Unobserved => paint(CAUTION, "not observed"),
        Verdict::InSync => paint(GOOD, "in sync"),
    };
    let verdict = verdict + &object.note.map(|note| format!(": {note}")).unwrap_or_default();
    let Declarer::File(at) = &object.declared_by;
    let heading = format!("{}  {verdict}  {}\n", super::name(&object.object), paint(QUIET, &at.to_string()));
    heading + &field::render(&object.fields, &object.unclassed, now)
}

fn unobserved(objects: &[ObjectReport]) -> String {
    let mut by_cause: BTreeMap<&str, Vec<&ObjectReport>> = BTreeMap::new();
    for (object, gap) in objects.iter().filter_map(|object| Some((object, object.gap.as_ref()?))) {
        by_cause.entry(&gap.detail).or_default().push(object);
    }
    let mut text = String::new();
    for (cause, objects) in by_cause {
        let mut line = |what: &str, label| {
            text += &format!("{}  {} {}\n", paint(STRONG, what), paint(CAUTION, label), plain(cause))
        };
        if objects.len() > UNOBSERVED_LISTED {
            line(&words::count(objects.len(), "object"), "not observed:");
            continue;
        }
        for object in objects {
            let label =
                if object.verdict == Verdict::Unobserved { "not observed:" } else { "observed in part:" };
            line(&object.object.to_string(), label);
        }
    }
    text
}

fn summary(report: &DriftReport) -> String {
    let summary = &report.summary;
    let counts = [
        (summary.in_sync, "in sync", GOOD),
        (summary.drifted, "drifted", CAUTION),
        (summary.missing, "missing", BAD),
        (summary.unobserved, "not observed", CAUTION),
    ];
    let mut text = super::tally(summary.objects, &super::cluster(&report.cluster), counts);
    if summary.unclassed > 0 {
        let listed = report.objects.iter().any(|object| !object.unclassed.is_empty());
        let hint = if listed { "marked with ?" } else { "see --unclassed" };
        let fields = words::count(summary.unclassed, "field");
        text +=
            &paint(QUIET, &format!("{fields} added by unclassed managers, not counted as drift ({hint})"));
        text.push('\n');
    }
    text
}
