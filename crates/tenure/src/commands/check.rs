use clap::Args;
use tenure_core::report::Outcome;
use tenure_declare::Input;
use tenure_declare::check::Context;

use crate::args::{Global, Manifests};
use crate::{output, text};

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
        let mut unread = self.manifests.unread(global)?;
        let target = global.target(self.manifests.takes_stdin())?;
        let opening = (!self.offline).then(|| target.open_in_background());
        unread.inputs.inputs =
            unread.inputs.inputs.into_iter().map(Input::buffered).collect::<Result<_, _>>()?;
        let declared = unread.load()?;
        let (source, no_cluster) = match opening.map(|opening| opening.wait()).transpose() {
            Err(error) if error.is_no_cluster() && !self.server => (None, Some(error)),
            opened => (opened?, None),
        };
        let text_of = |wanted: &str| {
            let buffered = unread.inputs.inputs.iter().find_map(|input| match input {
                Input::Bytes { name, bytes } if name == wanted => {
                    Some(tenure_yaml::decode(bytes).into_owned())
                }
                _ => None,
            });
            buffered.or_else(|| tenure_declare::text_of_file(wanted))
        };
        let namespace = global.namespace().unwrap_or("default");
        let context = Context {
            cluster: None,
            namespace,
            disabled: &global.settings.disabled_checks,
            text_of: &text_of,
        };
        let (manifests, _) = declared.manifests(None)?;
        let mut report = tenure_engine::check(
            source.as_deref().map(|source| source as _),
            manifests,
            context,
            self.server,
        )?;
        report.left_out.extend(no_cluster.map(|error| format!("the cluster: {error}")));
        output::report(global.output, &report, text::check::render)?;
        Ok(report.outcome())
    }
}
