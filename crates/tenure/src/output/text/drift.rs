//! A drift report as text: stuck releases, then only what differs, the worst first and under its deployer.

use std::collections::{BTreeMap, HashSet};

use anstyle::Style;
use jiff::Timestamp;
use tenure_core::declaration::Declarer;
use tenure_core::deployers::helm::{self, ReleaseReport};
use tenure_core::drift::{DriftReport, ObjectReport, Summary, Unmanaged, Verdict};
use tenure_core::{Reason, checkout};

use super::style::{BAD, CAUTION, GOOD, QUIET, STRONG, WRITER, paint, plain};
use super::{field, words};

/// More objects than this with the same gap share a line.
const UNOBSERVED_LISTED: usize = 5;

pub fn render_all(reports: &[DriftReport], unused: &[&String], now: Timestamp) -> String {
    let heading = |report: &DriftReport| match reports.len() {
        1 => String::new(),
        _ => format!("{}\n", paint(STRONG, &format!("── {} ──", report.cluster.context))),
    };
    let sections: Vec<String> = reports.iter().map(|report| heading(report) + &render(report, now)).collect();
    let unused = unused.iter().map(|unused| {
        format!("{} {unused} matches nothing\n", paint(CAUTION, "note:"), unused = plain(unused))
    });
    sections.join("\n") + &unused.collect::<String>()
}

pub fn render(report: &DriftReport, now: Timestamp) -> String {
    let stuck: String = report
        .releases
        .iter()
        .filter(|release| !release.healthy)
        .map(|release| stuck(release, now))
        .collect();
    let findings = findings(report);
    let groups = findings.chunk_by(|a, b| heading_of(a) == heading_of(b)).map(|objects| {
        let text: String = objects.iter().map(|object| finding(object, report, now)).collect();
        match objects.first().and_then(|object| heading_of(object)) {
            Some(deployer) => text
                .lines()
                .fold(paint(STRONG.underline(), &deployer) + "\n", |text, line| text + "  " + line + "\n"),
            None => text,
        }
    });
    let remarks = checkout::remarks(&report.managers).iter().map(|it| paint(CAUTION, it) + "\n").collect();
    let mut parts: Vec<String> = [remarks, stuck].into_iter().chain(groups).collect();
    match parts.last_mut().filter(|_| findings.iter().all(|object| heading_of(object).is_none())) {
        Some(last) => *last += &unobserved(report),
        None => parts.push(unobserved(report)),
    }
    let notes =
        field::held_notes(report, now).map(|it| format!("{} {}\n", paint(CAUTION, "note:"), plain(&it)));
    parts.extend([notes.collect(), unmanaged(report, now), summary(report)]);
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// The objects that have something to show, sorted by deployer, verdict and namespace.
pub fn findings(report: &DriftReport) -> Vec<&ObjectReport> {
    let is_finding = |object: &&ObjectReport| {
        matches!(object.verdict, Verdict::Drifted | Verdict::Missing | Verdict::Extra)
            || !object.unclassed.is_empty()
            || (report.lists_ignored && object.ignored > 0)
    };
    let mut findings: Vec<&ObjectReport> = report.objects.iter().filter(is_finding).collect();
    findings.sort_by_cached_key(|object| (heading_of(object), object.verdict, &object.object.namespace));
    findings
}

pub fn declarer(declarer: &Declarer) -> String {
    match declarer {
        Declarer::File(at) => at.to_string(),
        Declarer::Object(deployer) => deployer.to_string(),
        Declarer::FieldManager(manager) => format!("applied by {manager}"),
    }
}

/// The heading under which the object is listed, which is its deployer. An object from a file has none, since the file
/// is named beside it. Nor has a missing release, which is itself the deployer.
fn heading_of(object: &ObjectReport) -> Option<String> {
    (!matches!(object.declared_by, Declarer::File(_)) && !helm::is_release(&object.object))
        .then(|| declarer(&object.declared_by))
}

fn stuck(release: &ReleaseReport, now: Timestamp) -> String {
    let when = release.updated.map(|time| format!(", {}", words::ago(time, now))).unwrap_or_default();
    let facts = paint(QUIET, format!("revision {}{when}  {}", release.revision, release.chart).trim_end());
    let compared = (release.compared_revision != release.revision)
        .then(|| format!("Its objects are compared with revision {}.", release.compared_revision));
    let blocks = release
        .blocks_upgrades()
        .then(|| "Unless Helm is still at work, this blocks every upgrade.".to_owned());
    let description = release.description.lines().map(|line| plain(line).into_owned());
    let lines = description.chain(blocks.into_iter().chain(compared).map(|remark| paint(QUIET, &remark)));
    lines.fold(
        format!("{}  {}  {facts}\n", super::name(&release.release), paint(BAD, &release.status)),
        |text, line| text + "  " + &line + "\n",
    )
}

fn finding(object: &ObjectReport, report: &DriftReport, now: Timestamp) -> String {
    let verdict = match object.verdict {
        Verdict::Drifted => paint(CAUTION, "drifted"),
        Verdict::Missing => paint(BAD, "missing"),
        Verdict::Extra => paint(CAUTION, "extra") + ": no longer declared",
        Verdict::Unobserved => paint(CAUTION, "not observed"),
        Verdict::InSync => paint(GOOD, "in sync"),
    };
    let deleted = (!object.by.is_empty())
        .then(|| paint(WRITER, &format!("deleted by {}", field::writers(&object.by, now))));
    let note = deleted.as_deref().or(object.note).map(|note| format!(": {note}")).unwrap_or_default();
    let remark = match &object.declared_by {
        Declarer::File(at) => at.to_string(),
        _ if helm::is_release(&object.object) => format!("looked for {}", report.queried.join("; ")),
        Declarer::Object(deployer) if helm::is_release(deployer) && object.verdict == Verdict::Missing => {
            "the next upgrade makes it again".to_owned()
        }
        _ => String::new(),
    };
    let remark = if remark.is_empty() { remark } else { format!("  {}", paint(QUIET, &remark)) };
    format!(
        "{}  {verdict}{note}{remark}\n{}",
        super::name(&object.object),
        field::render(&[&object.fields[..], &object.ignored_fields].concat(), &object.unclassed, now)
    )
}

fn unobserved(report: &DriftReport) -> String {
    let mut by_cause: BTreeMap<(&str, bool), Vec<&ObjectReport>> = BTreeMap::new();
    let with_gaps = report.objects.iter().filter_map(|object| Some((object, object.gap.as_deref()?)));
    for (object, gap) in with_gaps.filter(|(_, gap)| gap.reason != Reason::NotRendered) {
        by_cause.entry((&gap.detail, object.verdict != Verdict::Unobserved)).or_default().push(object);
    }
    let shown: HashSet<_> = report
        .objects
        .iter()
        .filter_map(|object| object.gap.as_deref())
        .map(|gap| (&gap.kind, &gap.namespace, gap.reason))
        .collect();
    let others: Vec<_> = report
        .coverage
        .gaps
        .iter()
        .filter(|gap| {
            gap.reason != Reason::NotRendered && !shown.contains(&(&gap.kind, &gap.namespace, gap.reason))
        })
        .cloned()
        .collect();
    let mut text = String::new();
    let unrendered = report.coverage.gaps.iter().filter(|gap| gap.reason == Reason::NotRendered);
    for (manager, cause) in unrendered.filter_map(|gap| gap.detail.split_once(": ")) {
        text +=
            &format!("{}  {} {}\n", paint(STRONG, manager), paint(CAUTION, "not rendered:"), plain(cause));
    }
    for ((cause, is_partly_observed), objects) in by_cause {
        let label = if is_partly_observed { "observed in part:" } else { "not observed:" };
        let names = match objects.len() {
            count if count > UNOBSERVED_LISTED => vec![words::count(count, "object")],
            _ => objects.iter().map(|object| object.object.to_string()).collect(),
        };
        text.extend(
            names
                .iter()
                .map(|name| format!("{}  {} {}\n", paint(STRONG, name), paint(CAUTION, label), plain(cause))),
        );
    }
    text + &super::gaps(&others)
}

fn unmanaged(report: &DriftReport, now: Timestamp) -> String {
    let row = |it: &Unmanaged| {
        (format!("  {}", super::name(&it.object)), paint(WRITER, &field::writers(&it.by, now)))
    };
    match Vec::from_iter(report.unmanaged.iter().flatten().map(row)) {
        rows if rows.is_empty() => String::new(),
        rows => {
            paint(STRONG.underline(), "made by hand, and declared nowhere") + "\n" + &super::in_columns(&rows)
        }
    }
}

pub fn counts(summary: &Summary) -> [(usize, &'static str, Style); 6] {
    [
        (summary.in_sync, "in sync", GOOD),
        (summary.drifted, "drifted", CAUTION),
        (summary.missing, "missing", BAD),
        (summary.extra, "extra", CAUTION),
        (summary.unobserved, "not observed", CAUTION),
        (
            summary.unhealthy_releases,
            if summary.unhealthy_releases == 1 { "stuck release" } else { "stuck releases" },
            BAD,
        ),
    ]
}

/// Remarks on the differences that were found but do not count as drift, such as ignored and accepted ones.
pub fn uncounted(report: &DriftReport) -> Vec<String> {
    let Summary { unclassed, ignored, accepted, filtered, unmanaged, .. } = report.summary;
    let hint = |is_listed: bool, flag: &str| {
        if is_listed { "listed above".to_owned() } else { format!("see --{flag}") }
    };
    let any = |has: fn(&ObjectReport) -> bool| report.objects.iter().any(has);
    let how_ignored = format!("ignored ({})", hint(report.lists_ignored, "ignored"));
    let excused =
        [(ignored, &*how_ignored), (accepted, "accepted"), (filtered, "left out by --since or --by")];
    let excused = excused.into_iter().filter(|(count, _)| *count > 0);
    let excused: Vec<String> =
        excused.map(|(count, how)| format!("{} {how}", words::count(count, "difference"))).collect();
    let unclassed = (unclassed > 0).then(|| {
        let (fields, hint) =
            (words::count(unclassed, "field"), hint(any(|it| !it.unclassed.is_empty()), "unclassed"));
        format!("{fields} added by unclassed managers, not counted as drift ({hint})")
    });
    let unmanaged = (unmanaged > 0).then(|| {
        let (objects, hint) =
            (words::count(unmanaged, "object"), hint(report.unmanaged.is_some(), "unmanaged"));
        format!("{objects} made by hand and declared nowhere, not counted as drift ({hint})")
    });
    (!excused.is_empty()).then(|| excused.join(", ")).into_iter().chain(unclassed).chain(unmanaged).collect()
}

fn summary(report: &DriftReport) -> String {
    let tally =
        super::tally(report.summary.objects, &super::cluster(&report.cluster), counts(&report.summary));
    let text = uncounted(report).iter().fold(tally, |text, remark| text + &paint(QUIET, remark) + "\n");
    let note = paint(CAUTION, "ignore rule not read:");
    report.unread_rules.iter().fold(text, |text, rule| text + &note + " " + &plain(rule) + "\n")
}
