//! Runs Cargo from inside `cargo run`.

use std::env;
use std::process::Command;

pub fn command() -> Command {
    like_cargo(env!("CARGO"))
}

/// Some build scripts watch the variables that describe a package. With xtask's own left in place, they and all
/// that depends on them would be built again after every plain `cargo` command.
pub fn like_cargo(program: &str) -> Command {
    let mut cargo = Command::new(program);
    for (name, _) in env::vars_os() {
        if ["CARGO_MANIFEST_", "CARGO_PKG_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo
}
