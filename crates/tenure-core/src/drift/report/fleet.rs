//! The report on several clusters.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{DriftReport, ObjectReport, Summary};
use crate::Gap;
use crate::checkout::ManagerReport;
use crate::deployers::helm::ReleaseReport;
use crate::drift::Unmanaged;
use crate::report::Outcome;

/// Several clusters' reports as one document of the same shape, in which each entry names its context.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetReport<'r> {
    api_version: &'static str,
    complete: bool,
    gaps: Vec<InContext<'r, Gap>>,
    contexts: Vec<InContext<'r, Summary>>,
    pub summary: Summary,
    /// The ignore rules and accepted drift that matched nothing in any cluster that was read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<&'r String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    unread_rules: BTreeSet<&'r String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    managers: Vec<InContext<'r, ManagerReport>>,
    releases: Vec<InContext<'r, ReleaseReport>>,
    objects: Vec<InContext<'r, ObjectReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unmanaged: Option<Vec<InContext<'r, Unmanaged>>>,
}

#[derive(Serialize)]
struct InContext<'r, T> {
    context: &'r str,
    #[serde(flatten)]
    entry: &'r T,
}

impl<'r> FleetReport<'r> {
    pub fn new(reports: &'r [DriftReport]) -> Self {
        fn each<'r, T>(
            reports: &'r [DriftReport],
            entries: impl Fn(&'r DriftReport) -> &'r [T],
        ) -> Vec<InContext<'r, T>> {
            let in_context = |report: &'r DriftReport| {
                entries(report).iter().map(move |entry| InContext { context: &report.cluster.context, entry })
            };
            reports.iter().flat_map(in_context).collect()
        }
        let read = || reports.iter().filter(|report| report.coverage.complete || !report.objects.is_empty());
        let unused = read().take(1).flat_map(|report| &report.unused);
        Self {
            api_version: crate::report::API_VERSION,
            complete: reports.iter().all(|report| report.coverage.complete),
            gaps: each(reports, |report| &report.coverage.gaps),
            contexts: each(reports, |report| std::slice::from_ref(&report.summary)),
            summary: reports.iter().map(|report| report.summary).fold(Summary::default(), Summary::plus),
            unused: unused.filter(|rule| read().all(|report| report.unused.contains(rule))).collect(),
            managers: each(reports, |report| &report.managers),
            releases: each(reports, |report| &report.releases),
            objects: each(reports, |report| &report.objects),
            unread_rules: reports.iter().flat_map(|report| &report.unread_rules).collect(),
            unmanaged: reports
                .iter()
                .any(|report| report.unmanaged.is_some())
                .then(|| each(reports, |report| report.unmanaged.as_deref().unwrap_or_default())),
        }
    }

    pub fn outcome(&self) -> Outcome {
        Outcome::of(self.summary.has_findings(), self.complete)
    }
}
