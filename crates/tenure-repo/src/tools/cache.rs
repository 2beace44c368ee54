//! What programs have printed, on disk, under a hash of all their inputs. Any error counts as a miss, so it costs time but
//! never changes an answer.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use tempfile::NamedTempFile;
use tenure_core::manifest::{Manifest, Obstacle};
use tenure_core::{GroupKind, secrets};
use tenure_yaml::limits::INPUT_BYTES;

use crate::yaml;

const KEPT_FOR: Duration = Duration::from_hours(14 * 24);

pub(super) struct Cache {
    folder: PathBuf,
    sweep: Once,
}

impl Cache {
    pub fn new(root: &Path) -> Self {
        Self { folder: root.join("renders"), sweep: Once::new() }
    }

    pub fn load(&self, key: &str) -> Option<String> {
        // Reading to the end makes zstd verify its checksum.
        let (decoder, mut entry) =
            (zstd::Decoder::new(File::open(self.folder.join(key)).ok()?).ok()?, String::new());
        decoder.take(2 * INPUT_BYTES as u64).read_to_string(&mut entry).ok()?;
        Some(entry.strip_prefix(key)?.to_owned())
    }

    /// Stores nothing if the output holds a Secret's values.
    pub fn store(&self, key: &str, output: &str) -> io::Result<()> {
        if !yaml::manifests("", output).is_ok_and(|manifests| manifests.iter().all(is_public)) {
            return Ok(());
        }
        fs::create_dir_all(&self.folder)?;
        self.sweep.call_once(|| _ = self.remove_old_entries());
        let mut encoder = zstd::Encoder::new(NamedTempFile::new_in(&self.folder)?, 1)?;
        encoder.include_checksum(true)?;
        write!(encoder, "{key}{output}")?;
        encoder.finish()?.persist(self.folder.join(key))?;
        Ok(())
    }

    fn remove_old_entries(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)?.flatten() {
            if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

fn is_public(manifest: &Manifest) -> bool {
    let kind = GroupKind::new(&manifest.api.group, &manifest.kind);
    manifest.obstacle == Some(Obstacle::Encrypted)
        || matches!(secrets::withhold(&kind, &manifest.json), Ok(None))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_or_misplaced_entry_is_a_miss_and_a_secret_is_not_stored() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path());
        let object = |kind| {
            format!("{{apiVersion: v1, kind: {kind}, metadata: {{name: a}}, data: {{a: aHVudGVyMg==}}}}")
        };
        cache.store("one", &object("ConfigMap")).unwrap();
        cache.store("secret", &object("Secret")).unwrap();
        assert_eq!((cache.load("one"), cache.load("secret")), (Some(object("ConfigMap")), None));

        let stored = fs::read(cache.folder.join("one")).unwrap();
        fs::write(cache.folder.join("two"), &stored).unwrap();
        fs::write(cache.folder.join("one"), &stored[..stored.len() - 1]).unwrap();
        assert_eq!((cache.load("one"), cache.load("two")), (None, None));
    }
}
