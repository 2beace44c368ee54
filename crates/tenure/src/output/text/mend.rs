//! The plan and the result of `revert` and `keep` as text.

use jiff::Timestamp;
use tenure_core::drift::Change;
use tenure_core::drift::mend::{MendReport, MendedField, MendedObject, Progress};

use super::style::{BAD, CAUTION, GOOD, QUIET, WRITER, paint, plain};
use super::{field, words};

/// Further paths of which only the owner changes are counted.
const OWNERSHIPS_SHOWN: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Revert,
    Undo,
    Keep,
}

impl Verb {
    /// What is to be done, and what has been.
    fn forms(self) -> [&'static str; 2] {
        match self {
            Self::Revert => ["revert", "reverted"],
            Self::Undo => ["bring back", "brought back"],
            Self::Keep => ["keep", "kept"],
        }
    }
}

/// `has_path` says that `--path` has narrowed the findings.
pub fn render(report: &MendReport, verb: Verb, has_path: bool, now: Timestamp) -> String {
    let objects = String::from_iter(report.objects.iter().map(|object| self::object(object, verb, now)));
    let summary = match report.objects.is_empty() {
        true => format!(
            "Nothing{} to {} in {}\n",
            if has_path { " at that path" } else { "" },
            verb.forms()[0],
            super::cluster(&report.cluster)
        ),
        false => format!("\n{}", tally(report, verb)),
    };
    objects + &super::gaps(&report.coverage.gaps) + &summary
}

/// What follows a plan that has been carried out.
pub fn outcome(report: &MendReport, verb: Verb) -> String {
    let mut text = String::new();
    for object in &report.objects {
        let failed = Vec::from_iter(object.fields.iter().filter(|it| it.outcome == Progress::Failed));
        for alike in failed.chunk_by(|a, b| a.reason == b.reason) {
            let paths = words::some_of(&Vec::from_iter(alike.iter().map(|it| it.path.to_string())));
            let reason = plain(alike[0].reason.as_deref().unwrap_or_default());
            text += &format!(
                "{}  {}  {} {reason}\n",
                super::name(&object.object),
                plain(&paths),
                paint(BAD, "failed:")
            );
        }
    }
    text + &tally(report, verb)
}

fn tally(report: &MendReport, verb: Verb) -> String {
    let [planned, done] = verb.forms();
    let counts = [
        (report.count(Progress::Planned), &*format!("to {planned}"), CAUTION),
        (report.count(Progress::Done), done, GOOD),
        (report.count(Progress::Skipped), "skipped", CAUTION),
        (report.count(Progress::Failed), "failed", BAD),
    ];
    // These count fields, so the first says so.
    let mut counts =
        Vec::from_iter(counts.into_iter().map(|(count, label, style)| (count, label.to_owned(), style)));
    if let Some((count, label, _)) = counts.iter_mut().find(|(count, ..)| *count > 0) {
        label.insert_str(0, if *count == 1 { "difference " } else { "differences " });
    }
    let counts = counts.iter().map(|(count, label, style)| (*count, label.as_str(), *style));
    super::tally(report.objects.len(), &super::cluster(&report.cluster), counts)
}

fn object(object: &MendedObject, verb: Verb, now: Timestamp) -> String {
    let (owned, fields): (Vec<_>, Vec<_>) = object.fields.iter().partition(|it| it.ownership_only);
    let (rows, below): (Vec<_>, Vec<_>) = fields.into_iter().map(|field| row(field, verb, now)).unzip();
    let mut text = super::name(&object.object) + "\n";
    for (row, below) in super::aligned(&rows).zip(below) {
        text += &below.iter().fold(row, |text, line| text + "      " + line + "\n");
    }
    for field in owned.iter().take(OWNERSHIPS_SHOWN) {
        text += &format!(
            "  = {}  {}\n",
            plain(&field.path.to_string()),
            paint(QUIET, "already as declared; its ownership goes back to the deployer")
        );
    }
    if owned.len() > OWNERSHIPS_SHOWN {
        text += &format!("  = {}\n", paint(QUIET, &format!("and {} more", owned.len() - OWNERSHIPS_SHOWN)));
    }
    object.rollout.iter().fold(text, |text, rollout| text + "  " + &paint(CAUTION, rollout) + "\n")
}

/// The two columns of a field's line, and the lines below it. It reads forwards: `+` is added to the side that changes.
fn row(mended: &MendedField, verb: Verb, now: Timestamp) -> ((String, String), Vec<String>) {
    let (path, finding) = (plain(&mended.path.to_string()).into_owned(), mended.finding.as_ref());
    if let Some(reason) = &mended.reason {
        let label = if mended.outcome == Progress::Failed {
            paint(BAD, "failed:")
        } else {
            paint(CAUTION, "skipped:")
        };
        return (
            (
                format!("  ! {}{label} {}", if path.is_empty() { path } else { path + "  " }, plain(reason)),
                String::new(),
            ),
            Vec::new(),
        );
    }
    let warning = mended.warning.iter().map(|warning| paint(CAUTION, warning));
    let Some(finding) = finding else {
        return (("  + made again".to_owned(), String::new()), warning.collect());
    };
    let (declared, live) = (finding.declared.as_ref(), finding.live.as_ref());
    let (sides, added) = if verb == Verb::Keep {
        ([declared, live], Change::Added)
    } else {
        ([live, declared], Change::Removed)
    };
    let symbol = match finding.change {
        Change::Changed | Change::Edited => '~',
        change if change == added => '+',
        _ => '-',
    };
    let (values, mut below) = match finding.masked {
        true => (paint(QUIET, "(secret)"), Vec::new()),
        false => field::two_values(&mended.path, sides, |before, after| format!("{before} → {after}")),
    };
    below.extend(warning);
    let remark = mended
        .file
        .as_ref()
        .map_or_else(|| paint(WRITER, &field::writers(&finding.by, now)), |file| paint(QUIET, file));
    let is_blank = mended.file.is_none() && finding.by.is_empty();
    (
        (
            format!("  {symbol} {path}  {values}").trim_end().to_owned(),
            if is_blank { String::new() } else { remark },
        ),
        below,
    )
}
