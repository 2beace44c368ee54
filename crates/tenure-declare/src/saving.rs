//! Writes a file whole or not at all, so that a full disk or an interruption loses nothing.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

const LONGEST_WAIT: Duration = Duration::from_secs(5);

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
///
/// The write goes ahead without a turn where a folder cannot be locked, as on Windows, or stays locked, as under
/// `flock FOLDER tenure …`.
pub(crate) fn take_turn(file: &Path) -> Option<File> {
    let (folder, start) = (File::open(folder_of(file)).ok()?, Instant::now());
    while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < LONGEST_WAIT {
        thread::sleep(Duration::from_millis(10));
    }
    Some(folder)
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
