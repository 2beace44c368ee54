//! Makes the cluster what is declared: first a plan that writes nothing, then the writes, then pruning.

mod execute;
mod plan;
mod prune;
mod rehearsal;
mod validate;

use tenure_cluster::Source;
use tenure_core::apply::{ApplyReport, Extent, Guarded, Leftover, Set, Standing};
use tenure_core::discovery::Resource;
use tenure_core::manifest::Manifest;

pub use plan::plan;

#[derive(Clone, Debug, Default)]
pub struct ApplyOptions {
    /// Take fields from other managers, and objects from other sets.
    pub force: bool,
    pub prune: bool,
    pub consent: Vec<Guarded>,
    /// Only some of the set's objects are declared, so nothing can be said of the rest.
    pub is_partial: bool,
}

pub struct Plan<'s> {
    source: &'s dyn Source,
    set: Set,
    options: ApplyOptions,
    /// Its first steps are those of `items`, in the same order.
    pub report: ApplyReport,
    items: Vec<Item>,
    leftovers: Vec<Leftover>,
    /// What the parent records now.
    recorded: Option<Extent>,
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
