//! Makes the cluster what is declared: first a plan that writes nothing, then the writes, then pruning.

mod execute;
mod parent;
mod plan;
mod prune;
mod rehearsal;
mod validate;

use tenure_cluster::Source;
use tenure_core::apply::{ApplyReport, Guarded, Leftover, Parent, Set, Standing, Step};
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
    pub consent: Vec<Guarded>,
    /// Only some of the set's objects are declared, so nothing can be said of the rest.
    pub is_partial: bool,
    /// Signs that objects are undeclared by accident. With any, a plan that would prune is refused.
    pub omissions: Vec<Omission>,
}

pub struct Plan<'s> {
    source: &'s dyn Source,
    set: Set,
    options: ApplyOptions,
    /// Its first steps are those of `items`, in the same order.
    pub report: ApplyReport,
    items: Vec<Item>,
    leftovers: Vec<Leftover>,
    /// The parent as the plan read it, or as this run last wrote it.
    parent: Parent,
}

/// A declared object.
struct Item {
    manifest: Manifest,
    resource: Resource,
    standing: Standing,
    /// What is applied first, so that its replica count stays.
    handover: Option<String>,
}

impl Plan<'_> {
    pub fn manifests(&self) -> Vec<Manifest> {
        self.items.iter().map(|item| item.manifest.clone()).collect()
    }
}
