//! Builds a kustomization as if some of its files had other text. That is done in a temporary copy of its folder.

use std::path::Path;
use std::{fs, io};

use serde_json::Value;
use tenure_core::manifest::Manifest;

use super::FILE_NAMES;
use super::origin::relative;
use crate::LoadError;
use crate::editing::Drafts;

/// The lists in which a kustomization may name other folders.
const REFERENCES: [&str; 6] =
    ["bases", "components", "generators", "resources", "transformers", "validators"];

pub(crate) fn load_drafted(folder: &Path, drafts: &Drafts) -> Result<Vec<Manifest>, LoadError> {
    let root = folder.canonicalize().unwrap_or_default();
    if root.as_os_str().is_empty() || !drafts.iter().any(|(file, _)| file.starts_with(&root)) {
        return super::load(folder);
    }
    let unreadable = |cause| LoadError::unreadable(folder, cause);
    let scratch = tempfile::tempdir().map_err(unreadable)?;
    let copy = scratch.path().canonicalize().map_err(unreadable)?.join("overlay");
    copy_folder(&root, &copy, &root, drafts).map_err(unreadable)?;
    super::load(&copy)
}

fn copy_folder(from: &Path, to: &Path, root: &Path, drafts: &Drafts) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (name, source) = (entry.file_name(), entry.path());
        if entry.file_type()?.is_dir() && name != ".git" {
            copy_folder(&source, &to.join(name), root, drafts)?;
        } else if FILE_NAMES.iter().any(|it| name == *it) {
            let mut kustomization = drafts.value(&source);
            point_at_originals(&mut kustomization, from, to, root);
            fs::write(to.join(name), kustomization.to_string())?;
        } else if source.is_file() {
            fs::write(to.join(name), drafts.bytes(&source).map_or_else(|| fs::read(&source), Ok)?)?;
        }
    }
    Ok(())
}

/// Makes the references that leave `root` lead from the copy, `to`, to where they led from the original.
fn point_at_originals(kustomization: &mut Value, from: &Path, to: &Path, root: &Path) {
    let lists = kustomization
        .as_object_mut()
        .into_iter()
        .flatten()
        .filter(|(key, _)| REFERENCES.contains(&key.as_str()));
    for reference in lists.filter_map(|(_, list)| list.as_array_mut()).flatten() {
        let target = reference.as_str().and_then(|name| from.join(name).canonicalize().ok());
        if let Some(target) = target.filter(|target| !target.starts_with(root)) {
            *reference = relative(&target, to).to_string_lossy().into();
        }
    }
}
