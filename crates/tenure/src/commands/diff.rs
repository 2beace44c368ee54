use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Context;
use clap::Args;
use parking_lot::Mutex;
use tenure_core::report::Outcome;
use tenure_engine::{Baseline, Declared, DiffOptions};

use super::drift_report;
use crate::args::{DriftFilter, Global, InSet, Sources};

const EXAMPLES: &str = "\
Examples:
  tenure diff -Rf deploy/
  tenure diff -k overlays/prod --context prod
  tenure diff --repo .
  tenure diff -e prod
  tenure diff --release shop/web
  helm template shop ./chart | tenure diff -n shop -f -";

/// Compare manifests, a checkout of Flux or Argo CD, or a Helm release with the cluster, and name who wrote each field that differs
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Diff {
    #[command(flatten)]
    sources: Sources,

    #[command(flatten)]
    filter: DriftFilter,

    /// Let a server-side dry run settle declared fields, where webhooks rewrite them. Needs the right to patch
    #[arg(long, conflicts_with = "from")]
    exact: bool,

    #[command(flatten)]
    set: InSet,

    /// Leave out the objects that exist without the set's label
    #[arg(long)]
    owned: bool,
}

impl Diff {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        if self.owned {
            self.set.required_for(global, "--owned")?;
        }
        let options = DiffOptions { owned: self.owned, ..self.sources.diff_options(global, &self.set) };
        let mut openings = global.open_all(self.sources.takes_stdin());
        let mut declared = self.sources.load(global)?;
        if let Declared::Repos(repos, _) = &mut declared
            && !repos.sources.destinations.is_empty()
        {
            let hub = global.target(true)?.open()?;
            let others = repos.sources.destinations.values().filter(|it| **it != hub.about().context);
            openings.extend(global.open_destinations(BTreeSet::from_iter(others).into_iter())?);
            repos.hub = Some(Arc::new(hub));
        }
        // Each cluster consumes a copy of the manifests. With one cluster, `vec!` moves them and copies nothing.
        let copies = Mutex::new(vec![declared; openings.len()]);
        drift_report::run(global, openings, |cluster, progress| {
            let declared = copies.lock().pop().context("a cluster was asked twice")?;
            let options =
                DiffOptions { dry_runs: cluster.writer().filter(|_| self.exact), ..options.clone() };
            let policy = self.filter.add_to(&global.settings.policy, &**cluster);
            Ok(tenure_engine::drift_report(
                &**cluster,
                Baseline::Sources(declared, options),
                &policy,
                progress,
            )?)
        })
    }
}
