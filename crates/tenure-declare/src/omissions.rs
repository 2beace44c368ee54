//! An omission is evidence that the sources declare less than their author meant, such as an empty file. To `apply
//! --prune`, an object that was left out by accident looks just like one that was removed on purpose, so it refuses to
//! delete while there is any omission.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use tenure_core::manifest::{Location, Manifest, hides_an_object};

use crate::{Input, Inputs, LoadError, files, kustomize, stream};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Omission {
    /// A file, a folder, a kustomization or standard input (`-`) that yields no object.
    Empty(PathBuf),
    /// A subfolder with manifests, which is not read without `-R`.
    Subfolder(PathBuf),
    /// A link to a folder with manifests, which not even `-R` follows.
    LinkedFolder(PathBuf),
    /// Two objects were read as one, so the first is lost.
    RepeatedKey { at: Location, key: String },
    /// An omission that `build` found in the sources of the bundle in this folder.
    InBuild { folder: PathBuf, cause: String },
}

impl Omission {
    /// The omissions in what `inputs` name. `manifests` is what was loaded from them, with no selector.
    pub fn in_sources(inputs: &Inputs, manifests: &[Manifest]) -> Result<Vec<Self>, LoadError> {
        let yielding: HashSet<&str> = manifests.iter().map(|manifest| &*manifest.at.file).collect();
        let (mut omissions, mut skipped) = (Vec::new(), Vec::new());
        for input in &inputs.inputs {
            match input {
                Input::Path(path) => {
                    let found = files::search(path, inputs.recursive)?;
                    let is_empty = |file: &PathBuf| !yielding.contains(&*file.to_string_lossy());
                    omissions.extend(found.files.into_iter().filter(is_empty).map(Self::Empty));
                    omissions.extend(found.empty_folders.into_iter().map(Self::Empty));
                    skipped.extend(found.skipped_folders);
                }
                Input::Kustomize(folder) => omissions.extend(kustomize::empty_parts(folder).map(Self::Empty)),
                // A command that prints nothing has failed already.
                Input::Command { .. } => {}
                Input::Stdin | Input::Bytes { .. } if yielding.contains(input.to_string().as_str()) => {}
                Input::Stdin | Input::Bytes { .. } => omissions.push(Self::Empty("-".into())),
            }
        }
        // A skipped folder is no omission if another source reads its files, or if it is a bundle, which is built from
        // the sources.
        let read: HashSet<PathBuf> =
            yielding.iter().filter_map(|file| Path::new(file).canonicalize().ok()).collect();
        let is_read_otherwise = |folder: &Path| {
            folder.join(crate::bundle::INTEGRITY).is_file()
                || inputs
                    .inputs
                    .iter()
                    .any(|input| matches!(input, Input::Kustomize(it) if is_same_path(it, folder)))
        };
        for folder in skipped
            .into_iter()
            .filter(|folder| !is_read_otherwise(folder) && has_unread_manifests(folder, &read))
        {
            omissions.push(if folder.is_symlink() {
                Self::LinkedFolder(folder)
            } else {
                Self::Subfolder(folder)
            });
        }
        Ok(omissions)
    }

    /// The first place in each manifest where two objects were read as one.
    pub fn in_manifests(manifests: &[Manifest]) -> impl Iterator<Item = Self> {
        manifests.iter().filter_map(|manifest| {
            let repeat = manifest.repeated_keys.iter().find(|repeat| hides_an_object(repeat))?;
            let at = Location { line: repeat.at.line, ..manifest.at.clone() };
            Some(Self::RepeatedKey { at, key: repeat.key.clone() })
        })
    }

    /// Whether `--allow-empty PATH` says that this omission is intended.
    pub fn is_allowed_by(&self, path: &Path) -> bool {
        match self {
            Self::Empty(own) | Self::Subfolder(own) | Self::LinkedFolder(own) => is_same_path(own, path),
            Self::RepeatedKey { .. } | Self::InBuild { .. } => false,
        }
    }
}

fn is_same_path(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Whether the folder has manifests outside `read`. Other YAML, such as a chart's values or a CI workflow, does not
/// count.
fn has_unread_manifests(folder: &Path, read: &HashSet<PathBuf>) -> bool {
    let is_unread = |file: &&PathBuf| file.canonicalize().is_ok_and(|file| !read.contains(&file));
    files::find(folder, true)
        .map_or(true, |files| files.iter().filter(is_unread).any(|it| stream::has_manifests(it)))
}

impl fmt::Display for Omission {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, problem, advice) = match self {
            Self::RepeatedKey { at, key } => {
                return write!(
                    out,
                    "{at}: a second `{key}` hides the object above it; put `---` or `- ` between the two, or delete one"
                );
            }
            Self::InBuild { folder, cause } => {
                return write!(out, "{} must be built again. When it was built, {cause}", folder.display());
            }
            Self::Empty(path) if path == Path::new("-") => {
                return write!(
                    out,
                    "standard input declares no object; if that is meant, add `--allow-empty -`"
                );
            }
            Self::Empty(path) => {
                (path.display(), "declares no object", "if that is meant, remove it from the sources or")
            }
            Self::Subfolder(path) => {
                (path.display(), "has manifests that are not read", "add -R to read them; to leave them out,")
            }
            Self::LinkedFolder(path) => (
                path.display(),
                "is a link, so its manifests are not read",
                "name it as a source; to leave them out,",
            ),
        };
        write!(out, "{path} {problem}; {advice} add `--allow-empty {path}`")
    }
}
