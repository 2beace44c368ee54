//! Chooses which kinds a question must list, since listing every kind is slow and needs wide rights.

use std::collections::HashSet;

use crate::deployers::{helm, inventory_kinds};
use crate::discovery::{Discovery, Resource};
use crate::health::has_own_health;
use crate::rules::Rules;
use crate::{ApiVersion, Gap, GroupKind, ObjectRef};

/// The kinds that one question lists.
pub struct Sweep<'d> {
    pub resources: Vec<&'d Resource>,
    /// One gap for each API group that should be searched, but whose kinds are not known.
    pub gaps: Vec<Gap>,
    /// Whether to list whole objects. It is set if nearly everything found will be read whole, so that
    /// listing metadata first would only add a round trip.
    whole: bool,
}

impl<'d> Sweep<'d> {
    /// Every kind that the garbage collector deals with.
    pub fn everything(discovery: &'d Discovery) -> Self {
        Self { resources: discovery.collectable().collect(), gaps: discovery.gaps().collect(), whole: false }
    }

    /// The kinds that can be unhealthy. Bindings are left out since few may read them, and definitions since they are large.
    pub fn with_health(discovery: &'d Discovery, rules: &Rules) -> Self {
        let mut sweep = Self { whole: true, ..Self::everything(discovery) };
        sweep.resources.retain(|resource| {
            is_common_target(&resource.api.group, &resource.kind)
                || rules.can_be_unhealthy(resource)
                    && !matches!(
                        resource.api.group.as_str(),
                        "rbac.authorization.k8s.io" | "apiextensions.k8s.io"
                    )
        });
        sweep
    }

    /// The kinds among which these objects could have a failing descendant. Kubernetes' own controllers
    /// create only a few kinds, so a caller who may not list the others still gets a complete answer.
    pub fn below(discovery: &'d Discovery, subjects: &[ObjectRef]) -> Self {
        let kinds: HashSet<GroupKind> = subjects.iter().map(ObjectRef::group_kind).collect();
        let is_custom =
            |kind| discovery.preferred(kind).present().is_some_and(|resource| !resource.is_built_in());
        let mut sweep = Self::everything(discovery);
        if kinds.iter().any(is_custom) || subjects.iter().any(helm::is_release) {
            sweep.resources.retain(|resource| has_own_health(resource));
        } else {
            let made: HashSet<_> = kinds.iter().flat_map(created_below).collect();
            sweep
                .resources
                .retain(|resource| made.contains(&(resource.api.group.as_str(), resource.kind.as_str())));
            sweep.gaps.clear();
        }
        sweep
    }

    /// Pods, and the namespaced kinds of each declared group and version other than the core one. That is
    /// where a CronJob's Jobs and an operator's own kinds turn up.
    pub fn runtime(discovery: &'d Discovery, declared: &HashSet<&ApiVersion>) -> Self {
        let has_members =
            declared.iter().any(|api| inventory_kinds().iter().any(|kind| kind.group == api.group));
        let is_wanted = |resource: &&Resource| match resource.api.group.as_str() {
            "" => resource.kind == "Pod",
            "apps" | "batch" if has_members && matches!(resource.kind.as_str(), "Job" | "ReplicaSet") => true,
            _ => resource.namespaced && resource.allows("list") && declared.contains(&resource.api),
        };
        let mut seen = HashSet::new();
        let resources = discovery
            .resources
            .iter()
            .filter(is_wanted)
            .filter(|resource| seen.insert(resource.group_kind()));
        Self { resources: resources.collect(), gaps: Vec::new(), whole: true }
    }

    /// Whether to list whole objects of this kind, and not only metadata. A manager's inventory is in its
    /// status.
    pub fn needs_whole(&self, resource: &Resource) -> bool {
        self.whole && !is_common_target(&resource.api.group, &resource.kind)
            || inventory_kinds().contains(&resource.group_kind())
    }
}

/// Most workloads name objects of these kinds. Listing their metadata beside the workloads saves reading each one later.
pub(super) fn is_common_target(group: &str, kind: &str) -> bool {
    matches!((group, kind), ("", "ConfigMap" | "ServiceAccount"))
}

/// The kinds that Kubernetes' controllers create below an object of this kind.
fn created_below(kind: &GroupKind) -> &'static [(&'static str, &'static str)] {
    const POD: (&str, &str) = ("", "Pod");
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("apps", "Deployment") => &[("apps", "ReplicaSet"), POD],
        ("apps", "StatefulSet") => &[("", "PersistentVolumeClaim"), POD],
        ("batch", "CronJob") => &[("batch", "Job"), POD],
        ("apps", "DaemonSet" | "ReplicaSet") | ("batch", "Job") | ("", "ReplicationController") => &[POD],
        _ => &[],
    }
}
