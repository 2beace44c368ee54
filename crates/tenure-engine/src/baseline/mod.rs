//! What the cluster is compared with, and how that becomes a list of declared objects.
//!
//! `sources` covers what the user points at: manifests, charts, Helm releases, and the checkouts of `repos`. `records` covers what the cluster
//! itself remembers. A new kind of source that needs the cluster becomes a variant of [`Declared`]; one that needs
//! only files or a program is an `Input` of `tenure-declare`.

mod base;
mod charts;
mod manifest_sources;
pub(crate) mod records;
mod repos;
mod sources;

use std::sync::Arc;

use tenure_cluster::{ClusterReader, ClusterWriter};
use tenure_core::declaration::DeclaredObject;
use tenure_core::deployers::apply_set::{ApplySet, SetName, Subset};
use tenure_core::drift::Findings;
use tenure_core::ownership::Object;

pub use self::base::Base;
pub use self::manifest_sources::ManifestSources;
pub(crate) use self::repos::{Compared, list_live_managers};
pub use self::repos::{RepoSources, Repos};
pub use self::sources::{Charts, Declared};

#[derive(Clone)]
pub enum Baseline {
    /// The cluster's own records, as for `scan`: Helm releases, last-applied annotations, and the lists of Flux and
    /// Argo CD.
    Records { all_namespaces: bool },
    /// What the user points at, as for `diff`.
    Sources(Declared, DiffOptions),
}

#[derive(Clone, Default)]
pub struct DiffOptions {
    /// For `--exact`: asks this server, by a dry run, what it would make of each declaration.
    pub dry_runs: Option<Arc<dyn ClusterWriter>>,
    pub set: Option<SetName>,
    /// Leave out the objects that the set has not marked.
    pub owned: bool,
    pub subset: Subset,
    /// Keep the live objects that may need mending.
    pub keeps_live: bool,
}

impl DiffOptions {
    pub(crate) fn apply_set(&self, reader: &dyn ClusterReader) -> Option<ApplySet> {
        self.set.as_ref().map(|name| ApplySet::new(name, &reader.about().namespace))
    }
}

/// A baseline after its sources or records have been read.
#[derive(Default)]
pub(crate) struct Resolved<'r> {
    /// The objects to read and judge.
    pub objects: Vec<DeclaredObject<'r>>,
    /// What is known already, such as that a release is absent or cannot be read.
    pub findings: Findings,
    /// The Kustomizations, HelmReleases and Applications, if resolving had to list them.
    pub managers: Option<Vec<Object>>,
    /// Set if the sources have a checkout.
    pub checkouts: Option<Compared>,
}
