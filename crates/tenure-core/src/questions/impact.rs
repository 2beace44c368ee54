//! What would `kubectl delete` of an object delete? This follows the garbage collector in background mode.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::consequences::{self, Consequence};
use super::terminating::{self, Awaited};
use super::{Heading, Inquiry};
use crate::ownership::{Children, Object, Outcome, Resolved, View};
use crate::{Gap, ObjectRef};

/// The collector's own, which hold nothing up that it would not delete anyway.
pub(super) const ORPHAN: &str = "orphan";
pub(super) const FOREGROUND: &str = "foregroundDeletion";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImpactReport {
    #[serde(flatten)]
    pub heading: Heading,
    pub deleted: Vec<Victim>,
    /// These go only if an owner that could not be read is gone, or if the collector wins a race.
    pub possible: Vec<Victim>,
    /// The subject and those of `deleted` that finalizers keep, with all below them, until a controller acts.
    pub held: Vec<Held>,
    /// What controllers would do next.
    pub warnings: Vec<Consequence>,
    /// Present if the subject is already being deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<Vec<Awaited>>,
    /// The caller's rights are restricted, so there may be more.
    pub narrowed: bool,
}

#[derive(Debug, Serialize)]
pub struct Victim {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub via: Cause,
    pub parent: ObjectRef,
}

/// How one deletion leads to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Owner,
    Namespace,
    Definition,
}

#[derive(Debug, Serialize)]
pub struct Held {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub finalizers: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Kept,
    Possible,
    Deleted,
}

struct Doomed {
    object: Arc<Object>,
    fate: Fate,
    /// The subject has none.
    cause: Option<(Cause, ObjectRef)>,
}

impl Doomed {
    /// Deleting in the background overrides the finalizer on the subject itself.
    fn releases_dependents(&self) -> bool {
        self.cause.is_some() && self.object.has_finalizer(ORPHAN)
    }
}

#[derive(Default)]
struct Collector {
    doomed: BTreeMap<ObjectRef, Doomed>,
    /// The uids of the doomed that release their dependents. That removes even a reference which pins.
    releasing: HashSet<String>,
    /// By such a reference's uid: its holder, and the doomed owner that led to it.
    pinned: HashMap<String, Vec<(Arc<Object>, ObjectRef)>>,
    gaps: BTreeSet<Gap>,
    narrowed: bool,
}

pub fn impact(inquiry: &mut Inquiry<'_>, subject: &ObjectRef) -> ImpactReport {
    let found = inquiry.view.read(subject).object().cloned();
    let mut collector = Collector::default();
    if let Some(object) = &found {
        collector.delete(&mut inquiry.view, object);
    }
    let Collector { doomed, gaps, narrowed, .. } = collector;
    let mut gaps: Vec<Gap> = gaps.into_iter().collect();
    let deleted: Vec<Arc<Object>> =
        doomed.values().filter(|it| it.fate == Fate::Deleted).map(|it| Arc::clone(&it.object)).collect();
    let warnings =
        found.as_ref().map(|subject| consequences::of(inquiry, subject, &deleted)).unwrap_or_default();
    let waiting_for = found
        .filter(|object| object.terminating)
        .map(|object| terminating::awaited(inquiry, &object, &mut gaps));

    let victims = |fate| {
        let victim = |(object, doomed): (&ObjectRef, &Doomed)| {
            let (via, parent) = doomed.cause.clone().filter(|_| doomed.fate == fate)?;
            Some(Victim { object: object.clone(), via, parent })
        };
        doomed.iter().filter_map(victim).collect()
    };
    ImpactReport {
        heading: inquiry.heading(subject, gaps, !narrowed),
        deleted: victims(Fate::Deleted),
        possible: victims(Fate::Possible),
        held: deleted.iter().filter_map(|object| held(object)).collect(),
        warnings,
        waiting_for,
        narrowed,
    }
}

fn held(object: &Object) -> Option<Held> {
    let finalizers =
        object.finalizers.iter().filter(|finalizer| ![ORPHAN, FOREGROUND].contains(&finalizer.as_str()));
    let finalizers: Vec<String> = finalizers.cloned().collect();
    (!finalizers.is_empty()).then(|| Held { object: object.id().clone(), finalizers })
}

/// What a Namespace or a CustomResourceDefinition takes with it, whatever those objects' owners.
pub(super) fn contents(view: &mut View<'_>, container: &ObjectRef) -> Option<(Cause, Children)> {
    if container.is("", "Namespace") {
        Some((Cause::Namespace, view.search(None, &container.name)))
    } else if container.is("apiextensions.k8s.io", "CustomResourceDefinition") {
        let kind = view.kinds().defined_by(&container.name)?;
        Some((Cause::Definition, view.search(Some(&kind), "")))
    } else {
        None
    }
}

impl Collector {
    /// A fate only ever worsens, and each time it does, what lies below is judged again.
    fn delete(&mut self, view: &mut View<'_>, subject: &Arc<Object>) {
        let doomed = Doomed { object: Arc::clone(subject), fate: Fate::Deleted, cause: None };
        self.doomed.insert(subject.id().clone(), doomed);
        let mut worsened = vec![Arc::clone(subject)];
        while !worsened.is_empty() {
            view.expect_children(&worsened);
            for parent in std::mem::take(&mut worsened) {
                let parents_fate = self.fate_of(parent.id());
                if let Some((cause, contents)) = contents(view, parent.id()) {
                    for object in self.note(contents) {
                        worsened.extend(self.worsen(object, parents_fate, cause, parent.id()));
                    }
                }
                let dependents = self.note(view.children_of(&parent));
                view.expect_owners(dependents.iter().map(|dependent| &**dependent));
                let mut candidates: Vec<_> =
                    dependents.into_iter().map(|dependent| (dependent, parent.id().clone())).collect();
                if self.doomed.get(parent.id()).is_some_and(Doomed::releases_dependents) {
                    self.releasing.insert(parent.uid().to_owned());
                    candidates.extend(self.pinned.remove(parent.uid()).into_iter().flatten());
                }
                for (dependent, owner) in candidates {
                    let fate = self.judge(view, &dependent, &owner);
                    worsened.extend(self.worsen(dependent, fate, Cause::Owner, &owner));
                }
            }
        }
    }

    fn note(&mut self, found: Children) -> Vec<Arc<Object>> {
        self.gaps.extend(found.gaps.into_iter().chain(found.refused));
        self.narrowed |= found.narrowed;
        found.objects
    }

    fn fate_of(&self, object: &ObjectRef) -> Fate {
        self.doomed.get(object).map_or(Fate::Kept, |doomed| doomed.fate)
    }

    fn worsen(
        &mut self,
        object: Arc<Object>,
        fate: Fate,
        cause: Cause,
        parent: &ObjectRef,
    ) -> Option<Arc<Object>> {
        (fate > self.fate_of(object.id())).then(|| {
            let doomed = Doomed { object: Arc::clone(&object), fate, cause: Some((cause, parent.clone())) };
            self.doomed.insert(object.id().clone(), doomed);
            object
        })
    }

    /// A dependent goes when the last of its owners has.
    fn judge(&mut self, view: &mut View<'_>, dependent: &Arc<Object>, reached_from: &ObjectRef) -> Fate {
        let references = view.resolve_all(dependent);
        for pin in references.iter().filter(|resolved| resolved.outcome.pins()) {
            self.pinned
                .entry(pin.reference.uid.clone())
                .or_default()
                .push((Arc::clone(dependent), reached_from.clone()));
        }
        let owner = |resolved: &Resolved| match &resolved.outcome {
            Outcome::Found(owner) => self.doomed.get(owner.id()),
            _ => None,
        };
        if references.iter().filter_map(owner).all(Doomed::releases_dependents) {
            return Fate::Kept;
        }
        let by_reference = |resolved: &Resolved| match (owner(resolved), &resolved.outcome) {
            // The dependent survives if this owner is the last to go.
            (Some(owner), _) if owner.releases_dependents() => Fate::Possible,
            (Some(owner), _) => owner.fate,
            (None, Outcome::Found(_)) => Fate::Kept,
            (None, outcome) if outcome.pins() && self.releasing.contains(&resolved.reference.uid) => {
                Fate::Possible
            }
            (None, outcome) if outcome.pins() => Fate::Kept,
            (None, outcome) if outcome.is_dead() => Fate::Deleted,
            (None, _) => Fate::Possible,
        };
        let fate = references.iter().map(by_reference).min().unwrap_or(Fate::Kept);
        if fate == Fate::Possible {
            self.gaps.extend(references.iter().filter_map(|resolved| view.gap_behind(resolved)));
        }
        fate
    }
}
