//! The `tenure` command: arguments in, rendered reports out.
//!
//! [`args`] has the shared flags, [`commands`] has a file for each command, and [`output`] has every output format.
//! A command calls `tenure_engine` and prints the report. Rules about Kubernetes belong in `tenure_core`.

mod args;
mod commands;
mod output;
mod progress;
mod terminal;

use std::io::Write;
use std::process::ExitCode;

use tenure_core::report::Outcome;

use crate::output::text::style;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // By default, freed memory is held for a second, and with it a third of the peak.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    let outcome = commands::run(commands::Cli::from_environment());
    // Exiting during an OIDC refresh could lose the only valid refresh token.
    tenure_cluster::wait_for_token_refresh();
    ExitCode::from(match outcome {
        Ok(Outcome::Clean) => 0,
        Ok(Outcome::Findings) => 1,
        Ok(Outcome::Incomplete) => 3,
        Err(error) => {
            let message = error.to_string();
            let label = style::paint(style::BAD, "error:");
            _ = writeln!(anstream::stderr(), "{label} {}", style::plain(&message));
            2
        }
    })
}
