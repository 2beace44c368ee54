use clap::Args;
use tenure_core::report::Outcome;
use tenure_declare::Input;
use tenure_declare::check::Context;

use crate::args::{Global, Manifests};
use crate::output;

/// Find mistakes in manifests: unknown fields, wrong types, and what would fail or leak once applied
#[derive(Args, Debug)]
#[command(after_help = "Examples:\n  tenure check -e prod\n  tenure check -Rf deploy/ --offline")]
pub struct Check {
    #[command(flatten)]
    manifests: Manifests,

    /// Ask no cluster, and check only what needs none
    #[arg(long, conflicts_with_all = ["from", "server"])]
    offline: bool,

    /// Also send each object as a dry run, which needs the right to patch it
    #[arg(long, conflicts_with = "from")]
    server: bool,
}

impl Check {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let mut manifest_sources = self.manifests.manifest_sources(global)?;
        let target = global.target(self.manifests.takes_stdin())?;
        let opening = (!self.offline).then(|| target.open_in_background());
        manifest_sources.inputs.inputs =
            manifest_sources.inputs.inputs.into_iter().map(Input::buffered).collect::<Result<_, _>>()?;
        let declared = manifest_sources.load()?;
        let (cluster, no_cluster) = match opening.map(|opening| opening.wait()).transpose() {
            Err(error) if error.is_no_cluster() && !self.server => (None, Some(error)),
            opened => (opened?, None),
        };
        let text_of = |name: &str| manifest_sources.inputs.text_of(name);
        let namespace = global.namespace().unwrap_or("default");
        let context = Context {
            cluster: None,
            namespace,
            disabled: &global.settings.disabled_checks,
            references: &global.settings.policy.rules.references,
            text_of: &text_of,
        };
        let (manifests, _) = declared.manifests(None)?;
        let dry_runs = cluster.as_ref().and_then(|it| it.writer()).filter(|_| self.server);
        let mut report = tenure_engine::check(cluster.as_deref(), manifests, context, dry_runs.as_deref())?;
        report.left_out.extend(no_cluster.map(|error| format!("the cluster: {error}")));
        output::check(global.output, &report)?;
        Ok(report.outcome())
    }
}
