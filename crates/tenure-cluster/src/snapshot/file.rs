//! The container of a snapshot: lines of JSON in one checksummed zstd frame, within limits of size.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use super::SnapshotError;

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
const MAX_LINE_BYTES: u64 = 64 << 20;
/// A snapshot is read into memory whole.
const MAX_BYTES: u64 = 4 << 30;

/// Checks the size of each line, and of all so far, against the limits. The writer checks too, so that it never makes a
/// file that the reader would refuse.
#[derive(Default)]
struct Size(u64);

impl Size {
    fn add(&mut self, file: &str, line: &[u8]) -> Result<(), SnapshotError> {
        self.0 += line.len() as u64;
        let too_large = |part, limit| Err(SnapshotError::TooLarge { file: file.to_owned(), part, limit });
        if line.len() as u64 > MAX_LINE_BYTES {
            too_large("one line", MAX_LINE_BYTES)
        } else if self.0 > MAX_BYTES {
            too_large("it", MAX_BYTES)
        } else {
            Ok(())
        }
    }
}

/// Writes to a private file with no name, so that an interrupted run leaves nothing behind. Only
/// [`Writer::finish`] touches the destination.
pub(super) struct Writer {
    path: PathBuf,
    file: String,
    encoder: zstd::Encoder<'static, File>,
    size: Size,
}

impl Writer {
    pub fn create(path: &Path) -> Result<Self, SnapshotError> {
        let file = path.display().to_string();
        let start = || {
            // Renaming would put the snapshot in the place of a device or a pipe.
            if path.metadata().is_ok_and(|existing| !existing.is_file()) {
                return Err(io::Error::other("it is not a regular file"));
            }
            // The error would name the temporary file, which means nothing to the user.
            let draft = tempfile::tempfile_in(folder_of(path)).map_err(|error| match error.kind() {
                ErrorKind::NotFound => io::Error::other("no such folder"),
                kind => kind.into(),
            });
            let mut encoder = zstd::Encoder::new(draft?, 0)?;
            encoder.include_checksum(true)?;
            Ok(encoder)
        };
        match start() {
            Ok(encoder) => Ok(Self { path: path.to_owned(), file, encoder, size: Size::default() }),
            Err(cause) => Err(SnapshotError::Write { file, cause }),
        }
    }

    pub fn write(&mut self, value: &impl Serialize) -> Result<(), SnapshotError> {
        let failed = |cause| SnapshotError::Write { file: self.file.clone(), cause };
        let mut line = serde_json::to_vec(value).map_err(|error| failed(error.into()))?;
        // Objects keep the server's formatting, which may have line breaks. In JSON those are only whitespace.
        line.retain(|byte| *byte != b'\n');
        line.push(b'\n');
        self.size.add(&self.file, &line)?;
        self.encoder.write_all(&line).map_err(failed)
    }

    /// Puts the file in place, and returns its size.
    pub fn finish(self) -> Result<u64, SnapshotError> {
        let finish = || {
            let mut nameless = self.encoder.finish()?;
            nameless.rewind()?;
            let mut draft = NamedTempFile::with_prefix_in(".tenure-", folder_of(&self.path))?;
            io::copy(&mut nameless, draft.as_file_mut())?;
            draft.as_file().sync_all()?;
            Ok(draft.persist(&self.path)?.metadata()?.len())
        };
        finish().map_err(|cause| SnapshotError::Write { file: self.file, cause })
    }
}

fn folder_of(path: &Path) -> PathBuf {
    Path::new(".").join(path.parent().unwrap_or(path))
}

pub(super) struct Reader<'a> {
    file: &'a str,
    lines: Box<dyn BufRead + 'a>,
    line: Vec<u8>,
    size: Size,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a str, mut compressed: impl Read + 'a) -> Result<Self, SnapshotError> {
        let unreadable = |cause| SnapshotError::Read { file: file.to_owned(), cause };
        let mut magic = Vec::new();
        compressed.by_ref().take(ZSTD_MAGIC.len() as u64).read_to_end(&mut magic).map_err(unreadable)?;
        if !ZSTD_MAGIC.starts_with(&magic) {
            return Err(SnapshotError::Foreign { file: file.to_owned() });
        }
        let decoder = zstd::Decoder::new(io::Cursor::new(magic).chain(compressed)).map_err(unreadable)?;
        Ok(Self { file, lines: Box::new(BufReader::new(decoder)), line: Vec::new(), size: Size::default() })
    }

    /// The checksum has been verified once this returns `None`.
    pub fn next_line(&mut self) -> Result<Option<&[u8]>, SnapshotError> {
        self.line.clear();
        if let Err(error) = self.lines.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut self.line) {
            let file = self.file.to_owned();
            return Err(match error.kind() {
                ErrorKind::UnexpectedEof => SnapshotError::Truncated { file },
                _ => SnapshotError::Damaged { file, cause: error.to_string().to_lowercase() },
            });
        }
        self.size.add(self.file, &self.line)?;
        Ok(Some(self.line.as_slice()).filter(|line| !line.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_small_lines_count_toward_the_limit() {
        let mut size = Size(MAX_BYTES - 3);
        size.add("big", b"{}\n").unwrap();
        let error = size.add("big", b"{}\n").unwrap_err();
        assert_eq!(error.to_string(), "the snapshot big is too large: it inflates to more than 4096 MiB");
    }
}
