//! New text for some of the user's files, which is kept in memory until it has been proved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde_json::Value;

use crate::{saving, stream};

/// By the canonical path of each file.
#[derive(Clone, Debug, Default)]
pub struct Drafts(BTreeMap<PathBuf, Changed>);

#[derive(Clone, Debug)]
pub struct Changed {
    /// The path as the user would type it.
    pub name: PathBuf,
    /// The text, without its byte order mark.
    pub before: Arc<str>,
    pub after: Arc<str>,
    /// The encoding that the byte order mark names, if there is one.
    marked: Option<&'static Encoding>,
}

impl Changed {
    fn read(file: &Path) -> Result<Self, String> {
        let bytes = stream::read_file(file).map_err(|error| error.to_string())?;
        let text: Arc<str> = tenure_yaml::decode(&bytes).into();
        let marked = Encoding::for_bom(&bytes).map(|it| it.0);
        let read = Self { name: file.components().collect(), before: text.clone(), after: text, marked };
        match () {
            () if read.before.contains("ENC[AES256_GCM,") => Err(format!("{} is encrypted", file.display())),
            () if read.encoded(&read.before) != bytes => {
                Err(format!("{} is not valid UTF-8 or UTF-16", file.display()))
            }
            () => Ok(read),
        }
    }

    /// The text as the file would hold it.
    pub fn encoded(&self, text: &str) -> Vec<u8> {
        let text = if self.marked.is_some() { format!("\u{feff}{text}") } else { text.to_owned() };
        match self.marked.unwrap_or(UTF_8) {
            encoding if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    }
}

impl Drafts {
    /// Each file by its canonical path.
    pub fn iter(&self) -> impl Iterator<Item = (&Path, &Changed)> {
        self.0.iter().map(|(path, changed)| (path.as_path(), changed))
    }

    /// The first file for which these drafts have other text than the `earlier` ones.
    pub fn changed_since(&self, earlier: &Self) -> Option<&Changed> {
        self.0
            .iter()
            .find(|(path, it)| it.after != *earlier.0.get(*path).map_or(&it.before, |it| &it.after))
            .map(|it| it.1)
    }

    /// `None` for a file with no draft.
    pub(crate) fn bytes(&self, file: &Path) -> Option<Vec<u8>> {
        (!self.0.is_empty()).then_some(())?;
        self.0.get(&file.canonicalize().ok()?).map(|it| it.encoded(&it.after))
    }

    pub(super) fn open(&self, file: &Path) -> Result<(PathBuf, Changed), String> {
        let path = file.canonicalize().map_err(|cause| format!("{}: {cause}", file.display()))?;
        let changed = self.0.get(&path).cloned().map_or_else(|| Changed::read(file), Ok)?;
        Ok((path, changed))
    }

    /// The first mapping in the file or its draft. Null if there is none.
    pub fn value(&self, file: &Path) -> Value {
        self.open(file).map(|(_, it)| first_mapping(&it.after).1).unwrap_or_default()
    }

    pub(super) fn with_text(
        &self,
        file: &Path,
        change: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<Self, String> {
        let (path, mut changed) = self.open(file)?;
        changed.after =
            change(&changed.after).map_err(|cause| format!("{}: {cause}", file.display()))?.into();
        let mut drafts = self.clone();
        drafts.0.insert(path, changed);
        Ok(drafts)
    }

    /// Changes the first mapping in the file.
    pub(super) fn with_value(&self, file: &Path, change: impl FnOnce(&mut Value)) -> Result<Self, String> {
        self.with_text(file, |text| rewrite_mapping(text, change))
    }

    /// Replaces every file, or none, unless the disk fails between two renames.
    pub fn save(&self) -> Result<(), String> {
        let stage = |(path, changed): (&Path, &Changed)| {
            let staged = match fs::read(path) {
                Ok(now) if now != changed.encoded(&changed.before) => {
                    Err(io::Error::other("it has changed since it was read"))
                }
                read => read.and_then(|_| saving::stage_like(path, &changed.encoded(&changed.after))),
            };
            staged
                .map(|it| (it, path.to_owned()))
                .map_err(|cause| format!("{}: {cause}", changed.name.display()))
        };
        for (staged, path) in self.iter().map(stage).collect::<Result<Vec<_>, _>>()? {
            staged.persist(&path).map_err(|cause| format!("{}: {}", path.display(), cause.error))?;
        }
        Ok(())
    }
}

/// With the index of its document, or else of the last one.
fn first_mapping(text: &str) -> (usize, Value) {
    let documents = tenure_yaml::split(text);
    let mut values = documents.iter().map(|it| it.parse().map(|it| it.value).unwrap_or_default()).enumerate();
    values.find(|(_, value)| value.is_object()).unwrap_or((documents.len().saturating_sub(1), Value::Null))
}

/// Changes the first mapping in the text.
pub fn rewrite_mapping(text: &str, change: impl FnOnce(&mut Value)) -> Result<String, String> {
    let (document, mut value) = first_mapping(text);
    change(&mut value);
    tenure_yaml::rewrite(text, document, &value).map_err(|cause| cause.to_string())
}
