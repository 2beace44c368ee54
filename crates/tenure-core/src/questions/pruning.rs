//! What Flux and Argo CD delete along with a Kustomization, HelmRelease or Application.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::Inquiry;
use super::garbage_collector::GarbageCollector;
use crate::deployers::{self, no_current_list};
use crate::ownership::{ListState, Object};
use crate::{Lookup, ObjectRef};

/// Follows the deletion of managers to their members, each manager once.
#[derive(Default)]
pub(super) struct Pruning {
    followed: HashSet<ObjectRef>,
    /// The members that outlive their manager, each with that manager.
    pub spared: Vec<(ObjectRef, ObjectRef)>,
    /// The managers that would delete their members, where not all the members could be read.
    pub with_unread_members: Vec<ObjectRef>,
}

impl Pruning {
    /// Deletes the members of each manager among the collector's deletions, and goes on with managers among those.
    pub fn follow(&mut self, inquiry: &mut Inquiry<'_>, collector: &mut GarbageCollector) {
        loop {
            let managers =
                collector.deletions.values().map(|it| &it.object).filter(|it| it.inventory.is_some());
            let next = Vec::from_iter(managers.filter(|it| self.followed.insert(it.id().clone())).cloned());
            if next.is_empty() {
                return;
            }
            let ids = Vec::from_iter(next.iter().map(|manager| manager.id()));
            for (manager, spec) in next.iter().zip(inquiry.extract(&ids, |_, body| body["spec"].clone())) {
                match spec {
                    Lookup::Present(spec) if on_delete(manager, &spec).is_none() => {}
                    Lookup::Absent => {}
                    // A spec that could not be read may ask for pruning.
                    spec => self.prune(inquiry, collector, manager, &spec.present().unwrap_or_default()),
                }
            }
        }
    }

    fn prune(
        &mut self,
        inquiry: &mut Inquiry<'_>,
        collector: &mut GarbageCollector,
        manager: &Object,
        spec: &Value,
    ) {
        let (id, members) = (manager.id(), inquiry.view.members_of(manager));
        if members.list != Some(ListState::Recorded) || members.withheld + members.unknown > 0 {
            self.with_unread_members.push(id.clone());
        }
        collector.gaps.extend(members.gaps);
        collector.gaps.extend((members.list == Some(ListState::Unreadable)).then(|| no_current_list(id)));
        collector.narrowed |= members.withheld > 0;
        let outlives =
            |member: &Arc<Object>| deployers::of(id).is_some_and(|it| it.outlives(id, spec, member));
        let (spared, pruned): (Vec<_>, Vec<_>) = members.objects.into_iter().partition(outlives);
        self.spared.extend(spared.iter().map(|member| (member.id().clone(), id.clone())));
        collector.delete_with(&mut inquiry.view, id, pruned);
    }
}

/// A sentence that says so, if deleting this Flux or Argo CD object deletes what it deployed.
pub(super) fn on_delete(deployment: &Object, spec: &Value) -> Option<String> {
    let members = match deployment.inventory.as_deref() {
        Some(list) if list.has_unknown_destination() => "what it deployed, in the cluster that it names",
        Some(list) if list.is_remote => "what it deployed to another cluster",
        _ => "what it deployed",
    };
    deployers::of(deployment.id())?.on_delete(&deployment.finalizers, spec, members)
}
