use clap::Args;
use tenure_core::report::Outcome;

use crate::args::{Global, OneObject};
use crate::output::{self, text};

/// Show what controls an object, and what deployed that
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  tenure why pod/web-6d4b8c7f9-x2x7q -n shop")]
pub struct Why {
    #[command(flatten)]
    object: OneObject,
}

impl Why {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let named = self.object.named(global, "why")?;
        let report = tenure_engine::why(&*global.target(false)?.open()?, &named)?;
        output::report(global.output, &report, text::why::render)?;
        Ok(report.heading.outcome())
    }
}
