//! The one way from a baseline to findings, for `diff`, `scan`, `accept`, `serve` and the guard.
//!
//! 1. The baseline is resolved to declared objects.
//! 2. Each live object is read and judged (`judging`, which `apply` uses too).
//! 3. If anything differs, the deployers' own ignore rules are read, and what they may cover is judged again.
//! 4. Members of the set that are no longer declared are added as extras.
//! 5. The guard's records add the users who made the edits.
//!
//! [`compare`] runs these once. `current` keeps the [`Comparison`], and repeats a step for the objects that change.

use std::collections::{HashMap, HashSet};

use tenure_cluster::ClusterReader;
use tenure_core::ObjectRef;
use tenure_core::declaration::DeclaredObject;
use tenure_core::deployers::apply_set::ApplySet;
use tenure_core::deployers::ignore_rules::IgnoreRules;
use tenure_core::drift::{Deployments, DriftReport, Findings, ObjectDiff, Policy, Verdict};

use crate::baseline::records::DeployMarkers;
use crate::baseline::{Compared, Resolved};
use crate::judging::Judge;
use crate::target::observed;
use crate::{Baseline, DiffOptions, Error, Progress, apply_sets, edits, ignore_rules, releases};

/// Finds the differences between the baseline and the cluster. The policy's rules have not labelled them yet.
pub fn compare(
    reader: &dyn ClusterReader,
    baseline: Baseline,
    policy: &Policy,
    progress: Progress<'_>,
) -> Result<Findings, Error> {
    let (resolved, options) = baseline.resolve(reader, policy)?;
    Ok(Comparison::run(reader, resolved, options, policy, progress)?.into_findings())
}

impl Baseline {
    pub(crate) fn resolve<'r>(
        self,
        reader: &'r dyn ClusterReader,
        policy: &Policy,
    ) -> Result<(Resolved<'r>, DiffOptions), Error> {
        Ok(match self {
            Self::Records { all_namespaces } => {
                let markers = DeployMarkers::sweep(reader, all_namespaces, &policy.classes);
                (markers.resolve(reader, &|history| releases::read(reader, history)), DiffOptions::default())
            }
            Self::Sources(declared, options) => (declared.resolve(reader)?, options),
        })
    }
}

/// The answer of `diff` or `scan`.
pub fn drift_report(
    reader: &dyn ClusterReader,
    baseline: Baseline,
    policy: &Policy,
    progress: Progress<'_>,
) -> Result<DriftReport, Error> {
    Ok(DriftReport::new(observed(reader), compare(reader, baseline, policy, progress)?, policy))
}

pub(crate) struct Comparison<'r> {
    reader: &'r dyn ClusterReader,
    policy: &'r Policy,
    options: DiffOptions,
    deployments: Option<&'r dyn Deployments>,
    pub resolved: Resolved<'r>,
    pub judged: Vec<ObjectDiff>,
    pub extras: Findings,
}

impl<'r> Comparison<'r> {
    pub fn run(
        reader: &'r dyn ClusterReader,
        resolved: Resolved<'r>,
        options: DiffOptions,
        policy: &'r Policy,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        Self::start(reader, resolved, options, policy, None, progress)
    }

    /// As [`Self::run`], and also predicts what deploying would write.
    pub fn planning(
        reader: &'r dyn ClusterReader,
        resolved: Resolved<'r>,
        options: DiffOptions,
        policy: &'r Policy,
        deployments: &'r dyn Deployments,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        Self::start(reader, resolved, options, policy, Some(deployments), progress)
    }

    fn start(
        reader: &'r dyn ClusterReader,
        resolved: Resolved<'r>,
        options: DiffOptions,
        policy: &'r Policy,
        deployments: Option<&'r dyn Deployments>,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let mut comparison = Self {
            reader,
            policy,
            options,
            deployments,
            resolved,
            judged: Vec::new(),
            extras: Findings::default(),
        };
        comparison.find_extras()?;
        // A scan has listed the managers already. Otherwise that is put off until some difference calls for it.
        let has_managers = comparison.resolved.managers.is_some();
        if has_managers {
            attach_ignore_rules(reader, &mut comparison.resolved);
        }
        comparison.judged = comparison.judge(&comparison.resolved.objects, progress);
        if !has_managers && comparison.judged.iter().any(|diff| diff.verdict == Verdict::Drifted) {
            let stale = comparison.read_ignore_rules();
            comparison.judge_again(&stale);
        }
        Ok(comparison)
    }

    /// Reads the deployers' ignore rules afresh. Returns the drifted objects whose rules have changed.
    pub fn read_ignore_rules(&mut self) -> HashSet<ObjectRef> {
        let changed = attach_ignore_rules(self.reader, &mut self.resolved);
        let drifted = self.judged.iter().filter(|diff| diff.verdict == Verdict::Drifted);
        drifted.map(|diff| &diff.object).filter(|object| changed.contains(object)).cloned().collect()
    }

    pub fn into_findings(self) -> Findings {
        let findings = combine(self.reader, self.policy, self.resolved.findings, self.extras, self.judged);
        masked(findings, self.resolved.checkouts.as_ref())
    }

    /// The findings, labelled by the policy, with the declarations that they are about. No name is masked yet.
    pub fn into_parts(self) -> (Resolved<'r>, Findings) {
        let mut findings =
            combine(self.reader, self.policy, self.resolved.findings.clone(), self.extras, self.judged);
        self.policy.classify(&mut findings.objects);
        (self.resolved, findings)
    }

    pub fn findings(&self) -> Findings {
        let findings = combine(
            self.reader,
            self.policy,
            self.resolved.findings.clone(),
            self.extras.clone(),
            self.judged.clone(),
        );
        masked(findings, self.resolved.checkouts.as_ref())
    }

    /// The ApplySet, unless only a part of it is declared.
    pub fn whole_set(&self) -> Option<ApplySet> {
        self.options.apply_set(self.reader).filter(|_| !self.options.subset.is_partial())
    }

    /// Takes new declarations. Returns the objects whose declaration came, went or changed.
    pub fn replace(&mut self, mut resolved: Resolved<'r>) -> HashSet<ObjectRef> {
        attach_ignore_rules(self.reader, &mut resolved);
        let before = std::mem::replace(&mut self.resolved, resolved);
        let mut before: HashMap<_, _> =
            before.objects.iter().map(|it| (&it.object, &it.declaration)).collect();
        let is_new = |it: &&DeclaredObject<'_>| {
            before.remove(&it.object).is_none_or(|old| !old.is_like(&it.declaration))
        };
        let mut stale: HashSet<ObjectRef> =
            self.resolved.objects.iter().filter(is_new).map(|it| it.object.clone()).collect();
        stale.extend(before.into_keys().cloned());
        stale
    }

    /// Replaces the verdicts on these objects. An object that is no longer declared just loses its verdict.
    pub fn judge_again(&mut self, stale: &HashSet<ObjectRef>) {
        let again =
            Vec::from_iter(self.resolved.objects.iter().filter(|it| stale.contains(&it.object)).cloned());
        self.judged.retain(|diff| !stale.contains(&diff.object));
        self.judged.extend(self.judge(&again, &|_, _| {}));
    }

    pub fn find_extras(&mut self) -> Result<(), Error> {
        // If a chart could not be rendered, any member might be one of its objects.
        let set = self.whole_set().filter(|_| self.resolved.findings.objects.is_empty());
        let extras = set.map(|set| apply_sets::extras(self.reader, &set, &self.resolved.objects));
        self.extras = extras.transpose()?.unwrap_or_default();
        Ok(())
    }

    fn judge(&self, objects: &[DeclaredObject<'_>], progress: Progress<'_>) -> Vec<ObjectDiff> {
        let set = self.options.apply_set(self.reader).filter(|_| self.options.owned);
        let judge = Judge {
            dry_runs: self.options.dry_runs.as_deref(),
            only_of_set: set.as_ref(),
            deployments: self.deployments,
            keeps_live: self.options.keeps_live,
            ..Judge::new(self.reader, &self.policy.classes)
        };
        let mut diffs = judge.all(objects, progress);
        crate::put_back::excuse(&judge, &mut diffs);
        if let Some(checkouts) = &self.resolved.checkouts {
            checkouts.settle_origins(&judge, &mut diffs);
        }
        diffs
    }
}

/// Returns the objects whose rules have changed.
fn attach_ignore_rules(reader: &dyn ClusterReader, resolved: &mut Resolved<'_>) -> HashSet<ObjectRef> {
    let hub = resolved.checkouts.as_ref().map_or(reader, |it| it.repos.hub_or(reader));
    let changed = ignore_rules::read(reader, hub, resolved.managers.as_deref()).attach(&mut resolved.objects);
    resolved.findings.unread_rules = IgnoreRules::unread(&resolved.objects);
    changed
}

fn combine(
    reader: &dyn ClusterReader,
    policy: &Policy,
    mut findings: Findings,
    extras: Findings,
    mut judged: Vec<ObjectDiff>,
) -> Findings {
    // Nearly all are judged, so their list is the one to keep.
    judged.splice(..0, findings.objects.into_iter().chain(extras.objects));
    findings.objects = judged;
    findings.gaps.extend(extras.gaps);
    // `EditRecord`s only add user names, so failing to read them is a gap only if `--by` selects by name.
    let gap = edits::add_users(reader, &mut findings.objects).err();
    findings.gaps.extend(gap.filter(|_| !policy.by.is_empty()));
    findings
}

fn masked(mut findings: Findings, checkouts: Option<&Compared>) -> Findings {
    if let Some(names) = checkouts.map(|it| &it.secret_names).filter(|names| !names.is_empty()) {
        findings.mask_names(names);
    }
    findings
}
