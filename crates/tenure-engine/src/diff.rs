//! Is the cluster what these manifests or releases declare?

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::thread;

use serde_json::value::RawValue;
use tenure_cluster::{Source, Want, Write, at_once, gather};
use tenure_core::apply::{Rejection, Set, SetName};
use tenure_core::drift::{Classes, DriftReport, Evidence, Findings, ObjectReport, Subject};
use tenure_core::policy::Policy;
use tenure_core::{ApiVersion, Gap, Lookup};

use crate::target::observed;
use crate::{Declared, Error, Progress, sets};

#[derive(Clone, Debug, Default)]
pub struct DiffOptions {
    /// Ask the server, by a dry run, what it would make of each declaration.
    pub exact: bool,
    pub set: Option<SetName>,
    /// Leave out the objects that the set has not marked.
    pub owned: bool,
    /// Only some of the set's objects are declared, so none of the rest is extra.
    pub is_partial: bool,
}

impl DiffOptions {
    /// The set, if all of it is declared.
    pub(crate) fn whole_set(&self, source: &dyn Source) -> Option<Set> {
        self.set.as_ref().filter(|_| !self.is_partial).map(|name| Set::new(name, &source.about().namespace))
    }
}

/// What judging needs that is the same for every subject, and each subject's dry run.
pub(crate) struct Judging<'j> {
    pub classes: &'j Classes,
    pub dry_runs: &'j [Option<Result<Box<RawValue>, Gap>>],
    pub owner: Option<&'j Set>,
}

pub fn diff(
    source: &dyn Source,
    declared: Declared,
    policy: &Policy,
    options: &DiffOptions,
    progress: Progress<'_>,
) -> Result<DriftReport, Error> {
    let (subjects, mut findings) = declared.plan(source)?;
    let set = options.set.as_ref().map(|name| Set::new(name, &source.about().namespace));
    // A chart that could not be rendered declares nobody knows what.
    if let Some(set) = options.whole_set(source).filter(|_| findings.objects.is_empty()) {
        add_extras(source, &set, &subjects, &mut findings)?;
    }
    let exact = if options.exact { subjects.as_slice() } else { &[] };
    let dry_runs = at_once(exact, |subject| {
        Some(dry_run(source, subject)?.map_err(|rejection| not_exact(subject, &rejection)))
    });
    let judging = Judging {
        classes: &policy.classes,
        dry_runs: &dry_runs,
        owner: set.as_ref().filter(|_| options.owned),
    };
    findings.objects.extend(judge_all(source, &subjects, &judging, progress));
    crate::edits::attribute(source, &mut findings.objects);
    Ok(policy.report(observed(source), findings))
}

pub(crate) fn add_extras(
    source: &dyn Source,
    set: &Set,
    subjects: &[Subject<'_>],
    findings: &mut Findings,
) -> Result<(), Error> {
    let declared = || subjects.iter().map(|subject| &subject.object);
    let extent = match sets::recorded(source, set)? {
        Lookup::Present(extent) => extent,
        Lookup::Absent => return Ok(()),
        // Without the parent, the declared kinds are the only ones to look at.
        Lookup::Unavailable(gap) => {
            findings.gaps.push(gap);
            let mut extent = set.empty_extent();
            extent.include(declared());
            extent
        }
    };
    let (leftovers, gaps) = sets::leftovers(source, set, &extent, &declared().collect());
    findings.objects.extend(leftovers.into_iter().map(|leftover| leftover.report(set)));
    findings.gaps.extend(gaps);
    Ok(())
}

/// What the server would store. A manager that owns nothing yet gives nothing up, so that keeps all that is
/// not declared.
pub(crate) fn dry_run(
    source: &dyn Source,
    subject: &Subject<'_>,
) -> Option<Result<Box<RawValue>, Rejection>> {
    let resource = subject.resource.as_ref().present()?;
    let write =
        Write::Apply { object: &subject.to_apply(), manager: "tenure-dry-run", force: true, dry_run: true };
    Some(source.write(resource, &subject.object, write))
}

fn not_exact(subject: &Subject<'_>, rejection: &Rejection) -> Gap {
    let object = &subject.object;
    let cause = if rejection.is_about_rights() {
        format!("you may not patch a {} there", object.kind)
    } else {
        rejection.summary.clone()
    };
    Gap::new(
        &object.group_kind(),
        &object.namespace,
        rejection.reason,
        format!("compared without a dry run: {cause}"),
    )
}

/// Judges each subject as its object arrives, so that no live object is kept.
pub(crate) fn judge_all(
    source: &dyn Source,
    subjects: &[Subject<'_>],
    judging: &Judging<'_>,
    progress: Progress<'_>,
) -> Vec<ObjectReport> {
    let settled: Vec<ObjectReport> = subjects.iter().filter_map(Subject::settled).collect();
    let judged = Mutex::new((settled.len(), settled));
    read_all(source, subjects, &|index, read| {
        let dry_run = judging.dry_runs.get(index).and_then(Option::as_ref);
        let evidence = Evidence {
            schemas: &|api| source.schemas(api),
            classes: judging.classes,
            dry_run,
            owner: judging.owner,
        };
        let report = subjects[index].judge(read, evidence);
        let (done, reports) = &mut *judged.lock().unwrap_or_else(PoisonError::into_inner);
        reports.extend(report);
        *done += 1;
        progress(*done, subjects.len());
    });
    judged.into_inner().unwrap_or_else(PoisonError::into_inner).1
}

/// Calls `found` once, from any thread, for each subject that is not settled already.
pub(crate) fn read_all(
    source: &dyn Source,
    subjects: &[Subject<'_>],
    found: &(dyn Fn(usize, Lookup<&RawValue>) + Sync),
) {
    let (mut wants, mut wanted_by) = (Vec::new(), Vec::new());
    for (index, Subject { object, resource, .. }) in
        subjects.iter().enumerate().filter(|(_, it)| it.settled().is_none())
    {
        match resource {
            // A kind that is only about to be defined can be neither read nor there.
            Lookup::Present(resource) if !resource.verbs.is_empty() => {
                wants.push(Want { resource, namespace: &object.namespace, name: &object.name });
                wanted_by.push(index);
            }
            Lookup::Present(_) | Lookup::Absent => found(index, Lookup::Absent),
            Lookup::Unavailable(gap) => found(index, Lookup::Unavailable(gap.clone())),
        }
    }
    let apis: BTreeSet<&ApiVersion> = wants.iter().map(|want| &want.resource.api).collect();
    thread::scope(|scope| {
        // Left to the first comparison, the schemas would be a round trip after the objects, not beside them.
        scope.spawn(|| at_once(&Vec::from_iter(apis), |api| source.schemas(api).is_ok()));
        gather(source, &wants, &|want, read| found(wanted_by[want], read));
    });
}
