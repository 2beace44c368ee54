//! Makes the cluster what is declared: first a plan that writes nothing, then the writes, then pruning.

mod dry_run;
mod execute;
mod parent;
mod plan;
mod prune;
mod validate;

use tenure_cluster::ClusterWriter;
use tenure_core::apply::{ApplyReport, ProtectedKind, PruneCandidate, Step};
use tenure_core::deployers::apply_set::{ApplySet, Membership, Parent, PartialSet, Subset};
use tenure_core::discovery::Resource;
use tenure_core::manifest::Manifest;
use tenure_declare::Omission;

pub use plan::plan;

/// Told of each write as it ends, from any thread.
pub type Ended<'e> = &'e (dyn Fn(&Step) + Sync);

#[derive(Clone, Debug, Default)]
pub struct ApplyOptions {
    /// Take fields from other managers, and objects from other sets.
    pub force: bool,
    pub prune: bool,
    pub consent: Vec<ProtectedKind>,
    pub subset: Subset,
    /// Signs that objects are undeclared by accident. With any, a plan that would prune is refused.
    pub omissions: Vec<Omission>,
}

impl ApplyOptions {
    /// Refuses to prune from a part of the set. [`plan`] does so too; a caller can ask before it reads or connects.
    pub fn check(&self) -> Result<(), PartialSet> {
        if self.prune { self.subset.allow_prune() } else { Ok(()) }
    }
}

pub struct Plan<'s> {
    cluster: &'s dyn ClusterWriter,
    set: ApplySet,
    options: ApplyOptions,
    /// Its first steps are those of `items`, in the same order.
    pub report: ApplyReport,
    items: Vec<Item>,
    candidates: Vec<PruneCandidate>,
    /// The parent as the plan read it, or as this run last wrote it.
    parent: Parent,
}

/// A declared object.
struct Item {
    manifest: Manifest,
    resource: Resource,
    membership: Membership,
    /// What is applied first, so that its replica count stays.
    handover: Option<String>,
}

impl Plan<'_> {
    pub fn manifests(&self) -> Vec<Manifest> {
        self.items.iter().map(|item| item.manifest.clone()).collect()
    }
}
