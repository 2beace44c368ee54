//! A bundle is the folder that `tenure build --out` writes: a file for each object, and `integrity.json` with the
//! digest of each file. `apply` verifies the digests, so that what was reviewed is what is applied.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io, iter};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tenure_core::ObjectRef;

use crate::{Input, Inputs, LoadError, Omission, files, saving, stream};

pub(crate) const INTEGRITY: &str = "integrity.json";
const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Integrity {
    #[serde(default)]
    version: u32,
    algorithm: String,
    /// The digest of each file, by its path.
    artifacts: BTreeMap<String, String>,
    composite: String,
    /// The message of each [`Omission`] in the sources. If there is any, `apply` refuses to prune with this bundle.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    omissions: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("{}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    #[error("{}: the file is damaged, or is from a newer Tenure", .0.display())]
    Unreadable(PathBuf),
    #[error("{} is not as it was built: {}", .0.display(), .1.join("; "))]
    Altered(PathBuf, Vec<String>),
    #[error("{} holds {}, which no build wrote; choose an empty folder", .0.display(), .1)]
    Occupied(PathBuf, String),
}

fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn composite_digest(artifacts: &BTreeMap<String, String>) -> String {
    digest(
        artifacts
            .iter()
            .map(|(path, digest)| format!("{path}:{digest}"))
            .collect::<Vec<_>>()
            .join("\n")
            .as_bytes(),
    )
}

/// The name of an object's file. It stays the same from build to build, so that a review shows what changed.
fn file_name(object: &ObjectRef, taken: &BTreeMap<String, String>) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '.';
    let parts = [&object.namespace, &object.kind, &object.name].into_iter().filter(|part| !part.is_empty());
    let stem =
        parts.map(|part| part.to_lowercase().replace(|c| !is_safe(c), "-")).collect::<Vec<_>>().join("_");
    let stem: String = stem.chars().take(200).collect();
    let mut names =
        iter::once(format!("{stem}.yaml")).chain((2..).map(|number| format!("{stem}_{number}.yaml")));
    names.find(|name| !taken.contains_key(name)).unwrap_or_default()
}

/// Writes each object's text to the folder, replacing any earlier bundle there. Returns the composite digest, which is
/// the digest of all the files' digests.
pub fn write(
    folder: &Path,
    objects: &[(ObjectRef, String)],
    omissions: &[Omission],
) -> Result<String, BundleError> {
    let failed = |cause| BundleError::Io(folder.to_owned(), cause);
    fs::create_dir_all(folder).map_err(failed)?;
    let _lock = saving::lock_folder(&folder.join(INTEGRITY));
    let earlier = if folder.join(INTEGRITY).exists() { read(folder)?.artifacts } else { BTreeMap::new() };
    let present = manifests_in(folder)?;
    if let Some(foreign) = present.iter().find(|name| !earlier.contains_key(*name)) {
        return Err(BundleError::Occupied(folder.to_owned(), foreign.clone()));
    }
    // Every file is written as a draft before any is replaced, so a full disk leaves the earlier bundle whole. A draft
    // has no extension, so one that is left behind is never read as a manifest.
    let drafts = tempfile::tempdir_in(folder).map_err(failed)?;
    let (mut artifacts, mut named) = (BTreeMap::new(), Vec::new());
    for (number, (object, text)) in objects.iter().enumerate() {
        let (name, draft) = (file_name(object, &artifacts), drafts.path().join(number.to_string()));
        if object.is("", "Secret") {
            saving::replace_privately(&draft, text)
        } else {
            fs::write(&draft, text)
        }
        .map_err(failed)?;
        artifacts.insert(name.clone(), digest(text.as_bytes()));
        named.push((draft, folder.join(name)));
    }
    let integrity = Integrity {
        version: VERSION,
        algorithm: "sha256".to_owned(),
        composite: composite_digest(&artifacts),
        artifacts,
        omissions: omissions.iter().map(Omission::to_string).collect(),
    };
    let json = serde_json::to_string_pretty(&integrity).map_err(|error| failed(error.into()))? + "\n";
    let list = drafts.path().join("digests");
    fs::write(&list, json).map_err(failed)?;

    for stale in present.iter().filter(|name| !integrity.artifacts.contains_key(*name)) {
        fs::remove_file(folder.join(stale)).map_err(failed)?;
    }
    // `integrity.json` is moved into place first. If the run is then cut short, the bundle fails to verify, and the
    // next build may replace its files.
    for (draft, file) in iter::once((list, folder.join(INTEGRITY))).chain(named) {
        fs::rename(draft, file).map_err(failed)?;
    }
    Ok(integrity.composite)
}

fn read(folder: &Path) -> Result<Integrity, BundleError> {
    let path = folder.join(INTEGRITY);
    let integrity = serde_json::from_str::<Integrity>(&tenure_yaml::decode(&stream::read_file(&path)?)).ok();
    integrity
        .filter(|it| it.version <= VERSION && it.algorithm == "sha256")
        .ok_or(BundleError::Unreadable(path))
}

/// The omissions that were found in the sources when the bundle was built.
pub fn omissions(folder: &Path) -> Result<Vec<Omission>, BundleError> {
    Ok(read(folder)?
        .omissions
        .into_iter()
        .map(|cause| Omission::InBuild { folder: folder.to_owned(), cause })
        .collect())
}

/// The manifest files in the folder and below it, as paths relative to the folder.
fn manifests_in(folder: &Path) -> Result<BTreeSet<String>, LoadError> {
    let found = files::find(&Path::new(".").join(folder), true)?.into_iter();
    let base = Path::new(".").join(folder);
    Ok(found.map(|path| path.strip_prefix(&base).unwrap_or(&path).to_string_lossy().into_owned()).collect())
}

pub struct Verified {
    /// The folder and the composite digest of each bundle.
    pub bundles: Vec<(PathBuf, String)>,
    /// Whether the inputs name only some of a bundle's files.
    pub is_partial: bool,
    /// Whether any input lies outside the bundles.
    has_others: bool,
}

impl Verified {
    /// Whether the inputs hold nothing but the build with this composite digest.
    pub fn is_only(&self, digest: &str) -> bool {
        !self.has_others && matches!(self.bundles.as_slice(), [(_, only)] if only == digest)
    }
}

/// Verifies every bundle that the inputs name, in whole or in part. The bundles' files in `inputs` are replaced by the
/// bytes that were verified, so that a later change on disk cannot be applied.
pub fn verify(inputs: &mut Inputs) -> Result<Verified, BundleError> {
    let (mut bundles, mut contents) = (Vec::<(PathBuf, String)>::new(), BTreeMap::new());
    let (mut verified, mut taken) = (Vec::new(), BTreeSet::new());
    for input in std::mem::take(&mut inputs.inputs) {
        let Input::Path(path) = &input else {
            verified.push(input);
            continue;
        };
        let found = files::find(path, inputs.recursive)?;
        let folders: BTreeSet<&Path> =
            found.iter().filter_map(|file| file.parent()).chain([path.as_path()]).collect();
        let folders: Vec<&Path> =
            folders.into_iter().filter(|folder| folder.join(INTEGRITY).is_file()).collect();
        if folders.is_empty() {
            verified.push(input);
            continue;
        }
        for folder in folders {
            if bundles.iter().all(|(known, _)| known != folder) {
                bundles.push((folder.to_owned(), verify_one(folder, &mut contents)?));
            }
        }
        taken.extend(found.iter().cloned());
        verified.extend(found.into_iter().map(|file| match contents.get(&file) {
            Some(bytes) => Input::Bytes { name: file.display().to_string(), bytes: Vec::clone(bytes) },
            None => Input::Path(file),
        }));
    }
    let is_bundled =
        |input: &Input| matches!(input, Input::Bytes { name, .. } if contents.contains_key(Path::new(name)));
    let has_others = !verified.iter().all(is_bundled);
    inputs.inputs = verified;
    Ok(Verified { bundles, has_others, is_partial: contents.keys().any(|file| !taken.contains(file)) })
}

fn verify_one(folder: &Path, contents: &mut BTreeMap<PathBuf, Vec<u8>>) -> Result<String, BundleError> {
    let (integrity, present) = (read(folder)?, manifests_in(folder)?);
    let mut faults: Vec<String> = integrity
        .artifacts
        .keys()
        .filter(|name| !present.contains(*name))
        .map(|name| format!("{name} has vanished"))
        .collect();
    for name in &present {
        let bytes = stream::read_file(&folder.join(name))?;
        match integrity.artifacts.get(name) {
            None => faults.push(format!("{name} is new")),
            Some(expected) if *expected != digest(&bytes) => faults.push(format!("{name} has changed")),
            Some(_) => _ = contents.insert(folder.join(name), bytes),
        }
    }
    if composite_digest(&integrity.artifacts) != integrity.composite {
        faults.push(format!("{INTEGRITY} has changed"));
    }
    if faults.is_empty() {
        Ok(integrity.composite)
    } else {
        Err(BundleError::Altered(folder.to_owned(), faults))
    }
}
