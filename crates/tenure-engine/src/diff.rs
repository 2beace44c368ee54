//! Is the cluster what these manifests or releases declare?

use tenure_cluster::{Source, at_once};
use tenure_core::apply::{Rejection, Set, SetName};
use tenure_core::drift::{DriftReport, Findings, Subject};
use tenure_core::policy::Policy;
use tenure_core::{Gap, Lookup};

use crate::judging::{Judging, dry_run, judge_all};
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
        Lookup::Present(parent) => parent.extent,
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

fn not_exact(subject: &Subject<'_>, rejection: &Rejection) -> Gap {
    let object = &subject.object;
    let cause = if rejection.is_about_rights() {
        format!("you may not patch a {} there", object.kind)
    } else {
        rejection.headline()
    };
    Gap::new(
        &object.group_kind(),
        &object.namespace,
        rejection.reason,
        format!("compared without a dry run: {cause}"),
    )
}
