//! Prints reports in the format that `-o` asks for.
//!
//! | Format | Rendered by | For |
//! | --- | --- | --- |
//! | text | [`text`], which has a file for each kind of report | every report |
//! | JSON | the report's own `Serialize` | every report |
//! | Markdown | [`markdown`] | drift, a plan |
//! | SARIF, JUnit | [`sarif`] and [`junit`], from [`results`] | drift, a plan, a check |
//! | Mermaid, DOT | [`graph`] | a tree |
//!
//! To add a format, write a module here that turns a typed report into a `String`, and add a variant to [`Format`].
//! The compiler then asks which reports the format is for, in [`Format::check`], and [`drift`] or [`tree`] calls the
//! renderer. A renderer only chooses words and layout. It decides nothing about the cluster, and it reads the
//! report's fields, never the output of another renderer.

mod graph;
mod junit;
mod markdown;
pub mod patch;
mod results;
mod sarif;
mod stdout;
pub mod text;

use std::io::Write;

use anyhow::ensure;
use clap::ValueEnum;
use jiff::Timestamp;
use serde::Serialize;
use tenure_core::drift::DriftReport;
use tenure_core::plan::{EffectKind, PlanReport};
use tenure_core::questions::TreeReport;
use tenure_declare::check::CheckReport;

use self::results::Results;
pub use self::stdout::{raw, styled};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// For `diff`, `scan` and `plan`
    Markdown,
    /// For `check`, `diff`, `scan` and `plan`
    Sarif,
    /// For `check`, `diff`, `scan` and `plan`
    Junit,
    /// For `tree`
    Mermaid,
    /// For `tree`
    Dot,
}

/// What a command reports, as far as that limits its formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportKind {
    Drift,
    Plan,
    Check,
    Tree,
    Other,
}

impl Format {
    /// Refuses a format that has no renderer for this kind of report, before the command does any work.
    pub fn check(self, kind: ReportKind) -> anyhow::Result<()> {
        match self {
            Self::Text | Self::Json => {}
            Self::Markdown => ensure!(
                matches!(kind, ReportKind::Drift | ReportKind::Plan),
                "only `diff`, `scan` and `plan` print Markdown"
            ),
            Self::Sarif | Self::Junit => ensure!(
                matches!(kind, ReportKind::Drift | ReportKind::Plan | ReportKind::Check),
                "only `check`, `diff`, `scan` and `plan` print SARIF or JUnit"
            ),
            Self::Mermaid | Self::Dot => {
                ensure!(kind == ReportKind::Tree, "only `tree` prints Mermaid or DOT")
            }
        }
        Ok(())
    }
}

/// Prints the report as JSON if that is the format, and otherwise prints what `render` makes of it.
pub fn report<R: Serialize>(
    format: Format,
    report: &R,
    render: impl FnOnce(&R) -> String,
) -> anyhow::Result<()> {
    match format {
        Format::Json => raw(|out| {
            serde_json::to_writer_pretty(&mut *out, report)?;
            writeln!(out)
        }),
        _ => styled(&render(report)),
    }
}

/// Prints the drift of one or more clusters. JSON is made from `whole`, and the other formats from `clusters` and
/// from `unused`, the entries of the user's policy that matched nothing.
pub fn drift(
    format: Format,
    whole: &impl Serialize,
    clusters: &[DriftReport],
    unused: &[&String],
    now: Timestamp,
) -> anyhow::Result<()> {
    with_results(
        format,
        whole,
        || Results::of_drift(clusters, now),
        |_| match format {
            Format::Markdown => markdown::drift::render(clusters, unused, now),
            _ => text::drift::render_all(clusters, unused, now),
        },
    )
}

/// `findings` are the effects that make the command fail.
pub fn plan(format: Format, plan: &PlanReport, findings: &[EffectKind]) -> anyhow::Result<()> {
    let render = if format == Format::Markdown { markdown::plan::render } else { text::plan::render };
    with_results(format, plan, || Results::of_plan(plan, findings), render)
}

pub fn check(format: Format, check: &CheckReport) -> anyhow::Result<()> {
    with_results(format, check, || Results::of_check(check), text::check::render)
}

/// As [`report`], for one that can be SARIF or JUnit too.
fn with_results<R: Serialize>(
    format: Format,
    whole: &R,
    results: impl FnOnce() -> Results,
    render: impl FnOnce(&R) -> String,
) -> anyhow::Result<()> {
    match format {
        Format::Sarif => report(Format::Json, &sarif::document(&results()), |_| String::new()),
        Format::Junit => styled(&junit::document(&results()).to_string()?),
        _ => report(format, whole, render),
    }
}

pub fn tree(format: Format, tree: &TreeReport) -> anyhow::Result<()> {
    let render = match format {
        Format::Mermaid => graph::mermaid,
        Format::Dot => graph::dot,
        _ => text::tree::render,
    };
    report(format, tree, render)
}
