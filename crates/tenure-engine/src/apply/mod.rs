//! `tenure apply`: first a plan that writes nothing, then the writes, then pruning.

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

/// Called with each step as its write ends, from any thread.
pub type OnStepEnded<'e> = &'e (dyn Fn(&Step) + Sync);

#[derive(Clone, Debug, Default)]
pub struct ApplyOptions {
    /// Take fields from other field managers, and objects from other sets.
    pub force: bool,
    pub prune: bool,
    pub consent: Vec<ProtectedKind>,
    pub subset: Subset,
    /// Evidence that objects were left out of the manifests by accident. If there is any, a plan that would prune is
    /// refused.
    pub omissions: Vec<Omission>,
}

impl ApplyOptions {
    /// Refuses to prune if only a part of the set is declared. [`plan`] checks this too, but a caller can check before
    /// it reads manifests or connects.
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

/// What the plan keeps of a declared object in order to write it.
struct Item {
    manifest: Manifest,
    resource: Resource,
    membership: Membership,
    /// A partial object to apply first, under another field manager, so that the replica count stays while it passes to
    /// an autoscaler.
    handover: Option<String>,
}

impl Plan<'_> {
    pub fn manifests(&self) -> Vec<Manifest> {
        self.items.iter().map(|item| item.manifest.clone()).collect()
    }
}
