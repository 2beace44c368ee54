use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use tenure_core::report::Outcome;

use super::Cli;
use crate::output;

/// Print a completion script for your shell
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  source <(tenure completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> anyhow::Result<Outcome> {
        // The generator panics when it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tenure", &mut script);
        output::raw(|out| out.write_all(&script))?;
        Ok(Outcome::Clean)
    }
}
