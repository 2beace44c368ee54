//! Builds a kustomization with the user's kustomize.

mod inputs;

use std::sync::Arc;

use serde_json::Value;

use self::inputs::Inputs;
use crate::pass::Pass;
use crate::tools::{STAGE, Tool};
use crate::tree::{Tree, child};
use crate::{Result, failed, yaml};

/// A kustomization file, which a manager may change before it is built.
pub(crate) struct Kustomization {
    /// Resolved.
    pub folder: String,
    pub path: String,
    pub fields: Value,
}

impl Kustomization {
    /// `None` if the folder has no kustomization file.
    pub fn of_folder(tree: &Tree, folder: &str) -> Result<Option<Self>> {
        let Some(path) = file_in(tree, folder)? else { return Ok(None) };
        Ok(Some(Self { folder: folder.to_owned(), fields: yaml::mapping(&path, &tree.read(&path)?)?, path }))
    }

    pub fn new(folder: &str, fields: Value) -> Self {
        Self { folder: folder.to_owned(), path: child(folder, "kustomization.yaml"), fields }
    }

    /// `decrypts` says whether the controller decrypts SOPS files before it builds.
    pub fn build(self, pass: &mut Pass<'_>, tree: &Tree, decrypts: bool) -> Result<Arc<str>> {
        let folder = format!("{STAGE}/{}", self.folder);
        let inputs = Inputs::of(tree, self, pass.allowed())?;
        // A generated name ends with a hash of the plain text, so not even the objects' names are known.
        if let Some(path) = inputs.encrypted.filter(|_| decrypts) {
            return Err(failed(format!("it generates or patches objects from {path}, which is encrypted")));
        }
        let mut run = inputs.run;
        run.arguments.push(folder);
        if inputs.reads_beyond_folder {
            run.arguments.push("--load-restrictor=LoadRestrictionsNone".to_owned());
        }
        if inputs.runs_plugins {
            run.arguments
                .extend(["--enable-alpha-plugins", "--enable-exec", "--enable-helm"].map(str::to_owned));
        }
        pass.output(Tool::Kustomize, run)
    }
}

/// The path of the folder's kustomization file.
pub(crate) fn file_in(tree: &Tree, folder: &str) -> Result<Option<String>> {
    for path in tenure_declare::kustomize::FILE_NAMES.map(|name| child(folder, name)) {
        if tree.file(&path)?.is_some() {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// The components of a manager's spec. With `ignoreMissingComponents`, only those that exist.
pub(crate) fn components(tree: &Tree, folder: &str, spec: &Value) -> Vec<Value> {
    let exists = |path: &str| crate::tree::join(folder, path).is_ok_and(|path| tree.folder(&path).is_ok());
    let wanted = yaml::texts(&spec["components"])
        .filter(|path| spec["ignoreMissingComponents"] != true || exists(path));
    wanted.map(Value::from).collect()
}
