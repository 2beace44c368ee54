use std::io::{IsTerminal, Write};

use anyhow::ensure;
use clap::Args;
use jiff::Timestamp;
use tenure_core::report::Outcome;
use tenure_engine::mend::Kept;

use crate::args::{ChosenFindings, DriftFilter, Global};
use crate::output::text::mend::{self as text, Verb};
use crate::output::{self, Format, patch};
use crate::progress;

const EXAMPLES: &str = "\
Examples:
  tenure keep -Rf deploy/ | git apply
  tenure keep deploy/web -k overlays/prod --path spec.replicas --write
  tenure keep --repo . --write";

/// Put the live values into the manifests, an overlay or a chart's values. It prints a patch, and needs no right to write
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Keep {
    #[command(flatten)]
    findings: ChosenFindings,
    #[command(flatten)]
    filter: DriftFilter,
    /// Change the files, instead of printing a patch
    #[arg(long)]
    write: bool,
}

impl Keep {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        ensure!(
            !self.findings.sources.is_release(),
            "`keep` edits files, not a release's record; declare its chart in tenure.toml"
        );
        let sources = self.findings.sources.manifest_sources(global)?;
        let opening = global.target(self.findings.sources.takes_stdin())?.open_in_background();
        let (baseline, cluster) = (self.findings.baseline(global)?, opening.wait()?);
        let policy = self.filter.add_to(&global.settings.policy, &*cluster);
        let (found, choice) = self.findings.find(global, &*cluster, baseline, &policy)?;
        let mut kept = progress::during("Proving edits", "", |_| found.plan_keep(&choice, &sources))?;
        if self.write {
            save(&mut kept);
        } else {
            add_patch(&mut kept);
        }
        let (report, shown) = (
            &kept.report,
            text::render(&kept.report, Verb::Keep, self.findings.has_path(), Timestamp::now()),
        );
        if self.write || global.output == Format::Json {
            output::report(global.output, report, |_| shown)?;
            return Ok(report.outcome());
        }
        // Standard output holds the patch alone, so that it can be piped.
        let patch = report.patch.as_deref().unwrap_or_default();
        match std::io::stdout().is_terminal() {
            true => output::styled(&patch::painted(patch))?,
            false => output::raw(|out| out.write_all(patch.as_bytes()))?,
        }
        write!(anstream::stderr(), "{}{shown}", if patch.is_empty() { "" } else { "\n" })?;
        let here = std::env::current_dir()?.canonicalize()?;
        if kept.drafts.iter().any(|(file, _)| !file.starts_with(&here)) {
            writeln!(
                anstream::stderr(),
                "Run `git apply` at the top of the checkout: it skips files outside its own folder."
            )?;
        }
        Ok(report.outcome())
    }
}

pub fn save(kept: &mut Kept) {
    let failure = kept.drafts.save().err();
    kept.report.objects.iter_mut().for_each(|object| object.end(failure.as_deref()));
}

fn add_patch(kept: &mut Kept) {
    match patch::of(&kept.drafts, &kept.secrets) {
        Ok(patch) => kept.report.patch = Some(patch),
        Err(reason) => {
            let reason = format!("{reason}; use --write");
            kept.report.objects.iter_mut().for_each(|object| object.skip_planned(&reason));
        }
    }
}
