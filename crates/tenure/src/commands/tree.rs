use clap::Args;
use tenure_core::report::Outcome;

use crate::args::{Global, OneObject};
use crate::{output, progress};

/// Show all that an object owns or manages, with the health of each, and what it uses and is used by
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  tenure tree deploy/web -n shop\n  tenure tree kustomization/apps -n flux-system -o mermaid"
)]
pub struct Tree {
    #[command(flatten)]
    object: OneObject,
}

impl Tree {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let named = self.object.named(global, "tree")?;
        let cluster = global.target(false)?.open()?;
        let report = progress::during("Searching", "", |_| {
            tenure_engine::tree(&*cluster, &global.settings.policy.rules, &named)
        })?;
        output::tree(global.output, &report)?;
        Ok(report.heading.outcome())
    }
}
