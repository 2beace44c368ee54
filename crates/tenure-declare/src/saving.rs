//! Writes a file whole or not at all, so that a full disk or an interruption loses nothing.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Puts the text in the place of whatever the file held.
pub fn replace(file: &Path, text: &str) -> io::Result<()> {
    Ok(filled(ordinary_draft(file)?, text)?.persist(file).map(drop)?)
}

/// As [`replace`], for a file that only its owner may read.
pub(crate) fn replace_privately(file: &Path, text: &str) -> io::Result<()> {
    Ok(filled(NamedTempFile::new_in(folder_of(file))?, text)?.persist(file).map(drop)?)
}

/// Fails if the file exists.
pub fn create(file: &Path, text: &str) -> io::Result<()> {
    Ok(filled(ordinary_draft(file)?, text)?.persist_noclobber(file).map(drop)?)
}

/// Waits until no other run is changing the file's folder, and keeps the others waiting until it is dropped.
pub(crate) fn take_turn(file: &Path) -> io::Result<Option<File>> {
    // Windows cannot lock a folder.
    let folder = cfg!(unix).then(|| File::open(folder_of(file))).transpose()?;
    // Nor can some network file systems, which is no reason to refuse the write.
    Ok(folder.filter(|folder| folder.lock().is_ok()))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// It has a plain file's mode, where a temporary one would be private.
fn ordinary_draft(file: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder_of(file), |path| File::create_new(path))
}

fn filled(draft: NamedTempFile, text: &str) -> io::Result<NamedTempFile> {
    // Through the plain file, an error does not name the draft.
    draft.as_file().write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
