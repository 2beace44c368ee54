//! Snapshots: a cluster recorded in a file, so that questions can be asked later and offline.

mod file;
mod format;
mod record;
mod replay;
#[cfg(test)]
mod tests;

use std::io;

pub use self::record::{Recorded, Recording, record};
pub use self::replay::Snapshot;

/// Why a snapshot could not be written or read. No message quotes the file, which may hold Secret values.
#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    #[error("cannot write the snapshot {file}: {cause}")]
    Write { file: String, cause: io::Error },
    #[error("cannot read the snapshot {file}: {cause}")]
    Read { file: String, cause: io::Error },
    #[error("{file} is not a Tenure snapshot")]
    Foreign { file: String },
    #[error("the snapshot {file} is truncated")]
    Truncated { file: String },
    #[error("the snapshot {file} is damaged: {cause}")]
    Damaged { file: String, cause: String },
    #[error(
        "the snapshot {file} is from a newer Tenure: its {part} is version {found}, and this one reads {known}"
    )]
    Newer { file: String, part: &'static str, found: u32, known: u32 },
    #[error("the snapshot {file} is too large: {part} inflates to more than {} MiB", limit >> 20)]
    TooLarge { file: String, part: &'static str, limit: u64 },
}
