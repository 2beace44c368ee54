//! A cache of compiled schemas on disk. Any error counts as a miss, so it costs a request but never changes an answer.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use tenure_core::ApiVersion;
use tenure_core::schema::Schemas;

const MAX_ENTRY_BYTES: u64 = 256 << 20;

/// Each server has its own folder, so that one server's schemas are never used for another. Each group version has one
/// file, so that a changed schema replaces the old one.
#[derive(Clone)]
pub(super) struct SchemaCache {
    folder: PathBuf,
}

impl SchemaCache {
    pub fn new(root: &Path, server: &str) -> Self {
        Self { folder: root.join("schemas").join(file_name(server)) }
    }

    pub fn load(&self, api: &ApiVersion, hash: &str) -> Option<Schemas> {
        // Reading to the end makes zstd verify its checksum.
        let mut entry = Vec::new();
        let decoder = zstd::Decoder::new(File::open(self.path(api)).ok()?).ok()?;
        decoder.take(MAX_ENTRY_BYTES).read_to_end(&mut entry).ok()?;
        serde_json::from_slice(entry.strip_prefix(key(api, hash).as_bytes())?).ok()
    }

    pub fn store(&self, api: &ApiVersion, hash: &str, schemas: &Schemas) -> io::Result<()> {
        let mut entry = key(api, hash).into_bytes();
        serde_json::to_writer(&mut entry, schemas)?;
        fs::create_dir_all(&self.folder)?;
        let mut encoder = zstd::Encoder::new(NamedTempFile::new_in(&self.folder)?, 1)?;
        encoder.include_checksum(true)?;
        io::Write::write_all(&mut encoder, &entry)?;
        encoder.finish()?.persist(self.path(api))?;
        Ok(())
    }

    fn path(&self, api: &ApiVersion) -> PathBuf {
        self.folder.join(file_name(&api.to_string()) + ".zst")
    }
}

/// The first line of an entry.
fn key(api: &ApiVersion, hash: &str) -> String {
    format!("{} {api} {hash}\n", Schemas::FORMAT)
}

fn file_name(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '-' | '.'), "_")
}
