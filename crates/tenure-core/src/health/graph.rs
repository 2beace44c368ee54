//! Raises the deepest failure to all that own it. A Deployment whose new Pod cannot pull its image looks
//! available, and a StatefulSet has no condition for failure at all.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use jiff::Timestamp;

use super::{Health, State};
use crate::ObjectRef;

/// Objects with their own verdicts, and who owns or lists whom.
#[derive(Default)]
pub struct Graph {
    own: BTreeMap<ObjectRef, Health>,
    above: BTreeMap<ObjectRef, BTreeSet<ObjectRef>>,
    below: BTreeMap<ObjectRef, BTreeSet<ObjectRef>>,
}

impl Graph {
    pub(crate) fn insert(&mut self, id: ObjectRef, own: Health) {
        self.own.insert(id, own);
    }

    pub(crate) fn link(&mut self, parent: &ObjectRef, child: &ObjectRef) {
        self.above.entry(child.clone()).or_default().insert(parent.clone());
        self.below.entry(parent.clone()).or_default().insert(child.clone());
    }

    /// Each object's verdict, with what lies below it taken into account.
    pub(crate) fn raised(mut self, roots: &[ObjectRef]) -> BTreeMap<ObjectRef, Health> {
        let depths = self.depths(roots);
        let mut failing: Vec<(&ObjectRef, &Health)> =
            self.own.iter().filter(|(_, own)| own.state == State::Failing).collect();
        failing.sort_by_key(|(id, own)| (Reverse(depths.get(id)), !own.course.lasting));

        let latest = LazyCell::new(|| self.latest_below());
        let mut raised: BTreeMap<ObjectRef, Health> = BTreeMap::new();
        for (origin, cause) in failing {
            if raised.contains_key(origin) {
                continue;
            }
            raised.insert(origin.clone(), cause.clone());
            // A failed Pod or Job is tried again by its owner.
            let mut climbing = vec![(origin, cause, cause.course.lasting && !cause.course.finished)];
            while let Some((child, below, lasting)) = climbing.pop() {
                for (parent, own) in self.neighbours(&self.above, child) {
                    let latest = latest.get(parent).copied().unwrap_or_default();
                    if raised.contains_key(parent) || !passes_up((child, below), (parent, own), latest) {
                        continue;
                    }
                    // Any other owner may be about to change what failed, with no new generation to show it.
                    let lasting = lasting
                        && matches!(parent.group.as_str(), "apps" | "batch")
                        && !own.course.stale
                        && below.course.revision.is_none_or(|it| Some(it) >= own.course.revision);
                    raised.insert(parent.clone(), take_over(own, origin, cause, lasting));
                    climbing.push((parent, own, lasting));
                }
            }
        }
        drop(latest);
        self.own.extend(raised);
        self.own
    }

    fn neighbours<'g>(
        &'g self,
        edges: &'g BTreeMap<ObjectRef, BTreeSet<ObjectRef>>,
        id: &ObjectRef,
    ) -> impl Iterator<Item = (&'g ObjectRef, &'g Health)> + use<'g> {
        edges.get(id).into_iter().flatten().filter_map(|neighbour| self.own.get_key_value(neighbour))
    }

    /// Counted from the roots that nothing here owns, where there are any.
    fn depths<'g>(&'g self, roots: &'g [ObjectRef]) -> HashMap<&'g ObjectRef, usize> {
        let (tops, inner): (Vec<_>, Vec<_>) = roots.iter().partition(|root| !self.above.contains_key(*root));
        let mut depths = HashMap::new();
        for start in [tops, inner] {
            let mut queue: VecDeque<(&ObjectRef, usize)> = start.into_iter().map(|root| (root, 0)).collect();
            while let Some((id, depth)) = queue.pop_front() {
                if !depths.contains_key(id) {
                    depths.insert(id, depth);
                    queue.extend(self.below.get(id).into_iter().flatten().map(|child| (child, depth + 1)));
                }
            }
        }
        depths
    }

    /// For each object, when the latest of its children that still runs was made, and the latest that succeeded.
    fn latest_below(&self) -> HashMap<&ObjectRef, Latest> {
        let of = |parent| {
            let made = |is_meant: fn(&Health) -> bool| {
                let children = self.neighbours(&self.below, parent).filter(|(_, child)| is_meant(child));
                children.filter_map(|(_, child)| child.course.created).max()
            };
            Latest {
                running: made(|child| !child.course.finished),
                succeeded: made(|child| child.course.finished && child.state == State::Healthy),
            }
        };
        self.below.keys().map(|parent| (parent, of(parent))).collect()
    }
}

#[derive(Clone, Copy, Default)]
struct Latest {
    running: Option<Timestamp>,
    succeeded: Option<Timestamp>,
}

fn passes_up(
    (child, below): (&ObjectRef, &Health),
    (parent, own): (&ObjectRef, &Health),
    latest: Latest,
) -> bool {
    if own.course.finished || matches!(own.state, State::Terminating | State::Suspended) {
        return false;
    }
    // An evicted Pod and a failed run stay for inspection long after they have been made good.
    let replaced = child.is("", "Pod")
        && parent.group == "apps"
        && (own.state == State::Healthy || latest.running > below.course.created);
    let succeeded_since = parent.is("batch", "CronJob") && latest.succeeded > below.course.created;
    !(below.course.finished && (replaced || succeeded_since))
}

fn take_over(own: &Health, origin: &ObjectRef, cause: &Health, lasting: bool) -> Health {
    let mut health = Health {
        state: cause.state,
        reason: cause.reason.clone(),
        message: cause.message.clone(),
        from: Some(origin.clone()),
        container: cause.container.clone(),
        ..own.clone()
    };
    health.course.lasting = lasting || (own.course.lasting && own.state == State::Failing);
    health
}
