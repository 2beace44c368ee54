use std::io::Write;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use jiff::Timestamp;
use tenure_cluster::ClusterReader;
use tenure_core::apply::{ProtectedKind, StepState};
use tenure_core::deployers::apply_set::Subset;
use tenure_core::report::Outcome;
use tenure_declare::bundle;
use tenure_engine::Declared;
use tenure_engine::apply::{self, ApplyOptions};

use crate::args::{self, AllowEmpty, Global, InSet, Manifests};
use crate::output::{self, Format, text};
use crate::{progress, terminal};

const EXAMPLES: &str = "\
Examples:
  tenure apply -e prod
  tenure apply -Rf deploy/ -n shop --set shop-set --prune --yes --wait";

/// Show what differs, ask, and apply the manifests server-side as one set
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Apply {
    #[command(flatten)]
    manifests: Manifests,

    #[command(flatten)]
    set: InSet,

    /// Do not ask
    #[arg(short, long)]
    yes: bool,

    /// Apply only the build with this composite digest, as `build --out` printed it
    #[arg(long, value_name = "SHA256")]
    digest: Option<String>,

    /// Only show the plan
    #[arg(long, conflicts_with = "wait")]
    dry_run: bool,

    /// Delete what the set applied earlier and no longer declares
    #[arg(long)]
    prune: bool,

    /// Also prune these, which take more with them
    #[arg(long, value_name = "KINDS", value_delimiter = ',', requires = "prune")]
    allow_prune: Vec<AllowPrune>,

    #[command(flatten)]
    allow_empty: AllowEmpty,

    /// Take fields from other managers, and objects from other sets
    #[arg(long)]
    force_conflicts: bool,

    /// Wait until all is healthy, or something has failed for good
    #[arg(long)]
    wait: bool,

    /// How long to wait
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = args::duration, requires = "wait")]
    timeout: Duration,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum AllowPrune {
    Namespaces,
    Crds,
    /// PersistentVolumeClaims and PersistentVolumes
    Volumes,
}

impl Apply {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let name = self.set.required_for(global, "`apply`")?;
        let mut manifest_sources = self.manifests.manifest_sources(global)?;
        let unverified_inputs = manifest_sources.inputs.clone();
        let verified = bundle::verify(&mut manifest_sources.inputs)?;
        if let Some(digest) = &self.digest {
            ensure!(
                verified.is_only(digest) && !manifest_sources.has_charts(),
                "the input is not the one build with the digest {digest}"
            );
        }
        let mut options = self.options(global, verified.is_partial)?;
        let declared = manifest_sources.load()?;
        if self.prune {
            options.omissions = self.allow_empty.omissions(&unverified_inputs, &declared)?;
            for (folder, _) in &verified.bundles {
                options.omissions.extend(bundle::omissions(folder)?);
            }
        }
        // The sources may change while the user reads the plan. An apply that changes nothing leaves no mark on the
        // ApplySet parent, so a reverted edit shows only in the files. They are loaded again after the question.
        let can_reload = self.prune && !self.yes && !manifest_sources.has_stream();
        let names_before = can_reload.then(|| declared.names());
        let target = global.target(self.manifests.takes_stdin())?;
        let cluster = target.open()?;
        let writer = cluster.writer().context("`apply` needs a cluster, not a snapshot")?;
        let policy = &global.settings.policy;
        let plan =
            progress::during("Planning", "", |_| apply::plan(&*writer, declared, &name, policy, options))?;

        let is_text = global.output == Format::Text;
        let shown =
            text::apply::verified(&verified.bundles) + &text::apply::plan(&plan.report, Timestamp::now());
        if is_text {
            output::styled(&shown)?;
        }
        if self.dry_run || plan.report.has(StepState::Blocked) {
            output::report(global.output, &plan.report, |_| String::new())?;
            return Ok(plan.report.outcome());
        }
        if !self.yes && plan.report.has(StepState::Planned) {
            let question =
                format!("{}\n{}", if is_text { "" } else { &shown }, text::apply::question(&plan.report));
            terminal::confirm(&question, "nothing was applied")?;
            if let Some(before) = names_before {
                ensure!(
                    manifest_sources.load()?.names() == before,
                    "the sources declare other objects than when the plan was made, so nothing was applied"
                );
            }
        }

        let applied =
            Declared::Manifests(if self.wait { plan.manifests() } else { Vec::new() }, Default::default());
        let has_writes = plan.report.has(StepState::Planned);
        // Each write is printed as it finishes, so that a run which is killed has said how far it got.
        let mut report = plan.execute(&|step| {
            let line = text::apply::ended(step);
            _ = if is_text {
                output::styled(&line).is_ok()
            } else {
                write!(anstream::stderr(), "{line}").is_ok()
            };
        });
        if is_text && (has_writes || report.has(StepState::Failed)) {
            output::styled(&text::apply::outcome(&report))?;
        }
        if self.wait && !report.has(StepState::Failed) {
            let ask = |cluster: &dyn ClusterReader| {
                tenure_engine::status_of_declared(
                    cluster,
                    &global.settings.policy.rules,
                    applied.clone(),
                    None,
                )
            };
            report.status = Some(progress::during("Waiting", "settled", |progress| {
                tenure_engine::wait(&target, cluster, self.timeout, progress, ask)
            })?);
        }
        output::report(global.output, &report, |report| {
            report
                .status
                .as_ref()
                .map(|status| format!("\n{}", text::status::render(status)))
                .unwrap_or_default()
        })?;
        Ok(report.outcome())
    }

    fn options(&self, global: &Global, is_part_of_build: bool) -> anyhow::Result<ApplyOptions> {
        let protected = |consent: &AllowPrune| match consent {
            AllowPrune::Namespaces => ProtectedKind::Namespaces,
            AllowPrune::Crds => ProtectedKind::Definitions,
            AllowPrune::Volumes => ProtectedKind::Volumes,
        };
        let options = ApplyOptions {
            force: self.force_conflicts,
            prune: self.prune,
            consent: self.allow_prune.iter().map(protected).collect(),
            subset: Subset { is_part_of_build, ..self.manifests.subset(global, &self.set) },
            omissions: Vec::new(),
        };
        options.check()?;
        ensure!(
            self.yes || self.dry_run || !self.manifests.takes_stdin(),
            "with manifests on standard input there is no way to ask; add --yes or --dry-run"
        );
        Ok(options)
    }
}
