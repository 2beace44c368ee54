//! The commands, one file each.

mod accept;
mod apply;
mod blame;
mod build;
mod check;
mod compare;
mod completions;
mod demo;
mod diff;
mod drift_report;
mod fix;
mod guard;
mod history;
mod impact;
mod init;
mod keep;
mod mcp;
mod orphans;
mod overview;
mod plan;
#[cfg(test)]
mod reference;
mod revert;
mod scan;
mod schema;
mod serve;
mod skills;
mod snapshot;
mod status;
mod tree;
mod why;

use std::path::Path;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tenure_core::report::Outcome;

use crate::args::Global;
use crate::output::{Format, ReportKind};

const EXIT_CODES: &str = "\
Exit codes:
  0  nothing is wrong, and everything was observed
  1  findings
  2  could not run
  3  no findings, but something could not be observed";

/// Is the cluster what you declared? If not, which field changed, and who wrote it?
#[derive(Debug, Parser)]
#[command(name = "tenure", version, after_help = EXIT_CODES, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Debug, Subcommand)]
enum Command {
    Diff(diff::Diff),
    Scan(scan::Scan),
    Compare(compare::Compare),
    Plan(plan::Plan),
    Fix(fix::Fix),
    Revert(revert::Revert),
    Keep(keep::Keep),
    Accept(accept::Accept),
    Blame(blame::Blame),
    History(history::History),
    Status(status::Status),
    Why(why::Why),
    Tree(tree::Tree),
    Impact(impact::Impact),
    Orphans(orphans::Orphans),
    Init(init::Init),
    Build(build::Build),
    Check(check::Check),
    Apply(apply::Apply),
    Snapshot(snapshot::Snapshot),
    Serve(serve::Serve),
    Guard(guard::Guard),
    Mcp(mcp::Mcp),
    Demo(demo::Demo),
    Schema(schema::Schema),
    Skills(skills::Skills),
    Completions(completions::Completions),
}

impl Cli {
    /// Exits after printing help, or the reason why the arguments are wrong.
    pub fn from_environment() -> Self {
        let program = std::env::args_os().next().unwrap_or_default();
        let is_plugin = Path::new(&program).file_stem().is_some_and(|name| name == "kubectl-tenure");
        let matches = overview::with_overview(Self::command())
            .bin_name(if is_plugin { "kubectl tenure" } else { "tenure" })
            .get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

pub fn run(Cli { command, mut global }: Cli) -> anyhow::Result<Outcome> {
    global.needs_files = matches!(command, Command::Plan(_) | Command::Keep(_) | Command::Fix(_))
        || matches!(global.output, Format::Sarif | Format::Junit);
    global.output.check(match command {
        Command::Diff(_) | Command::Scan(_) => ReportKind::Drift,
        Command::Plan(_) => ReportKind::Plan,
        Command::Check(_) => ReportKind::Check,
        Command::Tree(_) => ReportKind::Tree,
        _ => ReportKind::Other,
    })?;
    global.check_repeats(&Vec::from_iter(std::env::args_os()))?;
    // A broken tenure.toml must not stop the commands that have no use for it.
    let ignores_settings = matches!(
        command,
        Command::Init(_)
            | Command::Demo(_)
            | Command::Schema(_)
            | Command::Skills(_)
            | Command::Completions(_)
    );
    let global = &if ignores_settings { global } else { global.configured()? };
    match command {
        Command::Diff(command) => command.run(global),
        Command::Scan(command) => command.run(global),
        Command::Compare(command) => command.run(global),
        Command::Plan(command) => command.run(global),
        Command::Fix(command) => command.run(global),
        Command::Revert(command) => command.run(global),
        Command::Keep(command) => command.run(global),
        Command::Accept(command) => command.run(global),
        Command::Blame(command) => command.run(global),
        Command::History(command) => command.run(global),
        Command::Status(command) => command.run(global),
        Command::Why(command) => command.run(global),
        Command::Tree(command) => command.run(global),
        Command::Impact(command) => command.run(global),
        Command::Orphans(command) => command.run(global),
        Command::Init(command) => command.run(global),
        Command::Build(command) => command.run(global),
        Command::Check(command) => command.run(global),
        Command::Apply(command) => command.run(global),
        Command::Snapshot(command) => command.run(global),
        Command::Serve(command) => command.run(global),
        Command::Guard(command) => command.run(global),
        Command::Mcp(command) => command.run(global),
        Command::Demo(command) => command.run(global),
        Command::Skills(command) => command.run(global),
        Command::Schema(command) => command.run(),
        Command::Completions(command) => command.run(),
    }
}
