//! Stage 4: the document that `diff` and `scan` print. Its JSON form is a public interface.

mod fleet;
mod object;

use serde::Serialize;

pub use self::fleet::FleetReport;
pub use self::object::ObjectReport;
pub(crate) use self::object::reason_and_detail;
use super::{Findings, Policy, Unmanaged, Verdict};
use crate::checkout::ManagerReport;
use crate::deployers::helm::ReleaseReport;
use crate::report::{Coverage, Observed, Outcome, Ranked, Severities, Severity};
use crate::{Gap, GroupKind, Namespaces};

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
    /// The deployers' ignore rules that could not be read, in words. What they cover may show as drift.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread_rules: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub managers: Vec<ManagerReport>,
    pub releases: Vec<ReleaseReport>,
    pub objects: Vec<ObjectReport>,
    /// Present only if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmanaged: Option<Vec<Unmanaged>>,
    #[serde(skip)]
    pub lists_ignored: bool,
}

impl Ranked for DriftReport {
    fn severities(&self) -> Severities {
        Severities::new(&self.coverage)
            .with("objects", &self.objects, |object| object.verdict.severity())
            .with(
                "releases",
                &self.releases,
                |release| if release.healthy { Severity::Fine } else { Severity::Broken },
            )
            .with("managers", &self.managers, |_| Severity::Remark)
            .with("queried", &self.queried, |_| Severity::Remark)
            .with("unreadRules", &self.unread_rules, |_| Severity::Remark)
            .with("unused", &self.unused, |_| Severity::Remark)
    }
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
    /// How many fields were added by field managers that could be people or controllers.
    pub unclassed: usize,
    /// How many fields and whole objects an ignore rule covers. `accepted` and `filtered` count the same way.
    pub ignored: usize,
    pub accepted: usize,
    /// How many `--since` or `--by` left out.
    pub filtered: usize,
    /// How many objects a person made that nothing declares. Only `scan` looks for them.
    pub unmanaged: usize,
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
            unmanaged: self.unmanaged + other.unmanaged,
        }
    }
}

impl DriftReport {
    pub fn new(cluster: Observed, findings: Findings, policy: &Policy) -> Self {
        let Findings { mut objects, releases, gaps, queried, mut unmanaged, unread_rules, managers } =
            findings;
        let unused = policy.classify_with_unmanaged(&mut objects, &mut unmanaged);
        let mut objects: Vec<ObjectReport> = objects.into_iter().map(ObjectReport::from).collect();
        let filtered = objects.iter().map(|object| object.filtered).sum();
        // An object whose drift was only filtered out must not be shown as in sync, so it is not shown at
        // all.
        objects.retain(|object| object.filtered == 0 || object.verdict != Verdict::InSync);

        let mut report = Self {
            unused,
            queried,
            unread_rules,
            managers,
            ..Self::of_objects(cluster, objects, releases, gaps)
        };
        report.summary.filtered = filtered;
        report.summary.unmanaged = unmanaged.len();
        report.unmanaged = policy.list_unmanaged.then_some(unmanaged);
        report.lists_ignored = policy.list_ignored;
        if !policy.list_ignored {
            report.objects.iter_mut().for_each(|object| object.ignored_fields.clear());
        }
        if !policy.list_unclassed {
            report.objects.iter_mut().for_each(|object| object.unclassed.clear());
        }
        report
    }

    fn of_objects(
        cluster: Observed,
        mut objects: Vec<ObjectReport>,
        releases: Vec<ReleaseReport>,
        gaps: Vec<Gap>,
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
            unmanaged: 0,
        };
        let coverage =
            Coverage::new(objects.iter().filter_map(|object| object.gap.as_deref().cloned()).chain(gaps));
        let [unused, queried, unread_rules] = Default::default();
        Self {
            coverage,
            cluster,
            summary,
            unused,
            queried,
            unread_rules,
            managers: Vec::new(),
            releases,
            objects,
            unmanaged: None,
            lists_ignored: false,
        }
    }

    /// The report on one object, with the gaps that could be hiding it.
    pub fn narrowed(&self, kind: &GroupKind, namespace: &str, name: &str) -> Self {
        let is_it = |it: &&ObjectReport| {
            it.object.name == name
                && it.object.is(&kind.group, &kind.kind)
                && it.object.in_namespace().is_none_or(|own| own == namespace)
        };
        let objects: Vec<ObjectReport> = self.objects.iter().filter(is_it).cloned().collect();
        let may_hide = |gap: &&Gap| {
            gap.namespaces().overlaps(Namespaces::Only(namespace))
                && (gap.kind.is_empty() || objects.is_empty() && kind.is(&gap.group, &gap.kind))
        };
        let gaps = self.coverage.gaps.iter().filter(may_hide).cloned().collect();
        Self::of_objects(self.cluster.clone(), objects, Vec::new(), gaps)
    }

    /// An empty report with one gap, for a cluster among several that cannot be reached.
    pub fn of_nothing(context: String, gap: Gap) -> Self {
        let gaps = vec![gap];
        Self::of_objects(Observed { context, snapshot_time: None }, Vec::new(), Vec::new(), gaps)
    }

    pub fn outcome(&self) -> Outcome {
        self.coverage.outcome(self.summary.has_findings())
    }
}
