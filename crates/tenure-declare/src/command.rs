//! A program that prints manifests. It runs without a shell.

use std::io;
use std::path::Path;
use std::process::{Command, Output};

use tenure_core::manifest::Manifest;

use crate::{LoadError, process, stream};

/// `name` is what messages call the program's output. The program's own messages could quote a Secret, so they are not
/// shown.
pub(crate) fn load(name: &str, words: &[String], folder: &Path) -> Result<Vec<Manifest>, LoadError> {
    let unrunnable = |cause| LoadError::Unreadable { input: name.to_owned(), cause };
    let (program, arguments) =
        words.split_first().ok_or_else(|| unrunnable(io::Error::other("the command is empty")))?;
    let folder = std::path::absolute(Path::new(".").join(folder)).map_err(unrunnable)?;
    // A bare name is looked for on the PATH.
    let mut command = if program.contains(std::path::is_separator) {
        Command::new(folder.join(program))
    } else {
        Command::new(program)
    };
    let Output { status, stdout, .. } = process::output(name, command.args(arguments).current_dir(&folder))?;
    // What it printed before it failed is not the whole declaration.
    if !status.success() {
        return Err(LoadError::CommandFailed { input: name.to_owned(), status });
    }
    // A program that prints nothing has also failed. Otherwise an apply would prune every object that it should have
    // printed.
    let manifests = stream::load(name, stdout.as_slice())?;
    if manifests.is_empty() { Err(LoadError::NoObjects { inputs: name.to_owned() }) } else { Ok(manifests) }
}
