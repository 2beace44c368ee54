//! Finds and reads the files of a suite of cases.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::de::DeserializeOwned;

/// The files of a folder beside this one. `TENURE_CASE=TEXT` keeps those whose names contain that text.
pub fn chosen(folder: &str) -> Vec<PathBuf> {
    let wanted = env::var("TENURE_CASE").unwrap_or_default();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cluster").join(folder);
    let mut files: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| name(file).contains(&wanted));
    files.sort();
    assert!(!files.is_empty(), "no case is named like {wanted:?}");
    files
}

pub fn name(file: &Path) -> &str {
    file.file_stem().unwrap().to_str().unwrap()
}

/// `$NS` anywhere in the file stands for the namespace.
pub fn read<Case: DeserializeOwned>(file: &Path, namespace: &str) -> Case {
    let text = fs::read_to_string(file).unwrap().replace("$NS", namespace);
    serde_yaml_ng::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}
