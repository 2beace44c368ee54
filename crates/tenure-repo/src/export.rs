//! A temporary copy of files as they are at a past commit. The checkout and its index are only read.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tempfile::TempDir;

use crate::checkout::{self, CheckoutError, list_files};
use crate::git;
use crate::tools::private_folder;
use crate::tree::{Content, Entry, Tree, child};

pub struct Export {
    root: PathBuf,
    commit: Arc<Tree>,
    /// What git ignores is part of no commit, and so the same at each, as a chart's fetched dependencies are.
    ignored: Vec<String>,
    folder: TempDir,
}

impl Export {
    /// `within` is any path in the checkout. Nothing is copied yet.
    pub fn new(within: &Path, revision: &str) -> Result<Self, CheckoutError> {
        let refuse = |cause| CheckoutError::of_revision(revision, cause);
        let within = real_path(within).map_err(|cause| refuse(cause.to_string()))?;
        let root = checkout::root_of(within.ancestors().find(|it| it.is_dir()).unwrap_or(&within))
            .map_err(refuse)?;
        let commit = checkout::tree_of(&root, &git::commit_of(&root, revision).map_err(refuse)?)
            .map_err(|it| refuse(it.cause().to_owned()))?;
        let folder = private_folder().map_err(|cause| refuse(cause.to_string()))?;
        let ignored = git::status(&root).map_err(refuse)?.ignored;
        Ok(Self { root: real_path(&root).unwrap_or(root), commit, ignored, folder })
    }

    /// Where a path is in the copy. One outside the checkout is the same at every commit, and stays as it is.
    pub fn place_of(&self, path: &Path) -> Result<PathBuf, CheckoutError> {
        Ok(self.within(path)?.map_or_else(|| path.to_owned(), |within| self.folder.path().join(within)))
    }

    /// Copies a file, a folder, or the folder in which a pattern starts. Returns its place in the copy.
    pub fn add(&mut self, path: &Path) -> Result<PathBuf, CheckoutError> {
        if let Some(within) = self.within(path)? {
            let plain = Vec::from_iter(within.split('/').take_while(|name| !name.contains(['*', '?', '['])))
                .join("/");
            self.copy(&self.commit, &plain)
                .and_then(|()| self.copy_ignored(&plain))
                .map_err(|cause| failure(path, &cause))?;
        }
        self.place_of(path)
    }

    /// As [`Self::add`], and copies the rest of the commit too.
    pub fn add_everything(&mut self, path: &Path) -> Result<PathBuf, CheckoutError> {
        self.copy(&self.commit, "").map_err(|cause| failure(path, &cause))?;
        self.add(path)
    }

    /// The text with the copy's paths spelled from the root of the checkout.
    pub fn without_folder(&self, text: &str) -> String {
        text.replace(&format!("{}{}", self.folder.path().display(), std::path::MAIN_SEPARATOR), "")
    }

    fn within(&self, path: &Path) -> Result<Option<String>, CheckoutError> {
        let path = real_path(path).map_err(|cause| failure(path, &cause))?;
        Ok(path
            .strip_prefix(&self.root)
            .ok()
            .map(|within| Vec::from_iter(within.iter().map(|it| it.to_string_lossy())).join("/")))
    }

    fn copy_ignored(&self, path: &str) -> io::Result<()> {
        // At the root, that would take in every build's output.
        let is_wanted = |it: &&String| {
            !path.is_empty() && (Path::new(it).starts_with(path) || Path::new(path).starts_with(it))
        };
        let mut tree = Tree::default();
        for ignored in
            self.ignored.iter().filter(is_wanted).map(|it| if it.len() < path.len() { path } else { it })
        {
            match self.root.join(ignored) {
                folder if folder.is_dir() => list_files(&folder, ignored, &HashSet::new(), &mut tree)?,
                file if file.is_file() => tree.insert(ignored.to_owned(), Entry::File(Content::Disk(file))),
                _ => {}
            }
        }
        self.copy(&tree, path)
    }

    /// A link is copied as what it leads to, if that is in the tree.
    fn copy(&self, tree: &Tree, path: &str) -> io::Result<()> {
        let below = tree.below(path).map(|(name, _)| child(path, name));
        for name in below.chain([path.to_owned()]) {
            let is_link = tree.resolve(&name).is_ok_and(|target| target != name);
            let files = match tree.file(&name) {
                Ok(Some(content)) => vec![(String::new(), content)],
                Ok(None) if is_link => {
                    tree.folder(&name).and_then(|folder| tree.files_below(&folder)).unwrap_or_default()
                }
                _ => Vec::new(),
            };
            for (inner, content) in files {
                let copy: PathBuf = self.folder.path().join(&name).join(inner).components().collect();
                if !copy.exists() && !copy.components().any(|it| it == Component::ParentDir) {
                    fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
                    let bytes = content.read(&name).map_err(|cause| io::Error::other(cause.cause()))?;
                    crate::tools::write_private(&copy, &bytes, true)?;
                }
            }
        }
        Ok(())
    }
}

/// The absolute path with no link and no `..` in the part that exists.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(Path::new(".").join(path))?;
    let existing = path.ancestors().find(|it| it.exists()).unwrap_or(&path);
    Ok(existing.canonicalize()?.join(path.strip_prefix(existing).unwrap_or(&path)).components().collect())
}

fn failure(path: &Path, cause: &io::Error) -> CheckoutError {
    CheckoutError(format!("{} cannot be copied from the base revision: {cause}", path.display()))
}
