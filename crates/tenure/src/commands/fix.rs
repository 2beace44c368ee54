use std::io::{self, IsTerminal, Write};

use anyhow::{Context, ensure};
use clap::Args;
use jiff::Timestamp;
use tenure_core::drift::mend::Progress;
use tenure_core::drift::{Field, ObjectDiff, Terms, Verdict};
use tenure_core::report::Outcome;
use tenure_declare::settings;
use tenure_engine::mend::{Choice, Found};

use super::revert::RevertOptions;
use crate::args::{ChosenFindings, DriftFilter, Global};
use crate::output::text::mend::{self, Verb};
use crate::output::text::{self, field, style, words};
use crate::output::{self, Format, patch};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  tenure fix -Rf deploy/
  tenure fix --repo . --since 1d";

const KEYS: &str = "r reverts it in the cluster, k keeps it in the sources, a accepts it, s skips it, and q skips all the rest";

/// Go through the findings one by one, and revert, keep, accept or skip each
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES, mut_arg("recreate", |flag| flag.hide(true)))]
pub struct Fix {
    #[command(flatten)]
    findings: ChosenFindings,
    #[command(flatten)]
    filter: DriftFilter,
    #[command(flatten)]
    options: RevertOptions,
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Revert,
    Keep,
    Accept,
}

/// A field, or with `None` a whole object, and what to do about it.
type Answered<'c> = (&'c ObjectDiff, Option<&'c Field>, Answer);

impl Fix {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
        ensure!(
            has_terminal && global.output == Format::Text && !self.findings.sources.takes_stdin(),
            "`fix` asks on a terminal; elsewhere, use `tenure revert` or `tenure keep`"
        );
        let sources = self
            .findings
            .sources
            .manifest_sources(global)
            .ok()
            .filter(|_| !self.findings.sources.is_release());
        let opening = global.target(false)?.open_in_background();
        let (baseline, cluster) = (self.findings.baseline(global)?, opening.wait()?);
        let policy = self.filter.add_to(&global.settings.policy, &*cluster);
        let (found, all) = self.findings.find(global, &*cluster, baseline, &policy)?;
        let found = found.with_field_manager(self.options.field_manager.clone());
        let (answered, total) = ask_each(&found, &all, sources.is_some())?;
        let [to_revert, to_keep, to_accept] =
            [Answer::Revert, Answer::Keep, Answer::Accept].map(|answer| chosen(&answered, answer));
        let accepted = answered.iter().filter(|it| it.2 == Answer::Accept).count();
        let reason = if accepted > 0 { ask_reason()? } else { String::new() };

        let (revert, now) =
            (found.plan_revert(&to_revert, true), Timestamp::from_second(Timestamp::now().as_second())?);
        let kept = sources
            .filter(|_| !to_keep.diffs.is_empty())
            .map(|it| found.plan_keep(&to_keep, &it))
            .transpose()?;
        let planned = revert.report();
        let mut summary = text::gaps(&all.coverage().gaps);
        if !to_revert.diffs.is_empty() {
            summary += &format!("\n{}", mend::render(&planned, Verb::Revert, false, now));
        }
        if let Some(kept) = &kept {
            let patch = patch::of(&kept.drafts, &kept.secrets).unwrap_or_default();
            summary += &format!(
                "\n{}{}",
                patch::painted(&patch),
                mend::render(&kept.report, Verb::Keep, false, now)
            );
        }
        let file = &global.settings.accepted_file;
        if accepted > 0 {
            summary += &format!(
                "\n{} to accept in {}\n",
                words::count(accepted, "difference"),
                style::plain(&file.display().to_string())
            );
        }
        let reverts = planned.count(Progress::Planned);
        if reverts + kept.as_ref().map_or(0, |it| it.report.count(Progress::Planned)) + accepted == 0 {
            output::styled(
                &(summary + if total == 0 { "Nothing to fix\n" } else { "Nothing was changed\n" }),
            )?;
            return Ok(all.coverage().outcome(total > 0));
        }
        let writer =
            (reverts > 0).then(|| cluster.writer().context("a snapshot cannot be reverted")).transpose()?;
        output::styled(&summary)?;
        terminal::confirm("\nDo all this? [y/N] ", "nothing was changed")?;

        let mut reports = Vec::new();
        if let Some(writer) = writer {
            reports.push((self.options.execute(global, revert, &*writer)?, Verb::Revert));
        }
        if let Some(mut kept) = kept {
            super::keep::save(&mut kept);
            reports.push((kept.report, Verb::Keep));
        }
        output::styled(&String::from_iter(
            reports.iter().map(|(report, verb)| mend::outcome(report, *verb)),
        ))?;
        if accepted > 0 {
            settings::change_accepted(file, |it| {
                it.accept(&to_accept.diffs, None, Terms { reason: &reason, time: now, until: None })
            })?;
            output::styled(&format!("Accepted {}\n", words::count(accepted, "difference")))?;
        }
        let done = reports.iter().flat_map(|it| &it.0.objects).flat_map(|it| &it.fields);
        let done = done.filter(|it| it.outcome == Progress::Done && !it.ownership_only).count();
        Ok(all.coverage().outcome(done + accepted < total))
    }
}

/// Returns the answers other than "skip", and how many findings there are.
fn ask_each<'c>(
    found: &Found<'_>,
    all: &'c Choice,
    can_keep: bool,
) -> anyhow::Result<(Vec<Answered<'c>>, usize)> {
    let items = |diff: &'c ObjectDiff| {
        diff.drift().map(Some).chain(diff.differs_whole().then_some(None)).map(move |it| (diff, it))
    };
    let findings = Vec::from_iter(all.diffs.iter().filter(|it| it.has_drift()).flat_map(items));
    let mut answered = Vec::new();
    for (index, (diff, finding)) in findings.iter().copied().enumerate() {
        let mut object = diff.object.clone();
        found.names.mask_object(&mut object);
        let what = match finding {
            Some(finding) => field::render(std::slice::from_ref(finding), &[], Timestamp::now()),
            None if diff.verdict == Verdict::Extra => "  no longer declared\n".to_owned(),
            None if diff.deleted_by.is_empty() => "  missing\n".to_owned(),
            None => format!(
                "  deleted by {}\n",
                style::plain(&field::writers(&diff.deleted_by, Timestamp::now()))
            ),
        };
        output::styled(&format!("{}{}\n{what}", if index > 0 { "\n" } else { "" }, text::name(&object)))?;
        let keep = if can_keep && finding.is_some() { "[k]eep, " } else { "" };
        let question =
            format!("({}/{}) [r]evert, {keep}[a]ccept, [s]kip, [q]uit? ", index + 1, findings.len());
        let answer = loop {
            match terminal::ask(&question)?.context("nothing was changed")?.to_lowercase().as_str() {
                "r" => break Some(Answer::Revert),
                "k" if !keep.is_empty() => break Some(Answer::Keep),
                "a" => break Some(Answer::Accept),
                "s" => break None,
                "q" => return Ok((answered, findings.len())),
                "k" => {
                    writeln!(io::stderr(), "Only a field of an object from files or a checkout can be kept.")?
                }
                _ => writeln!(io::stderr(), "{KEYS}.")?,
            }
        };
        answered.extend(answer.map(|answer| (diff, finding, answer)));
    }
    Ok((answered, findings.len()))
}

fn chosen(answered: &[Answered<'_>], answer: Answer) -> Choice {
    let alike = Vec::from_iter(answered.iter().filter(|it| it.2 == answer));
    let narrow = |own: &[&Answered<'_>]| own[0].0.narrowed(|field| own.iter().any(|it| it.1 == field));
    Choice::of(alike.chunk_by(|a, b| a.0.object == b.0.object).map(narrow).collect())
}

fn ask_reason() -> anyhow::Result<String> {
    loop {
        let reason = terminal::ask("\nWhy is that accepted? ")?.context("nothing was changed")?;
        if !reason.is_empty() {
            return Ok(reason);
        }
    }
}
