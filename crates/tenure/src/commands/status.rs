use std::time::Duration;

use anyhow::ensure;
use clap::Args;
use tenure_cluster::ClusterReader;
use tenure_core::naming::Named;
use tenure_core::questions::StatusReport;
use tenure_core::report::Outcome;

use crate::args::{self, Global, InSet, Sources};
use crate::output::{self, text};
use crate::progress;

const EXAMPLES: &str = "\
Examples:
  tenure status deploy/web -n shop
  tenure status deployments,statefulsets -A
  tenure status release/shop
  tenure status -n shop
  kubectl apply -Rf deploy/ && tenure status -Rf deploy/ --wait --timeout 10m";

/// Tell whether objects are healthy, and if not, the most specific cause
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Status {
    /// TYPE/NAME…, TYPE NAME…, or TYPE for all of a type. With none, what is broken in the namespace
    #[arg(value_name = "OBJECT", conflicts_with_all = ["files", "kustomize", "repo", "only", "release", "owned"])]
    objects: Vec<String>,

    #[command(flatten)]
    sources: Sources,

    #[command(flatten)]
    set: InSet,

    /// Leave out what exists without the set's label, unless it belongs to something that has it
    #[arg(long)]
    owned: bool,

    /// Wait until all is healthy, or something has failed for good
    #[arg(long, conflicts_with = "from")]
    wait: bool,

    /// How long to wait
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = args::duration, requires = "wait")]
    timeout: Duration,
}

impl Status {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let named = Named::parse(&self.objects)?;
        let has_sources = named.is_empty() && self.sources.is_given(global);
        ensure!(has_sources || !self.owned, "--owned needs sources: give -f, -k, -e, --repo or --release");
        let owned_by_set = self.owned.then(|| self.set.required_for(global, "--owned")).transpose()?;
        let selection = global.selection();
        selection.check(&named)?;
        let target = global.target(self.sources.takes_stdin())?;
        let opening = target.clone().open_in_background();
        let declared = has_sources.then(|| self.sources.load(global)).transpose()?;
        let cluster = opening.wait()?;
        let rules = &global.settings.policy.rules;
        let ask = |cluster: &dyn ClusterReader| -> anyhow::Result<StatusReport> {
            Ok(match &declared {
                Some(declared) => tenure_engine::status_of_declared(
                    cluster,
                    rules,
                    declared.clone(),
                    owned_by_set.as_ref(),
                )?,
                None => tenure_engine::status(cluster, rules, &named, &selection)?,
            })
        };
        let report = if self.wait {
            progress::during("Waiting", "settled", |progress| {
                tenure_engine::wait(&target, cluster, self.timeout, progress, ask)
            })?
        } else {
            progress::during("Reading", "", |_| ask(&*cluster))?
        };
        output::report(global.output, &report, text::status::render)?;
        Ok(report.outcome())
    }
}
