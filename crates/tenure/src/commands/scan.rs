use clap::Args;
use tenure_core::drift::Policy;
use tenure_core::report::Outcome;
use tenure_engine::Baseline;

use super::drift_report;
use crate::args::{DriftFilter, Global};

const EXAMPLES: &str = "\
Examples:
  tenure scan -A
  tenure scan -n shop --since 2h
  tenure scan -A --unmanaged
  tenure scan -A --context prod-eu --context prod-us -o markdown";

/// Find hand edits and stuck Helm releases from the cluster's own records, with no manifests
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Scan {
    #[command(flatten)]
    filter: DriftFilter,

    /// Also list the objects that a person made and nothing declares. They never change the exit code
    #[arg(long)]
    unmanaged: bool,
}

impl Scan {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        global.refuse_selector("scan")?;
        drift_report::run(global, global.open_all(false), |cluster, progress| {
            let baseline = Baseline::Records { all_namespaces: global.all_namespaces };
            let policy = Policy {
                list_unmanaged: self.unmanaged,
                ..self.filter.add_to(&global.settings.policy, &**cluster)
            };
            Ok(tenure_engine::drift_report(&**cluster, baseline, &policy, progress)?)
        })
    }
}
