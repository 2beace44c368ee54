//! The latest drift and health of everything declared, either in full or restricted to one caller's rights.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use tenure_cluster::{CallerView, ClusterReader, Rights};
use tenure_core::declaration::Declarer;
use tenure_core::deployers::helm;
use tenure_core::drift::{DriftReport, Findings, Policy};
use tenure_core::health::Health;
use tenure_core::report::Coverage;
use tenure_core::{Gap, Namespaces, ObjectRef, Reason};
use tenure_engine::{Baseline, Drift, Healths, observed};

use crate::rows::{KindNames, RowKey};
use crate::service::Service;

pub(crate) struct LatestReport {
    pub baseline: Arc<Baseline>,
    pub report: Arc<DriftReport>,
    pub healths: HashMap<ObjectRef, Arc<Health>>,
    /// The kinds of the declared objects.
    pub kinds: Arc<[KindNames]>,
    health_gaps: BTreeSet<Gap>,
    /// Set when the report was made from sources, or from a state of the cluster, that are no longer the latest.
    is_outdated: bool,
    row_keys: OnceLock<Vec<RowKey>>,
}

impl LatestReport {
    pub fn new(
        reader: &dyn ClusterReader,
        baseline: &Arc<Baseline>,
        policy: &Policy,
        findings: Findings,
        healths: &Healths,
    ) -> Self {
        Self {
            baseline: baseline.clone(),
            kinds: KindNames::of(findings.objects.iter().map(|diff| &diff.object), reader.discovery()),
            report: DriftReport::new(observed(reader), findings, policy).into(),
            healths: healths.by_object.clone(),
            health_gaps: healths.gaps(),
            is_outdated: false,
            row_keys: OnceLock::new(),
        }
    }

    /// Runs the comparison again, reading only what `rights` allow. Only the baseline is taken from this report, so
    /// no count and no content of a release record can leak from it to the caller.
    pub fn restricted_to(&self, service: &Service, rights: &Arc<Rights>) -> Self {
        let view = CallerView::new(service.reader(), None, Some(rights.clone()));
        let unusable =
            Gap::general(Reason::ReadFailed, "the sources cannot be used; the server's log says why");

        // The server's sources, and release records too, can name objects that the caller could not learn of from the
        // cluster.
        let may_read = |object: &ObjectRef| {
            let kinds = if helm::is_release(object) {
                helm::storage_kinds().to_vec()
            } else {
                vec![object.group_kind()]
            };
            kinds.iter().any(|kind| rights.may_list(kind, Namespaces::around(object)))
        };
        let may_see =
            |gap: &Gap| gap.namespaces().only().is_none_or(|namespace| rights.has_any_in(namespace));
        let (mut findings, healths) = match Drift::new(&view, &self.baseline, &service.policy) {
            Ok(drift) => (
                drift.findings(),
                Healths::new(
                    &view,
                    &service.policy.rules,
                    drift.verdicts().filter(|diff| may_read(&diff.object)),
                ),
            ),
            Err(_) => (Findings { gaps: vec![unusable.clone()], ..Findings::default() }, Healths::default()),
        };
        findings.objects.retain(|report| may_read(&report.object));
        findings.managers.retain(|report| may_read(&report.manager));
        if matches!(*self.baseline, Baseline::Sources(..)) {
            findings.gaps.clear();
            findings.queried.clear();
        }
        findings.gaps.retain(may_see);
        findings.gaps = findings.gaps.into_iter().map(|gap| view.restate(gap)).collect();
        for diff in &mut findings.objects {
            if matches!(&diff.declared_by, Declarer::Object(deployer) if rights.has_any_in(&deployer.namespace))
            {
                diff.gap = diff.gap.take().map(|gap| view.restate(*gap).into());
            }
        }

        // This gap is always reported. If it appeared only when something was left out, it would itself reveal that.
        findings.gaps.push(view.left_out());
        findings.gaps.extend(self.is_outdated.then_some(unusable));

        let mut restricted = Self::new(&view, &self.baseline, &service.policy, findings, &healths);
        Arc::make_mut(&mut restricted.report).unused.clear();
        restricted
    }

    pub fn with_healths(&self, healths: &Healths) -> Self {
        Self {
            baseline: self.baseline.clone(),
            report: self.report.clone(),
            kinds: self.kinds.clone(),
            is_outdated: self.is_outdated,
            healths: healths.by_object.clone(),
            health_gaps: healths.gaps(),
            row_keys: OnceLock::new(),
        }
    }

    pub fn outdated_by(&self, gap: Gap) -> Self {
        let mut report = self.report.clone();
        Arc::make_mut(&mut report).coverage.add([gap]);
        Self {
            baseline: self.baseline.clone(),
            report,
            kinds: self.kinds.clone(),
            healths: self.healths.clone(),
            health_gaps: self.health_gaps.clone(),
            is_outdated: true,
            row_keys: OnceLock::new(),
        }
    }

    /// The gaps of the drift report and of the health checks together.
    pub fn coverage(&self) -> Coverage {
        let mut coverage = self.report.coverage.clone();
        coverage.add(self.health_gaps.iter().cloned());
        coverage
    }

    pub fn row_keys(&self) -> &[RowKey] {
        self.row_keys.get_or_init(|| RowKey::all(self))
    }
}
