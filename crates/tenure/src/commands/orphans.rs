use clap::Args;
use tenure_core::report::Outcome;

use crate::args::Global;
use crate::output::{self, text};
use crate::progress;

/// Find the objects that have lost their owner or their deployer
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  tenure orphans -A")]
pub struct Orphans {}

impl Orphans {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        global.refuse_selector("orphans")?;
        let cluster = global.target(false)?.open()?;
        let report =
            progress::during("Searching", "", |_| tenure_engine::orphans(&*cluster, global.all_namespaces));
        output::report(global.output, &report, text::orphans::render)?;
        Ok(report.outcome())
    }
}
