//! A short row for each declared object and Helm release. The overview lists all rows, and the event stream sends the
//! rows that changed.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Serialize;
use tenure_core::declaration::Declarer;
use tenure_core::deployers::helm::ReleaseReport;
use tenure_core::drift::{Field, ObjectReport, Verdict, Writer};
use tenure_core::health::{Health, State};
use tenure_core::{Gap, ObjectRef};

use crate::latest_report::LatestReport;

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub verdict: Verdict,
    fields: usize,
    /// The latest writer of a field that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<Writer>,
    declared_by: Declarer,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<HealthSummary>,
    /// Changes whenever the drift or the health does.
    #[serde(serialize_with = "hexadecimal")]
    digest: u64,
}

#[derive(Clone, PartialEq, Serialize)]
pub(crate) struct HealthSummary {
    pub state: State,
    reason: String,
}

fn hexadecimal<S: serde::Serializer>(digest: &u64, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(&format_args!("{digest:x}"))
}

impl Row {
    fn of_object(report: &ObjectReport, health: Option<&Health>) -> Self {
        let writers = report.fields.iter().flat_map(|field| &field.by).chain(&report.by);
        Self {
            object: report.object.clone(),
            verdict: report.verdict,
            fields: report.fields.len(),
            by: writers.max_by_key(|writer| writer.time).cloned(),
            declared_by: report.declared_by.clone(),
            health: health.map(HealthSummary::from),
            digest: digest(report.verdict, report.gap.as_deref(), &report.fields, health),
        }
    }

    /// A release has no fields that could drift, so its row is always in sync and only its health changes.
    fn of_release(release: &ReleaseReport) -> Self {
        let health = Health::of_release(release);
        Self {
            object: release.release.clone(),
            verdict: Verdict::InSync,
            fields: 0,
            by: None,
            declared_by: Declarer::from(&release.release),
            health: Some(HealthSummary::from(&health)),
            digest: digest(Verdict::InSync, None, &[], Some(&health)),
        }
    }
}

impl From<&Health> for HealthSummary {
    fn from(health: &Health) -> Self {
        Self { state: health.state, reason: health.reason.clone() }
    }
}

fn digest(verdict: Verdict, gap: Option<&Gap>, fields: &[Field], health: Option<&Health>) -> u64 {
    let mut hasher = DefaultHasher::new();
    gap.hash(&mut hasher);
    if !fields.is_empty() {
        serde_json::to_vec(fields).ok().hash(&mut hasher);
    }
    health.map(|health| (&health.message, &health.from, &health.conditions, &health.facts)).hash(&mut hasher);
    (verdict as u8, health.map(|health| (health.state as u8, &health.reason))).hash(&mut hasher);
    hasher.finish()
}

pub(crate) fn rows(LatestReport { report, healths, .. }: &LatestReport) -> Vec<Row> {
    let mut rows: Vec<Row> = report
        .objects
        .iter()
        .map(|object| Row::of_object(object, healths.get(&object.object).map(|health| &**health)))
        .chain(report.releases.iter().map(Row::of_release))
        .collect();
    // A release whose record is unreadable already has a row among the objects. The sort is stable, so that row is
    // kept.
    rows.sort_by(|a, b| a.object.cmp(&b.object));
    rows.dedup_by(|a, b| a.object == b.object);
    rows
}

/// The rows that are new or differ, and the objects whose rows are gone.
pub(crate) fn difference<'r>(old: &'r [Row], new: &'r [Row]) -> (Vec<&'r Row>, Vec<&'r ObjectRef>) {
    let (mut changed, mut removed) = (Vec::new(), Vec::new());
    let mut old = old.iter().peekable();
    for row in new {
        while let Some(gone) = old.next_if(|old| old.object < row.object) {
            removed.push(&gone.object);
        }
        if old.next_if(|old| old.object == row.object) != Some(row) {
            changed.push(row);
        }
    }
    removed.extend(old.map(|gone| &gone.object));
    (changed, removed)
}
