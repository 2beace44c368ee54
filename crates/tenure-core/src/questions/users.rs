//! Finds the objects that refer to some others.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::Inquiry;
use super::profiles::{Activity, Profiled};
use super::selection::{Selectable, pod_kind};
use crate::ownership::Object;
use crate::references::{self, Reference, Target};
use crate::{Gap, GroupKind, Namespaces, ObjectRef, Reason};

/// All objects that could refer to the targets.
#[derive(Default)]
pub(super) struct Candidates {
    pub objects: Vec<Profiled>,
    /// The kinds whose references to the targets are known.
    pub kinds: BTreeSet<GroupKind>,
    pub gaps: Vec<Gap>,
    /// The refused searches outside the targets' namespaces. Few references cross namespaces, and few users may look.
    pub unsearched: Vec<Gap>,
}

pub(super) struct Use<'c> {
    pub user: &'c Profiled,
    pub reference: &'c Reference,
    pub target: ObjectRef,
}

impl Inquiry<'_> {
    pub(super) fn candidates(&mut self, targets: &[Arc<Object>]) -> Candidates {
        let ids = || targets.iter().map(|target| target.id());
        // What is in a namespace goes with it, and so is no user of the rest.
        let going: BTreeSet<&str> =
            ids().filter(|id| id.is("", "Namespace")).map(|id| id.name.as_str()).collect();
        let has_neighbours = |id: &ObjectRef| id.in_namespace().is_some_and(|it| !going.contains(it));
        let namespaces = BTreeSet::from_iter(ids().filter(|id| has_neighbours(id)).map(Namespaces::around));
        let referrers = |is_meant: &dyn Fn(&ObjectRef) -> bool| {
            let mut kinds = BTreeSet::from_iter(ids().filter(|id| is_meant(id)).map(ObjectRef::group_kind));
            let has_pods =
                kinds.iter().any(|kind| references::template_path(&kind.group, &kind.kind).is_some());
            kinds.extend(has_pods.then(pod_kind));
            references::referrers(&self.rules.references, self.discovery, &kinds)
        };
        let (of_local, of_global) =
            (referrers(&|id| id.in_namespace().is_some()), referrers(&|id| id.in_namespace().is_none()));
        let nearby = referrers(&has_neighbours).into_iter().filter(|it| it.resource.namespaced);
        let nearby = Vec::from_iter(nearby.map(|it| it.resource.group_kind()));
        let of_global = BTreeSet::from_iter(of_global.iter().map(|it| it.resource.group_kind()));
        let from_anywhere = of_local.iter().filter(|it| it.from_anywhere).map(|it| it.resource.group_kind());
        let anywhere = Vec::from_iter(BTreeSet::from_iter(from_anywhere.chain(of_global.iter().cloned())));

        let (far, unread) = self.list(&anywhere, &[Namespaces::All]);
        let (near, mut gaps) = self.list(&nearby, &Vec::from_iter(namespaces));
        let (unsearched, failed): (Vec<Gap>, Vec<Gap>) = unread.into_iter().partition(|gap| {
            matches!(gap.reason, Reason::Denied | Reason::NotCollected)
                && !of_global.contains(&GroupKind::new(&gap.group, &gap.kind))
        });
        gaps.extend(failed);
        let objects: BTreeMap<ObjectRef, Profiled> =
            far.into_iter().chain(near).map(|it| (it.id().clone(), it)).collect();
        Candidates {
            objects: objects.into_values().collect(),
            kinds: nearby.into_iter().chain(anywhere).collect(),
            gaps,
            unsearched,
        }
    }

    /// Each use of one of the targets. A workload stands for its Pods, and what has run its course is left out.
    pub(super) fn uses<'c>(
        &mut self,
        candidates: &'c [Profiled],
        targets: &[Arc<Object>],
        gaps: &mut Vec<Gap>,
    ) -> Vec<Use<'c>> {
        let mut uses = named_uses(candidates, targets);
        let selectors = candidates.iter().flat_map(Profiled::with_each_reference);
        let mut by_kind = BTreeMap::<&GroupKind, Vec<_>>::new();
        for (user, reference) in selectors {
            if let Target::Selected { kind, .. } = &reference.target {
                by_kind.entry(kind).or_default().push((user, reference));
            }
        }
        for (kind, selectors) in by_kind {
            let can_be_selected = |id: &ObjectRef| {
                id.is(&kind.group, &kind.kind)
                    || *kind == pod_kind() && references::template_path(&id.group, &id.kind).is_some()
            };
            let mut labelled =
                self.profiled(targets.iter().filter(|it| can_be_selected(it.id())).cloned().collect(), gaps);
            labelled.retain(|it| it.profile.activity != Activity::Spent);
            let selectable = Selectable::new(&labelled, kind);
            for (user, reference) in selectors {
                let selected =
                    selectable.by(reference).into_iter().min_by_key(|it| it.object.controller().is_some());
                uses.extend(selected.map(|target| Use { user, reference, target: target.id().clone() }));
            }
        }

        let of_controllers: BTreeSet<(String, ObjectRef)> =
            uses.iter().map(|it| (it.user.object.uid().to_owned(), it.target.clone())).collect();
        uses.retain(|it| {
            let controller = it.user.object.controller().filter(|_| it.reference.is_of_pod);
            it.user.profile.activity != Activity::Spent
                && controller.is_none_or(|controller| {
                    !of_controllers.contains(&(controller.uid.clone(), it.target.clone()))
                })
        });
        uses.sort_by(|a, b| a.user.id().cmp(b.user.id()));
        uses
    }
}

/// Each reference that names one of the targets.
pub(super) fn named_uses<'c>(candidates: &'c [Profiled], targets: &[Arc<Object>]) -> Vec<Use<'c>> {
    let (mut by_name, mut claims) =
        <(HashMap<&str, Vec<&ObjectRef>>, HashMap<&str, Vec<&ObjectRef>>)>::default();
    for id in targets.iter().map(|target| target.id()) {
        by_name.entry(&id.name).or_default().push(id);
        if id.is("", "PersistentVolumeClaim") {
            claims.entry(&id.namespace).or_default().push(id);
        }
    }
    let mut uses = Vec::new();
    for (user, reference) in candidates.iter().flat_map(Profiled::with_each_reference) {
        let alike = match &reference.target {
            Target::Named(named) => by_name.get(named.name.as_str()),
            Target::Claims { namespace, .. } => claims.get(namespace.as_str()),
            Target::Selected { .. } => None,
        };
        let alike = alike.into_iter().flatten();
        let meant = alike.filter(|target| reference.may_mean(target));
        uses.extend(meant.map(|target| Use { user, reference, target: ObjectRef::clone(target) }));
    }
    uses
}
