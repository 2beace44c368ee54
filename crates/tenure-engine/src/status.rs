//! `status`, and waiting for it to settle.

use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use tenure_cluster::{ClusterReader, no_such_namespace};
use tenure_core::deployers::apply_set::{ApplySet, SetName};
use tenure_core::naming::{Named, NamingError};
use tenure_core::questions::{self, Below, Presence, StatusReport, Sweep};
use tenure_core::rules::Rules;
use tenure_core::{Lookup, ObjectRef, Reason};

use crate::baseline::Resolved;
use crate::naming::{Selection, expand, suggest};
use crate::observations::Observations;
use crate::ownership::inquiry;
use crate::reads::chosen_namespaces;
use crate::{Declared, Error, OpenCluster, Progress, Target};

const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(250))
    .with_max_delay(Duration::from_secs(2))
    .without_max_times();

/// A reader finds out only once where the user may read, so a wait that is refused something connects again this often.
const RIGHTS_LAST: Duration = Duration::from_secs(60);

/// The health of named objects, with all that they own and manage. With none named, what is not healthy among the selected.
pub fn status(
    reader: &dyn ClusterReader,
    rules: &Rules,
    named: &[Named],
    selection: &Selection,
) -> Result<StatusReport, NamingError> {
    if named.is_empty() {
        return overview(reader, rules, selection);
    }
    let (subjects, unlisted) = expand(reader, named, selection)?;
    let mut report = status_of(reader, rules, subjects, true);
    report.coverage.add(unlisted);
    report.objects.iter_mut().for_each(|entry| suggest(reader, &mut entry.subject));
    Ok(report)
}

fn overview(
    reader: &dyn ClusterReader,
    rules: &Rules,
    selection: &Selection,
) -> Result<StatusReport, NamingError> {
    let within = chosen_namespaces(reader, selection.all_namespaces);
    let observations = Observations::new(reader, Sweep::with_health(reader.discovery(), rules));
    let mut inquiry = inquiry(reader, &observations).with_rules(rules);
    let mut report = questions::overview(&mut inquiry, within, &selection.labels.parse()?);
    if report.overview.as_ref().is_some_and(|overview| overview.examined == 0) {
        report.coverage.add(no_such_namespace(reader, within));
    }
    Ok(report)
}

pub(crate) fn status_of(
    reader: &dyn ClusterReader,
    rules: &Rules,
    subjects: Vec<ObjectRef>,
    reads_events: bool,
) -> StatusReport {
    let mut observations = Observations::new(reader, Sweep::below(reader.discovery(), &subjects));
    observations.reads_events = reads_events;
    let subjects: Vec<_> = subjects.into_iter().map(|subject| (subject, None)).collect();
    questions::status(&mut inquiry(reader, &observations).with_rules(rules), &subjects, Below::Tree)
}

/// The health of declared objects, with their runtime children. With a `set`, only objects that it has marked are
/// assessed.
pub fn status_of_declared(
    reader: &dyn ClusterReader,
    rules: &Rules,
    declared: Declared,
    set: Option<&SetName>,
) -> Result<StatusReport, Error> {
    let Resolved { objects: declared, findings, checkouts, .. } = declared.resolve(reader)?;
    let apis = declared.iter().map(|it| it.declaration.api()).collect();
    let observations = Observations::new(reader, Sweep::runtime(reader.discovery(), &apis));
    let gap =
        |resource: &Lookup<_>| if let Lookup::Unavailable(gap) = resource { Some(gap.clone()) } else { None };
    let subjects: Vec<_> = declared.iter().map(|it| (it.object.clone(), gap(&it.resource))).collect();
    let inquiry = &mut inquiry(reader, &observations).with_rules(rules);
    let mut report = match set {
        Some(name) => {
            questions::status_of_owned(inquiry, &subjects, &ApplySet::new(name, &reader.about().namespace))
        }
        None => questions::status(inquiry, &subjects, Below::RuntimeChildren),
    };

    let optional =
        declared.iter().filter(|it| it.declaration.is_hook() || it.declaration.is_not_to_be_applied());
    let optional: HashSet<&ObjectRef> = optional.map(|it| &it.object).collect();
    report
        .objects
        .retain(|entry| entry.subject.read != Presence::Absent || !optional.contains(&entry.subject.object));
    report.lead_with_releases(&findings);
    checkouts.iter().for_each(|it| report.mask_names(&it.secret_names));
    Ok(report)
}

/// Asks again until the report is final or the time is up. `reader` is what `target` opened.
pub fn wait<E>(
    target: &Target,
    mut reader: OpenCluster,
    timeout: Duration,
    progress: Progress<'_>,
    ask: impl Fn(&dyn ClusterReader) -> Result<StatusReport, E>,
) -> Result<StatusReport, E> {
    let (start, mut pauses) = (Instant::now(), PAUSES.build());
    let mut opened = start;
    loop {
        let report = ask(&*reader)?;
        let left = timeout.saturating_sub(start.elapsed());
        if report.is_final() || left.is_zero() {
            return Ok(StatusReport { timed_out: !report.is_final(), ..report });
        }
        progress(report.asked().filter(|entry| entry.health.is_settled()).count(), report.asked().count());
        thread::sleep(pauses.next().unwrap_or(left).min(left));
        // A kind that is not served may have its CRD deployed while this waits, so connect again to read discovery
        // afresh.
        let mut absent = report.asked().filter(|entry| entry.subject.read == Presence::Absent);
        let lacks_kind = absent
            .any(|entry| reader.discovery().preferred(&entry.subject.object.group_kind()) == Lookup::Absent);
        let is_refused = report.coverage.gaps.iter().any(|gap| gap.reason == Reason::Denied);
        if lacks_kind || is_refused && opened.elapsed() > RIGHTS_LAST {
            (reader, opened) = (target.open().unwrap_or(reader), Instant::now());
        }
    }
}
