//! Finds the objects that need something that is absent: another object, or a key or a port of one.

use std::collections::{BTreeSet, HashMap};

use super::Inquiry;
use super::assessment::Assessment;
use super::profiles::{Activity, Profiled};
use crate::health::{Health, State};
use crate::ownership::Read;
use crate::references::{self, Need, Reference};
use crate::{Gap, Lookup, Namespaces, ObjectRef, Reason, naming};

/// How many things one message names.
const MOST_NAMED: usize = 3;

enum Finding {
    /// The target or a part of it is absent. This says which.
    Lacking(String),
    /// The target is absent, and this object will make it.
    Coming(ObjectRef),
    Unread(Gap),
}

pub(super) fn check(inquiry: &mut Inquiry<'_>, objects: &[Profiled], assessment: &mut Assessment) {
    let is_checked = |it: &&Profiled| {
        it.profile.activity.has_needs()
            && !matches!(it.profile.health.state, State::Terminating | State::Suspended)
    };
    let checked = Vec::from_iter(objects.iter().filter(is_checked).map(|it| (it, needs(inquiry, it))));
    let all = || checked.iter().flat_map(|(_, needs)| needs.iter().copied());

    let targets = BTreeSet::from_iter(all().map(|(_, target)| target));
    inquiry.view.prefetch(targets.iter().copied().cloned());
    let reads: HashMap<&ObjectRef, Read> =
        targets.into_iter().map(|id| (id, inquiry.view.read(id))).collect();
    let is_present = |id: &ObjectRef| reads.get(id).is_some_and(|read| read.object().is_some());
    let with_parts = all().filter(|(it, target)| has_parts(it) && is_present(target)).map(|it| it.1);
    inquiry.load(BTreeSet::from_iter(with_parts));
    let absent =
        BTreeSet::from_iter(reads.iter().filter(|(_, read)| matches!(read, Read::Absent)).map(|it| *it.0));
    let absences = explain(inquiry, &absent);

    for (object, needs) in &checked {
        let mut findings = Vec::new();
        for &(reference, target) in needs {
            assessment.dependencies.push((target.clone(), object.id().clone()));
            let unread = reads.get(target).and_then(|read| inquiry.view.gap_of_read(target, read));
            let finding = match (absences.get(target), unread) {
                (Some(Ok(maker)), _) => {
                    assessment.dependencies.push((maker.clone(), object.id().clone()));
                    Finding::Coming(maker.clone())
                }
                (Some(Err(message)), _) => Finding::Lacking(message.clone()),
                (None, Some(gap)) => Finding::Unread(gap),
                (None, None) if !has_parts(reference) => continue,
                (None, None) => match inquiry.profile(target).map(|it| it.offer.lack(reference)) {
                    Lookup::Present(Some(lack)) => Finding::Lacking(format!("{target} {lack}")),
                    Lookup::Unavailable(gap) => Finding::Unread(gap),
                    Lookup::Present(None) | Lookup::Absent => continue,
                },
            };
            findings.push((reference, target, finding));
        }
        if let Some(health) = assessment.healths.get_mut(object.id()) {
            apply(object, findings, health, &mut assessment.gaps);
        }
    }
}

fn needs<'o>(inquiry: &Inquiry<'_>, object: &'o Profiled) -> Vec<(&'o Reference, &'o ObjectRef)> {
    let needed = object.profile.references.iter().filter(|reference| reference.is_needed());
    // A Pod's priority is copied when it is admitted.
    let is_copied = |target: &ObjectRef| object.id().is("", "Pod") && target.kind == "PriorityClass";
    let named = needed.filter_map(|reference| Some((reference, reference.named()?)));
    named.filter(|(_, target)| inquiry.is_addressed(target) && !is_copied(target)).collect()
}

pub(super) fn has_parts(reference: &Reference) -> bool {
    !reference.keys.is_empty() || reference.port.is_some()
}

/// For each absent object, the one that will make it, or else a message.
pub(super) fn explain<'a>(
    inquiry: &mut Inquiry<'_>,
    absent: &BTreeSet<&'a ObjectRef>,
) -> HashMap<&'a ObjectRef, Result<ObjectRef, String>> {
    let kinds = BTreeSet::from_iter(absent.iter().map(|id| id.group_kind()));
    let places = Vec::from_iter(BTreeSet::from_iter(absent.iter().map(|id| Namespaces::around(id))));
    let namespaces = Vec::from_iter(places.iter().copied().filter(|place| *place != Namespaces::All));
    let maker_kinds = references::makers(&inquiry.rules.references, inquiry.discovery, &kinds);
    inquiry.bodies.expect_lists(&Vec::from_iter(kinds.into_iter().chain(maker_kinds.clone())), &namespaces);

    // These lists only add to the answer, so one that fails is no gap.
    let (makers, _) = inquiry.list(&maker_kinds, &namespaces);
    let mut made = HashMap::new();
    for maker in makers.iter().filter(|it| !it.object.terminating) {
        let making = maker.profile.references.iter().filter(|it| it.need == Need::Makes);
        made.extend(making.filter_map(|it| Some((it.named()?, maker))));
    }
    let mut siblings = HashMap::new();
    let mut explain_one = |id: &ObjectRef| {
        if let Some(maker) = made.get(id) {
            let Health { state, reason, .. } = &maker.profile.health;
            return match state {
                State::Failing => {
                    Err(format!("{id} does not exist, as {} is failing with {reason}", maker.id()))
                }
                _ => Ok(maker.id().clone()),
            };
        }
        let siblings = siblings.entry((id.group_kind(), id.namespace.clone())).or_insert_with(|| {
            let found = inquiry.view.search(Some(&id.group_kind()), Namespaces::around(id)).objects;
            Vec::from_iter(found.iter().map(|it| it.id().clone()))
        });
        // Every very short name is near many others.
        let near = naming::suggest(id, siblings)
            .filter(|_| id.name.len() > 2)
            .map(|near| format!(" (did you mean {}?)", near.name));
        Err(format!("{id} does not exist{}", near.unwrap_or_default()))
    };
    absent.iter().map(|id| (*id, explain_one(id))).collect()
}

fn apply(
    object: &Profiled,
    findings: Vec<(&Reference, &ObjectRef, Finding)>,
    health: &mut Health,
    gaps: &mut Vec<Gap>,
) {
    let (mut causes, mut remarks, mut path) = (Vec::new(), Vec::new(), None);
    for (reference, target, finding) in findings {
        let is_cause = is_cause(object, reference);
        match finding {
            Finding::Lacking(message) if is_cause => {
                path.get_or_insert(reference);
                causes.push(message);
            }
            Finding::Lacking(message) => remarks.push(message),
            Finding::Coming(maker) => remarks.push(format!("{maker} has yet to make {target}")),
            Finding::Unread(gap) if is_cause => {
                remarks.push(format!("{target} not checked"));
                // Few may read Secrets, and that alone should not leave every answer about a healthy workload partial.
                gaps.extend((gap.reason != Reason::Denied || health.state != State::Healthy).then_some(gap));
            }
            Finding::Unread(_) => {}
        }
    }
    remarks.retain(|remark| !causes.contains(remark));
    health.facts.extend(shortened(remarks));
    if let Some(reference) = path {
        let still_runs =
            reference.is_of_pod && health.state == State::Healthy && object.id().kind != "CronJob";
        health.facts.extend(still_runs.then(|| "a new Pod cannot start".to_owned()));
        health.blame_reference(shortened(causes).join("; "), &reference.path);
    }
}

/// Whether the object fails for lack of the target. If it may work without, its status must show that it does not.
fn is_cause(object: &Profiled, reference: &Reference) -> bool {
    let health = &object.profile.health;
    match object.profile.activity {
        Activity::ScaledToZero => false,
        _ if !reference.is_uncertain => true,
        _ if object.id().is("", "PersistentVolumeClaim") => health.state != State::Healthy,
        _ => reference.is_of_pod && health.reason.contains("ImagePull"),
    }
}

pub(super) fn shortened(mut phrases: Vec<String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    phrases.retain(|phrase| seen.insert(phrase.clone()));
    let more = phrases.len().saturating_sub(MOST_NAMED);
    phrases.truncate(MOST_NAMED);
    phrases.extend((more > 0).then(|| format!("and {more} more")));
    phrases
}
