use clap::Args;
use tenure_core::plan::EffectKind;
use tenure_core::report::Outcome;
use tenure_declare::LoadError;
use tenure_engine::{Declared, DiffOptions, Error};

use crate::args::{Global, InSet, Sources};
use crate::{output, progress};

const EXAMPLES: &str = "\
Examples:
  tenure plan -Rf deploy/ --base origin/main
  tenure plan --repo . --base origin/main -o markdown
  tenure plan -e prod --fail-on rejected,loses-data";

/// Show what deploying would create, update and delete, and what follows from that. It writes nothing
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Plan {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    set: InSet,
    /// Also render this git revision, to find what has left the sources and what was different already
    #[arg(long, value_name = "REVISION", conflicts_with = "release")]
    base: Option<String>,
    /// Send each write as a dry run, which shows what validation and admission refuse. Needs the right to patch
    #[arg(long, conflicts_with = "from")]
    exact: bool,
    /// The effects that count as findings, or `none`
    #[arg(long, value_name = "EFFECTS", value_delimiter = ',', value_parser = effect,
        default_value = "rejected,conflict,overwrites,loses-data,breaks")]
    fail_on: Vec<FailOn>,
}

#[derive(Clone, Copy, Debug)]
struct FailOn(Option<EffectKind>);

fn effect(name: &str) -> Result<FailOn, String> {
    let found = EffectKind::ALL.into_iter().find(|kind| kind.name() == name);
    let names = EffectKind::ALL.map(EffectKind::name).join(", ");
    (found.is_some() || name == "none")
        .then_some(FailOn(found))
        .ok_or(format!("write none, or some of {names}"))
}

impl Plan {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let opening = global.target(self.sources.takes_stdin())?.open_in_background();
        let at_base =
            |revision| Ok::<_, anyhow::Error>(self.sources.manifest_sources(global)?.at_revision(revision)?);
        let base = self.base.as_deref().map(at_base).transpose()?;
        let declared = match self.sources.load(global) {
            // The change may have removed every manifest.
            Err(error)
                if base.is_some()
                    && matches!(error.downcast_ref(), Some(Error::Load(LoadError::NoObjects { .. })))
                    && self.sources.are_files(global) =>
            {
                Declared::Manifests(Vec::new(), Default::default())
            }
            loaded => loaded?,
        };
        let cluster = opening.wait()?;
        let dry_runs = cluster.writer().filter(|_| self.exact);
        let options = DiffOptions { dry_runs, ..self.sources.diff_options(global, &self.set) };
        let report = progress::during("Planning", "objects", |progress| {
            tenure_engine::plan(&*cluster, declared, base, options, &global.settings.policy, progress)
        })?;
        let findings = Vec::from_iter(self.fail_on.iter().filter_map(|it| it.0));
        output::plan(global.output, &report, &findings)?;
        Ok(report.outcome(&findings))
    }
}
