//! The user's kustomize or Helm.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tenure_declare::{LoadError, process};

use super::{Run, in_stage};
use crate::{Result, failed};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tool {
    Kustomize,
    Helm,
}

pub(super) struct Program {
    tool: Tool,
    path: PathBuf,
    verb: &'static str,
    /// Text that changes when the program does.
    pub identity: String,
}

impl Program {
    pub fn find(tool: Tool, timeout: Duration) -> Result<Self> {
        let (candidates, lack) = match tool {
            Tool::Kustomize => {
                (&tenure_declare::kustomize::TOOLS[..], "neither `kustomize` nor `kubectl` is on the PATH")
            }
            Tool::Helm => (&[["helm", "template"]][..], "`helm` is not on the PATH"),
        };
        let found = candidates.iter().find_map(|[name, verb]| Some((*name, which::which(name).ok()?, *verb)));
        let (name, path, verb) = found.ok_or_else(|| failed(lack))?;
        let real = fs::canonicalize(&path).unwrap_or_default();
        let about = fs::metadata(&real).ok().map(|it| (it.len(), it.modified().ok()));

        // A version manager's shim stays the same while the program behind it changes. Asking for the version takes as
        // long as the rest of a cached run, so only a shim is asked.
        let mut start = [0; 2];
        let is_script =
            fs::File::open(&real).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!";
        let version = (is_script || real.file_stem() != path.file_stem()).then(|| {
            let mut command = Command::new(&path);
            command.arg("version").args((name == "kubectl").then_some("--client"));
            process::output_within(name, &mut command, Some(timeout)).ok().map(|output| output.stdout)
        });
        Ok(Self { tool, identity: format!("{real:?} {about:?} {version:?}"), path, verb })
    }

    pub fn output(&self, run: &Run, stage: &Path, timeout: Duration) -> Result<String> {
        let name = if self.tool == Tool::Helm { "helm" } else { "kustomize" };
        let mut command = Command::new(&self.path);
        command
            .arg(self.verb)
            .args(run.arguments.iter().map(|it| in_stage(it, stage)))
            .envs(run.variables.iter().copied());
        let output =
            process::output_within(name, &mut command, Some(timeout)).map_err(|error| match error {
                LoadError::TimedOut { .. } => failed(format!("{error}; --render-timeout gives it longer")),
                error => failed(error.to_string()),
            })?;
        if output.status.success() {
            return Ok(tenure_yaml::decode(&output.stdout).into_owned());
        }
        let message = String::from_utf8_lossy(&output.stderr).replace(&format!("{}/", stage.display()), "");
        Err(failed(match self.tool {
            Tool::Kustomize => tenure_declare::kustomize::explain(&message),
            Tool::Helm => crate::helm::explain(&message),
        }))
    }
}
