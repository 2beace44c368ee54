use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, ensure};
use clap::Args;
use jiff::Timestamp;
use tenure_cluster::ClusterWriter;
use tenure_core::drift::mend::{MendReport, Progress, Undo};
use tenure_core::report::Outcome;
use tenure_declare::saving;
use tenure_engine::OpenCluster;
use tenure_engine::mend::{self, Restore};

use crate::args::{ChosenFindings, DriftFilter, Global};
use crate::output::text::mend::{self as text, Verb};
use crate::output::{self, Format};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  tenure revert deploy/web -n shop --path spec.replicas
  tenure revert -Rf deploy/ --recreate --dry-run
  tenure revert --repo . --since 2h --yes";

/// Undo edits in the cluster, field by field, and hand the fields back to their deployer. With no sources, those that `scan` finds
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Revert {
    #[command(flatten)]
    findings: ChosenFindings,
    #[command(flatten)]
    filter: DriftFilter,
    #[command(flatten)]
    options: RevertOptions,
    /// Only show the plan. This needs no right to write
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Bring back what an earlier revert has replaced, from the file that it named
    #[arg(long, value_name = "FILE", conflicts_with_all = ["objects", "path", "files", "kustomize", "repo", "release", "recreate", "since", "by"])]
    undo: Option<PathBuf>,
}

#[derive(Args, Debug)]
pub struct RevertOptions {
    /// Also make missing objects again
    #[arg(long)]
    pub recreate: bool,
    /// The field manager of your server-side apply. It gets the fields of an object that no longer shows its deployer
    #[arg(long, value_name = "NAME")]
    pub field_manager: Option<String>,
    /// Also save the Secret values that are replaced, so that `--undo` can bring them back
    #[arg(long)]
    save_secrets: bool,
}

impl Revert {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let takes_stdin = self.findings.sources.takes_stdin();
        ensure!(
            self.yes || self.dry_run || !takes_stdin,
            "with manifests on standard input there is no way to ask; add --yes or --dry-run"
        );
        let opening = global.target(takes_stdin)?.open_in_background();
        if let Some(file) = &self.undo {
            let (undo, cluster) = (read_undo(file)?, opening.wait()?);
            let restore = Restore::plan(&*cluster, &undo);
            return self.carry_out(global, &cluster, Verb::Undo, restore.report(), |writer| {
                Ok(restore.execute(writer))
            });
        }
        let (baseline, cluster) = (self.findings.baseline(global)?, opening.wait()?);
        let policy = self.filter.add_to(&global.settings.policy, &*cluster);
        let (found, choice) = self.findings.find(global, &*cluster, baseline, &policy)?;
        let found = found.with_field_manager(self.options.field_manager.clone());
        let revert = found.plan_revert(&choice, self.options.recreate);
        self.carry_out(global, &cluster, Verb::Revert, revert.report(), |writer| {
            self.options.execute(global, revert, writer)
        })
    }

    /// Shows the plan, asks, and writes.
    fn carry_out(
        &self,
        global: &Global,
        cluster: &OpenCluster,
        verb: Verb,
        plan: MendReport,
        execute: impl FnOnce(&dyn ClusterWriter) -> anyhow::Result<MendReport>,
    ) -> anyhow::Result<Outcome> {
        let (now, is_text) = (Timestamp::now(), global.output == Format::Text);
        if self.dry_run || plan.count(Progress::Planned) == 0 {
            output::report(global.output, &plan, |plan| {
                text::render(plan, verb, self.findings.has_path(), now)
            })?;
            return Ok(plan.outcome());
        }
        let writer = cluster.writer().context("`revert` needs a cluster; with a snapshot, add --dry-run")?;
        let shown = text::render(&plan, verb, false, now);
        if is_text {
            output::styled(&shown)?;
        }
        if !self.yes {
            terminal::confirm(
                &format!("{}\nWrite this? [y/N] ", if is_text { "" } else { &shown }),
                "nothing was written",
            )?;
        }
        let report = execute(&*writer)?;
        output::report(global.output, &report, |report| text::outcome(report, verb))?;
        Ok(report.outcome())
    }
}

impl RevertOptions {
    /// Saves what the revert replaces, says how to get that back, and then writes.
    pub fn execute(
        &self,
        global: &Global,
        revert: mend::Revert<'_>,
        writer: &dyn ClusterWriter,
    ) -> anyhow::Result<MendReport> {
        let (undo, lacks_secrets) = revert.undo(self.save_secrets);
        let file = (!undo.objects.is_empty())
            .then(|| save(&undo))
            .transpose()?
            .map(|file| file.display().to_string());
        if let Some(file) = &file {
            let words = ["revert", "--undo", file, "--context", &undo.context].map(str::to_owned);
            writeln!(
                anstream::stderr(),
                "To undo: {}",
                terminal::command_line(words.into_iter().chain(global.access_flags()))
            )?;
        }
        if lacks_secrets {
            writeln!(
                anstream::stderr(),
                "The Secret values that are replaced are not saved, as --save-secrets was not given."
            )?;
        }
        Ok(MendReport { undo: file, ..revert.execute(writer) })
    }
}

fn save(undo: &Undo) -> anyhow::Result<PathBuf> {
    let configured = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let state = configured.or_else(|| Some(env::home_dir()?.join(".local").join("state")));
    let folder = state
        .context("there is no home folder in which to save what is replaced; set XDG_STATE_HOME")?
        .join("tenure")
        .join("reverts");
    let file =
        folder.join(format!("{}-{}.json", Timestamp::now().strftime("%Y%m%d-%H%M%S"), std::process::id()));
    let text = serde_json::to_string_pretty(undo)?;
    match fs::create_dir_all(&folder).and_then(|()| saving::replace_privately(&file, &text)) {
        Ok(()) => Ok(file),
        Err(cause) => anyhow::bail!(
            "{}: {cause}; nothing was written, as it could not have been undone",
            file.display()
        ),
    }
}

/// serde's own message is left out, as it could quote a Secret's value.
fn read_undo(file: &Path) -> anyhow::Result<Undo> {
    let name = file.display();
    let text = tenure_declare::text_of_file(&file.to_string_lossy())
        .with_context(|| format!("{name}: no such file"))?;
    let version = text.parse::<serde_json::Value>().ok().and_then(|it| it["version"].as_u64()).unwrap_or(0);
    ensure!(
        version <= Undo::VERSION.into(),
        "{name}: its version is {version}, and this Tenure reads up to {}; upgrade Tenure",
        Undo::VERSION
    );
    serde_json::from_str(&text).map_err(|error| {
        anyhow::anyhow!("{name}:{}: this is not a file that `tenure revert` has saved", error.line())
    })
}
