use clap::Args;
use tenure_core::report::Outcome;

use crate::args::{Global, OneObject};
use crate::output::{self, text};
use crate::progress;

/// Show what deleting an object would break and delete. It deletes nothing
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  tenure impact statefulset/db -n shop")]
pub struct Impact {
    #[command(flatten)]
    object: OneObject,
}

impl Impact {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let named = self.object.named(global, "impact")?;
        let cluster = global.target(false)?.open()?;
        let report = progress::during("Searching", "", |_| {
            tenure_engine::impact(&*cluster, &global.settings.policy.rules, &named)
        })?;
        output::report(global.output, &report, text::impact::render)?;
        Ok(report.heading.outcome())
    }
}
