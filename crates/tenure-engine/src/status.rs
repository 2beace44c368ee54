//! `status`, and waiting for it to settle.

use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant};

use tenure_cluster::Source;
use tenure_core::apply::{Set, SetName};
use tenure_core::naming::{Named, NamingError};
use tenure_core::questions::{self, Below, Presence, StatusReport, Sweep};
use tenure_core::{Lookup, ObjectRef};

use crate::observations::Observations;
use crate::ownership::inquiry;
use crate::subjects::{Selection, expand, suggest};
use crate::{Declared, Error, Progress, Target};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The health of named objects, with all that they own and manage.
pub fn status(
    source: &dyn Source,
    named: &[Named],
    selection: &Selection,
) -> Result<StatusReport, NamingError> {
    let (subjects, unlisted) = expand(source, named, selection)?;
    let mut report = status_of(source, subjects);
    report.coverage.add(unlisted);
    report.objects.iter_mut().for_each(|entry| suggest(source, &mut entry.subject));
    Ok(report)
}

pub(crate) fn status_of(source: &dyn Source, subjects: Vec<ObjectRef>) -> StatusReport {
    let observations = Observations::new(source, Sweep::below(source.discovery(), &subjects));
    let subjects: Vec<_> = subjects.into_iter().map(|subject| (subject, None)).collect();
    questions::status(&mut inquiry(source, &observations), &subjects, Below::Tree)
}

/// The health of declared objects, with their runtime children. With an `owner`, only what that set has marked.
pub fn status_of_declared(
    source: &dyn Source,
    declared: Declared,
    owner: Option<&SetName>,
) -> Result<StatusReport, Error> {
    let (declared, findings) = declared.plan(source)?;
    let apis = declared.iter().map(|subject| &subject.declaration.manifest.api).collect();
    let observations = Observations::new(source, Sweep::runtime(source.discovery(), &apis));
    let gap =
        |resource: &Lookup<_>| if let Lookup::Unavailable(gap) = resource { Some(gap.clone()) } else { None };
    let subjects: Vec<_> =
        declared.iter().map(|subject| (subject.object.clone(), gap(&subject.resource))).collect();
    let inquiry = &mut inquiry(source, &observations);
    let mut report = match owner {
        Some(name) => {
            questions::status_of_owned(inquiry, &subjects, &Set::new(name, &source.about().namespace))
        }
        None => questions::status(inquiry, &subjects, Below::RuntimeChildren),
    };

    let hooks: HashSet<&ObjectRef> =
        declared.iter().filter(|it| it.declaration.manifest.hook).map(|it| &it.object).collect();
    report
        .objects
        .retain(|entry| entry.subject.read != Presence::Absent || !hooks.contains(&entry.subject.object));
    report.lead_with_releases(&findings);
    Ok(report)
}

/// Asks again until the report is final or the time is up. `source` is what `target` opened.
pub fn wait<E>(
    target: &Target,
    mut source: Box<dyn Source + Send>,
    timeout: Duration,
    progress: Progress<'_>,
    ask: impl Fn(&dyn Source) -> Result<StatusReport, E>,
) -> Result<StatusReport, E> {
    let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
    loop {
        let report = ask(&*source)?;
        let left = timeout.saturating_sub(start.elapsed());
        if report.is_final() || left.is_zero() {
            return Ok(StatusReport { timed_out: !report.is_final(), ..report });
        }
        progress(report.asked().filter(|entry| entry.health.is_settled()).count(), report.asked().count());
        thread::sleep(pause.min(left));
        pause = LONGEST_PAUSE.min(pause * 2);
        // The definition of a kind may be part of what is being deployed.
        let mut absent = report.asked().filter(|entry| entry.subject.read == Presence::Absent);
        if absent
            .any(|entry| source.discovery().preferred(&entry.subject.object.group_kind()) == Lookup::Absent)
        {
            source = target.open().unwrap_or(source);
        }
    }
}
