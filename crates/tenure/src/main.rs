//! The `tenure` command: arguments in, rendered reports out.

mod args;
mod commands;
mod drifting;
mod graph;
mod markdown;
mod output;
mod progress;
mod text;

use std::io::Write;
use std::process::ExitCode;

use tenure_core::report::Outcome;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let outcome = commands::run(commands::Cli::from_environment());
    // Ending now could lose the only valid refresh token.
    tenure_cluster::wait_for_token_refresh();
    ExitCode::from(match outcome {
        Ok(Outcome::Clean) => 0,
        Ok(Outcome::Findings) => 1,
        Ok(Outcome::Incomplete) => 3,
        Err(error) => {
            let message = error.to_string();
            let label = text::style::paint(text::style::BAD, "error:");
            _ = writeln!(anstream::stderr(), "{label} {}", text::style::plain(&message));
            2
        }
    })
}
