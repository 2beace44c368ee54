//! The report on a whole cluster, and on several.

use serde::Serialize;

use super::report::{ObjectReport, Verdict};
use crate::helm::ReleaseReport;
use crate::report::{Coverage, Observed, Outcome};
use crate::{Gap, GroupKind, Reason};

/// What the comparisons of one run found, before the user's policy is applied.
#[derive(Clone, Default)]
pub struct Findings {
    pub objects: Vec<ObjectReport>,
    pub releases: Vec<ReleaseReport>,
    /// Those that belong to no one object.
    pub gaps: Vec<Gap>,
    /// Where releases were looked for, in words.
    pub queried: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DriftReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    pub summary: Summary,
    /// The ignore rules and accepted drift that matched nothing, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub queried: Vec<String>,
    pub releases: Vec<ReleaseReport>,
    pub objects: Vec<ObjectReport>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub objects: usize,
    pub in_sync: usize,
    pub drifted: usize,
    pub missing: usize,
    pub extra: usize,
    pub unobserved: usize,
    pub unhealthy_releases: usize,
    /// Fields added by managers that could be people or controllers.
    pub unclassed: usize,
    /// Fields and missing objects, as are the next two.
    pub ignored: usize,
    pub accepted: usize,
    /// Left out for their age or their writer.
    pub filtered: usize,
}

impl Summary {
    pub fn has_findings(&self) -> bool {
        self.drifted + self.missing + self.extra + self.unhealthy_releases > 0
    }

    fn plus(self, other: Self) -> Self {
        Self {
            objects: self.objects + other.objects,
            in_sync: self.in_sync + other.in_sync,
            drifted: self.drifted + other.drifted,
            missing: self.missing + other.missing,
            extra: self.extra + other.extra,
            unobserved: self.unobserved + other.unobserved,
            unhealthy_releases: self.unhealthy_releases + other.unhealthy_releases,
            unclassed: self.unclassed + other.unclassed,
            ignored: self.ignored + other.ignored,
            accepted: self.accepted + other.accepted,
            filtered: self.filtered + other.filtered,
        }
    }
}

impl DriftReport {
    pub(crate) fn new(
        cluster: Observed,
        Findings { mut objects, releases, gaps, queried }: Findings,
    ) -> Self {
        objects.sort_by(|a, b| a.object.cmp(&b.object));
        let count = |verdict| objects.iter().filter(|object| object.verdict == verdict).count();
        let summary = Summary {
            objects: objects.len(),
            in_sync: count(Verdict::InSync),
            drifted: count(Verdict::Drifted),
            missing: count(Verdict::Missing),
            extra: count(Verdict::Extra),
            unobserved: count(Verdict::Unobserved),
            unhealthy_releases: releases.iter().filter(|release| !release.healthy).count(),
            unclassed: objects.iter().map(|object| object.unclassed.len()).sum(),
            ignored: objects.iter().map(|object| object.ignored).sum(),
            accepted: objects.iter().map(|object| object.accepted).sum(),
            filtered: 0,
        };
        let coverage =
            Coverage::new(objects.iter().filter_map(|object| object.gap.as_deref().cloned()).chain(gaps));
        Self { coverage, cluster, summary, unused: Vec::new(), queried, releases, objects }
    }

    /// The report on one object, with the gaps that could be hiding it.
    pub fn narrowed(&self, kind: &GroupKind, namespace: &str, name: &str) -> Self {
        let is_here = |own: &str| own.is_empty() || own == namespace;
        let is_it = |it: &&ObjectReport| {
            it.object.name == name && it.object.is(&kind.group, &kind.kind) && is_here(&it.object.namespace)
        };
        let objects: Vec<ObjectReport> = self.objects.iter().filter(is_it).cloned().collect();
        let may_hide = |gap: &&Gap| {
            is_here(&gap.namespace)
                && (gap.kind.is_empty() || objects.is_empty() && kind.is(&gap.group, &gap.kind))
        };
        let gaps = self.coverage.gaps.iter().filter(may_hide).cloned().collect();
        Self::new(self.cluster.clone(), Findings { objects, gaps, ..Findings::default() })
    }

    /// For one cluster of several, when it cannot be reached.
    pub fn of_nothing(context: String, reason: Reason, detail: String) -> Self {
        let gaps = vec![Gap::new(&GroupKind::default(), "", reason, detail)];
        Self::new(Observed { context, snapshot_time: None }, Findings { gaps, ..Findings::default() })
    }

    pub fn outcome(&self) -> Outcome {
        self.coverage.outcome(self.summary.has_findings())
    }
}

/// Several clusters' reports as one document of the same shape, in which each entry names its context.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetReport<'r> {
    api_version: &'static str,
    complete: bool,
    gaps: Vec<InContext<'r, Gap>>,
    contexts: Vec<InContext<'r, Summary>>,
    pub summary: Summary,
    /// Only what matched nothing in any cluster that was read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<&'r String>,
    releases: Vec<InContext<'r, ReleaseReport>>,
    objects: Vec<InContext<'r, ObjectReport>>,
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
            releases: each(reports, |report| &report.releases),
            objects: each(reports, |report| &report.objects),
        }
    }

    pub fn outcome(&self) -> Outcome {
        Outcome::of(self.summary.has_findings(), self.complete)
    }
}
