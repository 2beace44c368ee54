use clap::{ArgGroup, Args};
use jiff::Timestamp;
use tenure_core::report::Outcome;
use tenure_engine::DiffOptions;

use crate::args::{Global, Sources};
use crate::{output, progress, text};

const EXAMPLES: &str = "\
Examples:
  tenure diff -Rf deploy/
  tenure diff -k overlays/prod --context prod
  helm template shop ./chart | tenure diff -n shop -f -";

/// Compare manifests with the cluster, and name who wrote each field that differs
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("source").required(true).multiple(true))]
pub struct Diff {
    #[command(flatten)]
    sources: Sources,

    /// Also list the fields added by managers that could be people or controllers
    #[arg(long)]
    unclassed: bool,
}

impl Diff {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let opening = global.target(self.sources.takes_stdin()).open_in_background();
        let manifests = tenure_declare::load(&self.sources.inputs(global))?;
        let source = opening.wait()?;
        let options = DiffOptions { list_unclassed: self.unclassed };
        let report = progress::during("Comparing", "objects", |progress| {
            tenure_engine::diff(&*source, manifests, &options, progress)
        })?;
        output::report(global.output, &report, |report| text::drift::render(report, Timestamp::now()))?;
        Ok(report.outcome())
    }
}
