//! One `[environments.NAME]` of `tenure.toml`. Its paths are relative to that file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tenure_core::deployers::apply_set::SetName;
use tenure_core::naming::NamespaceName;

use crate::{Chart, Input};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Environment {
    pub context: ContextName,
    pub namespace: Option<NamespaceName>,
    pub set: Option<SetName>,
    #[serde(default)]
    files: Vec<PathBuf>,
    #[serde(default)]
    pub recursive: bool,
    #[serde(default)]
    kustomize: Vec<PathBuf>,
    #[serde(default)]
    pub charts: Vec<Chart>,
    /// Commands that print manifests, each a program and its arguments.
    #[serde(default)]
    commands: Vec<Vec<String>>,
    /// Checkouts from which Flux or Argo CD deploys, each as for `--repo`.
    #[serde(default)]
    pub repos: Vec<String>,
    /// As `--only`.
    #[serde(default)]
    pub only: Vec<String>,
    /// As `--destination`: the context for each other cluster that an Application names.
    #[serde(default)]
    pub destinations: BTreeMap<String, ContextName>,
    #[serde(skip)]
    pub folder: PathBuf,
}

/// The name of a kubeconfig context. It may not be empty, because an empty name would select the current context.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct ContextName(pub String);

impl TryFrom<String> for ContextName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if name.is_empty() { Err("a context needs a name") } else { Ok(Self(name)) }
    }
}

impl Environment {
    pub fn set_folder(&mut self, folder: &Path) {
        self.folder = folder.to_owned();
        self.charts.iter_mut().for_each(|chart| chart.folder = folder.to_owned());
    }

    /// The environment's sources, except its charts and checkouts.
    pub fn inputs(&self) -> Vec<Input> {
        let files = self.files.iter().map(|path| Input::Path(self.folder.join(path)));
        let kustomizations = self.kustomize.iter().map(|path| Input::Kustomize(self.folder.join(path)));
        let commands = self
            .commands
            .iter()
            .map(|words| Input::Command { words: words.clone(), folder: self.folder.clone() });
        files.chain(kustomizations).chain(commands).collect()
    }
}
