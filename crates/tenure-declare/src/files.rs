//! Finds the files that one `-f` stands for, in kubectl's order.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use crate::LoadError;

const EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];

#[derive(Default)]
pub(crate) struct Found {
    pub files: Vec<PathBuf>,
    /// The folders that the path itself names and in which no file was found. With `recursive`, also links to nothing
    /// and subfolders with no entry at all, as an unmounted volume or an uninitialised submodule leaves.
    pub empty_folders: Vec<PathBuf>,
    /// The subfolders and links to folders that were not entered.
    pub skipped_folders: Vec<PathBuf>,
}

pub(crate) fn find(path: &Path, recursive: bool) -> Result<Vec<PathBuf>, LoadError> {
    Ok(search(path, recursive)?.files)
}

pub(crate) fn search(path: &Path, recursive: bool) -> Result<Found, LoadError> {
    let mut found = Found::default();
    for path in expand(path)? {
        let before = found.files.len();
        if !path.is_dir() {
            // A file that is asked for by name may have any extension.
            found.files.push(path);
            continue;
        }
        walk(&path, recursive, &mut found)?;
        if found.files.len() == before {
            found.empty_folders.push(path);
        }
    }
    Ok(found)
}

pub(crate) fn is_url(path: &Path) -> bool {
    path.to_string_lossy().contains("://")
}

/// The paths that `path` names. It is read as a glob only if no file or folder has exactly that name.
fn expand(path: &Path) -> Result<Vec<PathBuf>, LoadError> {
    let text = path.to_string_lossy();
    match fs::metadata(path) {
        Ok(_) => Ok(vec![path.to_owned()]),
        Err(_) if is_url(path) => Err(LoadError::Url),
        Err(_) if text.contains(['*', '?', '[']) => matches(&text),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err(LoadError::NotFound(path.to_owned())),
        Err(cause) => Err(LoadError::unreadable(path, cause)),
    }
}

fn matches(pattern: &str) -> Result<Vec<PathBuf>, LoadError> {
    // In Go's patterns `**` is just `*`, and `^` negates a class.
    let mut translated: Vec<char> = pattern.replace("[^", "[!").chars().collect();
    translated.dedup_by(|a, b| *a == '*' && *b == '*');
    let paths = glob::glob(&String::from_iter(translated))
        .map_err(|error| LoadError::BadPattern { pattern: pattern.to_owned(), cause: error.msg })?
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| LoadError::Unreadable {
            input: error.path().display().to_string(),
            cause: error.into(),
        })?;
    if paths.is_empty() { Err(LoadError::NoMatch(pattern.to_owned())) } else { Ok(paths) }
}

/// Like kubectl, this does not enter a link to a folder, so no loop of links can trap it.
fn walk(folder: &Path, recursive: bool, found: &mut Found) -> Result<(), LoadError> {
    let unreadable = |cause| LoadError::unreadable(folder, cause);
    let mut entries: Vec<DirEntry> = fs::read_dir(folder).and_then(Iterator::collect).map_err(unreadable)?;
    entries.sort_by_cached_key(DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        let file_type = entry.file_type().map_err(unreadable)?;
        if file_type.is_dir() && recursive {
            walk(&path, recursive, found)?;
            let is_gits = path.iter().any(|part| part == ".git");
            if !is_gits && fs::read_dir(&path).is_ok_and(|mut entries| entries.next().is_none()) {
                found.empty_folders.push(path);
            }
        } else if file_type.is_dir() {
            found.skipped_folders.push(path);
        } else if entry.file_name() != crate::bundle::INTEGRITY
            && EXTENSIONS.iter().any(|extension| path.to_string_lossy().ends_with(extension))
        {
            found.files.push(path);
        } else if file_type.is_symlink() && path.is_dir() {
            found.skipped_folders.push(path);
        } else if file_type.is_symlink() && recursive && !path.exists() {
            found.empty_folders.push(path);
        }
    }
    Ok(())
}
