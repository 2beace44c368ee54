//! The flags with which `revert`, `keep` and `fix` choose among the findings.

use clap::Args;
use tenure_cluster::ClusterReader;
use tenure_core::drift::Policy;
use tenure_core::naming::Named;
use tenure_engine::Baseline;
use tenure_engine::mend::{Choice, Found};

use super::{Global, InSet, Sources};
use crate::progress;

#[derive(Args, Debug)]
pub struct ChosenFindings {
    /// Only these objects: TYPE/NAME…, TYPE NAME…, or TYPE
    #[arg(value_name = "OBJECT")]
    objects: Vec<String>,
    /// Only this field and what lies under it; `*` stands for any text
    #[arg(long)]
    path: Option<String>,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    set: InSet,
}

impl ChosenFindings {
    /// The sources, or with none the baseline of `scan`.
    pub fn baseline(&self, global: &Global) -> anyhow::Result<Baseline> {
        if !self.sources.is_given(global) {
            anyhow::ensure!(!global.has_selector(), "a label selector needs manifests to select from");
            return Ok(Baseline::Records { all_namespaces: global.all_namespaces });
        }
        Ok(Baseline::Sources(self.sources.load(global)?, self.sources.diff_options(global, &self.set)))
    }

    pub fn find<'r>(
        &self,
        global: &Global,
        cluster: &'r dyn ClusterReader,
        baseline: Baseline,
        policy: &'r Policy,
    ) -> anyhow::Result<(Found<'r>, Choice)> {
        let named = Named::parse(&self.objects)?;
        let found = progress::during("Comparing", "objects", |progress| {
            Found::new(cluster, baseline, policy, progress)
        })?;
        let choice = found.choose(&named, global.namespace(), self.path.clone().map(Into::into))?;
        Ok((found, choice))
    }

    pub fn has_path(&self) -> bool {
        self.path.is_some()
    }
}
