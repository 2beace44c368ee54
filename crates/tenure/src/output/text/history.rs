//! A timeline as text, newest first, and then the spans that it covers.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tenure_core::drift::Writer;
use tenure_core::history::{ChangedField, Cover, Entry, HistoryReport, Source};
use tenure_core::path::FieldPath;

use super::style::{CAUTION, QUIET, WRITER, paint, plain};
use super::{field, words};

const FIELDS_SHOWN: usize = 12;
const SPANS_SHOWN: usize = 5;
const UNCOVERED: &str = "Other changes may have left no trace. `tenure serve --store` records them all.";

pub fn render(report: &HistoryReport) -> String {
    let mut entries = String::from_iter(report.entries.iter().map(|entry| {
        let lead = if entry.source == Source::Event { "first seen" } else { "at some time after" };
        let since =
            entry.since.map(|since| paint(QUIET, &format!("  ({lead} {})", time(since)))).unwrap_or_default();
        let members = entry
            .objects
            .iter()
            .map(|member| format!("    {}\n{}", headline(member, &entry.by), fields(member, 6)));
        format!(
            "{}  {}{since}\n{}{}",
            paint(QUIET, &time(entry.time)),
            headline(entry, &[]),
            fields(entry, 4),
            String::from_iter(members)
        )
    }));
    if report.entries.is_empty() {
        entries = format!("No change is on record in {}.\n", super::cluster(&report.cluster));
    }
    let mut notes = Vec::from_iter(
        report.truncated.then(|| "Older entries are left out; --limit shows more.".to_owned()),
    );
    notes.extend(report.covers.chunk_by(|a, b| a.source == b.source).map(covered));
    notes.extend(report.covers.iter().all(|it| it.source != Source::Store).then(|| UNCOVERED.to_owned()));
    let notes = String::from_iter(notes.iter().map(|note| paint(QUIET, note) + "\n"));
    format!("{entries}\n{notes}{}", super::gaps(&report.coverage.gaps))
}

fn time(time: Timestamp) -> String {
    time.to_zoned(TimeZone::UTC).strftime("%F %T").to_string()
}

/// `covers` are all of one source.
fn covered(covers: &[Cover]) -> String {
    let (earlier, shown) = covers.split_at(covers.len().saturating_sub(SPANS_SHOWN));
    let mut spans =
        Vec::from_iter(shown.iter().map(|it| format!("{} to {} UTC", time(it.from), time(it.to))));
    spans.extend(
        (!earlier.is_empty()).then(|| format!("and {}", words::count(earlier.len(), "earlier span"))),
    );
    format!("Covers {}: {}", covers.first().map_or("", |it| it.detail), spans.join(", "))
}

/// Leaves out the writers who are `named` above.
fn headline(entry: &Entry, named: &[Writer]) -> String {
    let by = entry.by.iter().filter(|writer| !named.iter().any(|it| it.manager == writer.manager));
    let by =
        field::writers(&Vec::from_iter(by.map(|writer| Writer { time: None, ..writer.clone() })), entry.time);
    let summary = if entry.source == Source::Event {
        paint(CAUTION, &entry.summary)
    } else {
        plain(&entry.summary).into_owned()
    };
    let by = if by.is_empty() { by } else { format!("  {}", paint(WRITER, &by)) };
    format!("{}  {summary}{by}", super::name(&entry.object))
}

fn fields(entry: &Entry, indent: usize) -> String {
    let line = |it: &ChangedField| {
        let (beside, below) = match it.masked {
            true => (paint(QUIET, "(secret)"), Vec::new()),
            false => field::two_values(
                &FieldPath::default(),
                [it.before.as_ref(), it.after.as_ref()],
                |before, after| format!("{before} → {after}"),
            ),
        };
        // A manager's entry tells what it owns now, and nothing of what was there before.
        let sign = match (&it.before, &it.after) {
            (None, Some(_)) if matches!(entry.source, Source::Manager | Source::Guard) => '=',
            (None, Some(_)) => '+',
            (Some(_), None) => '-',
            _ => '~',
        };
        let first =
            format!("{:indent$}{sign} {}  {beside}", "", plain(&it.path)).trim_end().to_owned() + "\n";
        below.iter().fold(first, |text, line| format!("{text}{:indent$}    {line}\n", ""))
    };
    let rest = entry.fields.len().saturating_sub(FIELDS_SHOWN);
    let rest = (rest > 0).then(|| {
        format!("{:indent$}{}\n", "", paint(QUIET, &format!("and {rest} more, which -o json lists")))
    });
    entry.fields.iter().take(FIELDS_SHOWN).map(line).chain(rest).collect()
}
