//! A report as a flat list of results with files and lines, from which SARIF and JUnit are written.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use tenure_core::drift::{DriftReport, Verdict};
use tenure_core::manifest::Location;
use tenure_core::path::FieldPath;
use tenure_core::plan::{Action, EffectKind, PlanReport};
use tenure_core::{Gap, ObjectRef};
use tenure_declare::check::{CheckReport, Severity};
use tenure_declare::locate::Locator;

use super::text::style::plain;
use super::text::{drift, field, plan};

pub struct Results {
    /// The command, and its context if it has one.
    pub suites: Vec<(String, Vec<Entry>)>,
}

pub struct Entry {
    /// What it is about, such as an object.
    pub subject: String,
    pub rule: &'static str,
    pub level: Level,
    pub message: String,
    pub at: Option<Location>,
    pub column: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// A finding, which makes the command exit with 1.
    Error,
    Unobserved,
    Warning,
    Note,
    Fine,
}

impl Entry {
    fn new(
        subject: &impl ToString,
        rule: &'static str,
        level: Level,
        message: &str,
        at: Option<Location>,
    ) -> Self {
        let subject = plain(&subject.to_string()).into_owned();
        let message =
            if message.is_empty() { subject.clone() } else { format!("{subject}: {}", plain(message)) };
        Self { subject, rule, level, message, at: at.filter(|at| !at.file.starts_with('<')), column: 1 }
    }

    fn of_gap(gap: &Gap) -> Self {
        Self::new(&"not observed", "unobserved", Level::Unobserved, &gap.detail, None)
    }
}

/// Finds the line of a field, and reads each file once.
#[derive(Default)]
struct Files(HashMap<Arc<str>, String>);

impl Files {
    fn place(&mut self, object: Option<&Location>, path: &FieldPath) -> Option<Location> {
        let Location { file, line } = object?.clone();
        let text = self
            .0
            .entry(file.clone())
            .or_insert_with(|| tenure_declare::text_of_file(&file).unwrap_or_default());
        Some(Location { line: Locator::new(text).nearest_line(line, path).unwrap_or(line), file })
    }
}

impl Results {
    pub fn of_check(report: &CheckReport) -> Self {
        let findings = report.findings.iter().map(|it| {
            let level = if it.severity == Severity::Error { Level::Error } else { Level::Warning };
            let (message, at) = (
                format!("{} {}; {}", it.path, it.message, it.hint),
                Location { file: it.file.clone(), line: it.line },
            );
            Entry {
                column: it.column,
                ..Entry::new(&it.object, it.rule, level, message.trim_start(), Some(at))
            }
        });
        let checked = Entry::new(
            &super::text::words::count(report.objects, "object"),
            "checked",
            Level::Fine,
            "",
            None,
        );
        let entries = findings.chain(report.coverage.gaps.iter().map(Entry::of_gap)).chain([checked]);
        Self { suites: vec![("tenure check".to_owned(), entries.collect())] }
    }

    pub fn of_drift(reports: &[DriftReport], now: Timestamp) -> Self {
        let mut files = Files::default();
        let mut suite = |report: &DriftReport| {
            let stuck = report.releases.iter().filter(|it| !it.healthy);
            let mut entries = Vec::from_iter(stuck.map(|it| {
                Entry::new(
                    &it.release,
                    "stuck-release",
                    Level::Error,
                    &format!("{}. {}", it.status, it.description),
                    None,
                )
            }));
            for it in &report.objects {
                let whole =
                    |rule, level, message: &str| Entry::new(&it.object, rule, level, message, it.at.clone());
                entries.extend(match it.verdict {
                    Verdict::Missing => {
                        Some(whole("missing", Level::Error, "declared, and not in the cluster"))
                    }
                    Verdict::Extra => Some(whole(
                        "extra",
                        Level::Error,
                        &format!("{} no longer declares it", drift::declarer(&it.declared_by)),
                    )),
                    Verdict::InSync => Some(whole("in-sync", Level::Fine, "")),
                    Verdict::Unobserved => Some(whole(
                        "unobserved",
                        Level::Unobserved,
                        it.gap.as_ref().map_or("", |gap| &gap.detail),
                    )),
                    Verdict::Drifted => None,
                });
                for drifted in &it.fields {
                    let line = anstream::adapter::strip_str(&field::one_line(drifted, now)).to_string();
                    entries.push(Entry::new(
                        &it.object,
                        "drifted",
                        Level::Error,
                        &line,
                        files.place(it.at.as_ref(), &drifted.path),
                    ));
                }
            }
            entries.extend(report.coverage.gaps.iter().map(Entry::of_gap));
            (format!("tenure diff in {}", plain(&report.cluster.context)), entries)
        };
        Self { suites: reports.iter().map(&mut suite).collect() }
    }

    pub fn of_plan(report: &PlanReport, findings: &[EffectKind]) -> Self {
        let (mut files, mut entries) = (Files::default(), Vec::new());
        for it in &report.objects {
            let object: &ObjectRef = &it.object;
            for effect in &it.effects {
                let changed = it
                    .fields
                    .iter()
                    .map(|field| &field.path)
                    .find(|path| effect.path.starts_with(&path.to_string()));
                let at = match (effect.line, changed) {
                    (Some(line), _) => it.at.clone().map(|at| Location { line, ..at }),
                    (None, Some(path)) => files.place(it.at.as_ref(), path),
                    (None, None) => it.at.clone(),
                };
                let level = if findings.contains(&effect.effect) { Level::Error } else { Level::Warning };
                let message = if effect.path.is_empty() {
                    effect.detail.clone()
                } else {
                    format!("{}: {}", effect.path, effect.detail)
                };
                entries.push(Entry::new(object, effect.effect.name(), level, &message, at));
            }
            let (word, detail) = (plan::wording(it.action).0, it.gap.as_ref().map_or("", |gap| &gap.detail));
            entries.push(match it.action {
                Action::Unobserved => {
                    Entry::new(object, "unobserved", Level::Unobserved, detail, it.at.clone())
                }
                Action::Delete => Entry::new(object, word, Level::Note, "it is deleted", it.at.clone()),
                _ => Entry::new(object, word, Level::Fine, "", it.at.clone()),
            });
        }
        entries.extend(report.coverage.gaps.iter().map(Entry::of_gap));
        Self { suites: vec![(format!("tenure plan in {}", plain(&report.cluster.context)), entries)] }
    }
}
