//! `tenure plan`.
//!
//! 1. The sources are resolved, and so is the base revision.
//! 2. The comparison runs as for `diff`, and predicts each update on the way.
//! 3. `dropped` finds what is no longer declared, and `refusals` what the server would not take.
//! 4. The core adds what all that means for other objects.

mod deployments;
mod dropped;
mod refusals;

use std::collections::HashMap;
use std::thread;

use tenure_cluster::ClusterReader;
use tenure_core::drift::{Policy, SetUse};
use tenure_core::plan::{Plan, PlanReport};
use tenure_core::questions::Sweep;

pub(crate) use self::deployments::Deployers;
use crate::comparison::Comparison;
use crate::observations::Observations;
use crate::ownership::inquiry;
use crate::{Base, Declared, DiffOptions, Error, Progress, observed};

/// With `options.dry_runs`, that server is asked about each write.
pub fn plan(
    reader: &dyn ClusterReader,
    declared: Declared,
    base: Option<Base>,
    mut options: DiffOptions,
    policy: &Policy,
    progress: Progress<'_>,
) -> Result<PlanReport, Error> {
    let (writer, is_whole, name) =
        (options.dry_runs.take(), !options.subset.has_selector, base.as_ref().map(|it| it.name.clone()));
    let (resolved, base) = thread::scope(|scope| {
        let base = base.map(|base| scope.spawn(|| base.resolve(reader)));
        (
            declared.resolve(reader),
            base.map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        )
    });
    let (resolved, (base, mut remarks)) = (resolved?, base.unwrap_or_default());
    let mut deployers = Deployers::new(reader, &resolved.objects, resolved.checkouts.as_ref());
    deployers.set = options.apply_set(reader).map(|set| (set, SetUse::Named));
    deployers.base = base.map(HashMap::from_iter);
    let has_set = options.set.is_some() && !options.subset.is_partial();

    let (resolved, findings) =
        Comparison::planning(reader, resolved, options, policy, &deployers, progress)?.into_parts();
    let mut plan = Plan::new(&resolved.objects, &findings, &deployers);
    let knows_releases = dropped::add(&mut plan, reader, &resolved, &findings, &deployers, is_whole);
    if !(knows_releases || has_set || deployers.base.is_some() || resolved.checkouts.is_some()) {
        remarks.push(
            "Deletions are not known, as manifests do not say what was removed from them. Add --base or --set to see them."
                .to_owned(),
        );
    }
    plan.remarks.splice(..0, tenure_core::checkout::remarks(&findings.managers).into_iter().chain(remarks));
    plan.unsearched.extend_from_slice(deployers.gaps());
    refusals::add_predicted(&mut plan, reader);
    writer.iter().for_each(|writer| refusals::add_exact(&mut plan, &**writer));
    add_aftermath(&mut plan, reader, policy);
    Ok(plan.into_report(
        observed(reader),
        name,
        &resolved.checkouts.map(|it| it.secret_names).unwrap_or_default(),
    ))
}

pub(crate) fn add_aftermath(plan: &mut Plan, reader: &dyn ClusterReader, policy: &Policy) {
    let observations = Observations::new(reader, Sweep::everything(reader.discovery()));
    plan.add_aftermath(&mut inquiry(reader, &observations).with_rules(&policy.rules));
}
