use clap::Args;
use tenure_core::report::Outcome;

use crate::args::Global;
use crate::output::{self, text};
use crate::progress;

/// Find the objects that have lost their owner or their deployer
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  tenure orphans -A")]
pub struct Orphans {
    /// Also list the ConfigMaps, Secrets, claims and service accounts that nothing known uses
    #[arg(long)]
    unused: bool,
}

impl Orphans {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        global.refuse_selector("orphans")?;
        let cluster = global.target(false)?.open()?;
        let report = progress::during("Searching", "", |_| {
            tenure_engine::orphans(
                &*cluster,
                &global.settings.policy.rules,
                global.all_namespaces,
                self.unused,
            )
        });
        output::report(global.output, &report, text::orphans::render)?;
        Ok(report.outcome())
    }
}
