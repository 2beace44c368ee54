use clap::Args;
use tenure_core::report::Outcome;
use tenure_engine::SideOptions;

use crate::args::Global;
use crate::output::{self, text};
use crate::progress;

const EXAMPLES: &str = "\
Examples:
  tenure compare context:staging/shop context:prod/shop
  tenure compare env:staging env:prod
  tenure compare last-night.snapshot context:prod";

/// Show what differs between two namespaces, clusters or snapshots
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Compare {
    /// `context:NAME`, `context:NAME/NAMESPACE`, `env:NAME`, or the path of a snapshot
    #[arg(value_name = "A")]
    a: String,
    /// As A
    #[arg(value_name = "B")]
    b: String,
}

impl Compare {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        anyhow::ensure!(
            !global.names_a_cluster(),
            "each side names its own cluster, so `compare` takes no --context, --from or -e"
        );
        let sides = [global.side(&self.a)?, global.side(&self.b)?];
        let options = SideOptions {
            namespace: global.namespace().filter(|_| !global.all_namespaces),
            all_namespaces: global.all_namespaces,
            selector: &global.parsed_selector(),
            classes: &global.settings.policy.classes,
        };
        let report = progress::during("Comparing", "", |_| tenure_engine::compare_sides(sides, &options))?;
        output::report(global.output, &report, text::compare::render)?;
        Ok(report.outcome())
    }
}
