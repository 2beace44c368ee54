//! Writes a file whole or not at all, so that a full disk or an interruption loses nothing.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Replaces the file's content with the text, or creates the file.
pub fn replace(file: &Path, text: &str) -> io::Result<()> {
    Ok(filled(ordinary_draft(file)?, text)?.persist(file).map(drop)?)
}

/// As [`replace`], for a file that only its owner may read.
pub fn replace_privately(file: &Path, text: &str) -> io::Result<()> {
    Ok(filled(NamedTempFile::new_in(folder_of(file))?, text)?.persist(file).map(drop)?)
}

/// A file beside `file` with its permissions and these bytes, which is yet to be moved over it.
pub(crate) fn stage_like(file: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let (permissions, draft) = (file.metadata()?.permissions(), NamedTempFile::new_in(folder_of(file))?);
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    draft.as_file().set_permissions(permissions)?;
    filled(draft, bytes)
}

/// Fails if the file exists.
pub fn create(file: &Path, text: &str) -> io::Result<()> {
    Ok(filled(ordinary_draft(file)?, text)?.persist_noclobber(file).map(drop)?)
}

/// Locks the file's folder against other runs of Tenure, until the result is dropped.
///
/// The caller goes ahead without the lock if the folder cannot be locked, as on Windows, or stays locked, as under
/// `flock FOLDER tenure …`.
pub(crate) fn lock_folder(file: &Path) -> Option<File> {
    let (folder, start) = (File::open(folder_of(file)).ok()?, Instant::now());
    while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < LONGEST_WAIT {
        thread::sleep(Duration::from_millis(10));
    }
    Some(folder)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A temporary file beside `file`, with the usual permissions. By default a temporary file is private to its owner.
fn ordinary_draft(file: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder_of(file), |path| File::create_new(path))
}

fn filled(draft: NamedTempFile, text: impl AsRef<[u8]>) -> io::Result<NamedTempFile> {
    // Writing through `as_file` keeps the draft's random name out of error messages.
    draft.as_file().write_all(text.as_ref())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
