//! The two locks around a token refresh.
//!
//! kubectl's lock file is held only while writing, because kubectl fails instead of waiting for it, and a killed
//! process leaves it behind. Tenure's own lock covers the whole refresh, and the operating system releases it if the
//! process dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

const WRITE_PATIENCE: Duration = Duration::from_secs(1);
const REFRESH_PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);

/// The file `KUBECONFIG.lock`, which kubectl creates while it writes a kubeconfig.
pub(super) struct WriteLock(PathBuf);

impl WriteLock {
    pub fn take(kubeconfig: &Path) -> io::Result<Self> {
        let (path, start) = (kubeconfig.with_added_extension("lock"), Instant::now());
        loop {
            match File::create_new(&path) {
                Ok(_) => return Ok(Self(path)),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                Err(_) if start.elapsed() < WRITE_PATIENCE => thread::sleep(POLL),
                Err(_) => {
                    let advice = format!("it is locked; if no kubectl is running, delete {}", path.display());
                    return Err(io::Error::other(advice));
                }
            }
        }
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

/// Keeps two Tenure processes from spending the same refresh token, until the result is dropped. It locks the
/// kubeconfig's folder, and gives `None` where a folder cannot be locked, as on Windows.
pub(super) fn one_refresh_at_a_time(kubeconfig: &Path) -> Result<Option<File>, String> {
    let folder = kubeconfig.canonicalize().ok().and_then(|file| File::open(file.parent()?).ok());
    let (Some(folder), start) = (folder, Instant::now()) else { return Ok(None) };
    loop {
        match folder.try_lock() {
            Ok(()) => return Ok(Some(folder)),
            Err(TryLockError::Error(_)) => return Ok(None),
            Err(TryLockError::WouldBlock) if start.elapsed() < REFRESH_PATIENCE => thread::sleep(POLL),
            Err(TryLockError::WouldBlock) => {
                return Err(format!(
                    "another process is still refreshing a token in {}",
                    kubeconfig.display()
                ));
            }
        }
    }
}
