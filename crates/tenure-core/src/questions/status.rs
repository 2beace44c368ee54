//! `tenure status`: are these objects healthy? If not, what is the most specific cause?

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::assessment::Assessment;
use super::descendants::{Descendants, find_descendants};
use super::runtime_children::{self, Class, Classified, RuntimeChild};
use super::{Inquiry, Overview, Presence, Subject};
use crate::deployers::apply_set::{ApplySet, PART_OF};
use crate::drift::{Findings, Verdict};
use crate::health::{Health, State};
use crate::ownership::{Object, Read, View};
use crate::report::{Coverage, Observed, Outcome, Ranked, Severities, Severity};
use crate::secrets::SecretNames;
use crate::{Gap, ObjectRef};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StatusReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    /// Whether a wait timed out before everything had settled.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
    /// Present if nothing was named. `objects` then has only what is not healthy.
    #[serde(flatten)]
    pub overview: Option<Overview>,
    /// The objects that were asked about, followed by their descendants.
    pub objects: Vec<StatusEntry>,
    /// Pairs of an object that was looked for, and an entry whose health depends on it. An empty name stands for all of a
    /// kind in the namespace.
    #[serde(skip)]
    pub dependencies: Vec<(ObjectRef, ObjectRef)>,
}

impl Ranked for StatusReport {
    fn severities(&self) -> Severities {
        let causes = self.overview.as_ref().map_or(&[][..], |overview| &overview.causes);
        Severities::new(&self.coverage).with("causes", causes, |cause| cause.state.severity()).with(
            "objects",
            &self.objects,
            |entry| match entry.subject.read {
                Presence::Absent => Severity::Broken,
                Presence::Present | Presence::Unobserved => entry.health.state.severity(),
            },
        )
    }
}

#[derive(Debug, Serialize)]
pub struct StatusEntry {
    #[serde(flatten)]
    pub subject: Subject,
    pub health: Health,
    /// Set for a descendant, and `None` for an object that was asked about.
    #[serde(flatten)]
    pub child: Option<RuntimeChild>,
}

/// How to find what lies below the objects that were asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Below {
    /// Downwards, through dependents and members.
    Tree,
    /// Upwards, by following the owners of what runs in the same namespaces.
    RuntimeChildren,
}

/// As [`status`] with runtime children, but only for one set. A subject without the set's label is reported
/// as unobserved. A runtime child is left out unless it has the label or descends from a subject.
pub fn status_of_owned(
    inquiry: &mut Inquiry<'_>,
    subjects: &[(ObjectRef, Option<Gap>)],
    set: &ApplySet,
) -> StatusReport {
    let is_foreign =
        |view: &mut View<'_>, id| view.read(id).object().is_some_and(|it| it.set.as_deref() != Some(&set.id));
    inquiry.view.prefetch(subjects.iter().filter(|(_, gap)| gap.is_none()).map(|(id, _)| id.clone()));
    let filtered = subjects.iter().map(|(id, gap)| {
        (id.clone(), gap.clone().or_else(|| is_foreign(&mut inquiry.view, id).then(|| set.foreign(id))))
    });
    let filtered: Vec<_> = filtered.collect();
    let mut report = status(inquiry, &filtered, Below::RuntimeChildren);
    report.objects.retain(|entry| {
        entry
            .child
            .as_ref()
            .is_none_or(|child| child.class == Class::Declared || child.labels[PART_OF] == set.id)
    });
    report
}

/// A subject that comes with a gap is not read. The view's source should search only what the matching
/// [`super::Sweep`] names.
pub fn status(
    inquiry: &mut Inquiry<'_>,
    subjects: &[(ObjectRef, Option<Gap>)],
    below: Below,
) -> StatusReport {
    inquiry.only_health = true;
    let view = &mut inquiry.view;
    view.prefetch(subjects.iter().filter(|(_, gap)| gap.is_none()).map(|(id, _)| id.clone()));
    let read =
        |(id, gap): &(ObjectRef, Option<Gap>)| gap.clone().map_or_else(|| view.read(id), Read::Unavailable);
    let reads: Vec<Read> = subjects.iter().map(read).collect();
    let present: Vec<Arc<Object>> = reads.iter().filter_map(Read::object).cloned().collect();

    // Members have no owner reference to their manager, so only a search downwards can find them.
    let mut roots = present.clone();
    roots.retain(|object| below == Below::Tree || object.inventory.is_some());
    let Descendants { objects: descendants, mut graph, lists, gaps, narrowed } =
        find_descendants(view, &roots);
    let mut gaps: Vec<Gap> = gaps.into_iter().collect();
    let mut children: Vec<Classified> = descendants
        .into_iter()
        .map(|it| Classified { object: it.object, class: Class::Declared, of: Some(it.root) })
        .collect();
    if below == Below::RuntimeChildren {
        children.extend(runtime_children::classify(view, &present, &mut graph, &mut gaps));
        let mut seen: HashSet<ObjectRef> = subjects.iter().map(|(id, _)| id.clone()).collect();
        children.retain(|child| seen.insert(child.object.id().clone()));
    }
    let all = present.iter().chain(children.iter().map(|child| &child.object));
    let Assessment { healths: verdicts, gaps: unread, dependencies } =
        inquiry.assess(all, graph, &Vec::from_iter(present.iter().map(|object| object.id().clone())));
    gaps.extend(unread);
    let verdict = |id: &ObjectRef| {
        let mut health = verdicts.get(id).cloned().unwrap_or_else(Health::absent);
        let missing = lists.get(id).map(|list| list.missing).filter(|missing| *missing > 0);
        health.facts.extend(missing.map(|missing| format!("{missing} of its members missing")));
        health
    };

    let mut objects = Vec::new();
    for ((id, _), read) in subjects.iter().zip(&reads) {
        let gap = inquiry.view.gap_of_read(id, read);
        let health = gap.as_ref().map_or_else(|| verdict(id), Health::unobserved);
        objects.push(StatusEntry { subject: Subject::new(id, read), health, child: None });
        gaps.extend(gap);
    }
    inquiry.load(children.iter().map(|child| child.object.id()));
    for Classified { object, class, of } in children {
        let details = inquiry.profile(object.id()).present();
        let details = details
            .map(|it| [&it.creation_timestamp, &it.resource_version, &it.offer.labels].map(Value::clone));
        let [creation_timestamp, resource_version, labels] = details.unwrap_or_default();
        let child = RuntimeChild {
            class,
            of,
            uid: object.uid().to_owned(),
            creation_timestamp,
            resource_version,
            labels,
        };
        let subject = Subject { object: object.id().clone(), read: Presence::Present, suggestion: None };
        objects.push(StatusEntry { subject, health: verdict(object.id()), child: Some(child) });
    }
    let mut coverage = Coverage::new(gaps);
    coverage.complete &= !(narrowed || inquiry.view.is_restricted());
    StatusReport {
        coverage,
        cluster: inquiry.cluster.clone(),
        timed_out: false,
        overview: None,
        objects,
        dependencies,
    }
}

impl StatusReport {
    /// Inserts entries for the Helm releases that were asked about, before their objects. That includes
    /// releases that are absent or could not be read.
    pub fn lead_with_releases(&mut self, findings: &Findings) {
        let entry = |object: &ObjectRef, read, health| StatusEntry {
            subject: Subject { object: object.clone(), read, suggestion: None },
            health,
            child: None,
        };
        let unread = findings.objects.iter().filter(|it| it.verdict != Verdict::Extra).map(|release| {
            match &release.gap {
                Some(gap) => entry(&release.object, Presence::Unobserved, Health::unobserved(gap)),
                None => entry(&release.object, Presence::Absent, Health::absent()),
            }
        });
        let read = findings
            .releases
            .iter()
            .filter(|release| findings.objects.iter().all(|it| it.object != release.release));
        let read =
            read.map(|release| entry(&release.release, Presence::Present, Health::of_release(release)));
        self.objects.splice(..0, read.chain(unread));
        self.coverage.add(findings.coverage().gaps);
    }

    pub fn mask_names(&mut self, names: &SecretNames) {
        for StatusEntry { subject, health, child } in &mut self.objects {
            let of = child.as_mut().and_then(|child| {
                child.labels.as_object_mut().into_iter().flat_map(|labels| labels.values_mut()).for_each(
                    |value| {
                        if let Value::String(text) = value {
                            names.mask_message(text);
                        }
                    },
                );
                child.of.as_mut()
            });
            [Some(&mut subject.object), health.from.as_mut(), of]
                .into_iter()
                .flatten()
                .for_each(|it| names.mask_object(it));
            health
                .conditions
                .iter_mut()
                .chain([&mut health.message])
                .chain(&mut health.facts)
                .chain(&mut health.hint)
                .chain(&mut health.path)
                .for_each(|text| names.mask_message(text));
        }
        self.coverage.gaps.iter_mut().for_each(|gap| names.mask_gap(gap));
    }

    pub fn asked(&self) -> impl Iterator<Item = &StatusEntry> {
        self.objects.iter().filter(|entry| entry.child.is_none())
    }

    fn has_any(&self) -> bool {
        self.overview.as_ref().map_or(self.asked().next().is_some(), |overview| overview.examined > 0)
    }

    /// Whether a wait can end, because everything has settled or something has failed permanently.
    pub fn is_final(&self) -> bool {
        let has_failed =
            |entry: &StatusEntry| entry.health.state == State::Failing && entry.health.is_settled();
        let has_settled = self.has_any() && self.asked().all(|entry| entry.health.is_settled());
        has_settled || self.asked().any(has_failed)
    }

    /// Only what was asked about counts: somebody else's failing Pod in the namespace is no finding.
    pub fn outcome(&self) -> Outcome {
        let is_finding = |entry: &StatusEntry| match entry.subject.read {
            Presence::Absent => true,
            Presence::Present => {
                entry.health.state == State::Failing || (self.timed_out && !entry.health.is_settled())
            }
            Presence::Unobserved => false,
        };
        self.coverage.outcome(self.asked().any(is_finding) || (self.timed_out && !self.has_any()))
    }
}
