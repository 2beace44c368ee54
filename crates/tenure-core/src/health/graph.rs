//! Propagates the deepest failure up to every object that owns the failing one.
//!
//! An owner's own status often hides the problem. A Deployment whose new Pod cannot pull its image looks
//! available, and a StatefulSet has no condition for failure at all.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use jiff::Timestamp;

use super::{Health, State, Warning};
use crate::{ObjectRef, deployers};

/// The health of each object by its own status, with edges from owners and managers to the objects below
/// them.
#[derive(Default)]
pub struct Graph {
    own: BTreeMap<ObjectRef, Health>,
    parents: BTreeMap<ObjectRef, BTreeSet<ObjectRef>>,
    children: BTreeMap<ObjectRef, BTreeSet<ObjectRef>>,
}

impl Graph {
    pub(crate) fn set_healths(&mut self, own: BTreeMap<ObjectRef, Health>) {
        self.own = own;
    }

    pub(crate) fn link(&mut self, parent: &ObjectRef, child: &ObjectRef) {
        self.parents.entry(child.clone()).or_default().insert(parent.clone());
        self.children.entry(parent.clone()).or_default().insert(child.clone());
    }

    /// The objects that are not healthy, and whose status gives no cause.
    pub(crate) fn unexplained(&self) -> BTreeSet<&ObjectRef> {
        self.own.iter().filter(|(_, health)| health.is_unexplained()).map(|(id, _)| id).collect()
    }

    /// Gives each unexplained object the newest warning of its own, or of an unexplained object below it. Its state stays.
    pub(crate) fn explain(&mut self, warnings: impl Iterator<Item = (ObjectRef, Warning)>) {
        let mut warnings = Vec::from_iter(warnings);
        warnings.retain(|(id, warning)| {
            !(id.is("", "Pod") && self.own.get(id).is_some_and(|it| it.has_outlived(warning)))
        });
        warnings
            .sort_by(|a, b| (b.1.last_seen, &b.0, &b.1.message).cmp(&(a.1.last_seen, &a.0, &a.1.message)));
        let mut explained = BTreeSet::new();
        for (origin, warning) in &warnings {
            let mut climbing = vec![origin];
            while let Some(id) = climbing.pop() {
                let Some(health) = self.own.get_mut(id).filter(|it| it.is_unexplained()) else { continue };
                if explained.insert(id) {
                    (health.reason, health.message) = (warning.reason.clone(), warning.message.clone());
                    health.from = (id != origin).then(|| origin.clone());
                    climbing.extend(self.parents.get(id).into_iter().flatten());
                }
            }
        }
    }

    /// The health of each object, with the failures of its descendants taken into account.
    pub(crate) fn propagated(mut self, roots: &[ObjectRef]) -> BTreeMap<ObjectRef, Health> {
        let depths = self.depths(roots);
        let mut failing: Vec<(&ObjectRef, &Health)> =
            self.own.iter().filter(|(_, own)| own.state == State::Failing).collect();
        // What is missing explains whatever else fails around it, and a Service only echoes its Pods.
        failing.sort_by_key(|(id, own)| {
            (
                own.reason != Health::MISSING_REFERENCE,
                id.is("", "Service"),
                Reverse(depths.get(id)),
                !own.lifecycle.permanent,
            )
        });

        let latest = LazyCell::new(|| self.latest_children());
        let mut propagated: BTreeMap<ObjectRef, Health> = BTreeMap::new();
        for (origin, cause) in failing {
            if propagated.contains_key(origin) {
                continue;
            }
            propagated.insert(origin.clone(), cause.clone());
            // A failed Pod or Job is retried by its owner, so its failure is not permanent for the owner.
            let mut climbing = vec![(origin, cause, cause.lifecycle.permanent && !cause.lifecycle.finished)];
            while let Some((child, child_health, permanent)) = climbing.pop() {
                for (parent, own) in self.neighbours(&self.parents, child) {
                    let latest = latest.get(parent).copied().unwrap_or_default();
                    if propagated.contains_key(parent)
                        || !propagates((child, child_health), (parent, own), latest)
                    {
                        continue;
                    }
                    // An owner outside `apps` and `batch`, such as an operator, may be about to fix the
                    // failure without a new generation to show it.
                    let permanent = permanent
                        && matches!(parent.group.as_str(), "apps" | "batch")
                        && !own.lifecycle.stale
                        && child_health
                            .lifecycle
                            .revision
                            .is_none_or(|it| Some(it) >= own.lifecycle.revision);
                    propagated.insert(parent.clone(), with_failure_of(own, origin, cause, permanent));
                    climbing.push((parent, own, permanent));
                }
            }
        }
        drop(latest);
        self.own.extend(propagated);
        self.own
    }

    fn neighbours<'g>(
        &'g self,
        edges: &'g BTreeMap<ObjectRef, BTreeSet<ObjectRef>>,
        id: &ObjectRef,
    ) -> impl Iterator<Item = (&'g ObjectRef, &'g Health)> + use<'g> {
        edges.get(id).into_iter().flatten().filter_map(|neighbour| self.own.get_key_value(neighbour))
    }

    /// The depth of each object, counted from the roots that have no parent in the graph, and then from the
    /// other roots.
    fn depths<'g>(&'g self, roots: &'g [ObjectRef]) -> HashMap<&'g ObjectRef, usize> {
        let (tops, inner): (Vec<_>, Vec<_>) =
            roots.iter().partition(|root| !self.parents.contains_key(*root));
        let mut depths = HashMap::new();
        for start in [tops, inner] {
            let mut queue: VecDeque<(&ObjectRef, usize)> = start.into_iter().map(|root| (root, 0)).collect();
            while let Some((id, depth)) = queue.pop_front() {
                if !depths.contains_key(id) {
                    depths.insert(id, depth);
                    queue.extend(self.children.get(id).into_iter().flatten().map(|child| (child, depth + 1)));
                }
            }
        }
        depths
    }

    /// For each object, the creation times of its newest child that still runs and of its newest that
    /// succeeded.
    fn latest_children(&self) -> HashMap<&ObjectRef, Latest> {
        let of = |parent| {
            let made = |is_meant: fn(&Health) -> bool| {
                let children = self.neighbours(&self.children, parent).filter(|(_, child)| is_meant(child));
                children.filter_map(|(_, child)| child.lifecycle.created).max()
            };
            Latest {
                running: made(|child| !child.lifecycle.finished),
                succeeded: made(|child| child.lifecycle.finished && child.state == State::Healthy),
            }
        };
        self.children.keys().map(|parent| (parent, of(parent))).collect()
    }
}

#[derive(Clone, Copy, Default)]
struct Latest {
    running: Option<Timestamp>,
    succeeded: Option<Timestamp>,
}

/// Whether a child's failure makes its parent fail too.
fn propagates(
    (child, child_health): (&ObjectRef, &Health),
    (parent, own): (&ObjectRef, &Health),
    latest: Latest,
) -> bool {
    if own.lifecycle.finished || matches!(own.state, State::Terminating | State::Suspended) {
        return false;
    }
    // An evicted Pod or a failed Job stays for inspection long after it has been replaced, or a later run has
    // succeeded.
    let replaced = child.is("", "Pod")
        && parent.group == "apps"
        && (own.state == State::Healthy || latest.running > child_health.lifecycle.created);
    let succeeded_since = !is_manager(parent)
        && !matches!(parent.kind.as_str(), "Job" | "Node")
        && parent.group != "apps"
        && latest.succeeded > child_health.lifecycle.created;
    !(child_health.lifecycle.finished && (replaced || succeeded_since))
}

/// A manager's Jobs are different ones, and not runs of the same.
fn is_manager(object: &ObjectRef) -> bool {
    deployers::of(object).is_some()
}

/// The parent's health, with the state and the reason of the descendant `origin`.
fn with_failure_of(own: &Health, origin: &ObjectRef, cause: &Health, permanent: bool) -> Health {
    let mut health = Health {
        state: cause.state,
        reason: cause.reason.clone(),
        message: cause.message.clone(),
        from: Some(origin.clone()),
        container: cause.container.clone(),
        path: cause.path.clone(),
        hint: cause.hint.clone(),
        ..own.clone()
    };
    health.lifecycle.permanent = permanent || (own.lifecycle.permanent && own.state == State::Failing);
    health
}
