//! Loads a kustomization (`-k`) by running the user's own kustomize, so that the objects are the ones that the user
//! would apply.

mod drafted;
mod empty;
mod failure;
mod origin;

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use std::thread;

use tenure_core::manifest::{Location, Manifest};

pub(crate) use self::drafted::load_drafted;
pub(crate) use self::empty::empty_parts;
pub use self::failure::explain;
use self::origin::Origins;
use crate::{LoadError, files, process, stream};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The programs that can build one, each with its command. The first that is installed is used.
pub const TOOLS: [[&str; 2]; 2] = [["kustomize", "build"], ["kubectl", "kustomize"]];

pub(crate) fn load(folder: &Path) -> Result<Vec<Manifest>, LoadError> {
    let Some(file) = kustomization_in(folder) else {
        return Err(match folder.exists() {
            true => LoadError::NoKustomization(folder.to_owned()),
            false if files::is_url(folder) => LoadError::KustomizeUrl,
            false => LoadError::NotFound(folder.to_owned()),
        });
    };
    let kustomization = Location { file: Arc::from(file.to_string_lossy()), line: 1 };
    // The build that finds each object's file gets its own thread, so that both builds run at once even when the thread
    // pool is busy parsing.
    let (built, origins) = thread::scope(|scope| {
        let origins = scope.spawn(|| origin::build_annotated(folder));
        (build(folder), origins.join().ok().flatten())
    });
    let (command, output) = built?;
    if !output.status.success() {
        let cause = explain(&String::from_utf8_lossy(&output.stderr));
        return Err(LoadError::Kustomize { kustomization: kustomization.file.to_string(), cause, command });
    }
    let mut manifests = stream::load_unexpanded(&format!("<{command}>"), output.stdout.as_slice())?;
    let mut origins = origins.map(|annotated| Origins::read(folder, &annotated)).unwrap_or_default();
    for manifest in &mut manifests {
        manifest.at = origins.locate(manifest).unwrap_or_else(|| kustomization.clone());
    }
    crate::composites::document::expand(manifests, None)
}

pub(crate) fn kustomization_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// Runs the first tool that is installed. Gives the command as a user would type it, and its output.
fn build(folder: &Path) -> Result<(String, Output), LoadError> {
    // With `./` in front, a name can be taken neither for a flag nor for a repository.
    let folder = if folder.starts_with(".") { folder.to_owned() } else { Path::new(".").join(folder) };
    for [program, verb] in TOOLS {
        let typed = format!("{program} {verb} {}", folder.display());
        match process::output(&format!("<{typed}>"), Command::new(program).arg(verb).arg(&folder)) {
            Err(LoadError::Unreadable { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => {}
            output => return Ok((typed, output?)),
        }
    }
    Err(LoadError::NoKustomize)
}
